#!/usr/bin/env python3
"""Exports very large .blend files, at a tenth of their size and in full, beside Cycles' own preparation of them.

    scripts/measure/export.py PYTHON [--shares 0.1 1] [CASE...]

PYTHON has bpy. The cases are 20 million unique triangles, smooth and with UVs, and a million instances; geometry nodes
make both. Each figure is of a whole process, which includes starting Blender and evaluating the scene. Cycles renders
one sample of 4 x 4 pixels on the CPU, so its time is that of reading the scene and building its BVH.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EXPORTER = Path(__file__).resolve().parents[2] / "exporters" / "export_blend.py"
SIZES = {"triangles": 20_000_000, "instances": 1_000_000}


def build(case: str, count: int, path: str) -> None:
    import bpy

    scene = bpy.context.scene
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    tree = bpy.data.node_groups.new(case, "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")

    def then(kind: str, geometry: Any) -> Any:
        node = tree.nodes.new(kind)
        tree.links.new(geometry, node.inputs[0])
        return node

    grid = tree.nodes.new("GeometryNodeMeshGrid")
    side = round(math.sqrt(count / 2)) + 1 if case == "triangles" else round(math.sqrt(count))
    for axis in "XY":
        grid.inputs[f"Vertices {axis}"].default_value = side
        grid.inputs[f"Size {axis}"].default_value = 3 * side
    if case == "triangles":
        last = then("GeometryNodeStoreNamedAttribute", then("GeometryNodeSetShadeSmooth", grid.outputs[0]).outputs[0])
        last.data_type, last.domain, last.inputs["Name"].default_value = "FLOAT2", "CORNER", "UVMap"
        tree.links.new(grid.outputs["UV Map"], last.inputs["Value"])
        shader = bpy.data.materials["Material"].node_tree
        uv = shader.nodes.new("ShaderNodeUVMap")
        uv.uv_map = "UVMap"
        shader.links.new(uv.outputs[0], shader.nodes["Principled BSDF"].inputs["Base Color"])
        last = then("GeometryNodeSetMaterial", last.outputs[0])
        last.inputs["Material"].default_value = bpy.data.materials["Material"]
    else:
        last = then("GeometryNodeInstanceOnPoints", grid.outputs[0])
        tree.links.new(tree.nodes.new("GeometryNodeMeshUVSphere").outputs[0], last.inputs["Instance"])
    then("NodeGroupOutput", last.outputs[0])
    modifier = bpy.data.objects["Cube"].modifiers.new(case, "NODES")
    modifier.node_group, modifier.show_viewport = tree, False
    bpy.ops.wm.save_as_mainfile(filepath=path)


def prepare(path: str) -> None:
    import bpy

    bpy.ops.wm.open_mainfile(filepath=path)
    bpy.ops.render.render()


def cost(*command: object) -> tuple[str, str]:
    """The process's CPU time and peak memory as cells of a table, and what it printed to standard error."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert process.stderr
    said = process.stderr.read()
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{said}")
    return f"{used.ru_utime + used.ru_stime:.1f} s | {used.ru_maxrss / 2**20:.2f} GiB", said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("cases", nargs="*", default=list(SIZES), metavar="CASE", help=" or ".join(SIZES))
    parser.add_argument("--shares", nargs="+", type=float, default=[0.1, 1])
    options = parser.parse_intermixed_args()
    print("| Scene | Export, CPU | Memory | On disk | Next frame | Cycles, CPU | Memory |\n" + "| --- " * 7 + "|")
    for case in options.cases:
        for count in (round(SIZES[case] * share) for share in options.shares):
            with tempfile.TemporaryDirectory() as folder:
                shot, export = Path(folder, "shot.blend"), Path(folder, "shot.tfscene")
                cost(options.python, __file__, "--build", case, count, shot)
                ours, _ = cost(options.python, EXPORTER, shot, export, 1)
                _, said = cost(options.python, EXPORTER, shot, export, 2, 3)
                later = json.loads(said.splitlines()[-1])
                size = sum(pack.stat().st_size for pack in export.glob("packs/*")) / 2**20
                theirs, _ = cost(options.python, __file__, "--prepare", shot)
            again = f"{later['seconds']:.2f} s, {later['bytes']} B"
            print(f"| {count:,} {case} | {ours} | {size:.0f} MiB | {again} | {theirs} |", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--build", case, count, path]:
            build(case, int(count), path)
        case ["--prepare", path]:
            prepare(path)
        case _:
            main()
