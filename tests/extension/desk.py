"""An artist's desk: a Blender with the extension installed from its zip, and a small shot.

    PYTHON tests/extension/AREA.py TILEFARM WORK_FOLDER [CASE]

PYTHON has bpy. Each case starts with the shot newly saved, in a folder of its own. Frames are 16 pixels a side, and
show only a card that glows with the colour of its material.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TILEFARM = Path(sys.argv[1]).resolve()
Path(sys.argv[2]).mkdir(parents=True, exist_ok=True)
WORK = Path(tempfile.mkdtemp(dir=sys.argv[2])).resolve()
PROGRAMS = WORK / "bin"
PROGRAMS.mkdir()
# Before Blender starts, so that it never sees the tester's own preferences.
os.environ |= {"HOME": str(WORK), "BLENDER_USER_RESOURCES": str(WORK / "blender"), "TMPDIR": str(WORK)}
os.environ |= {"PATH": str(PROGRAMS), "XDG_STATE_HOME": str(WORK / "state")}
os.environ.pop("TILEFARM_BLENDER", None)
sys.path.append(str(ROOT / "tests/blender"))

import bpy  # noqa: E402
import kit  # noqa: E402

PACKAGE = "bl_ext.user_default.tilefarm"
AWKWARD = '-it\'s "$(exit 9)" `x` é🙂'
ENDLESS = 16_000_000
RED, GREEN, BLUE = (1, 0, 0), (0, 1, 0), (0, 0, 1)
ops = bpy.ops.tilefarm


def install():
    script = [sys.executable, ROOT / "scripts/packaging/make_extension.py", "--to", WORK]
    made = subprocess.run(script, env={"TILEFARM_BLENDER": sys.executable}, stdout=subprocess.PIPE, check=True)
    bpy.ops.extensions.package_install_files(filepath=made.stdout.decode().strip(), repo="user_default")
    # Where `cargo install` puts it.
    (WORK / ".cargo/bin").mkdir(parents=True)
    (WORK / ".cargo/bin/tilefarm").symlink_to(TILEFARM)


def new_shot(folder):
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = kit.assign(bpy.context.scene, frame_end=2)
    kit.assign(scene.render, engine="CYCLES", resolution_x=16, resolution_y=16, dither_intensity=0)
    kit.assign(scene.cycles, samples=1, use_adaptive_sampling=False, use_denoising=False)
    scene.view_settings.view_transform = "Standard"
    scene.render.filepath = "//frames/{blend_name}_"
    kit.camera((0, 0, 1), (0, 0, 0))
    kit.mesh("plane", kit.plain(RED, "Emission", "Glow")).name = "Card"
    save_as(folder / "shot.blend")


def save_as(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path))


def glow(color):
    bpy.data.materials["Glow"].node_tree.nodes["Emission"].inputs["Color"].default_value = (*color, 1)


def middle_of(image):
    """The colour of an image or a file, to two decimals."""
    image = bpy.data.images.load(str(image)) if isinstance(image, Path) else image
    start = (8 * 16 + 8) * 4
    return tuple(round(value, 2) for value in image.pixels[start : start + 3])


def shown():
    return bpy.context.window_manager.tilefarm


def preferences():
    return bpy.context.preferences.addons[PACKAGE].preferences


def run_timer():
    """The module has no event loop, so this stands in for one. It says whether the timer is still wanted."""
    tick = sys.modules[f"{PACKAGE}.tasks"].tick
    if bpy.app.timers.is_registered(tick) and tick() is None:
        bpy.app.timers.unregister(tick)
    return bpy.app.timers.is_registered(tick)


def wait_until(what, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain until {what}"
        time.sleep(0.03)


def settle():
    wait_until("every task has ended", lambda: not run_timer())


def press(operator, **properties):
    assert operator(**properties) == {"FINISHED"}
    settle()
    assert not shown().error, shown().error


def refusal_of(operator, **properties):
    """What the artist is told, at once or in the panel."""
    try:
        operator(**properties)
    except RuntimeError as error:
        return str(error)
    settle()
    return shown().error


def job_when(state):
    """The newest job, once it is in that state."""

    def is_there():
        ops.refresh()
        settle()
        job = shown().jobs[0]
        assert job.state == state or job.state not in ("FAILED", "UNKNOWN", "DONE"), (job.state, job.message)
        return job.state == state

    wait_until(f"the job is {state}", is_there)
    return shown().jobs[0]


def tilefarm(*arguments):
    return subprocess.run([TILEFARM, *arguments], stdout=subprocess.PIPE, check=True, text=True).stdout


def send_to(target, **settings):
    kit.assign(bpy.context.scene.tilefarm, **settings).target = target


def use_spool(folder):
    spool = folder / "the spool"
    spool.mkdir()
    send_to("SPOOL", spool="//the spool/")
    return spool


def tickets(spool):
    return json.loads(tilefarm("queue", "list", spool, "--json"))


def program(name, body=""):
    """A stand-in on the PATH, in Python. It gives a function that lists the arguments of each call so far."""
    path, calls = PROGRAMS / name, WORK / f"{name}.calls"
    calls.write_text("")
    record = f"with open({str(calls)!r}, 'a') as file: print(json.dumps(sys.argv[1:]), file=file)"
    path.write_text(f"#!{sys.executable} -S\nimport json, os, sys, time\n{record}\n{body}\n")
    path.chmod(0o755)
    return lambda: [json.loads(line) for line in calls.read_text().splitlines()]


def gated_tilefarm(gate):
    """Has the extension use a tilefarm whose exports wait until the file `gate` is there."""
    wait = f"while sys.argv[1] == 'export' and not os.path.exists({str(gate)!r}): time.sleep(0.02)"
    calls = program("gated", f"{wait}\nos.execv({str(TILEFARM)!r}, ['tilefarm', *sys.argv[1:]])")
    preferences().tilefarm = str(PROGRAMS / "gated")
    return calls


def main(*cases):
    chosen = [case for case in cases if sys.argv[3:] in ([], [case.__name__])]
    try:
        assert chosen, f"there is no case {sys.argv[3]}"
        install()
        for case in chosen:
            began, folder = time.monotonic(), WORK / case.__name__
            kit.assign(preferences(), tilefarm="", blender="")
            for stand_in in PROGRAMS.iterdir():
                stand_in.unlink()
            new_shot(folder)
            case(folder)
            print(f"passed in {time.monotonic() - began:.1f} s: {case.__name__}", file=sys.stderr, flush=True)
    except BaseException:
        traceback.print_exc()
        _stop_endless_work()
        os._exit(1)
    # Blender may hang or crash while it frees a scene.
    os._exit(0)


def _stop_endless_work():
    try:
        for job in [job.name for job in shown().jobs if job.can_cancel]:
            ops.cancel_job(job=job)
        ops.stop(task="frame")
        settle()
    except Exception:
        traceback.print_exc()
