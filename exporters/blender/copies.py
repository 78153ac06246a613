"""One walk over all that Blender draws, which sorts the copies by what they are copies of."""

from array import array
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import rna
from .rna import Struct

Kind = TypeVar("Kind")

PERSISTENT_ID_LENGTH = 8


class Copies(Generic[Kind]):
    """A row for each object and each instance, in Blender's order.

    `describe` is called once for each combination of object, data and instancer. It must take what it wants there
    and then, since Blender shows every instance through one temporary object.
    """

    def __init__(self, depsgraph: Struct, describe: Callable[[Struct], Kind]) -> None:
        self.source = depsgraph.object_instances
        self.kinds: list[Kind] = []
        self.has_instances = False
        numbers: dict[object, int] = {}
        rows = array("I")
        for copy in self.source:
            if copy.is_instance:
                key = (copy.instance_object, copy.object.data, copy.parent, copy.particle_system)
            else:
                key = copy.object
            number = numbers.get(key)
            if number is None:
                number = numbers[key] = len(self.kinds)
                self.kinds.append(describe(copy))
                self.has_instances |= copy.is_instance
            rows.append(number)
        # For each row, an index into `kinds`.
        self.kind = np.frombuffer(rows, np.uint32)

    def spread(self, value: Callable[[Kind], Any], dtype: Any) -> NDArray[Any]:
        """A value of each kind, for each row."""
        return np.array([value(kind) for kind in self.kinds], dtype)[self.kind]

    def column(self, name: str, dtype: Any, width: int = 1) -> NDArray[Any]:
        return rna.column(self.source, name, dtype, width, len(self.kind))

    def matrices(self) -> NDArray[np.float32]:
        by_columns = self.column("matrix_world", np.float32, 16)
        return by_columns.reshape(-1, 4, 4).transpose(0, 2, 1).reshape(-1, 16)

    def persistent_ids(self) -> NDArray[np.int32]:
        if not self.has_instances:
            return np.zeros((len(self.kind), PERSISTENT_ID_LENGTH), np.int32)
        return self.column("persistent_id", np.int32, PERSISTENT_ID_LENGTH)


def origin(copy: Struct) -> tuple[Struct, Struct | None]:
    """The evaluated object that a row shows, and its instancer."""
    return (copy.instance_object, copy.parent) if copy.is_instance else (copy.object, None)


def is_drawn(copy: Struct, kind: str) -> bool:
    """Text, curves and metaballs are not meshes, but each comes with an instance that is."""
    shown = copy.object
    return bool(shown.type == kind and copy.show_self and (kind != "MESH" or len(shown.data.polygons)))
