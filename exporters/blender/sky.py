"""A Sky Texture as a table, which Cycles itself renders, so every model of every release is right.

The sun is towards +Y. Columns run from there to the opposite side, and rows from straight down to straight up, evenly
in the square root of the elevation: where Cycles' own table has its texels. kernels/shader/images/sky.h reads it.
"""

import math
import tempfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Euler
from numpy.typing import NDArray

from common.records import Record, hash_of
from common.writer import FrameWriter

SIDE = 256
# The camera looks at the sun, so this row of the render crosses its disc. The others are not what the camera faces.
DISC_ROW = SIDE // 2
LEAST_SUN_SIZE = 0.0005
LIMB_DARKENING = 0.6
ANALYTIC_MODELS = ("PREETHAM", "HOSEK_WILKIE")
ATMOSPHERE = ("altitude", "air_density", "aerosol_density", "dust_density", "ozone_density")


def image(properties: Record, writer: FrameWriter) -> Record:
    """The table of the node that has these properties, as one of a frame's images."""
    rows = bake(properties)
    pixels = {"width": SIDE, "height": len(rows), "values": writer.store(rows.reshape(-1, 4)), "premultiplied": False}
    data = {"alpha_mode": "NONE", "source": "SKY", "colorspace_settings": {"name": "Non-Color", "is_data": True}}
    tile = {"number": 1001, "color_space": "data", "pixels": pixels}
    record = {"data": data, "tiled": False, "packed": False, "tiles": [tile]}
    return record | {"name": "Sky Texture", "hash": hash_of(record)}


def bake(properties: Record) -> NDArray[np.float32]:
    """RGBA in rows from the bottom: the sky, its top row again, and the sun's disc from its lower edge to its upper.

    The sun's bearing, its intensity and the darkening of its limb are left to the lookup.
    """
    if properties["sky_type"] in ANALYTIC_MODELS:
        x, y, z = properties["sun_direction"]
        settings = {name: properties[name] for name in ("turbidity", "ground_albedo")}
        settings["sun_direction"] = (0.0, math.hypot(x, y), z)
    else:
        settings = {name: properties[name] for name in ATMOSPHERE if name in properties}
        settings["sun_elevation"] = math.asin(math.sin(properties["sun_elevation"]))
        settings["sun_size"] = max(properties["sun_size"], LEAST_SUN_SIZE)
    # Blender 4.5 has no name for the models of 5.0, whose files get a warning.
    return table(sky_type=properties["sky_type"] or "NISHITA", **settings)


@lru_cache(maxsize=16)
def table(**settings: Any) -> NDArray[np.float32]:
    size = settings.get("sun_size", 0.01)
    rendered = render(settings, size)
    sky, disc = np.delete(rendered, DISC_ROW, axis=0), rendered[DISC_ROW]
    off_centre = np.arctan(np.linspace(-1, 1, 2 * SIDE + 1)[1::2] * math.tan(size / 2)) / (size / 2)
    disc = disc / (1 - LIMB_DARKENING * (1 - np.sqrt(1 - off_centre[:, None] ** 2)))
    # The render has its columns even in the tangent.
    even = np.linspace(-1, 1, 2 * SIDE + 1)[1::2]
    disc = np.column_stack([np.interp(even, off_centre, channel) for channel in disc.T])
    stacked = np.vstack([sky, sky[-1:], disc[None]])
    rows: NDArray[np.float32] = np.nan_to_num(stacked, posinf=0).clip(0).astype(np.float32)
    rows[..., 3] = 1
    return rows


def render(settings: dict[str, Any], sun_size: float) -> NDArray[np.float32]:
    data = bpy.data
    scene, world, lens = data.scenes.new("sky"), data.worlds.new("sky"), data.cameras.new("sky")
    camera = data.objects.new("sky", lens)
    made = [scene, world, lens, camera]
    try:
        scene.collection.objects.link(camera)
        scene.camera, scene.world = camera, world
        lens.sensor_fit, lens.lens = "HORIZONTAL", lens.sensor_width / 2 / math.tan(sun_size / 2)
        # On its side, so that the frame's right is upwards.
        tilt = Euler((math.pi / 2 + settings.get("sun_elevation", 0), 0, 0)).to_matrix()
        camera.rotation_euler = (tilt @ Euler((0, 0, math.pi / 2)).to_matrix()).to_euler()
        build_world(world, settings)
        configure(scene)
        with tempfile.TemporaryDirectory() as folder:
            scene.render.filepath = str(Path(folder, "sky.exr"))
            bpy.ops.render.render(scene=scene.name, write_still=True)
            made.append(result := data.images.load(scene.render.filepath))
            result.colorspace_settings.is_data = True
            pixels = np.empty((SIDE + 1, SIDE, 4), np.float32)
            result.pixels.foreach_get(pixels.ravel())
            return pixels
    finally:
        data.batch_remove(made)


def configure(scene: Any) -> None:
    output, cycles = scene.render, scene.cycles
    output.engine = "CYCLES"
    output.resolution_x, output.resolution_y, output.resolution_percentage = SIDE, SIDE + 1, 100
    output.use_compositing = output.use_sequencer = False
    output.image_settings.file_format = "OPEN_EXR"
    output.image_settings.color_depth, output.image_settings.exr_codec = "32", "NONE"
    cycles.device, cycles.samples, cycles.filter_width = "CPU", 1, 0.01
    cycles.use_denoising = cycles.use_adaptive_sampling = False


def build_world(world: Any, settings: dict[str, Any]) -> None:
    """Shows in each pixel the sky in its texel's direction, and in the disc's row the sun alone."""
    world.cycles.sampling_method = "NONE"
    if world.node_tree is None:
        world.use_nodes = True
    tree = world.node_tree
    tree.nodes.clear()

    def node(kind: str, *inputs: Any, **properties: Any) -> Any:
        made = tree.nodes.new(f"ShaderNode{kind}")
        for name, value in properties.items():
            setattr(made, name, value)
        for socket, value in zip(made.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                tree.links.new(value, socket)
            else:
                socket.default_value = value
        return made.outputs

    def do(operation: str, *operands: Any) -> Any:
        return node("Math", *operands, operation=operation)[0]

    x, y, _ = node("SeparateXYZ", node("TexCoord")["Window"])
    column, row = do("FLOOR", do("MULTIPLY", x, SIDE)), do("FLOOR", do("MULTIPLY", y, SIDE + 1))
    bearing = do("MULTIPLY_ADD", column, math.pi / SIDE, math.pi / SIDE / 2)
    root = do("MULTIPLY_ADD", do("SUBTRACT", row, do("GREATER_THAN", row, DISC_ROW)), 2 / SIDE, 1 / SIDE - 1)
    elevation = do("MULTIPLY", do("MULTIPLY", root, do("ABSOLUTE", root)), math.pi / 2)
    level = [do("MULTIPLY", do(part, bearing), do("COSINE", elevation)) for part in ("SINE", "COSINE")]
    sky = node("TexSky", node("CombineXYZ", *level, do("SINE", elevation))[0], sun_disc=False, **settings)[0]
    with_and_without = [node("TexSky", sun_disc=has_disc, **settings)[0] for has_disc in (True, False)]
    disc = node("VectorMath", *with_and_without, operation="SUBTRACT")[0]
    shaders = [node("Background", color, 1)[0] for color in (sky, disc)]
    node("OutputWorld", node("MixShader", do("COMPARE", row, DISC_ROW, 0.5), *shaders)[0])
