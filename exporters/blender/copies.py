"""One walk over all that Blender draws, which sorts the copies by what they are copies of."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import rna
from .grids import gas_domain
from .rna import Struct
from .rounds import hair_modifiers

Kind = TypeVar("Kind")

PERSISTENT_ID_LENGTH = 8


@dataclass
class Shortcut:
    """What a walk leaves for the next, which need not look at instances that cannot have changed."""

    # The rows to look at, each with its instancer: all that may change, and the first of each kind that cannot.
    visits: dict[int, Struct | None]
    # The ids of the objects that make the other rows.
    fixed: set[int]
    kind: NDArray[np.uint32]
    columns: dict[str, NDArray[Any]]

    def fits(self, source: Struct) -> bool:
        row = -1
        for row, copy in enumerate(source):
            if row in self.visits and copy.parent != self.visits[row]:
                return False
        return row + 1 == len(self.kind)


class Walker:
    def __init__(self, depsgraph: Struct, may_vary: Callable[[Struct], bool]) -> None:
        self.depsgraph = depsgraph
        self.may_vary = may_vary
        self.shortcut: Shortcut | None = None

    def forget(self, touched: set[int], _reshaped: set[int]) -> None:
        if self.shortcut and not self.shortcut.fixed.isdisjoint(touched):
            self.shortcut = None

    def walk(self, describe: Callable[[Struct], Kind]) -> "Copies[Kind]":
        """`describe` is called once for each combination of object, data and instancer. It must take what it wants
        there and then, since Blender shows every instance through one temporary object."""
        copies = Copies(self.depsgraph.object_instances, describe)
        if self.shortcut and self.shortcut.fits(copies.source):
            copies.revisit(self.shortcut)
        else:
            copies.visit_all()
            self.shortcut = self._shortcut(copies)
        return copies

    def _shortcut(self, copies: "Copies[Kind]") -> Shortcut | None:
        is_fixed = [pair[1] is not None and not any(map(self.may_vary, pair)) for pair in copies.origins]
        visited = ~np.array(is_fixed, np.bool_)[copies.kind]
        visited[np.unique(copies.kind, return_index=True)[1]] = True
        # A row costs more to read by itself than in a column.
        if 2 * visited.sum() >= len(visited):
            return None
        visits = {row: copies.origins[copies.kind[row]][1] for row in np.flatnonzero(visited).tolist()}
        fixed = {rna.uid(it) for pair in itertools.compress(copies.origins, is_fixed) for it in pair}
        return Shortcut(visits, fixed, copies.kind, copies.columns)


class Copies(Generic[Kind]):
    """A row for each object and each instance, in Blender's order."""

    def __init__(self, source: Struct, describe: Callable[[Struct], Kind]) -> None:
        self.source = source
        self.describe = describe
        self.kinds: list[Kind] = []
        self.origins: list[tuple[Struct, Struct | None]] = []
        self.numbers: dict[object, int] = {}
        # For each row, an index into `kinds`.
        self.kind = np.zeros(0, np.uint32)
        self.columns: dict[str, NDArray[Any]] = {}

    def visit_all(self) -> None:
        self.kind = np.fromiter(map(self._number, self.source), np.uint32)

    def revisit(self, shortcut: Shortcut) -> None:
        self.columns = shortcut.columns
        rows, numbers = list(shortcut.visits), []
        for row, copy in enumerate(self.source):
            if row in shortcut.visits:
                numbers.append(self._number(copy))
                for name, values in self.columns.items():
                    value = getattr(copy, name)
                    values[row] = (
                        np.array(value).T.reshape(-1) if values.ndim > 1 else np.int64(value).astype(values.dtype)
                    )
        renumbered = np.zeros(shortcut.kind.max() + 1, np.uint32)
        renumbered[shortcut.kind[rows]] = numbers
        self.kind = renumbered[shortcut.kind]
        self.kind[rows] = numbers

    def _number(self, copy: Struct) -> int:
        if copy.is_instance:
            key = (copy.instance_object, copy.object.data, copy.parent, copy.particle_system)
        else:
            key = copy.object
        number = self.numbers.get(key)
        if number is None:
            number = self.numbers[key] = len(self.kinds)
            self.kinds.append(self.describe(copy))
            self.origins.append(origin(copy))
        return number

    def spread(self, value: Callable[[Kind], Any], dtype: Any) -> NDArray[Any]:
        """A value of each kind, for each row."""
        return np.array([value(kind) for kind in self.kinds], dtype)[self.kind]

    def column(self, name: str, dtype: Any, width: int = 1) -> NDArray[Any]:
        """The next walk may write to it."""
        if name not in self.columns:
            self.columns[name] = rna.column(self.source, name, dtype, width, len(self.kind))
        return self.columns[name]

    def matrices(self) -> NDArray[np.float32]:
        by_columns = self.column("matrix_world", np.float32, 16)
        return by_columns.reshape(-1, 4, 4).transpose(0, 2, 1).reshape(-1, 16)

    def persistent_ids(self) -> NDArray[np.int32]:
        if all(instancer is None for _, instancer in self.origins):
            return np.zeros((len(self.kind), PERSISTENT_ID_LENGTH), np.int32)
        return self.column("persistent_id", np.int32, PERSISTENT_ID_LENGTH)


def origin(copy: Struct) -> tuple[Struct, Struct | None]:
    """The evaluated object that a row shows, and its instancer."""
    return (copy.instance_object, copy.parent) if copy.is_instance else (copy.object, None)


def geometry_of(copy: Struct, view_layer: Struct) -> str | None:
    """What it draws itself: a `mesh`, `rounds` or a `volume`."""
    shown = copy.object
    if is_drawn(copy, "VOLUME") or (is_drawn(copy, "MESH") and gas_domain(shown)):
        return "volume" if view_layer.use_volumes else None
    if is_drawn(copy, "MESH"):
        return "mesh" if view_layer.use_solid else None
    is_round = is_drawn(copy, "POINTCLOUD") or (is_drawn(copy, "CURVES") and view_layer.use_strand)
    return "rounds" if is_round and len(shown.data.points) else None


def has_hair(copy: Struct, view_layer: Struct) -> bool:
    """An object's particles are not those of the geometry that it instances of its own."""
    shown, instancer = origin(copy)
    is_emitter = shown.type == "MESH" and copy.object.data == shown.data and shown != instancer
    return bool(is_emitter and copy.show_particles and view_layer.use_strand and hair_modifiers(shown))


def is_drawn(copy: Struct, kind: str) -> bool:
    """Text, curves and metaballs are not meshes, but each comes with an instance that is."""
    shown = copy.object
    return bool(shown.type == kind and copy.show_self and (kind != "MESH" or len(shown.data.polygons)))
