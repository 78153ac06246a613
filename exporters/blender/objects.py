"""What an object says of how it is rendered: visibility, light linking, and properties that shaders read."""

from collections.abc import Iterable
from typing import Any

from common.records import Record

from . import rna
from .rna import Struct

RAYS = ("camera", "diffuse", "glossy", "transmission", "shadow", "volume_scatter")
PROPERTIES = (
    *("type", "color", "pass_index", "is_holdout", "is_shadow_catcher", "lightgroup"),
    *(f"visible_{ray}" for ray in RAYS),
    *(f"shadow_terminator_{kind}_offset" for kind in ("normal", "geometry", "shading")),
)


class Objects:
    """The records of objects, each read again only when Blender says that it changed."""

    def __init__(self, view_layer: Struct) -> None:
        self.view_layer = view_layer
        self.known: dict[int, Record] = {}

    def forget(self, touched: set[int], _reshaped: set[int]) -> None:
        for block in touched:
            self.known.pop(block, None)

    def get(self, evaluated: Struct, may_vary: bool) -> Record:
        """The caller may add to it."""
        if (key := rna.uid(evaluated)) not in self.known or may_vary:
            self.known[key] = _record(evaluated, self.view_layer)
        return self.known[key] | {"attributes": {}}


def _record(evaluated: Struct, view_layer: Struct) -> Record:
    original = root = evaluated.original
    while root.parent is not None:
        root = root.parent
    return {
        "name": original.name_full,
        "root": root.name_full,
        "data": rna.pick(evaluated, PROPERTIES) | {"cycles": rna.dump(evaluated.cycles)},
        "holdout": evaluated.is_holdout or original.holdout_get(view_layer=view_layer),
        "indirect_only": original.indirect_only_get(view_layer=view_layer),
    }


def links(collection: Struct | None, numbers: dict[int, int]) -> Record | None:
    """`numbers` has the index of each object of the frame."""
    if collection is None:
        return None
    states: dict[str, set[int]] = {"INCLUDE": set(), "EXCLUDE": set()}
    for child, entry in zip(collection.children, collection.collection_children, strict=True):
        states[entry.light_linking.link_state].update(map(rna.uid, child.all_objects))
    for member, entry in zip(collection.objects, collection.collection_objects, strict=True):
        states[entry.light_linking.link_state].add(rna.uid(member))
    # An object that is both included and excluded is excluded.
    include, exclude = states["INCLUDE"] - states["EXCLUDE"], states["EXCLUDE"]
    return {
        "include": sorted(numbers[member] for member in include if member in numbers),
        "exclude": sorted(numbers[member] for member in exclude if member in numbers),
        "includes_any": bool(states["INCLUDE"]),
    }


def lookup(name: str, holders: Iterable[Struct | None]) -> list[float] | None:
    """A custom property, or else a path of Blender's own, from the first holder that has it as up to four numbers."""
    for holder in holders:
        if holder is None:
            continue
        value = holder.get(name)
        if value is None:
            try:
                value = holder.path_resolve(name)
            except ValueError:
                continue
        if (color := _rgba(value)) is not None:
            return color
    return None


def _rgba(value: Any) -> list[float] | None:
    if isinstance(value, int | float):
        return [rna.plain(float(value))] * 3 + [1.0]
    if isinstance(value, str | bytes) or not hasattr(value, "__len__") or not 0 < len(value) <= 4:
        return None
    if not all(isinstance(number, int | float) for number in value):
        return None
    return [rna.plain(float(number)) for number in value] + [0.0, 0.0, 0.0, 1.0][len(value) :]
