"""Turns Python's values into those of a manifest."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence, Set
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
    cure = "; give `sorted(...)` or `list(...)` of it" if isinstance(value, Iterator) else ""
    raise TypeError(f"a job cannot hold {value!r}, which is a {type(value).__name__}{cure}")


def to_json(value: object) -> str:
    # tilefarm reads it as YAML, which has no escapes for surrogate pairs, and more characters that need one.
    text = json.dumps(plain(value), ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ": "))
    for name in text.split('"'):
        if re.search("[\ud800-\udfff]", name):
            raise ValueError(f"a job cannot hold {name!r}, which is not UTF-8; rename the file")
    return re.sub("[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def frames(value: object) -> Any:
    """Evenly spaced stretches become ranges, since an argument's length is limited."""
    # One that is far too long must be refused without being written out.
    if isinstance(value, range) and len(value) > 1:
        return f"{value[0]}-{value[-1]}x{value.step}"
    numbers = plain(value)
    if not isinstance(numbers, list) or len(numbers) < 3 or any(type(number) is not int for number in numbers):
        return numbers
    numbers, parts, start = sorted(set(numbers)), [], 0
    while start < len(numbers):
        end = min(start + 1, len(numbers) - 1)
        step = numbers[end] - numbers[start]
        while end + 1 < len(numbers) and numbers[end + 1] - numbers[end] == step:
            end += 1
        end = end if end > start + 1 else start
        parts.append(f"{numbers[start]}-{numbers[end]}x{step}" if end > start else str(numbers[start]))
        start = end + 1
    return ",".join(parts)
