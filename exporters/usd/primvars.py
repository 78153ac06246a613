"""Primvars as arrays of floats."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pxr import Sdf, UsdGeom

from common.records import Notices, Record
from common.writer import FrameWriter

from . import color_spaces
from .outline import Leaf
from .values import Floats

KINDS = {1: "float", 2: "vector2", 3: "vector", 4: "color"}
# The names that programs give the first set of texture coordinates.
UV_NAMES = ("st", "st0", "st_0", "uv", "UVMap", "map1")
TEXTS = (Sdf.ValueTypeNames.String, Sdf.ValueTypeNames.Token, Sdf.ValueTypeNames.Asset)


@dataclass
class Varying:
    name: str
    interpolation: str
    rows: Floats


def rows_of(primvar: UsdGeom.Primvar, time: float) -> Floats | None:
    """Indices are looked up. None if it is not of one to four numbers."""
    kind = primvar.GetTypeName()
    if kind.scalarType in TEXTS or (value := primvar.ComputeFlattened(time)) is None:
        return None
    try:
        rows = np.asarray(value, np.float32)
    except (TypeError, ValueError):
        return None
    rows = rows.reshape(len(rows) if kind.isArray else 1, -1) if rows.size else rows.reshape(0, 1)
    if rows.shape[1] == 3 and (kind.role == "TextureCoordinate" or primvar.GetPrimvarName() in UV_NAMES):
        rows = rows[:, :2]
    return rows if rows.shape[1] in KINDS and len(rows) else None


def uv_name(leaf: Leaf) -> str | None:
    kinds = {name: it.GetTypeName().scalarType.cppTypeName for name, it in leaf.primvars.items()}
    pairs = [name for name, kind in kinds.items() if kind.startswith(("GfVec2", "GfVec3"))]
    marked = [name for name in pairs if leaf.primvars[name].GetTypeName().role == "TextureCoordinate"]
    return next(iter([*(name for name in UV_NAMES if name in pairs), *marked]), None)


def varying(leaf: Leaf, names: set[str], counts: dict[str, int], time: float, notices: Notices) -> Iterator[Varying]:
    """Those of `names` that differ across the prim. `counts` has the length for each interpolation."""
    for name in sorted(names & leaf.primvars.keys()):
        interpolation = leaf.primvars[name].GetInterpolation()
        name_color_space(leaf.primvars[name], notices)
        if interpolation != "constant" and (rows := rows_of(leaf.primvars[name], time)) is not None:
            yield from fitting(leaf, Varying(name, interpolation, rows), counts, notices)


def name_color_space(primvar: UsdGeom.Primvar, notices: Notices) -> None:
    if primvar.GetTypeName().role == "Color":
        color_spaces.name_unless_linear(primvar.GetAttr(), notices)


def fitting(leaf: Leaf, values: Varying, counts: dict[str, int], notices: Notices) -> Iterator[Varying]:
    """Like Hydra, it passes over values at the end that nothing uses."""
    count = counts.get(values.interpolation, 1)
    if len(values.rows) >= count:
        yield Varying(values.name, values.interpolation, values.rows[:count])
    else:
        fault = f"has {len(values.rows)} values where `{values.interpolation}` takes {count}"
        notices.add("warning", f"<{leaf.path}>: `{values.name}` {fault}, so it is left out")


def built_in(
    leaf: Leaf, name: str, width: int, counts: dict[str, int], time: float, notices: Notices
) -> Varying | None:
    """`normals` or `widths`, of which a primvar comes before the attribute."""
    if primvar := leaf.primvars.get(name) or leaf.state.primvars.get(name):
        interpolation, rows = primvar.GetInterpolation(), rows_of(primvar, time)
    else:
        attribute = leaf.prim.GetAttribute(name)
        interpolation, value = attribute.GetMetadata("interpolation") or "vertex", attribute.Get(time)
        rows = np.asarray(value, np.float32).reshape(-1, width) if value else None
    if rows is None or rows.shape[1] != width:
        return None
    # Many files give one value, and leave the interpolation at its default.
    interpolation = "constant" if len(rows) == 1 else interpolation
    return next(fitting(leaf, Varying(name, interpolation, rows), counts, notices), None)


def stored(name: str, domain: str, rows: Floats, writer: FrameWriter) -> Record:
    values = writer.store(np.asarray(rows, np.float32))
    return {"name": name, "domain": domain, "kind": KINDS[rows.shape[1]], "values": values}
