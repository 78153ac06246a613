"""The panels in the Output properties."""

import blf
import bpy

from . import check, frame, preferences, settings, state, tasks, watch, wording
from .base import Struct
from .farm.commands import Refusal

FINDING_ICONS = {"ERROR": "CANCEL", "MISSING": "LIBRARY_DATA_BROKEN", "UNSUPPORTED": "ERROR", "WARNING": "ERROR"}
VERDICTS = {
    "CLEAN": ("Nothing is left out", "CHECKMARK"),
    "DIFFERS": ("It will render, but mind these:", "NONE"),
    "REFUSED": ("It will not render until this is mended:", "NONE"),
}
STATES = {
    "EXPORTING": ("Exporting", "EXPORT"),
    "WAITING": ("Waiting", "SORTTIME"),
    "HELD": ("Held", "PAUSE"),
    "BUNDLED": ("Bundle written", "PACKAGE"),
    "RUNNING": ("Rendering", "RENDER_ANIMATION"),
    "DONE": ("Done", "CHECKMARK"),
    "FAILED": ("Failed", "CANCEL"),
    "CANCELLED": ("Cancelled", "X"),
    "UNKNOWN": ("Unknown", "QUESTION"),
}
# What a panel, a box and an icon take of the region's width, before scaling.
MARGINS = 84


def _paragraph(context: Struct, layout: Struct, text: str, icon: str) -> None:
    """A label does not wrap by itself."""
    scale = context.preferences.system.ui_scale
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    width = context.region.width - MARGINS * scale
    column = layout.column(align=True)
    column.scale_y = 0.85
    for line in wording.wrapped(wording.sentence(text), lambda line: blf.dimensions(0, line)[0] <= width):
        column.label(text=line, icon=icon, translate=False)
        icon = "BLANK1"


def _task_bar(layout: Struct, task: tasks.Task, text: str, fraction: float) -> None:
    row = layout.row(align=True)
    row.progress(text="Stopping" if task.is_stopping else text, factor=fraction)
    row.operator("tilefarm.stop", text="", icon="X").task = task.name


class TILEFARM_UL_findings(bpy.types.UIList):
    def draw_item(
        self, context: Struct, layout: Struct, data: Struct, item: Struct, icon: int, owner: Struct, name: str, at: int
    ) -> None:
        layout.label(text=wording.sentence(item.name), icon=FINDING_ICONS.get(item.kind, "INFO"), translate=False)
        if item.culprit:
            layout.operator("tilefarm.select", text="", icon="RESTRICT_SELECT_OFF", emboss=False).index = at


class TILEFARM_UL_jobs(bpy.types.UIList):
    def draw_item(
        self, context: Struct, layout: Struct, data: Struct, item: Struct, icon: int, owner: Struct, name: str
    ) -> None:
        label, state_icon = STATES[item.state]
        split = layout.split(factor=0.56)
        split.label(text=item.title, icon=state_icon, translate=False)
        right = split.row()
        right.alignment = "RIGHT"
        progress = f"{item.fraction:.0%}" if item.state == "RUNNING" else label
        right.label(text=f"{progress}   {wording.moment(float(item.submitted))}")


class OutputPanel(bpy.types.Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "output"


class TILEFARM_PT_main(OutputPanel):
    bl_label = "tilefarm"

    def draw(self, context: Struct) -> None:
        layout, shown = self.layout, state.get()
        if lack := _lacking_program():
            _paragraph(context, layout, lack, "ERROR")
            layout.operator("preferences.addon_show", text="Preferences", icon="PREFERENCES").module = __package__
            return
        if len(context.scene.view_layers) > 1:
            layout.label(text=f"Renders the view layer “{context.view_layer.name}”", icon="RENDERLAYERS")

        column = layout.column()
        column.scale_y = 1.2
        if task := tasks.find(frame.TASK):
            _task_bar(column, task, shown.frame_status, shown.frame_fraction)
        else:
            column.operator("tilefarm.render_frame", icon="RENDER_STILL")
        if task := tasks.find(check.TASK):
            _task_bar(column, task, "Checking", 0.0)
        else:
            column.operator("tilefarm.check", icon="VIEWZOOM")

        if shown.verdict:
            text, icon = VERDICTS[shown.verdict]
            layout.label(text=text, icon=icon)
        if findings := shown.findings:
            rows = min(len(findings), 5)
            layout.template_list("TILEFARM_UL_findings", "", shown, "findings", shown, "active_finding", rows=rows)
            finding = findings[min(shown.active_finding, len(findings) - 1)]
            _paragraph(context, layout.box(), finding.name, FINDING_ICONS.get(finding.kind, "INFO"))
        if shown.error:
            box = layout.box()
            _paragraph(context, box, shown.error, "CANCEL")
            box.operator("tilefarm.dismiss")


def _lacking_program() -> str:
    try:
        preferences.tilefarm()
        preferences.blender()
    except Refusal as refusal:
        return str(refusal)
    return ""


class SubPanel(OutputPanel):
    bl_parent_id = "TILEFARM_PT_main"

    @classmethod
    def poll(cls, context: Struct) -> bool:
        return not _lacking_program()


class TILEFARM_PT_submit(SubPanel):
    bl_label = "Submit"

    def draw(self, context: Struct) -> None:
        layout, chosen = self.layout, context.scene.tilefarm
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(chosen, "target")
        column = layout.column()
        if chosen.target == "SPOOL":
            column.prop(chosen, "spool")
        if chosen.target == "SLURM":
            column.prop(chosen, "partition", placeholder="Default")
            column.prop(chosen, "time_limit", placeholder="The partition's")
        for name in ("priority",) if chosen.target in ("LOCAL", "SPOOL") else ("chunk", "gpus"):
            column.prop(chosen, name)
        column.prop(chosen, "spread")
        column.prop(chosen, "movie")

        row = layout.row()
        row.scale_y = 1.2
        frames = f"{context.scene.frame_start}-{context.scene.frame_end}"
        row.operator("tilefarm.submit", text=f"Submit Frames {frames}", icon="RENDER_ANIMATION")


class TILEFARM_PT_jobs(SubPanel):
    bl_label = "Jobs"

    def draw_header_preset(self, context: Struct) -> None:
        self.layout.operator("tilefarm.refresh", text="", icon="FILE_REFRESH", emboss=False)

    def draw(self, context: Struct) -> None:
        layout, shown = self.layout, state.get()
        watch.keep_current()
        if shown.jobs_error:
            _paragraph(context, layout, shown.jobs_error, "ERROR")
        if not shown.jobs:
            layout.label(text="No jobs yet")
            return
        layout.template_list("TILEFARM_UL_jobs", "", shown, "jobs", shown, "active_job", rows=2)
        job = shown.jobs[min(shown.active_job, len(shown.jobs) - 1)]
        self._draw_progress(context, job)
        self._draw_actions(job)

    def _draw_progress(self, context: Struct, job: Struct) -> None:
        target = next(label for name, label, _ in settings.TARGETS if name == job.target)
        text = STATES[job.state][0]
        if job.done or job.state in ("EXPORTING", "RUNNING"):
            text += f": {job.done} of {job.count} frames{wording.time_left(job.eta_seconds)}"
        else:
            text += f" ({target})"
        self.layout.progress(text=text, factor=job.fraction)
        if job.message:
            _paragraph(context, self.layout, job.message, "CANCEL" if job.state == "FAILED" else "INFO")
        if job.flagged:
            self.layout.label(text=f"Flagged frames: {job.flagged}. The report says why", icon="ERROR")

    def _draw_actions(self, job: Struct) -> None:
        column = self.layout.column()
        column.enabled = tasks.find(job.name) is None
        if job.state == "WAITING" and job.target in ("LOCAL", "SPOOL"):
            column.operator("tilefarm.run_spool", icon="PLAY").job = job.name
        row = column.row(align=True)
        if job.frames_folder:
            row.operator("tilefarm.open_report", icon="URL").job = job.name
            label, folder = ("Bundle", job.name) if job.state == "BUNDLED" else ("Frames", job.frames_folder)
            row.operator("tilefarm.open_folder", text=label, icon="FILE_FOLDER").folder = folder
        if job.can_resume:
            row.operator("tilefarm.resume_job", icon="PLAY").job = job.name
        if job.can_cancel:
            row.operator("tilefarm.cancel_job", icon="X").job = job.name
        if not job.can_cancel or job.state == "UNKNOWN":
            row.operator("tilefarm.remove_job", text="Remove", icon="TRASH").job = job.name


CLASSES = (TILEFARM_UL_findings, TILEFARM_UL_jobs, TILEFARM_PT_main, TILEFARM_PT_submit, TILEFARM_PT_jobs)
