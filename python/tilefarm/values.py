"""Turns Python's values into those of a manifest."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from datetime import timedelta
from itertools import pairwise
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
    cure = "; give `sorted(...)` or `list(...)` of it" if isinstance(value, Iterator) else ""
    raise TypeError(f"a job cannot hold {value!r}, which is a {type(value).__name__}{cure}")


def to_json(value: object) -> str:
    # tilefarm reads it as YAML, which has no escapes for surrogate pairs, and more characters that need one.
    text = json.dumps(plain(value), ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ": "))
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text)


def frames(value: object) -> Any:
    """Evenly spaced ones stay short, since an argument's length is limited."""
    numbers = plain(value)
    if isinstance(numbers, list) and len(numbers) > 2 and all(type(number) is int for number in numbers):
        first, last, step = numbers[0], numbers[-1], numbers[1] - numbers[0]
        if step != 0 and all(after - before == step for before, after in pairwise(numbers)):
            return f"{first}-{last}x{step}"
    return numbers
