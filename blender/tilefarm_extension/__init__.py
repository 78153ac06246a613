"""Checks, renders and submits the open file, by way of tilefarm's command line."""

import bpy

from . import check, frame, jobs, panels, preferences, settings, state, submit, tasks, viewer, watch

MODULES = (preferences, settings, state, check, frame, submit, jobs, panels)
register_classes, unregister_classes = bpy.utils.register_classes_factory([it for m in MODULES for it in m.CLASSES])


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _leave_file(*_: object) -> None:
    tasks.abandon_all()
    watch.stop()
    state.clear()


@bpy.app.handlers.persistent  # type: ignore[untyped-decorator]
def _enter_file(*_: object) -> None:
    viewer.remove_lost_image()
    watch.refresh()


def register() -> None:
    register_classes()
    bpy.types.Scene.tilefarm = bpy.props.PointerProperty(type=settings.Settings)
    bpy.types.WindowManager.tilefarm = bpy.props.PointerProperty(type=state.State)
    bpy.app.handlers.load_pre.append(_leave_file)
    bpy.app.handlers.load_post.append(_enter_file)


def unregister() -> None:
    _leave_file()
    bpy.app.handlers.load_post.remove(_enter_file)
    bpy.app.handlers.load_pre.remove(_leave_file)
    del bpy.types.WindowManager.tilefarm
    del bpy.types.Scene.tilefarm
    unregister_classes()
