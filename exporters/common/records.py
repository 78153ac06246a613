"""The JSON of an export, and the hashes that name things in it."""

import hashlib
import json
from collections.abc import Callable, Iterator
from typing import Any

Record = dict[str, Any]

ARRAY_KEYS = {"hash", "type", "width", "count"}


def encode(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"), sort_keys=True)
    # A name in an old file may not be UTF-8.
    return text.encode(errors="replace")


def hash_of(value: Any) -> str:
    return hashlib.sha256(encode(value)).hexdigest()


def arrays_in(value: Any) -> Iterator[str]:
    """The hash of each array that a record refers to."""
    if isinstance(value, dict):
        if value.keys() == ARRAY_KEYS:
            yield value["hash"]
            return
        value = value.values()
    for item in value:
        if isinstance(item, dict) or (isinstance(item, list) and item and isinstance(item[-1], dict)):
            yield from arrays_in(item)


class Notices:
    """What the user should hear, each thing once."""

    def __init__(self) -> None:
        self.seen: dict[tuple[str, str], None] = {}

    def add(self, kind: str, message: str) -> None:
        self.seen[kind, message] = None

    def unsupported(self, message: str) -> None:
        self.add("unsupported", message)

    def extend(self, other: "Notices") -> None:
        self.seen.update(other.seen)

    def records(self) -> list[Record]:
        return [{"kind": kind, "message": message} for kind, message in self.seen]


class Numbered:
    """A list in which each thing is once."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self.numbers: dict[Any, int] = {}

    def add(self, key: Any, make: Callable[[], Any]) -> int:
        if key not in self.numbers:
            self.items.append(make())
            self.numbers[key] = len(self.items) - 1
        return self.numbers[key]
