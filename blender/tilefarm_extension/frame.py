"""Renders the current frame into a temporary folder, so that a look never touches the shot's own frames."""

import json
from functools import partial
from pathlib import Path

from bpy.props import StringProperty

from . import preferences, snapshot, state, tasks, viewer, wording
from .base import Operator, Struct
from .farm import manifests
from .farm.commands import Refusal

TASK = "frame"


class TILEFARM_OT_render_frame(Operator):
    """Render the current frame with tilefarm on this machine, and show it in the Image Editor"""

    bl_idname = "tilefarm.render_frame"
    bl_label = "Render This Frame"

    @classmethod
    def poll(cls, context: Struct) -> bool:
        cls.poll_message_set("A frame is rendering")
        return tasks.find(TASK) is None

    def run(self, context: Struct) -> None:
        snapshot.refuse_unless_renderable(context.scene)
        tilefarm, env, scratch = preferences.tilefarm(), preferences.environment(), snapshot.scratch()
        manifest = snapshot.save(context, Path(scratch.name))
        picture = manifest.with_name("frame.exr")
        command = [tilefarm, "render", str(manifest), f"--frames={context.scene.frame_current}", f"--output={picture}"]
        command += ["--set=exr.color_space=rec709", "--progress=json"]
        tasks.Task(TASK, command, partial(_show, picture), on_line=_follow, scratch=scratch, env=env)
        shown = state.get()
        shown.frame_status, shown.frame_fraction, shown.error = "Loading the scene", 0.0, ""


def _follow(line: str) -> None:
    event = json.loads(line)
    if event["event"] == "progress" and event["fraction"] > 0:
        shown = state.get()
        shown.frame_fraction = event["fraction"]
        shown.frame_status = f"{event['fraction']:.0%}{wording.time_left(event['eta_seconds'])}"
        state.redraw()


def _show(picture: Path, task: tasks.Task) -> None:
    if task.process.returncode != 0:
        events = [json.loads(line) for line in task.stdout.splitlines() if line.endswith("}")]
        for event in events:
            if event["event"] in ("frame_failed", "job_finished") and "message" in event:
                raise Refusal(manifests.without_copy(event["message"], picture.parent, snapshot.name()))
        task.raise_for_failure()
    viewer.show(picture)


class TILEFARM_OT_stop(Operator):
    """Stop this"""

    bl_idname = "tilefarm.stop"
    bl_label = "Stop"
    bl_options = {"INTERNAL"}

    task: StringProperty()

    def run(self, context: Struct) -> None:
        if task := tasks.find(self.task):
            task.stop()


CLASSES = (TILEFARM_OT_render_frame, TILEFARM_OT_stop)
