"""A run's events, its failures, and the ways to stop it."""

import dataclasses
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import tilefarm
from tilefarm import events

Job = dict[str, Any]
StandIn = Callable[[str], Path]


def has_ended(pid: int) -> bool:
    return not Path(f"/proc/{pid}").exists()


def test_events_are_typed_and_add_up_to_the_result(job: Job, studio: Path) -> None:
    run = tilefarm.render(job, frames="1-2", devices=["cpu"], inject="illegal-address=first:1")
    seen = list(run)
    assert {events.Fault, events.Recovered, events.FrameStarted, events.Progress} <= set(map(type, seen))
    assert isinstance(seen[0], events.JobStarted) and (seen[0].resolution, seen[0].pid) == ([32, 24], run.pid)
    assert isinstance(seen[-1], events.JobFinished) and (seen[-1].frames_finished, seen[-1].message) == (2, None)
    finished = {event.frame: event.outputs for event in seen if isinstance(event, events.FrameFinished)}
    result = run.wait()
    assert result.ok and result.jobs[0].ok
    assert finished == result.jobs[0].outputs == {1: [studio / "out/1.exr"], 2: [studio / "out/2.exr"]}

    planned = list(tilefarm.render(job, frames="2-3", dry_run=True))
    assert [event.action for event in planned if isinstance(event, events.FramePlanned)] == ["skip", "render"]


def test_each_class_has_only_fields_that_its_event_has() -> None:
    snapshot = (Path(__file__).parent.parent / "snapshots/events.txt").read_text()
    kinds = dict(re.findall(r"^(event\(\w+\)\.\w+)([: ].*)", snapshot, re.MULTILINE))
    for name, kind in events.CLASSES.items():
        for field in dataclasses.fields(kind)[len(dataclasses.fields(events.Event)) :]:
            may_be_absent = kinds[f"event({name}).{field.name}"].endswith("or absent")
            assert may_be_absent == (field.default is None), (name, field.name)


def test_what_a_later_release_adds_passes_through(stand_in: StandIn) -> None:
    binary = stand_in("""cat <<'END'
{"job": "a", "time": 1, "event": "tea_made", "cups": 2, "outputs": 7}
{"job": "a", "time": 2, "event": "warning", "message": "hot", "degrees": 90, "fields": 1}
{"job": "a", "time": 3, "event": "warn
END""")
    run = tilefarm.render("a", binary=binary)
    tea, warning = run
    assert (type(tea), tea.event, tea.fields["cups"]) == (events.Event, "tea_made", 2)
    assert isinstance(warning, events.Warning) and warning.fields["degrees"] == 90
    assert run.wait().jobs[0].warnings == ["hot"]


def test_a_run_that_nobody_reads_never_blocks_and_keeps_only_its_latest_progress(stand_in: StandIn) -> None:
    rest = '"fraction": 0, "frames_total": 0, "samples_per_second": 0, "eta_seconds": 0, "frames": [], "devices": []'
    binary = stand_in(f"""yes 'error: much to say' | head -n 20000 >&2
        seq 5000 | sed 's/.*/{{"job": "a", "time": 0, "event": "progress", "frames_done": &, {rest}}}/'
        exit 1""")
    run = tilefarm.render("a", binary=binary)
    with pytest.raises(tilefarm.FrameFailedError, match=r"and 19980 more lines$"):
        run.wait(timeout=30)
    assert next(iter(run)).fields["frames_done"] == 5000


def test_failures_are_raised_by_kind_with_tilefarms_message(job: Job) -> None:
    with pytest.raises(tilefarm.BadInputError, match=r"^job-.*unknown key `sampels`; did you mean `samples`\?$") as bad:
        list(tilefarm.render(job | {"sampels": 1}))
    # A pool of processes sends them so.
    copy = pickle.loads(pickle.dumps(bad.value))
    assert (type(copy), str(copy), copy.exit_code) == (tilefarm.BadInputError, str(bad.value), 2)

    with pytest.raises(tilefarm.CannotWriteError, match=r"cards\.obj"):
        tilefarm.render(job, output="cards.obj/#.exr", devices="cpu", storage_wait=0.01).wait()
    with pytest.raises(tilefarm.NoDeviceError):
        tilefarm.render(job, devices="cuda:999", device_wait=0.01).wait()
    with pytest.raises(tilefarm.FrameFailedError) as failed:
        tilefarm.render(job, resolution=(2, 2), samples=1, devices="cpu", inject="poison=1:1").wait()
    assert failed.value.result and list(failed.value.result.jobs[0].failed) == [1]


def test_the_good_jobs_results_outlive_a_broken_one(job: Job, stand_in: StandIn, studio: Path) -> None:
    binary = stand_in('exec "$real" "$@" broken.glb')
    Path("broken.glb").write_text("not a model")
    good = tilefarm.write_manifest(job, "good.json")
    run = tilefarm.render(good, devices="cpu", binary=binary)
    with pytest.raises(tilefarm.BadInputError, match=r"broken\.glb") as error:
        list(run)
    result = error.value.result
    assert result and result is run.result and result.outputs == [studio / "out/1.exr"]
    assert {each.name: each.status for each in result.jobs} == {"good.json": "done", "broken.glb": "bad_input"}

    lenient = tilefarm.render(good, devices="cpu", binary=binary, strict=False).wait()
    assert (lenient.exit_code, [each.skipped for each in lenient.jobs if each.ok]) == (2, [[1]])


def test_a_cancelled_run_saves_and_the_same_dict_resumes_it(endless: Job) -> None:
    # With no checkpoint due, only the cancelling can have saved.
    run = tilefarm.render(endless, devices="cpu", checkpoint_every="1h")
    for event in run:
        if isinstance(event, events.Progress) and event.fraction > 0:
            assert run.cancel().exit_code == 75
    assert run.wait().jobs[0].status == "interrupted"

    with tilefarm.render(endless, devices="cpu") as again:
        started = next(event for event in again if isinstance(event, events.FrameStarted))
        with pytest.raises(TimeoutError):
            again.wait(timeout=0.01)
        assert again.result is None
    assert started.samples_resumed > 0 and has_ended(again.pid)


def test_a_run_may_be_cancelled_before_it_has_begun(endless: Job) -> None:
    with tilefarm.render(endless, devices="cpu") as run:
        pass
    assert not run.wait().ok


@pytest.mark.parametrize(("sent", "kind", "code"), [(15, tilefarm.StoppedError, 75), (9, tilefarm.Error, -9)])
def test_a_signal_from_elsewhere_is_an_error(endless: Job, sent: int, kind: type[Exception], code: int) -> None:
    with tilefarm.render(endless, devices="cpu") as run:
        next(event for event in run if isinstance(event, events.FrameStarted))
        os.kill(run.pid, sent)
        with pytest.raises(tilefarm.Error) as error:
            run.wait(timeout=30)
    assert (type(error.value), error.value.exit_code) == (kind, code)


def start_python(job: Job, then: str) -> subprocess.Popen[str]:
    """A script that does `then` once its render is under way."""
    script = f"""import tilefarm
run = tilefarm.render({job}, devices="cpu")
next(event for event in run if event.event == "frame_started")
{then}"""
    environment = os.environ | {"PYTHONPATH": str(Path(tilefarm.__file__).parent.parent)}
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-uc", script], env=environment, stdout=pipe, stderr=pipe, text=True)


def test_an_interrupt_that_reaches_only_python_stops_the_render_first(endless: Job) -> None:
    then = """import os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    run.wait()
except KeyboardInterrupt:
    print(run.result.exit_code)"""
    assert start_python(endless, then).communicate(timeout=30) == ("75\n", "")


def test_a_script_that_ends_leaves_no_render_behind(endless: Job, studio: Path) -> None:
    pid, said = start_python(endless, "print(run.pid)").communicate(timeout=30)
    if not has_ended(int(pid)):
        os.kill(int(pid), signal.SIGKILL)
        pytest.fail("the render is still running")
    assert "a render was cancelled" in said and not list(studio.glob("*.json"))


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
def test_a_result_names_the_movie_that_the_run_made(job: Job, studio: Path) -> None:
    result = tilefarm.render(job | {"output": ["out/#.png", "out/shot.mp4"]}, frames="1-2", devices="cpu").wait()
    assert result.jobs[0].movie == studio / "out/shot.mp4" and (studio / "out/shot.mp4").exists()
