"""Strands, points and grids from arrays. It needs `bpy`, which brings `openvdb`."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from blender_nodes import configure, place
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]


def strands(points: Floats, radii: Floats, paint: Any) -> Any:
    """Both go by strand, and then along it."""
    hair = bpy.data.hair_curves.new("Hair")
    hair.add_curves([points.shape[1]] * len(points))
    hair.attributes["position"].data.foreach_set("vector", points.astype(np.float32).ravel())
    hair.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii.astype(np.float32).ravel())
    hair.materials.append(paint)
    return hair


def cloud_of_points(centres: Floats, radii: Floats, paint: Any) -> Any:
    """The object, which Blender can only make from a mesh."""
    seeds = bpy.data.meshes.new("Points")
    seeds.from_pydata(centres, [], [])
    seeds.attributes.new("radius", "FLOAT", "POINT").data.foreach_set("value", radii.astype(np.float32))
    seeds.materials.append(paint)
    bpy.ops.object.select_all(action="DESELECT")
    made = bpy.context.view_layer.objects.active = place("Points", seeds)
    made.select_set(True)
    bpy.ops.object.convert(target="POINTCLOUD")
    return made


def grid_file(path: str, grids: dict[str, Floats], voxel: float) -> str:
    """Each grid is centred on the origin, and its zeros are left out."""
    bpy.utils.expose_bundled_modules()
    import openvdb

    made = []
    for name, values in grids.items():
        grid = configure(openvdb.FloatGrid(), name=name, transform=openvdb.createLinearTransform(voxel))
        grid.copyFromArray(np.ascontiguousarray(values, np.float32), ijk=tuple(-side // 2 for side in values.shape))
        made.append(grid)
    openvdb.write(path, made)
    return path


def volume_object(path: str, paint: Any) -> Any:
    volume = configure(bpy.data.volumes.new("Volume"), filepath=path)
    volume.materials.append(paint)
    return volume
