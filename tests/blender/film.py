"""Cameras, skies and views. Each scene leaves Cycles' frames beside it, as cycles.N and its format's extension."""

import math

import bpy
import kit
from kit import assign

PANORAMAS = {
    "EQUIRECTANGULAR": {"longitude_min": -2, "latitude_max": 1, "shift_x": 0.1},
    "EQUIANGULAR_CUBEMAP_FACE": {},
    "MIRRORBALL": {},
    "FISHEYE_EQUIDISTANT": {"fisheye_fov": 4, "shift_y": 0.1},
    "FISHEYE_EQUISOLID": {"fisheye_lens": 9, "fisheye_fov": 3.5, "clip_start": 5.5},
    "FISHEYE_LENS_POLYNOMIAL": {
        "fisheye_polynomial_k1": -0.06,
        "fisheye_polynomial_k2": -0.001,
        "sensor_fit": "VERTICAL",
    },
    "CENTRAL_CYLINDRICAL": {"central_cylindrical_range_u_max": 1, "central_cylindrical_radius": 0.7},
}


def key(target, name, values):
    for frame, value in enumerate(values, 1):
        setattr(target, name, value)
        target.keyframe_insert(name, frame=frame)


def render_frames(count, **file):
    scene = assign(bpy.context.scene, frame_end=count)
    assign(scene.render.image_settings, **(file or {"file_format": "OPEN_EXR", "color_depth": "32"}))
    scene.render.filepath = kit.beside("cycles.#")
    bpy.ops.render.render(animation=True)
    scene.render.filepath = "//ours.#"


def cut_between(cameras):
    for frame, camera in enumerate(cameras, 1):
        bpy.context.scene.timeline_markers.new(camera.name, frame=frame).camera = camera
    render_frames(len(cameras))


def glowing_room(shows_window):
    """Every direction and every place has a colour of its own."""
    nodes = kit.world()
    nodes.emit(
        nodes("VectorMath", nodes("TexCoord", out="Generated"), (0.5,) * 3, (0.6,) * 3, operation="MULTIPLY_ADD")
    )
    bpy.context.scene.world.cycles.sampling_method = "NONE"
    surface, nodes = kit.material()
    surface.cycles.emission_sampling = "NONE"
    shown = nodes("Value")
    key(shown, "default_value", shows_window)
    window = nodes("VectorMath", nodes("TexCoord", out="Window"), shown, (0.2, 0.2, 0.2), operation="MULTIPLY_ADD")
    seen = nodes("VectorMath", nodes("TexCoord", out="Camera"), operation="NORMALIZE")
    nodes.emit(nodes("VectorMath", seen, (0.2, 0.2, 0.2), window, operation="MULTIPLY_ADD"))
    kit.mesh("monkey", surface, (0.4, 0, 0.5))
    kit.mesh("cube", surface, (-1.5, 2, 0))
    assign(bpy.context.scene.render, resolution_x=48, resolution_y=32)


def lenses():
    # Cycles leaves a panorama's shift out of its Window coordinates, and we do not.
    glowing_room([True] * 5 + [not {"shift_x", "shift_y"} & settings.keys() for settings in PANORAMAS.values()])
    scene = bpy.context.scene
    assign(scene.cycles, samples=128, pixel_filter_type="BLACKMAN_HARRIS", filter_width=2.5)
    scene.render.pixel_aspect_y = 1.25
    cameras = [
        kit.camera(shift_x=0.15, shift_y=-0.1, lens=35),
        kit.camera(sensor_fit="VERTICAL", shift_y=0.2, clip_end=8.5),
        kit.camera(type="ORTHO", ortho_scale=6, shift_x=-0.2),
        assign(kit.camera(), scale=(-2, 0.5, 3)),
        assign(kit.camera(), parent=kit.add("Shear", None, scale=(1, 0.8, 1.6))),
        *(kit.camera(type="PANO", panorama_type=kind, **settings) for kind, settings in PANORAMAS.items()),
    ]
    cut_between(cameras)


def blurs():
    """A small light, out of focus, shows the aperture; and in motion, the shutter."""
    lamp = kit.plain((20, 10, 5), "Emission")
    kit.mesh("cube", lamp, (0.3, 0, 0.7), size=0.6)
    kit.world((0.3, 0.3, 0.3))
    scene = bpy.context.scene
    assign(scene.render, resolution_x=32, resolution_y=32, use_motion_blur=True, motion_blur_shutter=0.8)
    assign(scene.cycles, samples=512, rolling_shutter_type="TOP", rolling_shutter_duration=0.6)
    scene.render.motion_blur_shutter_curve.curves[0].points[0].location = (0, 0)
    scene.render.motion_blur_shutter_curve.update()
    cameras = [kit.camera(), kit.camera(type="ORTHO"), kit.camera(type="PANO", fisheye_lens=40), kit.camera()]
    for camera, f_stop in zip(cameras[:3], (0.03, 0.7, 0.03), strict=True):
        assign(camera.data.dof, use_dof=True, aperture_fstop=f_stop, focus_distance=3)
        assign(camera.data.dof, aperture_blades=3, aperture_rotation=0.4, aperture_ratio=1.4)
    cameras[0].data.dof.focus_object = kit.add("Focus", None, (1, -3, 2))
    key(cameras[3], "location", [(0, -6, 3), (0, -6, 3), (-3, -6, 3), (0, -6, 3), (3, -6, 3)])
    key(cameras[3].data, "lens", [50, 50, 30, 50, 70])
    cut_between(cameras)


def skies():
    """A frame for each model, and then the physical one with its sun moved. A large sun shows its darkened limb."""
    nodes = kit.world()
    physical = nodes.node("TexSky", sun_size=0.6, sun_elevation=0.2, sun_intensity=2)
    key(physical, "sun_rotation", [0, 0, 0.7, -2])
    settings = {"sun_direction": (-0.6, 0.48, 0.64), "turbidity": 4}
    older = [nodes("TexSky", sky_type=model, **settings) for model in ("PREETHAM", "HOSEK_WILKIE")]
    color = physical.outputs[0]
    for index, sky in enumerate(older):
        mix = nodes.node("MixRGB", 0, color, sky)
        key(mix.inputs[0], "default_value", [frame == index for frame in range(4)])
        color = mix.outputs[0]
    nodes.surface(nodes("Background", color, 0.05))
    kit.camera((0, 0, 0), (0, 1, 0), type="PANO", panorama_type="EQUIRECTANGULAR")
    assign(bpy.context.scene.render, resolution_x=96, resolution_y=48, use_persistent_data=True)
    bpy.context.scene.world.cycles.sampling_method = "NONE"
    render_frames(4)


def swatches():
    """Flat colours over twelve stops, whose edges are those of pixels."""
    for index, nodes, _ in kit.chart(range(64), pixels=2):
        hue = [0.55 + 0.5 * math.sin(index * rate) for rate in (1.3, 2.1, 3.7)]
        nodes.surface(nodes("Emission", hue, 2 ** (index / 5 - 8)))
    bpy.context.scene.cycles.samples = 1


def filmic():
    swatches()
    view = assign(bpy.context.scene.view_settings, view_transform="Filmic", look="High Contrast", gamma=1.2)
    view.use_curve_mapping = True
    view.curve_mapping.curves[0].points.new(0.3, 0.45)
    view.curve_mapping.update()
    key(view, "exposure", [0.5, -1.5])
    render_frames(2, file_format="PNG", color_mode="RGBA", color_depth="8")


def agx():
    swatches()
    assign(
        bpy.context.scene.view_settings, view_transform="AgX", use_white_balance=True, white_balance_temperature=4500
    )
    render_frames(1, file_format="PNG", color_mode="BW", color_depth="16")


def unstaged():
    kit.mesh("cube", kit.plain((0.8, 0.8, 0.8)), size=1)
    assign(bpy.context.scene.render, resolution_x=16, resolution_y=16)
