"""A pack is arrays end to end, then a JSON index of hash to offset and length, then the index's length and a mark."""

import hashlib
import json
import os
import struct
from pathlib import Path
from typing import BinaryIO

from .records import encode

Index = dict[str, tuple[int, int]]

MARK = b"tfpack\x00\x01"
TRAILER = struct.Struct("<Q8s")
ALIGNMENT = 16
BLOCK = 1 << 24


def read_index(path: Path) -> Index:
    """A damaged pack has nothing to offer."""
    with open(path, "rb") as file:
        end = file.seek(0, os.SEEK_END) - TRAILER.size
        if end < 0:
            return {}
        length, mark = TRAILER.unpack(os.pread(file.fileno(), TRAILER.size, end))
        if mark != MARK or length > end:
            return {}
        text = os.pread(file.fileno(), length, end - length)
    if hashlib.sha256(text).hexdigest() != path.stem:
        return {}
    return {name: (offset, size) for name, (offset, size) in json.loads(text).items()}


class PackWriter:
    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.index: Index = {}

    def add(self, name: str, data: memoryview) -> None:
        self._begin(name, data.nbytes)
        self.file.write(data)

    def keep_only(self, names: set[str]) -> None:
        """Closes the gaps in place, since arrays only move towards the start."""
        self.file.flush()
        old, self.index = self.index, {}
        self.file.seek(0)
        for name, (offset, size) in old.items():
            if name not in names:
                continue
            if self._begin(name, size) == offset:
                self.file.seek(size, os.SEEK_CUR)
                continue
            for done in range(0, size, BLOCK):
                self.file.write(os.pread(self.file.fileno(), min(BLOCK, size - done), offset + done))
        self.file.truncate()

    def finish(self) -> str:
        """Returns the pack's name, which is the hash of its index."""
        text = encode(self.index)
        self.file.write(text + TRAILER.pack(len(text), MARK))
        return hashlib.sha256(text).hexdigest()

    def _begin(self, name: str, size: int) -> int:
        self.file.write(bytes(-self.file.tell() % ALIGNMENT))
        self.index[name] = (self.file.tell(), size)
        return self.file.tell()
