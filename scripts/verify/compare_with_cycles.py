#!/usr/bin/env python3
"""Renders glTF files in tilefarm and in Cycles, and shows both with their difference.

Run it with a Python that has Blender as a module (pip install bpy==5.0.1). For each file it writes NAME.png: tilefarm,
Cycles, and their difference, red where tilefarm is brighter and blue where it is darker. It prints a table of mean
brightness over the pixels that the model covers, and exits with 1 if a mean differs by more than the tolerance.
"""

import argparse
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import NDArray

# Rows from the bottom, as Blender keeps them.
Pixels = NDArray[np.floating[Any]]

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
BOUNCES = 12
SKY_WIDTH = 256
FIELD_OF_VIEW = 30.0
# From a model towards the camera that frames it, in Blender's axes, where Z is up.
VIEW = Vector((0.15, -1.0, 0.2)).normalized()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenes", nargs="+", type=Path, metavar="GLTF")
    parser.add_argument("--tilefarm", default="tilefarm", help="the program to run")
    parser.add_argument("--output", type=Path, default=Path("output/cycles"), help="the folder for the pictures")
    parser.add_argument("--size", type=int, nargs=2, default=[256, 192], metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--samples", type=int, default=64)
    parser.add_argument("--frame", type=int, default=1)
    parser.add_argument("--sky", type=float, default=1.0, help="the brightness of the sky that lights both")
    parser.add_argument("--tolerance", type=float, default=5.0, help="in per cent")
    parser.add_argument("--blend", action="store_true", help="give Cycles the .blend beside each file, not an import")
    parser.add_argument("--shutter", type=float, default=0.0, help="motion blur, in frames")
    parser.add_argument("--lens", type=float, nargs=2, metavar=("F_STOP", "FOCUS"), help="depth of field")
    return parser.parse_args()


def save_image(rgb: Pixels, path: Path) -> None:
    height, width, _ = rgb.shape
    is_exr = path.suffix == ".exr"
    image = bpy.data.images.new(path.name, width, height, float_buffer=is_exr, is_data=True)
    image.pixels.foreach_set(np.dstack([rgb, np.ones((height, width))]).astype(np.float32).ravel())
    image.file_format = "OPEN_EXR" if is_exr else "PNG"
    image.save(filepath=str(path))


def load_image(path: Path) -> Pixels:
    image = bpy.data.images.load(str(path))
    width, height = image.size
    return np.array(image.pixels[:]).reshape(height, width, 4)


def make_sky() -> Pixels:
    """Blue above and brown below, with one warm lamp: a map that is turned or flipped shows at once."""
    across, up = np.meshgrid(*((np.arange(size) + 0.5) / size for size in (SKY_WIDTH, SKY_WIDTH // 2)))
    height = np.clip((up[..., None] - 0.45) * 10, 0, 1)
    lamp = np.exp(-(((across - 0.85) / 0.03) ** 2) - ((up - 0.7) / 0.06) ** 2)[..., None]
    return np.asarray(height * [0.45, 0.55, 0.75] + (1 - height) * [0.2, 0.16, 0.12] + lamp * [24, 21, 16])


def open_scene(path: Path, options: argparse.Namespace) -> None:
    if options.blend:
        bpy.ops.wm.open_mainfile(filepath=str(path.with_suffix(".blend")))
    else:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    bpy.context.scene.frame_set(options.frame)


def choose_camera(aspect: float) -> object:
    """Gives Blender the scene's first camera, or one that frames it. Returns the same as a manifest's `camera`."""
    scene = bpy.context.scene
    if cameras := [thing for thing in scene.objects if thing.type == "CAMERA"]:
        scene.camera = cameras[0]
        return cameras[0].name
    meshes = [thing for thing in scene.objects if thing.type == "MESH"]
    corners = np.array([mesh.matrix_world @ Vector(corner) for mesh in meshes for corner in mesh.bound_box])
    centre = Vector((corners.min(axis=0) + corners.max(axis=0)) / 2)
    turn = VIEW.to_track_quat("Z", "Y")
    x, y, z = ((corners - np.array(centre)) @ np.array(turn.to_matrix())).T
    distance = 1.03 * float(np.max(z + np.maximum(abs(x) / aspect, abs(y)) / math.tan(math.radians(FIELD_OF_VIEW / 2))))

    bpy.ops.object.camera_add(location=centre + VIEW * distance, rotation=turn.to_euler())
    scene.camera = bpy.context.object
    lens = scene.camera.data
    lens.sensor_fit = "VERTICAL"
    lens.angle_y = math.radians(FIELD_OF_VIEW)
    lens.clip_start, lens.clip_end = distance / 1000, distance * 1000
    position, target = ([point.x, point.z, -point.y] for point in (scene.camera.location, centre))
    return {"position": position, "look_at": target, "fov": FIELD_OF_VIEW}


def set_optics(options: argparse.Namespace) -> dict[str, object]:
    """Gives Blender's camera its shutter and its lens. Returns the same as a manifest's keys."""
    scene = bpy.context.scene
    scene.render.use_motion_blur = options.shutter > 0
    scene.render.motion_blur_shutter = options.shutter
    for thing in scene.objects:
        thing.cycles.use_deform_motion = False
    keys: dict[str, object] = {"motion_blur": {"shutter": options.shutter}}
    if options.lens:
        lens, (width, height) = scene.camera.data, options.size
        lens.dof.use_dof = True
        lens.dof.aperture_fstop, lens.dof.focus_distance = options.lens
        sensor = lens.sensor_height * max(width / height, 1) if lens.sensor_fit == "VERTICAL" else lens.sensor_width
        keys["depth_of_field"] = {"f_stop": options.lens[0], "focus": options.lens[1], "sensor": sensor}
    return keys


def light_with_sky(sky: Path, strength: float) -> None:
    bpy.context.scene.world = bpy.data.worlds.new("sky")
    bpy.context.scene.world.cycles.sampling_method = "MANUAL"
    bpy.context.scene.world.cycles.sample_map_resolution = SKY_WIDTH
    tree = bpy.context.scene.world.node_tree
    texture = tree.nodes.new("ShaderNodeTexEnvironment")
    texture.image = bpy.data.images.load(str(sky))
    tree.links.new(texture.outputs["Color"], tree.nodes["Background"].inputs["Color"])
    tree.nodes["Background"].inputs["Strength"].default_value = strength


def render_in_cycles(path: Path, options: argparse.Namespace, *, coverage: bool) -> Pixels:
    """With `coverage`, a quick render whose alpha says where the model is."""
    render, cycles = bpy.context.scene.render, bpy.context.scene.cycles
    render.engine = "CYCLES"
    render.resolution_x, render.resolution_y = options.size
    render.resolution_percentage = 100
    render.film_transparent = coverage
    render.image_settings.file_format = "OPEN_EXR"
    render.image_settings.color_mode = "RGBA"
    render.filepath = str(path)
    cycles.samples = 1 if coverage else options.samples
    cycles.pixel_filter_type = "BOX"
    cycles.use_denoising = cycles.use_adaptive_sampling = False
    cycles.sample_clamp_direct = cycles.sample_clamp_indirect = cycles.blur_glossy = 0
    cycles.light_sampling_threshold = 0
    # Cycles does not count the first scattering event.
    for kind in ("max", "diffuse", "glossy", "transmission"):
        setattr(cycles, f"{kind}_bounces", BOUNCES - 1)
    cycles.transparent_max_bounces = 256
    # Exact for the even volumes of glTF, and spares a slow set-up.
    cycles.volume_biased = True
    bpy.ops.render.render(write_still=True)
    return load_image(path)


def render_in_tilefarm(
    scene: Path, keys: dict[str, object], sky: Path, path: Path, options: argparse.Namespace
) -> Pixels:
    manifest = {
        "scene": str(scene),
        **keys,
        "environment": {"file": str(sky), "intensity": options.sky},
        "frames": options.frame,
        "resolution": options.size,
        "samples": options.samples,
        "max_bounces": BOUNCES,
        "filter": "box",
        # As Blender's importer reads them.
        "light_units": "photometric",
        "output": str(path),
    }
    job = path.with_suffix(".yaml")
    job.write_text(json.dumps(manifest, ensure_ascii=False), encoding="utf-8")
    subprocess.run([options.tilefarm, "render", "--restart", "--progress", "none", job], check=True)
    return load_image(path)


def side_by_side(ours: Pixels, theirs: Pixels) -> Pixels:
    linear = np.clip([ours, theirs], 0, 1)
    left, right = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    # Full colour is a quarter of the display's range.
    gap = np.clip(4 * (left - right) @ LUMINANCE, -1, 1)
    return np.hstack([left, right, 1 - np.dstack([np.maximum(-gap, 0), abs(gap), np.maximum(gap, 0)])])


def compare(scene: Path, options: argparse.Namespace) -> tuple[float, float]:
    """Writes the picture, and returns the mean brightness in tilefarm and in Cycles."""
    folder = options.output.resolve()
    sky = folder / "sky.exr"
    open_scene(scene, options)
    save_image(make_sky(), sky)
    light_with_sky(sky, options.sky)
    keys = {"camera": choose_camera(options.size[0] / options.size[1]), **set_optics(options)}
    ours = render_in_tilefarm(scene, keys, sky, folder / f"{scene.stem}.tilefarm.exr", options)[..., :3]
    reference = folder / f"{scene.stem}.cycles.exr"
    covered = render_in_cycles(reference, options, coverage=True)[..., 3] > 0
    theirs = render_in_cycles(reference, options, coverage=False)[..., :3]
    save_image(side_by_side(ours, theirs), folder / f"{scene.stem}.png")
    return float(np.mean(ours[covered] @ LUMINANCE)), float(np.mean(theirs[covered] @ LUMINANCE))


def main() -> int:
    options = parse_arguments()
    options.output.mkdir(parents=True, exist_ok=True)
    # Blender logs to standard output, which is kept for the table.
    table = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    print("| Scene | tilefarm | Cycles | Difference |\n| --- | --- | --- | --- |", file=table)
    agree = True
    for scene in options.scenes:
        ours, theirs = compare(scene.resolve(), options)
        difference = 100 * (ours - theirs) / max(theirs, 1e-9)
        print(f"| {scene.stem} | {ours:.4f} | {theirs:.4f} | {difference:+.1f}% |", file=table)
        agree &= abs(difference) <= options.tolerance
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
