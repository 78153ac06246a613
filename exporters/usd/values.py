"""USD's values as JSON and as arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pxr import Gf

from common.failure import Failure
from common.records import Record

# Any of the library's objects. It has no type annotations.
Prim = Any
Attribute = Any
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]

LARGEST = float(np.finfo(np.float32).max)


def plain(value: Any) -> Any:
    """A vector or a matrix is a flat list. JSON has no infinity and no NaN."""
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return 0.0 if math.isnan(value) else min(max(value, -LARGEST), LARGEST)
    if not hasattr(value, "__len__"):
        return str(value)
    parts = [plain(part) for part in value]
    return [number for part in parts for number in (part if isinstance(part, list) else [part])]


def dump(prim: Prim, names: list[str], time: float) -> Record:
    values = {name: attribute.Get(time) for name in names if (attribute := prim.GetAttribute(name))}
    return {name: plain(value) for name, value in values.items() if value is not None}


def floats(value: Any, width: int = 0) -> Floats:
    """Rows, or a column if the width is 0."""
    values = np.asarray(() if value is None else value, np.float32)
    return values.reshape(-1, width) if width else values.reshape(-1)


def integers(value: Any) -> Integers:
    return np.asarray(() if value is None else value, np.int32).reshape(-1)


def rows_of(matrix: Gf.Matrix4d) -> list[float]:
    """USD's vectors are rows, and an export's are columns."""
    return list(plain(matrix.GetTranspose()))


def starts_of(counts: Integers) -> Integers:
    return np.cumsum(counts) - counts


def steps_within(counts: Integers) -> tuple[Integers, Integers]:
    """For runs of these lengths, the run that each member is in, and its place there."""
    runs = np.repeat(np.arange(len(counts)), counts)
    return runs, np.arange(len(runs)) - starts_of(counts)[runs]


def layer_of(prim: Prim, name: str = "") -> str:
    """The strongest that has an opinion on the attribute, or else on the prim."""
    attribute = prim.GetAttribute(name) if name else None
    specs = (attribute and attribute.GetPropertyStack()) or prim.GetPrimStack()
    return str(specs[0].layer.identifier) if specs else ""


def refusal(prim: Prim, name: str, fault: str) -> Failure:
    return Failure("input", f"{layer_of(prim, name)}: <{prim.GetPath()}>: `{name}` {fault}; mend it, or deactivate it")
