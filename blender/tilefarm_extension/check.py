"""Lists what tilefarm would leave out, and selects the objects at fault."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.props import IntProperty

from . import culprits, preferences, snapshot, state, tasks
from .base import Operator, Struct
from .farm import manifests
from .farm.commands import Refusal, complaint

TASK = "check"
# The fields of `check --json`, the gravest first.
KINDS = {"missing": "MISSING", "unsupported": "UNSUPPORTED", "warnings": "WARNING", "notes": "NOTE"}
CANNOT_WRITE = 74


class TILEFARM_OT_check(Operator):
    """List what tilefarm would leave out of this scene, or render differently from Cycles"""

    bl_idname = "tilefarm.check"
    bl_label = "Check"

    @classmethod
    def poll(cls, context: Struct) -> bool:
        cls.poll_message_set("A check is running")
        return tasks.find(TASK) is None

    def run(self, context: Struct) -> None:
        tilefarm, env, scratch = preferences.tilefarm(), preferences.environment(), snapshot.scratch()
        manifest = snapshot.save(context, Path(scratch.name))
        show = partial(_show, manifest.parent, context.scene.render.filepath)
        tasks.Task(TASK, [tilefarm, "check", manifest, "--json"], show, scratch=scratch, env=env)
        shown = state.get()
        shown.findings.clear()
        shown.verdict = shown.error = ""


def _show(folder: Path, output_path: str, task: tasks.Task) -> None:
    try:
        result = json.loads(task.stdout)
    except ValueError:
        raise Refusal(complaint(task.stderr, task.process.returncode)) from None
    found = [("ERROR", message) for message in _errors(result, folder, output_path, task.process.returncode)]
    listed = [(kind, message) for field, kind in KINDS.items() for message in result.get(field, ())]
    verdict = "REFUSED" if found else "DIFFERS" if any(kind != "NOTE" for kind, _ in listed) else "CLEAN"
    # The error repeats what is missing, with a cure that needs a manifest.
    found = [it for it in found if not any(missing in it[1] for missing in result.get("missing", ()))] + listed

    shown, names = state.get(), culprits.Names()
    for kind, message in found:
        finding = shown.findings.add()
        finding.kind, finding.name = kind, manifests.without_copy(message, folder, snapshot.name())
        finding.culprit_collection, finding.culprit = names.first_in(message) or ("", "")
    shown.active_finding, shown.verdict = 0, verdict


def _errors(result: Any, folder: Path, output_path: str, code: int) -> Iterator[str]:
    # tilefarm tried to write beside the copy, which is not where the frames will go.
    if result["error"] and not (code == CANNOT_WRITE and "settings" in result):
        yield from result["error"].splitlines()
    for output in result["settings"]["output"][:1] if "settings" in result and bpy.data.filepath else ():
        frames = manifests.rebased(output, output_path, folder, Path(bpy.data.filepath).parent)
        nearest = next(parent for parent in frames.parents if os.path.exists(parent))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            yield f"frames cannot be written in {nearest}. Change the output path"
    yield from snapshot.unsaved_paint()


class TILEFARM_OT_select(Operator):
    """Select the objects that this is about"""

    bl_idname = "tilefarm.select"
    bl_label = "Select Objects at Fault"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(min=0)

    def run(self, context: Struct) -> None:
        shown, layer = state.get(), context.view_layer
        shown.active_finding = self.index
        finding = shown.findings[self.index]
        block = culprits.look_up(finding.culprit_collection, finding.culprit)
        if block is None:
            raise Refusal("It has been renamed or removed since. Check again")
        objects = culprits.objects_using(block, layer)
        if not objects:
            raise Refusal(f"No object in this view layer uses “{block.name}”")

        if context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        for it in list(layer.objects.selected):
            it.select_set(False)
        for it in objects:
            it.select_set(True)
        layer.objects.active = active = next((it for it in objects if it.select_get()), objects[0])
        for index, slot in enumerate(active.material_slots):
            if slot.material == block:
                active.active_material_index = index
        if hidden := [it.name for it in objects if not it.select_get()]:
            self.report({"WARNING"}, f"Hidden or not selectable: {', '.join(hidden[:5])}. See the Outliner")


CLASSES = (TILEFARM_OT_check, TILEFARM_OT_select)
