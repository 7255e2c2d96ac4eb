"""Where results go: the ending picks the format, and no earlier file is lost."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from command_samples import COMMAND, read, run, track, write_images, write_video

from face_tracker_ros import InputError

pytestmark = pytest.mark.usefixtures("in_scratch")


@pytest.mark.parametrize("name", ["r.bag", "r.db3", "other.mp4", "r.csv.gz", "r.xlsx"])
def test_an_ending_of_another_format_is_refused(name):
    Path(name).write_text("earlier work")
    with pytest.raises(InputError, match=r"must end in \.csv"):
        run("track", write_images(["1.png"]), "--out", name)
    assert Path(name).read_text() == "earlier work"


@pytest.mark.parametrize("name", ["R.CSV", "r.txt", "results"])
def test_other_names_for_a_csv(name):
    run("track", write_images(["1.png"]), "--out", name)
    assert read(name) == track("images")


def test_a_read_only_file_is_left_alone():
    Path("out.csv").touch(0o444)
    with pytest.raises(InputError, match="read-only"):
        track(write_images(["1.png"]))


def test_standard_output_is_added_to_and_a_log_gets_no_progress_bar():
    track(write_video("drive.mp4"))
    Path("log.csv").write_text("earlier work\n")
    with Path("log.csv").open("ab") as log:
        ended = subprocess.run([*COMMAND, "drive.mp4", "--out", "/dev/stdout"], stdout=log, stderr=subprocess.PIPE)
    assert Path("log.csv").read_text() == "earlier work\n" + Path("out.csv").read_text()
    assert (ended.returncode, ended.stderr) == (0, b"Wrote /dev/stdout. Frames: 8 tracking.\n")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_an_interrupted_file_leaves_the_earlier_output_and_no_draft(number):
    write_images(["0.jpg"])
    for index in range(1, 2000):
        os.link("images/0.jpg", f"images/{index}.jpg")
    Path("out.csv").write_text("earlier work")
    screen, terminal = pty.openpty()
    command = [*COMMAND, "images", "--out", "out.csv", "--overlay", "overlay.mp4"]
    with subprocess.Popen(
        command, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    ) as process:
        while sum("(deleted)" in os.path.realpath(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(number)
    os.write(terminal, b"The end")
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as shown:
        assert b"Traceback" not in shown.read(1 << 16)
    assert process.returncode == (-number if number == signal.SIGKILL else 1)
    assert (Path("out.csv").read_text(), len(list(Path().iterdir()))) == ("earlier work", 2)


def test_an_overlay_that_does_not_fit_on_the_disk_does_not_cost_the_table():
    Path("overlay.avi").write_text("earlier work")
    ended = subprocess.run(
        [*COMMAND, write_video("drive.mp4"), "--out", "out.csv", "--overlay", "overlay.avi"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 1 and ended.stderr.endswith("File too large: 'overlay.avi'\n")
    assert "Traceback" not in ended.stderr
    assert (len(read()), Path("overlay.avi").read_text(), len(list(Path().iterdir()))) == (8, "earlier work", 3)
