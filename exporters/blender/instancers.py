"""What shaders read from the maker of an instance: attributes of geometry nodes, and particles.

Python is not told which instance of a geometry a copy came from. Its persistent id spells that out, though, with
a number for each level of nesting.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .attributes import ATTRIBUTE_TYPES, attribute_values
from .rna import Struct, column

UNUSED_LEVEL = 2**31 - 1
PARTICLE_WIDTH = 16
HAS_GEOMETRY = ("MESH", "CURVE", "CURVES", "FONT", "POINTCLOUD", "VOLUME")

Rows = NDArray[np.intp]


class InstanceAttribute:
    """Overwrites `colors` for each copy that has the attribute. The innermost instance that has it wins."""

    def __init__(self, name: str, ids: NDArray[np.int32], colors: NDArray[np.float32]) -> None:
        self.name = name
        self.ids = ids
        self.colors = colors
        self.levels = (ids != UNUSED_LEVEL).sum(axis=1)

    def of_object(self, holder: Struct, rows: Rows, depth: int = 0) -> None:
        if holder.instance_type == "COLLECTION" and holder.instance_collection:
            rows, chosen = self._choices(rows, depth)
            self._enter(list(holder.instance_collection.all_objects), rows, chosen, depth + 1)
        elif holder.instance_type == "NONE" and holder.type in HAS_GEOMETRY and holder.is_evaluated:
            geometry = holder.evaluated_geometry()
            self._of_geometry(geometry, rows, depth + _has_parts(geometry, holder.type))

    def _of_collection(self, collection: Struct, rows: Rows, depth: int) -> None:
        """Each member takes two numbers: one for itself, and one for its instances."""
        rows, chosen = self._choices(rows, depth)
        self._enter([it for it in collection.all_objects if not it.hide_render], rows, chosen // 2, depth + 1)

    def _of_geometry(self, geometry: Struct, rows: Rows, depth: int) -> None:
        rows, chosen = self._choices(rows, depth)
        if not len(rows) or (cloud := geometry.instances_pointcloud()) is None:
            return
        index = _indices(cloud, chosen)
        rows, index = rows[index >= 0], index[index >= 0]
        attribute = cloud.attributes.get(self.name)
        if attribute is not None and attribute.data_type in ATTRIBUTE_TYPES:
            values = attribute_values(attribute)[index]
            self.colors[rows] = (0, 0, 0, 1)
            self.colors[rows, : 3 if values.shape[1] == 1 else values.shape[1]] = values
        targets = column(cloud.attributes[".reference_index"].data, "value", np.int32)[index]
        self._enter(geometry.instance_references(), rows, targets, depth + 1)

    def _choices(self, rows: Rows, depth: int) -> tuple[Rows, NDArray[np.int32]]:
        """An id starts with its innermost level."""
        rows = rows[self.levels[rows] > depth]
        return rows, self.ids[rows, self.levels[rows] - 1 - depth]

    def _enter(self, targets: list[Any], rows: Rows, chosen: NDArray[np.int32], depth: int) -> None:
        for number, members in group(chosen):
            if (target := targets[number] if 0 <= number < len(targets) else None) is None:
                continue
            match getattr(target, "id_type", None):
                case "OBJECT":
                    self.of_object(target, rows[members], depth)
                case "COLLECTION":
                    self._of_collection(target, rows[members], depth)
                case _:
                    self._of_geometry(target, rows[members], depth + _has_parts(target, None))


def group(keys: NDArray[Any]) -> list[tuple[int, Rows]]:
    """Each key, with the places where it stands."""
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return list(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))


def _has_parts(geometry: Struct, own_type: str | None) -> bool:
    """A part that is not of its object's own type is an instance too, and puts the others a level deeper."""
    own = {"MESH": "mesh", "VOLUME": "volume", "POINTCLOUD": "pointcloud"}.get(own_type or "", own_type and "curves")
    parts = ("mesh", "volume", "curves", "pointcloud", "grease_pencil")
    return any(getattr(geometry, part) is not None for part in parts if part != own)


def _indices(cloud: Struct, chosen: NDArray[np.int32]) -> Rows:
    """The instance that each number stands for, or -1."""
    count = len(cloud.points)
    if "id" not in cloud.attributes or not count:
        return np.where((chosen >= 0) & (chosen < count), chosen, -1).astype(np.intp)
    ids, first = np.unique(column(cloud.attributes["id"].data, "value", np.int32), return_index=True)
    place = np.searchsorted(ids, chosen).clip(max=len(ids) - 1)
    index = np.where(ids[place] == chosen, first[place], -1)
    # Blender gives a repeated id a random one. Copies come in their instances' order, which tells them apart.
    repeats, unknown = np.setdiff1d(np.arange(count), first), np.flatnonzero(index < 0)
    rank = np.cumsum(np.diff(chosen[unknown], prepend=chosen[unknown][:1]) != 0)
    if len(unknown) and rank[-1] + 1 == len(repeats):
        index[unknown] = repeats[rank]
    return index


def particles(system: Struct, numbers: NDArray[np.int32], frame: float) -> NDArray[np.float32]:
    """A row for each of these particles. Children have none of their own, so theirs are zero."""
    every = system.particles
    table = np.zeros((len(every) + 1, PARTICLE_WIDTH), np.float32)
    table[:-1, 0] = np.arange(len(every))
    table[:-1, 1] = frame - column(every, "birth_time", np.float32)
    table[:-1, 2] = column(every, "lifetime", np.float32)
    table[:-1, 3] = column(every, "size", np.float32)
    for start, name in ((4, "location"), (7, "velocity"), (10, "angular_velocity")):
        table[:-1, start : start + 3] = column(every, name, np.float32, 3)
    return np.asarray(table[numbers.clip(0, len(every))])
