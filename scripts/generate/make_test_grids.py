#!/usr/bin/env python3
"""Writes the OpenVDB files of src/grid/samples, with the OpenVDB in `bpy`. src/grid/tests knows what they hold.

python scripts/generate/make_test_grids.py src/grid/samples
"""

import importlib
import itertools
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import bpy

sys.path.append(str(Path(__file__).parents[2] / "exporters"))
from blender import grids

bpy.utils.expose_bundled_modules()
openvdb = importlib.import_module("openvdb")

# By rows, for row vectors.
TURNED = [[0.3, 0.4, 0, 0], [-0.2, 0.15, 0, 0], [0, 0, 2, 0], [1, 2, 3, 1]]


def ramp(kind: str, name: str, is_half: bool = False) -> Any:
    """Numbers that a half holds exactly, in a leaf and a half."""
    grid = getattr(openvdb, kind)()
    grid.name, grid.saveFloatAsHalf = name, is_half
    voxels = grid.getAccessor()
    for x, y, z in itertools.product(range(12), range(8), range(8)):
        value = 1 + x + 16 * y + 128 * z
        voxels.setValueOn((x, y, z), (value, -x, y) if kind.startswith("Vec") else x > y if name == "bool" else value)
    return grid


def types() -> list[Any]:
    kinds = {"float": "FloatGrid", "double": "DoubleGrid", "int32": "Int32Grid", "int64": "Int64Grid"}
    kinds |= {"bool": "BoolGrid", "vec3s": "Vec3SGrid", "vec3d": "Vec3DGrid", "vec3i": "Vec3IGrid"}
    halved = [ramp(kinds[name], f"half {name}", True) for name in ("float", "vec3d", "int32")]
    return [*(ramp(kind, name) for name, kind in kinds.items()), *halved]


def shapes() -> list[Any]:
    """A tile of each size, a leaf for each way to store inactive values, and an instance."""
    grid = openvdb.FloatGrid(0.5)
    grid.name, grid.transform = "tiles", openvdb.createLinearTransform(0.25)
    grid.fill((-4096, 0, 0), (-1, 4095, 4095), 2.0)
    grid.fill((0, 128, 0), (127, 255, 127), 3.0)
    grid.fill((0, 8, 0), (7, 15, 7), 4.0)
    grid.fill((0, 16, 0), (7, 23, 7), 5.0, False)
    voxels = grid.getAccessor()
    patterns: list[list[float]] = [[0.5], [-0.5], [7], [0.5, -0.5], [0.5, 7], [7, 8], [7, 8, 9]]
    for leaf, inactive in enumerate(patterns):
        for x, y, z in itertools.product(range(8), repeat=3):
            voxels.setValueOff((8 * leaf + x, y, z), inactive[z % len(inactive)])
        voxels.setValueOn((8 * leaf, 0, 0), 10.0 + leaf)
    instance = grid.copy()
    instance.name, instance.transform = "instance", openvdb.createLinearTransform(TURNED)
    return [grid, instance]


def frustum() -> list[Any]:
    grid = ramp("FloatGrid", "frustum")
    grid.transform = openvdb.createFrustumTransform((0, 0, 0), (12, 8, 8), 0.5, 1.0, 1.0)
    return [grid]


def zipped() -> bytes:
    """Only the cache of a simulation can be told not to use Blosc."""
    grids.mend_mantaflow()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.object.quick_smoke()
    domain = bpy.context.object.modifiers["Fluid"].domain_settings
    with tempfile.TemporaryDirectory() as folder:
        domain.cache_directory, domain.cache_type, domain.cache_frame_end = folder, "ALL", 2
        domain.resolution_max, domain.openvdb_cache_compress_type = 8, "ZIP"
        bpy.ops.fluid.bake_all()
        return grids.excerpt(os.path.join(folder, "data", "fluid_data_0002.vdb"), {"density"})


def main(folder: Path) -> None:
    for make in (types, shapes, frustum):
        openvdb.write(str(folder / f"{make.__name__}.vdb"), make())
    (folder / "zipped.vdb").write_bytes(zipped())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    # Mantaflow aborts as the interpreter shuts down.
    os._exit(0)
