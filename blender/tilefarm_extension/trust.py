"""Whether tilefarm may run the file's Python: only if this Blender does."""

import bpy

from .base import Struct

# It needs trust, as any call of a method does. Blender quotes it to the artist if it is blocked.
PROBE = '"tilefarm asks: may the Python in this file run?".count("?")'


def scripts_run_here() -> bool:
    return not bpy.app.autoexec_fail and _has_python() and _a_driver_runs()


def _has_python() -> bool:
    if any(text.use_module for text in bpy.data.texts):
        return True
    blocks = bpy.data.user_map()
    return any(_has_python_driver(it) for block in blocks for it in (block, getattr(block, "node_tree", None)))


def _has_python_driver(block: Struct) -> bool:
    animation = getattr(block, "animation_data", None)
    drivers = [curve.driver for curve in animation.drivers] if animation else []
    return any(driver.type == "SCRIPTED" and not driver.is_simple_expression for driver in drivers)


def _a_driver_runs() -> bool:
    """No property says whether the file is trusted, and that nothing was blocked proves little: a driver that only a
    render evaluates has not been tried yet. If this one is blocked, Blender asks the artist, as it would for that."""
    probe = bpy.data.scenes.new("tilefarm probe")
    try:
        probe["ran"] = 0.0
        probe.driver_add('["ran"]').driver.expression = PROBE
        layer = probe.view_layers[0]
        layer.update()
        return bool(layer.depsgraph.scene_eval["ran"])
    finally:
        bpy.data.scenes.remove(probe)
