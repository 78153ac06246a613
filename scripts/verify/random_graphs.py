#!/usr/bin/env python3
"""Renders random node trees in tilefarm and in Cycles, and names the first node at which each differs.

Run it with a Python that has Blender as a module (pip install bpy==5.0.1). Each tree is made from its seed, and lights
one tile of a chart. A tree that differs is drawn again with a tile for each of its nodes. Pixels that Cycles itself
changes when a point moves by a few roundings are not judged. It exits with 1 if any tree differs.
"""

import argparse
import math
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray
from random_nodes import COLOR_ATTRIBUTE, KINDS, Assets, Blender, RandomTree, describe, vector_math

# Tiles, and then their pixels and channels.
Tiles = NDArray[np.floating[Any]]
# A tree's seed, and how many of its nodes to make.
Cut = tuple[int, int]

SIDE = 8
TOLERANCE = 0.003
# A pixel on the edge of a step may fall to either side.
MOST_WRONG_PIXELS = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tilefarm", default="tilefarm", help="the program to run")
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--seed", type=int, default=0, help="of the first tree")
    parser.add_argument("--trees", type=int, default=400)
    parser.add_argument("--nodes", type=int, default=4, help="in each tree")
    parser.add_argument(
        "--kinds", nargs="+", default=KINDS, choices=sorted(set(KINDS)), metavar="KIND", help="as TexNoise"
    )
    parser.add_argument("--output", type=Path, default=Path("output/graphs"), help="the folder for the charts")
    return parser.parse_args()


def make_image(folder: Path, name: str, seed: int, alpha_mode: str, space: str, is_packed: bool) -> Blender:
    is_float = name.endswith(".exr")
    drawn = bpy.data.images.new(name, 5, 3, alpha=True, float_buffer=is_float, is_data=True)
    drawn.pixels.foreach_set(np.random.default_rng(seed).uniform(0.1, 1, 60).astype(np.float32))
    drawn.file_format = "OPEN_EXR" if is_float else "PNG"
    drawn.save(filepath=str(folder / name))
    image = bpy.data.images.load(str(folder / name))
    image.colorspace_settings.name, image.alpha_mode = space, alpha_mode
    if is_packed:
        image.pack()
    return image


def make_ies(kind: int, vertical: range, horizontal: range) -> Blender:
    candelas = np.random.default_rng(kind).uniform(5, 15, len(vertical) * len(horizontal))
    numbers = [1, -1, 1, len(vertical), len(horizontal), kind, 2, 0, 0, 0, 1, 1, 60, *vertical, *horizontal, *candelas]
    text = bpy.data.texts.new(f"type {'CBA'[kind - 1]} to {horizontal[-1]}")
    text.write(f"IESNA:LM-63-2002\nTILT=NONE\n{' '.join(map(str, numbers))}\n")
    return text


def make_assets(folder: Path) -> Assets:
    spaces = {"png": ("sRGB", "Non-Color"), "exr": ("Linear Rec.709",)}
    images = [
        make_image(folder, f"{mode} {space} {'packed' if is_packed else 'file'}.{suffix}", 1, mode, space, is_packed)
        for suffix in spaces
        for space in spaces[suffix]
        for mode in ("STRAIGHT", "PREMUL", "CHANNEL_PACKED", "NONE")
        for is_packed in (False, True)
    ]
    texts = [make_ies(1, range(0, 181, 30), range(0, last + 1, 45)) for last in (0, 90, 180, 315, 360)]
    texts += [make_ies(kind, range(first, 91, 30), range(first, 91, 45)) for kind in (2, 3) for first in (-90, 0)]
    return Assets(images, texts)


def make_tile(seed: int, material: Blender, column: int, row: int) -> None:
    """A square from above, but bent, turned and scaled, so that no two of its spaces agree."""
    chance = random.Random(seed)
    mesh = bpy.data.meshes.new("tile")
    mesh.from_pydata(
        [(x, y, chance.uniform(-0.4, 0.4)) for x, y in ((-1, -2), (1, -2), (1, 2), (-1, 2))], [], [range(4)]
    )
    mesh.uv_layers.new()
    paint = mesh.color_attributes.new(COLOR_ATTRIBUTE, "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", [chance.random() for _ in range(16)])
    mesh.color_attributes.render_color_index = 0
    mesh.materials.append(material)
    tile = bpy.data.objects.new("tile", mesh)
    tile.location, tile.scale = (column + 0.5, row + 0.5, 0), (0.5, 0.25, 0.7)
    tile.rotation_euler = (math.pi * chance.randrange(2), 0, math.pi / 2 * chance.randrange(4))
    tile.color, tile.pass_index = [chance.random() for _ in range(4)], chance.randrange(3)
    bpy.context.scene.collection.objects.link(tile)


def make_material(cut: Cut, assets: Assets, kinds: list[str]) -> tuple[Blender, Blender, str]:
    """Gives also the socket that moves its point, and a line about its last node."""
    material = bpy.data.materials.new("tile")
    if material.node_tree is None:
        material.use_nodes = True
    material.cycles.emission_sampling = "NONE"
    tree = material.node_tree
    # The point is the same all over a pixel, and is never on a line where a pattern has a step.
    uv = tree.nodes.new("ShaderNodeTexCoord").outputs["UV"]
    x_and_y = vector_math(tree, "FLOOR", vector_math(tree, "MULTIPLY", uv, (SIDE, SIDE, 0)))
    z = vector_math(tree, "MULTIPLY", vector_math(tree, "DOT_PRODUCT", x_and_y, (0.71, -0.43, 0)), (0, 0, 1))
    point = vector_math(
        tree, "MULTIPLY_ADD", vector_math(tree, "ADD", x_and_y, z), (0.271, 0.293, 0.23), (-0.63, -0.77, 0.11)
    )
    point.node.name = "point"
    grower = RandomTree(tree, cut[0], point, assets, kinds)
    for _ in range(cut[1]):
        grower.grow()
    # Any number, squeezed to between 0 and 1.
    result = grower.results[-1]
    size = vector_math(tree, "MULTIPLY_ADD", vector_math(tree, "ABSOLUTE", result), (2, 2, 2), (2, 2, 2))
    shown = vector_math(tree, "ADD", vector_math(tree, "DIVIDE", result, size), (0.5, 0.5, 0.5))
    tree.links.new(shown, tree.get_output_node("CYCLES").inputs["Surface"])
    return material, point.node.inputs[2], describe(result)


def set_up_shot(columns: int) -> None:
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    # Off centre, or some pixels would lie on the crease between a tile's triangles.
    scene.camera.location = (columns / 2 + 0.2 / SIDE, columns / 2, 3)
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", columns
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", columns * SIDE, columns * SIDE
    scene.render.image_settings.file_format, scene.render.image_settings.color_depth = "OPEN_EXR", "32"
    scene.cycles.samples, scene.cycles.filter_width = 1, 0.01
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False


def read_tiles(path: Path, columns: int) -> Tiles:
    image = bpy.data.images.load(str(path))
    pixels = np.array(image.pixels).reshape(columns, SIDE, columns, SIDE, -1)[..., :3]
    return pixels.swapaxes(1, 2).reshape(columns * columns, SIDE * SIDE, 3)


def render_cycles(path: Path, columns: int) -> Tiles:
    bpy.context.scene.render.filepath = str(path)
    bpy.ops.render.render(write_still=True)
    return read_tiles(path, columns)


def compare(name: str, cuts: list[Cut], arguments: argparse.Namespace) -> dict[Cut, tuple[str, str | None]]:
    """For each tile, a line about its last node, and how it differs if it does."""
    folder, columns = arguments.output.absolute(), math.ceil(math.sqrt(len(cuts)))
    bpy.ops.wm.read_factory_settings(use_empty=True)
    set_up_shot(columns)
    assets = make_assets(folder)
    made = [make_material(cut, assets, arguments.kinds) for cut in cuts]
    for index, (cut, (material, _, _)) in enumerate(zip(cuts, made, strict=True)):
        make_tile(cut[0], material, index % columns, index // columns)
    blend, ours = folder / f"{name}.blend", folder / f"{name}.tilefarm.exr"
    bpy.ops.wm.save_as_mainfile(filepath=str(blend))
    ours.unlink(missing_ok=True)
    command = [arguments.tilefarm, "render", blend, "--output", ours, "--frames", "1", "--devices", arguments.devices]
    subprocess.run(command, check=True, env={"TILEFARM_BLENDER": sys.executable, **os.environ})
    actual, expected = read_tiles(ours, columns), render_cycles(folder / f"{name}.cycles.exr", columns)

    for _, offset, _ in made:
        offset.default_value = [value + 2e-6 for value in offset.default_value]
    bpy.context.scene.cycles.seed += 1
    drift = abs(render_cycles(folder / f"{name}.moved.exr", columns) - expected).max(axis=2)
    # Cycles makes black of what is not a number.
    is_judged = (drift < TOLERANCE / 3) & (expected.min(axis=2) > 0)
    errors = np.where(is_judged, abs(actual - expected).max(axis=2), 0)

    def difference(index: int) -> str | None:
        wrong, worst = int((errors[index] > TOLERANCE).sum()), errors[index].argmax()
        theirs, own = (np.round(tiles[index, worst], 4) for tiles in (expected, actual))
        return f"{wrong} pixels differ; Cycles has {theirs} for {own}" if wrong > MOST_WRONG_PIXELS else None

    print(f"{name}: {len(cuts)} tiles, of whose pixels {is_judged[: len(cuts)].mean():.1%} are judged")
    return {cut: (made[index][2], difference(index)) for index, cut in enumerate(cuts)}


def main() -> int:
    arguments = parse_arguments()
    arguments.output.mkdir(parents=True, exist_ok=True)
    whole = [(arguments.seed + index, arguments.nodes) for index in range(arguments.trees)]
    trees = compare("trees", whole, arguments)
    wrong = [seed for (seed, _), (_, difference) in trees.items() if difference]
    cuts = [(seed, count + 1) for seed in wrong for count in range(arguments.nodes)]
    nodes = compare("nodes", cuts, arguments) if wrong else {}
    for seed in wrong:
        print(f"seed {seed}: {trees[seed, arguments.nodes][1]}")
        for count in range(arguments.nodes):
            line, difference = nodes[seed, count + 1]
            print(f"    {line}")
            if difference:
                print(f"    ^ {difference}")
                break
    print(f"{len(whole) - len(wrong)} of {len(whole)} trees match")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
