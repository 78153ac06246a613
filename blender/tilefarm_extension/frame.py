"""Renders the current frame into a temporary folder, so that a look never touches the shot's own frames."""

import json
from pathlib import Path

from bpy.props import StringProperty

from . import preferences, snapshot, state, tasks, viewer, wording
from .base import Operator, Struct
from .farm import manifests
from .farm.commands import Refusal

TASK, PREVIEW_TASK = "frame", "preview"
PREVIEW_SECONDS = 4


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
        Render(context)
        shown = state.get()
        shown.frame_status, shown.frame_fraction, shown.error = "Loading the scene", 0.0, ""


class Render:
    """Its task keeps it alive."""

    def __init__(self, context: Struct) -> None:
        self.tilefarm, self.env, scratch = preferences.tilefarm(), preferences.environment(), snapshot.scratch()
        manifest = snapshot.save(context, Path(scratch.name))
        self.picture = manifest.with_name("frame.exr")
        self.job = [str(manifest), f"--frames={context.scene.frame_current}", f"--output={self.picture}"]
        self.job += ["--set=exr.color_space=rec709", f"--checkpoint-every={PREVIEW_SECONDS}"]
        self.failure = ""
        self.is_on_show = False
        command = [self.tilefarm, "render", *self.job, "--progress=json"]
        self.task = tasks.Task(TASK, command, self._finish, on_line=self._follow, scratch=scratch, env=self.env)

    def _follow(self, line: str) -> None:
        event = json.loads(line)
        match event["event"]:
            case "progress" if event["fraction"] > 0:
                shown = state.get()
                shown.frame_fraction = event["fraction"]
                shown.frame_status = f"{event['fraction']:.0%}{wording.time_left(event['eta_seconds'])}"
                state.redraw()
            case "checkpoint" if tasks.find(PREVIEW_TASK) is None:
                self._start_preview()
            case "frame_failed" | "job_finished":
                self.failure = self.failure or event.get("message", "")

    def _start_preview(self) -> None:
        scratch = snapshot.scratch()
        picture = Path(scratch.name) / "preview.exr"

        def show(preview: tasks.Task) -> None:
            # One that is late must not replace the finished frame, and one that fails costs nothing.
            if preview.process.returncode == 0 and tasks.find(TASK) is self.task:
                self._show(picture)

        command = [self.tilefarm, "preview", *self.job, f"--to={picture}"]
        tasks.Task(PREVIEW_TASK, command, show, scratch=scratch, env=self.env)

    def _finish(self, task: tasks.Task) -> None:
        if self.failure:
            raise Refusal(manifests.without_copy(self.failure, self.picture.parent, snapshot.name()))
        task.raise_for_failure()
        self._show(self.picture)

    def _show(self, picture: Path) -> None:
        image = viewer.load(picture)
        # Only once, since the artist may have gone back to work.
        if not self.is_on_show:
            self.is_on_show = True
            viewer.reveal(image)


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
