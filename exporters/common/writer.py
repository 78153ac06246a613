"""Writes one frame of an export: its new arrays as they come, and its record at the end."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .failure import Failure
from .folder import Draft, Folder, storing
from .packs import PackWriter
from .records import Record, arrays_in, encode, hash_of

SCALARS = {"|u1": "u8", "<u4": "u32", "<i4": "i32", "<f4": "f32"}
# These keys are kept as arrays of JSON, so that frames share them.
SECTIONS: tuple[str, ...] = ("settings", "world", "materials", "lights", "images", "meshes", "objects", "prototypes")
SECTIONS += ("cameras", "motion", "neighbours")
# These may be long, and are not searched.
WITHOUT_ARRAYS = ("objects", "prototypes")


class FrameWriter:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        with storing(folder.path), folder.locked():
            folder.sweep()
            folder.scan()
            self.draft = Draft(folder.path)
        self.pack = PackWriter(self.draft.file)

    def __enter__(self) -> "FrameWriter":
        return self

    def __exit__(self, *_: object) -> None:
        with storing(self.folder.path):
            self.draft.discard()

    def holds(self, arrays: Iterable[str]) -> bool:
        return all(array in self.folder.places or array in self.pack.index for array in arrays)

    def store(self, values: NDArray[Any]) -> Record:
        """`values` is a column, or rows."""
        values = np.ascontiguousarray(values)
        data = memoryview(values.reshape(-1).view(np.uint8).data)
        name = hashlib.sha256(data).hexdigest()
        if not self.holds([name]):
            with storing(self.folder.path):
                self.pack.add(name, data)
        width = values.shape[1] if values.ndim > 1 else 1
        return {"hash": name, "type": SCALARS[values.dtype.str], "width": width, "count": len(values)}

    def store_bytes(self, data: bytes) -> Record:
        return self.store(np.frombuffer(data, np.uint8))

    def commit(self, record: Record, replace: bool) -> int | None:
        """Returns the bytes added, or None if another exporter finished this frame first, whose record then stands."""
        sections = {key: self.store_bytes(encode(record[key])) for key in SECTIONS if key in record}
        used = {*arrays_in([sections, *(value for key, value in record.items() if key not in WITHOUT_ARRAYS)])}
        record = {key: value for key, value in record.items() if key not in sections} | {"sections": sections}
        # Paths are left out, and notices quote them: a shot that is moved shows the same.
        record["hash"] = hash_of({key: value for key, value in record.items() if key not in ("files", "notices")})
        folder = self.folder
        with storing(folder.path):
            # The slow part is done before others are made to wait.
            self.draft.sync()
            with folder.locked():
                folder.scan()
                if not replace and folder.has_current(record["frame"]):
                    return None
                if not self.holds(used):
                    raise Failure("storage", f"a pack was removed from {folder.path} during the export; try again")
                added = self._publish({array for array in used if array not in folder.places})
                record["packs"] = {}
                for array in used:
                    pack, offset = folder.places[array]
                    record["packs"].setdefault(pack, {})[array] = offset
                folder.write(folder.frame_path(record["frame"]), record)
        return added

    def _publish(self, arrays: set[str]) -> int:
        if not arrays:
            return 0
        self.pack.keep_only(arrays)
        name = self.pack.finish()
        size = self.draft.file.tell()
        self.draft.publish(self.folder.path / "packs" / f"{name}.pack")
        self.folder.note(name, self.pack.index)
        return size
