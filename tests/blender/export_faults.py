"""How the exporter stands up to faults. Each test is run as `python export_faults.py TEST FOLDER`."""

import signal
import time

import bpy
from exporting import Child, Frame, key, new_scene, run, save, square


def _shot(folder):
    new_scene()
    square("still").modifiers.new("subdivision", "SUBSURF").render_levels = 6
    key(square("growing").modifiers.new("array", "ARRAY"), "count", {1: 1, 6: 6})
    return save(folder / "shot.blend"), folder / "shot.tfscene"


def exporters_share_a_folder_and_one_that_is_killed_loses_nothing(folder):
    shot, export = _shot(folder)
    with Child() as first, Child() as second:
        for child in (first, second):
            assert child.open(shot, export)["event"] == "opened"
        for frames in ((1, 2), (3, 3)):
            for child, frame in zip((first, second), frames, strict=True):
                child.send("frame", frame=frame)
            reused = sorted(child.answer()["reused"] for child in (first, second))
            assert reused == [False, frames == (3, 3)]
        assert sum(pack.stat().st_size > 100_000 for pack in export.glob("packs/*")) == 1
        first.process.kill()
        (export / ".0123.draft").write_bytes(b"as a killed exporter leaves it")
        assert second.frame(1)["reused"] and not list(export.glob(".*"))

        before = Frame(export, 3)["hash"]
        largest = max(export.glob("packs/*"), key=lambda pack: pack.stat().st_size)
        largest.unlink()
        assert not second.frame(3)["reused"] and Frame(export, 3)["hash"] == before
        assert second.open(shot, export, shutter=[0, 1])["kind"] == "conflict"


def the_exporter_dies_with_its_parent_even_when_blender_hangs(folder):
    new_scene()
    mark = folder / "hung"
    script = bpy.data.texts.new("hang.py")
    hang = f"lambda *_: bpy.context.scene.frame_current == 2 and (open({str(mark)!r}, 'w'), time.sleep(600))"
    script.from_string(f"import bpy, time\nbpy.app.handlers.frame_change_pre.append({hang})")
    script.use_module = True
    with Child() as child:
        child.open(save(folder / "shot.blend"), folder / "shot.tfscene", trust_scripts=True)
        child.send("frame", frame=2)
        while not mark.exists():
            assert child.process.poll() is None
            time.sleep(0.05)
        child.hang_up()
        assert child.process.wait() == -signal.SIGIO


def a_file_that_cannot_be_opened_is_explained(folder):
    shot, _ = _shot(folder)
    cut = folder / "cut.blend"
    cut.write_bytes(shot.read_bytes()[:3000])
    for source, options, words in (
        (cut, {}, ("cut.blend", "copy it again")),
        (shot, {"view_layer": "Back"}, ("no view layer called `Back`", "`ViewLayer`")),
    ):
        with Child() as child:
            answer = child.open(source, **options)
        assert answer["kind"] == "input" and all(word in answer["message"] for word in words), answer


run(globals())
