"""`face-tracker batch` as a process of its own, with real workers."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path

import av
import pytest
from bag_samples import messages, write_bag
from command_samples import COMMAND, GLANCES, add_video, images, read, run, spoil, write_video

pytest.importorskip("distributed")
pq = pytest.importorskip("pyarrow.parquet")
psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.usefixtures("in_scratch")

ODD_NAME = '=1+1,"<img src=x>\n' + os.fsdecode(b"\xff.mkv")
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(str(Path(path).resolve()) for path in sys.path)}
EXPECTED = {
    ('=1+1,"<img src=x>\n\\udcff.mkv', ""): ("ok", "6"),
    ("a/drive.mkv", ""): ("ok", "120"),
    ("b/drive.mkv", ""): ("ok", "90"),
    ("b/junk.mp4", ""): ("failed", "0"),
    ("bag", "/cabin/image_raw"): ("ok", "5"),
    ("bag", "/road/image_raw"): ("ok", "3"),
    ("cut.avi", ""): ("damaged", "7"),
    ("dashcam.mkv", "stream 0"): ("ok", "4"),
    ("dashcam.mkv", "stream 1"): ("ok", "2"),
}


def command(*arguments):
    return [*COMMAND[:-1], "batch", *map(str, arguments), *GLANCES]


def batch(*arguments, status=3, **variables):
    ended = subprocess.run(command(*arguments), capture_output=True, env=ENVIRONMENT | variables, timeout=300)
    assert ended.returncode == status and b"Traceback" not in ended.stderr, ended.stderr.decode()
    return ended.stderr.decode()


@contextmanager
def started(arguments):
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, env=ENVIRONMENT, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def wait_for(condition, process):
    while not (result := condition()):
        assert process.poll() is None, process.stderr.read().decode()
        time.sleep(0.01)
    return result


def summary(out):
    return {(row["input"].partition("/fleet/")[2], row["camera"]): row for row in read(Path(out, "summary.csv"))}


def contents(out):
    files = (path for path in Path(out).rglob("*") if path.is_file() and ".batch" not in path.parts)
    return {str(path.relative_to(out)): path.read_bytes() for path in files}


def inodes(out):
    return {path.stem: path.stat().st_ino for path in Path(out, "faces").iterdir()}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, short_drive):
    folder = tmp_path_factory.mktemp("batch") / "fleet"
    pictures = [shot.image for shot in short_drive]
    for name, shown in (("a", pictures + pictures[::-1]), ("b", pictures[:15] * 6)):
        (folder / name).mkdir(parents=True)
        write_video(folder / name / "drive.mkv", shown, options={"preset": "ultrafast"})
    Path(folder, "b/junk.mp4").write_text("junk")
    write_video(folder / "odd.mkv", images()[:6]).rename(folder / ODD_NAME)
    cut = write_video(folder / "cut.avi", codec="mjpeg", pixels="yuvj420p")
    spoil(cut, cut.read_bytes().rindex(b"\xff\xd8\xff") - 8)
    cameras = messages(images()[:5], namespace="/cabin"), messages([images()[0] * 0] * 3, namespace="/road", focal_px=0)
    write_bag(folder / "bag", content=chain(*cameras))
    with av.open(str(folder / "dashcam.mkv"), "w") as container:
        container.mux([*add_video(container, images()[:4]), *add_video(container, images()[:2])])
    return folder


@pytest.fixture(scope="module")
def local(fleet):
    """The results of one worker."""
    batch(fleet, "--out", fleet.with_name("local"), "--jobs", 1)
    return fleet.with_name("local")


def test_each_camera_gets_a_row_that_says_what_became_of_it(local):
    rows = summary(local)
    assert {key: (row["status"], row["frames"]) for key, row in rows.items()} == EXPECTED
    assert "junk.mp4: it is damaged, or is no video" in rows["b/junk.mp4", ""]["reason"]
    assert "cut off" in rows["cut.avi", ""]["reason"]
    assert "field of view" in rows["bag", "/road/image_raw"]["warnings"]
    assert [rows["bag", f"/{name}/image_raw"]["tracked_pct"] for name in ("cabin", "road")] == ["100.0", "0.0"]
    assert float(rows["a/drive.mkv", ""]["duration_s"]) == pytest.approx(4, abs=0.01)


def test_the_tables_and_the_figures_are_those_of_track(fleet, local):
    run("track", fleet / "a/drive.mkv", *GLANCES, "--out", "faces.parquet", "--events", "events.parquet")
    row = summary(local)["a/drive.mkv", ""]
    for name in ("faces", "events"):
        table = pq.read_table(local / name / f"{row['recording']}.parquet")
        assert table.drop_columns(["input", "camera", "recording"]) == pq.read_table(f"{name}.parquet")
    away_s = sum(event["duration_s"] for event in table.to_pylist() if event["kind"] == "away")
    assert float(row["away_s"]) == pytest.approx(away_s) and away_s > 1


@pytest.mark.parametrize("library", ["pandas", "polars", "duckdb"])
def test_the_fleet_reads_as_one_table(local, library):
    module = pytest.importorskip(library)

    def column(table, name):
        if library == "duckdb":
            return [value for (value,) in module.sql(f"SELECT {name} FROM '{local}/{table}/*.parquet'").fetchall()]
        return list(module.read_parquet(local / table)[name])

    recordings = column("faces", "recording")
    expected = {row["recording"]: int(row["frames"]) for row in summary(local).values() if row["recording"]}
    assert {name: recordings.count(name) for name in recordings} == expected
    assert "away" in column("events", "kind")


def test_the_longest_go_first(local):
    rows = [row for row in summary(local).values() if row["status"] == "ok"]
    rows.sort(key=lambda row: (local / "faces" / f"{row['recording']}.parquet").stat().st_mtime_ns)
    assert [row["frames"] for row in rows[:2]] == ["120", "90"]


def test_the_page_has_the_worst_first_and_names_as_text(local):
    page = (local / "report.html").read_text()
    names = re.findall(r'class="name">(.*?)</bdi> <bdi class="camera">(.*?)<', page, re.DOTALL)
    assert names[:3] == [("b/junk.mp4", ""), ("bag", "/road/image_raw"), ("a/drive.mkv", "")]
    assert len(names) == len(EXPECTED) and "Looking away at 0:0" in page
    assert "&lt;img src=x&gt;" in page and not re.search(r"<img|<script|https?:|href=", page)


def test_a_second_run_needs_no_worker_and_other_recordings_are_set_aside_until_they_return(fleet, local):
    shutil.copytree(local, "out")
    sound, nowhere = [path for path in fleet.iterdir() if path.name != "b"], ("--scheduler", "none://nowhere")
    assert "set_aside/: 1" in run("batch", *sound, "--out", "out", *GLANCES, *nowhere, status=3)
    assert len(summary("out")) == len(inodes("out")) == 7 and len(inodes("out/set_aside")) == 1
    printed = run("batch", *sound, fleet / "b/drive.mkv", "--out", "out", *GLANCES, *nowhere, status=3)
    assert "Kept from an earlier run: 8" in printed
    assert contents("out").keys() == contents(local).keys()


def test_only_what_has_changed_or_is_missing_is_tracked_again():
    Path("fleet").mkdir()
    for name in ("changed", "kept", "lost", "spoilt"):
        write_video(f"fleet/{name}.mkv", images()[:2])
    batch("fleet", "--out", "out", "--jobs", 1, status=0)
    shutil.copytree("out", "first", copy_function=os.link)
    names = {name[:-4]: row["recording"] for (name, _), row in summary("out").items()}
    write_video("fleet/changed.mkv", images()[:3])
    Path(f"out/events/{names['lost']}.parquet").unlink()
    Path("fleet/spoilt.mkv").write_text("junk")
    batch(Path("fleet").resolve(), "--out", "out", "--jobs", 1)
    assert [row["frames"] for row in summary("out").values()] == ["3", "2", "2", "0"]
    assert inodes("out").keys() == {names["changed"], names["kept"], names["lost"]}
    assert dict(inodes("out").items() & inodes("first").items()).keys() == {names["kept"]}
    assert "Cannot reach" in batch("fleet/kept.mkv", "--out", "out", "--stills", "--scheduler", "none://x", status=1)
    assert not inodes("out") and summary("out")["kept.mkv", ""]["status"] == "failed"


def test_a_recording_that_crashes_its_worker_costs_no_other():
    Path("fleet").mkdir()
    for name, frames in (("fatal", 3), ("one", 2), ("two", 1)):
        write_video(f"fleet/{name}.mkv", images()[:frames])
    Path("hook.py").write_text(
        "import os, sys\n"
        "sys.addaudithook(lambda event, given: event == 'os.link' and 'fatal' in str(given) and os._exit(139))\n"
    )
    batch("fleet", "--out", "out", "--jobs", 1, DASK_DISTRIBUTED__WORKER__PRELOAD=str([str(Path("hook.py").resolve())]))
    rows = list(summary("out").values())
    assert [row["status"] for row in rows] == ["failed", "ok", "ok"] and "worker crashed" in rows[0]["reason"]
    assert len(inodes("out")) == 2


def test_local_workers_listen_on_loopback_and_a_run_that_is_stopped_goes_on(fleet, local):
    with started(command(fleet, "--out", "out", "--jobs", 1)) as process:
        wait_for(lambda: any(Path("out/.batch/rows").glob("[!.]*.json")), process)
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        sockets = [item for member in family for item in member.net_connections() if item.status == "LISTEN"]
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
        assert process.wait() == 1
    assert {item.laddr.ip for item in sockets} == {"127.0.0.1"}
    finished = inodes("out")
    assert "Run the command again" in Path("out/summary.csv").read_text()
    assert finished.keys() == {row["recording"] for row in summary("out").values()} - {""}
    batch(fleet, "--out", "out", "--jobs", 1)
    assert finished.items() < inodes("out").items()
    assert contents("out") == contents(local)


def test_a_cluster_that_loses_a_worker_gives_the_tables_of_a_local_run(fleet, local):
    def dask(program, *arguments):
        loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        module = sys.executable, "-m", f"distributed.cli.dask_{program}"
        return stack.enter_context(started([*module, *loopback, "--scheduler-file", "scheduler.json", *arguments]))

    def is_writing(worker):
        with suppress(FileNotFoundError):
            return any("drafts" in os.path.realpath(link) for link in Path(f"/proc/{worker.pid}/fd").iterdir())

    with ExitStack() as stack:
        scheduler = dask("scheduler", "--port", "0")
        workers = [dask("worker", "--no-nanny", "--nthreads", "1", "--local-directory", ".") for _ in range(2)]
        wait_for(lambda: any(path.read_text().endswith("}") for path in Path().glob("scheduler.json")), scheduler)
        address = json.loads(Path("scheduler.json").read_text())["address"]
        process = stack.enter_context(started(command(fleet, "--out", "out", "--scheduler", address)))
        wait_for(lambda: next(filter(is_writing, workers), None), process).kill()
        assert process.wait(300) == 3, process.stderr.read().decode()
        assert sorted(worker.poll() or 0 for worker in workers) == [-signal.SIGKILL, 0]
    assert contents("out") == contents(local)
