"""The folder of an export. It asks no more of a file system than NFS gives: rename, fsync and flock.

A file is whole before it has its name, and a frame's pack is named before its record is. So a reader needs no lock,
and an exporter that is killed leaves only a draft, which the next one removes.
"""

import contextlib
import errno
import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from . import files, packs
from .failure import Failure
from .records import Record, encode

FORMAT = {"format": "tilefarm-export", "version": 1}


@contextlib.contextmanager
def storing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot write the export {folder}: {error.strerror}; check its disk's space and permissions"
        raise Failure("storage", message) from error


def _lock(file: IO[bytes]) -> None:
    """Where a file system has no locks, exporters may repeat each other's work, and drafts are never swept."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise


class Draft:
    """A file that is being written. Its lock shows that its writer lives."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f".{secrets.token_hex(8)}.draft"
        self.file = open(self.path, "x+b")  # noqa: SIM115
        _lock(self.file)

    def sync(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())

    def publish(self, path: Path) -> None:
        self.sync()
        self.path.rename(path)
        self.file.close()
        parent = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(parent)
        finally:
            os.close(parent)

    def discard(self) -> None:
        if not self.file.closed:
            self.path.unlink(missing_ok=True)
            self.file.close()


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.indices: dict[str, packs.Index] = {}
        # For each array, its pack and its offset there.
        self.places: dict[str, tuple[str, int]] = {}

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Drafts are begun, named and swept only under this lock."""
        for name in ("frames", "packs"):
            (self.path / name).mkdir(parents=True, exist_ok=True)
        with open(self.path / "lock", "ab") as lock:
            _lock(lock)
            yield

    def claim(self, header: Record, replace: bool) -> None:
        """Makes this the export that `header` describes. Frames of another source are never left among its own."""
        path = self.path / "export.json"
        header = json.loads(encode(header))
        with self.locked():
            old = _read(path)
            if old is not None and _origin(old) != _origin(header):
                if not replace:
                    message = f"{self.path} is the export of another file, or of other settings; remove it first"
                    raise Failure("conflict", message)
                for stale in [*self.path.glob("frames/*.json"), *self.path.glob("packs/*.pack")]:
                    stale.unlink()
            if old != header:
                self.write(path, header)

    def write(self, path: Path, record: Record) -> None:
        draft = Draft(self.path)
        try:
            draft.file.write(encode(record) + b"\n")
            draft.publish(path)
        finally:
            draft.discard()

    def sweep(self) -> None:
        for path in self.path.glob(".*.draft"):
            with contextlib.suppress(OSError), open(path, "r+b") as draft:
                fcntl.flock(draft, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()

    def scan(self) -> None:
        """Catches up with the packs that others have added or removed."""
        present = {path.stem: path for path in self.path.glob("packs/*.pack")}
        if not self.indices.keys() <= present.keys():
            self.indices, self.places = {}, {}
        for name in sorted(present.keys() - self.indices.keys()):
            with contextlib.suppress(FileNotFoundError):
                self.note(name, packs.read_index(present[name]))

    def note(self, pack: str, index: packs.Index) -> None:
        self.indices[pack] = index
        for array, (offset, _) in index.items():
            self.places.setdefault(array, (pack, offset))

    def frame_path(self, frame: int) -> Path:
        return self.path / "frames" / f"{frame}.json"

    def has_current(self, frame: int) -> bool:
        """Whether the frame is there, with its packs, and the files that it was made from are as they were."""
        record = _read(self.frame_path(frame))
        if record is None or record.get("frame") != frame or not {"packs", "files"} <= record.keys():
            return False
        return all(map(self.indices.get, record["packs"])) and all(map(files.is_current, record["files"]))


def _read(path: Path) -> Record | None:
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}


def _origin(header: Record) -> list[object]:
    same = ("format", "version", "application", "application_version", "scene", "view_layer")
    options = {key: value for key, value in header.get("options", {}).items() if key not in same}
    return [header.get("source", {}).get("hash"), options, *map(header.get, same)]
