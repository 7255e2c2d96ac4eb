"""However a live recording ends, its rows are under the name given, its overlay plays, and nothing earlier is lost."""

import os
import resource
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import pytest
from command_samples import COMMAND, column, read, samples, times_of

pytestmark = pytest.mark.usefixtures("in_scratch")


def wait_until(done):
    deadline_s = time.monotonic() + 60
    while not done():
        assert time.monotonic() < deadline_s
        time.sleep(0.02)


@contextmanager
def recording(overlay="overlay.mp4", out="out.csv", prefix=(), **options):
    """The process, and a function that sends it frames. In between, the camera has stalled."""
    os.mkfifo("live")
    frame = b"FRAME\n" + cv2.cvtColor(samples()[0].image, cv2.COLOR_BGR2YUV_I420).tobytes()
    command = [*prefix, *COMMAND, "live", "--out", out, "--overlay", overlay]
    with subprocess.Popen(command, **options) as process, suppress(BrokenPipeError), Path("live").open("wb") as pipe:

        def send(count, total=None):
            pipe.write(frame * count)
            pipe.flush()
            wait_until(lambda: not total or (Path("out.csv").exists() and len(read()) == total))

        try:
            pipe.write(b"YUV4MPEG2 W640 H480 F30:1 C420jpeg\n")
            yield process, send
        finally:
            process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_stalled_source_and_keeps_the_earlier_files(number):
    for name in ("out.csv", "out.1.csv", "overlay.mp4"):
        Path(name).write_text(name)
    with recording(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)) as (process, send):
        send(12, 12)
        process.send_signal(number)
        assert process.wait(60) == 0
    assert column(read(), "state") == ["tracking"] * 12 and len(times_of("overlay.mp4")) == 12
    kept = [Path(name).read_text() for name in ("out.1.csv", "out.2.csv", "overlay.1.mp4")]
    assert kept == ["out.1.csv", "out.csv", "overlay.mp4"]


@pytest.mark.parametrize("overlay", ["overlay.mp4", "overlay.mov", "overlay.mkv", "overlay.avi"])
def test_a_killed_recording_is_there_and_plays(overlay):
    with recording(overlay) as (process, send):
        send(12, 12)
        process.kill()
    assert len(read()) == 12 and len(times_of(overlay)) >= 8
    assert {path.name for path in Path().iterdir()} == {"live", "out.csv", overlay}


def test_a_source_that_never_starts_can_be_ended_and_changes_nothing():
    Path("out.csv").write_text("earlier work")
    with recording() as (process, _):
        process.terminate()
        assert process.wait(60) == 1
    assert (Path("out.csv").read_text(), len(list(Path().iterdir()))) == ("earlier work", 2)


def test_under_nohup_a_hang_up_does_not_end_it():
    with recording(prefix=["nohup"], stdout=subprocess.DEVNULL) as (process, send):
        send(12, 12)
        process.send_signal(signal.SIGHUP)
        send(12, 24)
        process.terminate()
        assert process.wait(60) == 0


def test_ctrl_c_that_also_ends_the_reader_of_the_messages():
    with recording(stderr=subprocess.PIPE) as (process, send):
        send(12, 12)
        process.stderr.close()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert len(read()) == len(times_of("overlay.mp4")) == 12


def test_rows_reach_a_pipe_as_they_come_and_its_end_keeps_the_overlay():
    with recording(out="/dev/stdout", stdout=subprocess.PIPE) as (process, send):
        send(12)
        assert [process.stdout.readline() for _ in range(13)][-1].startswith(b"11,live,")
        process.stdout.close()
        send(1)
        assert process.wait(60) == 0
    assert len(times_of("overlay.mp4")) == 12


def test_a_full_disk_keeps_whole_rows_and_an_overlay_that_plays():
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    with recording(preexec_fn=limit, stderr=subprocess.PIPE, text=True) as (process, send):
        with suppress(BrokenPipeError):
            send(60)
        messages = process.stderr.read()
        assert process.wait(60) == 1
    assert messages.endswith("File too large: 'out.csv'\n") and "Traceback" not in messages
    rows = read()
    assert len(rows) > 35 and rows[-1]["mounted_roll"] == "" and Path("out.csv").read_text().endswith("\n")
    assert times_of("overlay.mp4")
