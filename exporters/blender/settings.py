"""The settings of a scene and its view layer, and its cameras."""

from common.records import Record

from . import rna
from .rna import Struct
from .session import Source

NESTED: tuple[str, ...] = ("render", "image_settings", "cycles", "view_settings", "display_settings", "unit_settings")
NESTED += ("linear_colorspace_settings",)
# These follow the frame, or the machine that exports.
VARYING = ("frame_current", "frame_current_final", "frame_float", "frame_subframe", "camera", "threads")
# Reading these makes Cycles open every GPU.
DEVICE_BOUND = ("denoiser", "preview_denoiser")
CURVE_STEPS = 256


def settings(source: Source, scene: Struct) -> Record:
    """`scene` is the source's own or an evaluated copy of it."""
    dumped = rna.dump(scene, NESTED, rna.SKIPPED | {*VARYING, *DEVICE_BOUND})
    dumped["render"] |= source.saved
    layer = source.view_layer
    view_layer = rna.dump(layer, ("cycles",))
    switches = view_layer | view_layer.get("cycles", {})
    passes = [name.removeprefix("use_pass_") for name, on in switches.items() if on and name.startswith("use_pass_")]
    return {
        "scene": dumped,
        "view_layer": view_layer,
        "passes": sorted(passes),
        "light_groups": [group.name for group in layer.lightgroups],
        "aovs": [{"name": aov.name, "is_color": aov.type == "COLOR"} for aov in layer.aovs if aov.is_valid],
        "mist": rna.dump(scene.world.mist_settings) if scene.world else {},
        "shutter_curve": _shutter_curve(scene.render),
        "view": None,
    }


def _shutter_curve(render: Struct) -> list[float] | None:
    if not render.use_motion_blur:
        return None
    mapping = render.motion_blur_shutter_curve
    mapping.initialize()
    return [rna.plain(mapping.evaluate(mapping.curves[0], step / CURVE_STEPS)) for step in range(CURVE_STEPS + 1)]


def cameras(source: Source, depsgraph: Struct) -> list[Record]:
    return [_camera(camera.evaluated_get(depsgraph)) for camera in source.cameras]


def _camera(camera: Struct) -> Record:
    record = {"name": camera.name_full, "matrix_world": rna.matrix(camera.matrix_world)}
    if camera.type != "CAMERA":
        is_spot = camera.type == "LIGHT" and camera.data.type == "SPOT"
        return record | {"data": rna.pick(camera.data, ("spot_size",)) if is_spot else {}, "focus_point": None}
    dof, focus_point = camera.data.dof, None
    if (target := dof.focus_object) is not None:
        bone = target.pose.bones.get(dof.focus_subtarget) if target.pose else None
        focus_point = rna.plain((target.matrix_world @ bone.matrix if bone else target.matrix_world).translation)
    return record | {"data": rna.dump(camera.data, ("dof", "cycles")), "focus_point": focus_point}
