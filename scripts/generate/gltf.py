"""What the scripts that write glTF share."""

from __future__ import annotations

import base64
import json
import struct
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

Json = dict[str, Any]
UNSIGNED_SHORT, UNSIGNED_INT, FLOAT = 5123, 5125, 5126


def surface(name: str, color: Sequence[float], roughness: float, metallic: float = 0, **extensions: Json) -> Json:
    """A material. Each extension goes by its name without `KHR_materials_`."""
    factors = {"baseColorFactor": [*color, 1], "metallicFactor": metallic, "roughnessFactor": roughness}
    named = {f"KHR_materials_{extension}": values for extension, values in extensions.items()}
    return {"name": name, "pbrMetallicRoughness": factors} | ({"extensions": named} if named else {})


class Gltf:
    """Gathers a document and its one buffer."""

    def __init__(self, generator: str = "tilefarm") -> None:
        self.generator = generator
        self.arrays: dict[str, list[Json]] = defaultdict(list)
        self.data = bytearray()

    def add(self, array: str, element: Json) -> int:
        """Appends to a top-level array, such as `meshes`, and returns the index."""
        self.arrays[array].append(element)
        return len(self.arrays[array]) - 1

    def store(self, packed: bytes) -> int:
        """Appends to the buffer, and returns the offset."""
        offset = len(self.data)
        self.data += packed
        self.data += bytes(-len(packed) % 4)
        return offset

    def accessor(self, packed: bytes, component: int, count: int, width: int = 1, **more: Any) -> int:
        view = self.add("bufferViews", {"buffer": 0, "byteOffset": self.store(packed), "byteLength": len(packed)})
        kind = {"componentType": component, "type": f"VEC{width}" if width > 1 else "SCALAR", "count": count}
        return self.add("accessors", {"bufferView": view} | kind | more)

    def floats(self, rows: Sequence[Sequence[float]]) -> int:
        count, width = len(rows), len(rows[0])
        layout = struct.Struct(f"<{count * width}f")
        packed = layout.pack(*(number for row in rows for number in row))
        columns = [layout.unpack(packed)[column::width] for column in range(width)]
        return self.accessor(packed, FLOAT, count, width, min=list(map(min, columns)), max=list(map(max, columns)))

    def array(self, rows: NDArray[Any]) -> int:
        """For large meshes, from NumPy: a flat array holds indices, and any other holds rows of floats."""
        if rows.ndim == 1:
            return self.accessor(rows.astype("<u4", copy=False).tobytes(), UNSIGNED_INT, len(rows))
        rows = rows.astype("<f4", copy=False)
        bounds = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self.accessor(rows.tobytes(), FLOAT, len(rows), rows.shape[1], **bounds)

    def write(self, path: Path, *, embed: bool = False, **more: Any) -> None:
        """Writes a .glb, or a .gltf with its buffer in a .bin beside it or, with `embed`, inside it."""
        nodes = self.arrays["nodes"]
        children = {child for node in nodes for child in node.get("children", [])}
        extensions = {name for each in nodes + self.arrays["materials"] for name in each.get("extensions", {})}
        buffer: Json = {"byteLength": len(self.data)}
        document = self.arrays | {
            "asset": {"version": "2.0", "generator": self.generator},
            **({"extensionsUsed": sorted(extensions)} if extensions else {}),
            "scene": 0,
            "scenes": [{"nodes": [node for node in range(len(nodes)) if node not in children]}],
            "buffers": [buffer],
            **more,
        }
        if path.suffix == ".glb":
            return self._write_binary(path, json.dumps(document, separators=(",", ":")).encode())
        if embed:
            buffer["uri"] = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        else:
            buffer["uri"] = path.with_suffix(".bin").name
            path.with_suffix(".bin").write_bytes(self.data)
        path.write_text(json.dumps(document))

    def _write_binary(self, path: Path, text: bytes) -> None:
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.data), b"BIN")
        with path.open("wb") as file:
            file.write(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.data)) + chunks)
            file.write(self.data)
