"""What can be done with a job once it is submitted."""

import os
import shutil

from bpy.props import StringProperty

from . import state, tasks, watch
from .base import Operator, Struct
from .farm.commands import Refusal


class JobOperator(Operator):
    """Has the `farm` package do its `action`."""

    bl_options = {"INTERNAL"}
    action: str

    job: StringProperty(description="The job's folder")

    def run(self, context: Struct) -> None:
        tasks.ask_farm(self.job, [self.action, self.job], watch.after_action)
        state.get().error = ""


class TILEFARM_OT_cancel_job(JobOperator):
    """Stop this job. Its frames and its unfinished work are kept, and it can be resumed"""

    bl_idname = "tilefarm.cancel_job"
    bl_label = "Cancel"
    action = "cancel"


class TILEFARM_OT_resume_job(JobOperator):
    """Go on with this job where it stopped, with the scene as it was when it was submitted"""

    bl_idname = "tilefarm.resume_job"
    bl_label = "Resume"
    action = "resume"


class TILEFARM_OT_run_spool(JobOperator):
    """Have this machine render the spool's jobs, anybody's, until none is left. It goes on when Blender is closed"""

    bl_idname = "tilefarm.run_spool"
    bl_label = "Render on This Machine"
    action = "run"


class TILEFARM_OT_remove_job(JobOperator):
    """Take this job off the list, and delete its export. Its frames are kept"""

    bl_idname = "tilefarm.remove_job"
    bl_label = "Remove Job"
    action = "remove"

    def invoke(self, context: Struct, event: Struct) -> set[str]:
        message = "Its export is deleted, so no farm can go on with it. Its frames are kept."
        return set(context.window_manager.invoke_confirm(self, event, message=message, confirm_text="Remove"))


class TILEFARM_OT_open_report(JobOperator):
    """Open a page with this job's frames, flags, times and faults in the web browser"""

    bl_idname = "tilefarm.open_report"
    bl_label = "Report"

    def run(self, context: Struct) -> None:
        def show(task: tasks.Task) -> None:
            task.raise_for_failure()
            _open(task.stdout.removesuffix("\n"))

        tasks.ask_farm(self.job, ["report", self.job], show)
        state.get().error = ""


class TILEFARM_OT_open_folder(Operator):
    """Open this folder in the file manager"""

    bl_idname = "tilefarm.open_folder"
    bl_label = "Open Folder"
    bl_options = {"INTERNAL"}

    folder: StringProperty()

    def run(self, context: Struct) -> None:
        if not os.path.isdir(self.folder):
            raise Refusal(f"There is nothing in {self.folder} yet")
        _open(self.folder)


def _open(path: str) -> None:
    """Blender's own operator waits for xdg-open, which may wait for the browser."""
    refusal = Refusal(f"This desktop has no program for {path}. Open it yourself")

    def complain(task: tasks.Task) -> None:
        if task.process.returncode != 0:
            raise refusal

    if not shutil.which("xdg-open"):
        raise refusal
    tasks.Task("open", ["xdg-open", path], complain)


class TILEFARM_OT_refresh(Operator):
    """Ask how the jobs stand now"""

    bl_idname = "tilefarm.refresh"
    bl_label = "Refresh Jobs"

    def run(self, context: Struct) -> None:
        watch.refresh()


class TILEFARM_OT_dismiss(Operator):
    """Hide this message"""

    bl_idname = "tilefarm.dismiss"
    bl_label = "Dismiss"
    bl_options = {"INTERNAL"}

    def run(self, context: Struct) -> None:
        state.get().error = ""


CLASSES = (
    TILEFARM_OT_cancel_job,
    TILEFARM_OT_resume_job,
    TILEFARM_OT_run_spool,
    TILEFARM_OT_remove_job,
    TILEFARM_OT_open_report,
    TILEFARM_OT_open_folder,
    TILEFARM_OT_refresh,
    TILEFARM_OT_dismiss,
)
