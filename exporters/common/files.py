"""The files that an export was made from."""

import functools
import hashlib
import os
import re
from collections.abc import Iterable

from .failure import Failure
from .records import Record

UDIM = "<UDIM>"


def describe(path: str, kind: str, user: str) -> Record:
    """`kind` is source, library, image or other. A missing file has no hash."""
    record = {"path": path, "hash": None, "size": 0, "kind": kind, "user": user}
    if UDIM in os.path.basename(path):
        return record | {"hash": " ".join(_tile_numbers(path))}
    if not os.path.isfile(path):
        return record
    try:
        status = os.stat(path)
        return record | {"hash": _hash(path, status.st_size, status.st_ctime_ns), "size": status.st_size}
    except OSError as error:
        raise Failure("input", f"cannot read {path}, for {user}: {error.strerror}") from error


def _tile_numbers(path: str) -> list[str]:
    """They stand for the set, so that a tile which is added later is noticed."""
    folder, name = os.path.split(path)
    head, tail = map(re.escape, name.split(UDIM, 1))
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return sorted(found[1] for it in names if (found := re.fullmatch(f"{head}([0-9]{{4}}){tail}", it)))


def is_current(file: Record) -> bool:
    return bool(describe(file["path"], file["kind"], file["user"])["hash"] == file["hash"])


@functools.cache
def _hash(path: str, _size: int, _changed: int) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def unique(used: Iterable[Record]) -> list[Record]:
    by_path: dict[str, Record] = {}
    for file in used:
        by_path.setdefault(file["path"], file)
    return list(by_path.values())
