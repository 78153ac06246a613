"""What the panels show. It hangs on the window manager, where undo does not reach."""

import bpy
from bpy.props import BoolProperty, CollectionProperty, FloatProperty, IntProperty, StringProperty

from .base import Struct


class Finding(bpy.types.PropertyGroup):
    """Its `name` is the message, so that the list's filter searches that."""

    kind: StringProperty()
    culprit_collection: StringProperty()
    culprit: StringProperty()


class JobRow(bpy.types.PropertyGroup):
    """A row of `farm list`. Its `name` is the job's folder."""

    title: StringProperty()
    target: StringProperty()
    # Seconds since 1970, which a FloatProperty would round to minutes.
    submitted: StringProperty()
    state: StringProperty()
    message: StringProperty()
    count: IntProperty()
    done: IntProperty()
    flagged: IntProperty()
    fraction: FloatProperty()
    eta_seconds: FloatProperty()
    frames_folder: StringProperty()
    can_cancel: BoolProperty()
    can_resume: BoolProperty()


class State(bpy.types.PropertyGroup):
    findings: CollectionProperty(type=Finding)
    active_finding: IntProperty(name="Finding")
    verdict: StringProperty()

    frame_status: StringProperty()
    frame_fraction: FloatProperty()

    jobs: CollectionProperty(type=JobRow)
    active_job: IntProperty(name="Job")
    jobs_error: StringProperty()

    # Why something failed after its operator had returned.
    error: StringProperty()


def get() -> Struct:
    return bpy.context.window_manager.tilefarm


def clear() -> None:
    for name in State.__annotations__:
        get().property_unset(name)


def redraw(editor: str = "PROPERTIES") -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == editor:
                area.tag_redraw()


CLASSES = (Finding, JobRow, State)
