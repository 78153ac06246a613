"""Reading the attributes of meshes, curves and point clouds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .rna import Struct, column

# For each type that Cycles reads: the property, its own type, its width, and the kind that it is exported as.
ATTRIBUTE_TYPES: dict[str, tuple[str, Any, int, str]] = {
    "FLOAT": ("value", np.float32, 1, "float"),
    "INT": ("value", np.int32, 1, "float"),
    "INT8": ("value", np.int32, 1, "float"),
    "BOOLEAN": ("value", np.bool_, 1, "float"),
    "FLOAT2": ("vector", np.float32, 2, "vector2"),
    "FLOAT_VECTOR": ("vector", np.float32, 3, "vector"),
    "FLOAT_COLOR": ("color", np.float32, 4, "color"),
    "BYTE_COLOR": ("color", np.float32, 4, "color"),
    "QUATERNION": ("value", np.float32, 4, "color"),
}


def positions_of(geometry: Struct) -> NDArray[np.float32]:
    return column(geometry.attributes["position"].data, "vector", np.float32, 3)


def unless_zero(geometry: Struct, name: str, dtype: Any) -> NDArray[Any] | None:
    """None if it is zero throughout."""
    attribute = geometry.attributes.get(name)
    values = None if attribute is None else column(attribute.data, "value", dtype)
    return values if values is not None and values.any() else None


def attribute_values(attribute: Struct) -> NDArray[np.float32]:
    name, dtype, width, _ = ATTRIBUTE_TYPES[attribute.data_type]
    return column(attribute.data, name, dtype, width).astype(np.float32, copy=False).reshape(-1, width)


def velocity_of(geometry: Struct) -> NDArray[np.float32] | None:
    velocity = geometry.attributes.get("velocity")
    is_sound = velocity and (velocity.domain, velocity.data_type) == ("POINT", "FLOAT_VECTOR")
    return attribute_values(velocity) if is_sound else None
