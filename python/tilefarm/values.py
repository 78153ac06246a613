"""Turns Python's values into those of a manifest."""

import json
import os
from collections.abc import Mapping, Sequence, Set
from datetime import timedelta
from typing import Any

import numpy as np

StrPath = str | os.PathLike[str]


def plain(value: object) -> Any:
    """The same in JSON's types alone."""
    match value:
        case np.ndarray() | np.generic():
            return plain(value.tolist())
        case None | bool() | int() | float() | str():
            return value
        case os.PathLike() | bytes():
            return os.fsdecode(value)
        case timedelta():
            return value.total_seconds()
        case Mapping():
            return {str(key): plain(inner) for key, inner in value.items()}
        case Set():
            # A set's order differs between runs, and a job's name must not.
            return sorted(map(plain, value), key=to_json)
        case Sequence():
            return [plain(inner) for inner in value]
    raise TypeError(f"a job cannot hold {value!r}, which is a {type(value).__name__}")


def to_json(value: object) -> str:
    # tilefarm reads it as YAML, which has no escapes for surrogate pairs.
    return json.dumps(plain(value), ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ": "))


def frames(value: object) -> Any:
    """A range stays short, since an argument's length is limited."""
    if isinstance(value, range) and len(value) > 1:
        return f"{value[0]}-{value[-1]}x{value.step}"
    return plain(value)
