"""Blender's structs as JSON, and its collections as arrays."""

import functools
import math
import os
from collections.abc import Collection
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from common.records import Record

# bpy has no type annotations.
Struct = Any

LARGEST_FLOAT = float(np.finfo(np.float32).max)
# These are of the interface or of this process, or are slow to read.
SKIPPED = frozenset(
    {*bpy.types.ID.bl_rna.properties.keys(), "animation_data", "node_tree", "display", "lineart", "grease_pencil"}
)


def plain(value: Any) -> Any:
    """JSON has no infinity and no NaN."""
    if isinstance(value, float):
        return 0.0 if math.isnan(value) else max(-LARGEST_FLOAT, min(value, LARGEST_FLOAT))
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, set):
        return sorted(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, bpy.types.ID):
        return value.name_full
    return [plain(item) for item in value]


def matrix(rows: Any) -> list[float]:
    return [plain(number) for row in rows for number in row]


def dump(struct: Struct, nested: Collection[str] = (), skipped: frozenset[str] = SKIPPED) -> Record:
    """Its plain properties, and at any depth the structs whose names are in `nested`."""
    values, structs = _layout(struct.bl_rna, skipped)
    record = {name: plain(getattr(struct, name)) for name in values}
    for name in structs:
        if name in nested and (inner := getattr(struct, name)) is not None:
            record[name] = dump(inner, nested, skipped - {"name"})
    return record


def pick(struct: Struct, names: Collection[str]) -> Record:
    """Those of the properties that this release has."""
    return {name: plain(getattr(struct, name)) for name in names if hasattr(struct, name)}


@functools.cache
def _layout(rna: Struct, skipped: frozenset[str]) -> tuple[list[str], list[str]]:
    values: list[str] = []
    structs: list[str] = []
    for name, described in rna.properties.items():
        if name not in skipped and described.type != "COLLECTION":
            is_struct = described.type == "POINTER" and not _is_id(described.fixed_type)
            (structs if is_struct else values).append(name)
    return values, structs


def _is_id(rna: Struct) -> bool:
    return rna is not None and (rna.identifier == "ID" or _is_id(rna.base))


def column(collection: Struct, name: str, dtype: Any, width: int = 1, count: int | None = None) -> NDArray[Any]:
    """One property of every item. Blender copies in bulk only if `dtype` is the property's own."""
    count = len(collection) if count is None else count
    values = np.empty(count * width, dtype)
    if count:
        collection.foreach_get(name, values)
    return values.reshape(count, width) if width > 1 else values


def uid(block: Struct) -> int:
    """The same for a data-block and for its evaluated copies."""
    return int(block.original.session_uid)


def absolute_path(path: str, owner: Struct) -> str:
    """Blender takes a backslash for a separator on every system."""
    return os.path.abspath(str(bpy.path.abspath(path.replace("\\", "/"), library=owner.original.library)))
