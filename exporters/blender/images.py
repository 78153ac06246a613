"""Images: a file's own bytes where the renderer can read them, and otherwise Blender's pixels."""

import contextlib
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from common import files
from common.records import Notices, Record, arrays_in, hash_of
from common.writer import FrameWriter

from . import rna
from .rna import Struct

SIGNATURES = {
    "png": rb"\x89PNG",
    "jpg": rb"\xff\xd8\xff",
    "exr": rb"\x76\x2f\x31\x01",
    "hdr": rb"#\?(RADIANCE|RGBE)",
    "webp": rb"RIFF....WEBP",
    "bmp": rb"BM",
    "tif": rb"II\*\0|MM\0\*",
}
# For the tags of compression and colour model, the values that the renderer reads.
PLAIN_TIFF = {259: (1, 5, 8, 32773, 32946), 262: (1, 2)}
PLAIN_SPACES = {"sRGB": "srgb", "Linear Rec.709": "linear", "Linear": "linear", "scene_linear": "linear"}
FIRST_TILE = 1001


@dataclass(frozen=True)
class Reference:
    """An image as a node uses it."""

    image: Struct
    # The first frame, length, offset and cycling of a sequence or a movie.
    timing: tuple[int, int, int, bool] | None

    def at(self, frame: int) -> int:
        """Which of its frames it shows."""
        if self.timing is None or self.timing[1] == 0:
            return 0
        start, length, offset, cyclic = self.timing
        played = frame - start + 1
        return offset + ((played - 1) % length + 1 if cyclic else max(0, min(played, length)))


def reference(image: Struct, user: Struct) -> Reference:
    timing = (user.frame_start, user.frame_duration, user.frame_offset, user.use_cyclic)
    return Reference(image.original, timing if image.source in ("SEQUENCE", "MOVIE") else None)


def tile_paths(image: Struct, frame: int) -> dict[int, str]:
    """The files that an image is read from, by tile. Packed and generated tiles have none."""
    if image.source in ("GENERATED", "VIEWER") or (image.source != "TILED" and image.packed_file):
        return {}
    if not image.filepath_raw:
        return {}
    path = rna.absolute_path(image.filepath_raw, image)
    if image.source == "SEQUENCE":
        stem, extension = os.path.splitext(path)
        path = re.sub(r"\d+(?=[^\d/]*$)", lambda digits: f"{max(frame, 0):0{len(digits[0])}}", stem) + extension
    if image.source != "TILED":
        return {FIRST_TILE: path}
    packed = {file.tile_number for file in image.packed_files}
    numbers = [tile.number for tile in image.tiles if tile.number not in packed and not tile.is_generated_tile]
    return {number: _tile_path(path, number) for number in numbers}


def _tile_path(pattern: str, number: int) -> str:
    row, column = divmod(number - FIRST_TILE, 10)
    return pattern.replace("<UDIM>", str(number)).replace("<UVTILE>", f"u{column + 1}_v{row + 1}")


def files_of(image: Struct, frame: int) -> list[Record]:
    return [files.describe(path, "image", f"image `{image.name_full}`") for path in tile_paths(image, frame).values()]


@dataclass
class Picture:
    record: Record
    files: list[Record]
    notices: Notices = field(default_factory=Notices)


class Images:
    """Keeps those of the last frame."""

    def __init__(self) -> None:
        self.earlier: dict[tuple[int, int], Picture] = {}
        self.current: dict[tuple[int, int], Picture] = {}

    def next_frame(self) -> None:
        self.earlier, self.current = self.current, {}

    def get(self, image: Struct, frame: int, writer: FrameWriter) -> Picture:
        key = (rna.uid(image), frame)
        if key not in self.current:
            picture, used = self.earlier.get(key), files_of(image, frame)
            if picture is None or picture.files != used or not writer.holds(arrays_in(picture.record)):
                picture = _read(image, frame, used, writer)
            self.current[key] = picture
        return self.current[key]


def _read(image: Struct, frame: int, used: list[Record], writer: FrameWriter) -> Picture:
    notices, tiles = Notices(), []
    paths = tile_paths(image, frame)
    is_tiled = image.source == "TILED"
    packed = {file.tile_number if is_tiled else FIRST_TILE: file.packed_file for file in image.packed_files}
    for tile in image.tiles if is_tiled else image.tiles[:1]:
        number = tile.number if is_tiled else FIRST_TILE
        if number in paths and not os.path.isfile(paths[number]):
            continue
        if image.source == "MOVIE":
            content = _movie_frame(image, frame, writer)
        elif number in paths:
            content = _encoded(image, Path(paths[number]).read_bytes(), writer)
        elif number in packed and image.source != "GENERATED":
            content = _encoded(image, packed[number].data, writer)
        elif image.source == "GENERATED" or (is_tiled and tile.is_generated_tile):
            content = _generated(image, tile, writer)
        else:
            content = None
        if content is None:
            where = f" from {paths[number]}" if number in paths else ""
            notices.add("missing", f"Blender cannot read image `{image.name_full}`{where}; replace it")
        else:
            tiles.append({"number": number, **content})
    space = {"name": image.colorspace_settings.name, "is_data": image.colorspace_settings.is_data}
    data = rna.pick(image, ("alpha_mode", "source")) | {"colorspace_settings": space}
    record = {"data": data, "tiled": is_tiled, "packed": bool(packed), "tiles": tiles}
    return Picture(record | {"name": image.name_full, "hash": hash_of(record)}, used, notices)


def _plain_space(image: Struct) -> str | None:
    settings = image.colorspace_settings
    return "data" if settings.is_data else PLAIN_SPACES.get(settings.name)


@contextlib.contextmanager
def _scratch(image: Struct) -> Iterator[Struct]:
    try:
        yield image
    finally:
        bpy.data.images.remove(image)


def _plain_format(data: bytes, path: str) -> str | None:
    """Goes by the content, which only TGA does not mark."""
    unmarked = "tga" if path.lower().endswith(".tga") else None
    extension = next((name for name, start in SIGNATURES.items() if re.match(start, data, re.DOTALL)), unmarked)
    if extension != "tif":
        return extension
    order = "<" if data.startswith(b"II") else ">"
    try:
        (directory,) = struct.unpack_from(order + "I", data, 4)
        (count,) = struct.unpack_from(order + "H", data, directory)
        tags = dict(struct.unpack_from(order + "H6xH", data, directory + 2 + 12 * entry) for entry in range(count))
    except struct.error:
        return None
    return extension if all(tags.get(tag) in values for tag, values in PLAIN_TIFF.items()) else None


def _encoded(image: Struct, data: bytes, writer: FrameWriter) -> Record | None:
    if (extension := _plain_format(data, image.filepath_raw)) and (space := _plain_space(image)):
        return {"color_space": space, "file": {"bytes": writer.store_bytes(data), "extension": extension}}
    if not data:
        return None
    with _scratch(bpy.data.images.new("tilefarm", 1, 1)) as copy:
        copy.pack(data=data, data_len=len(data))
        copy.source = "FILE"
        copy.alpha_mode = image.alpha_mode
        copy.colorspace_settings.name = image.colorspace_settings.name
        return _pixels(copy, writer)


def _generated(image: Struct, tile: Struct, writer: FrameWriter) -> Record | None:
    if image.source == "GENERATED":
        return _pixels(image, writer)
    size = (tile.generated_width, tile.generated_height)
    with _scratch(bpy.data.images.new("tilefarm", *size, alpha=True, float_buffer=tile.use_generated_float)) as copy:
        copy.colorspace_settings.name = image.colorspace_settings.name
        copy.generated_type, copy.generated_color = tile.generated_type, tile.generated_color
        return _pixels(copy, writer)


def _movie_frame(image: Struct, frame: int, writer: FrameWriter) -> Record | None:
    with _scratch(image.copy()) as copy:
        if not all(copy.size):
            return None
        # `pixels` shows the frame that was last asked for, and only this call can ask without a GPU.
        copy.scale(*copy.size, frame=max(1, min(frame, copy.frame_duration)))
        return _pixels(copy, writer)


def _pixels(image: Struct, writer: FrameWriter) -> Record | None:
    """Blender holds floats as linear and premultiplied, and bytes as the file has them."""
    width, height = image.size
    if not width * height:
        return None
    values: NDArray[Any] = _rgba(image)
    space = _plain_space(image)
    has_alpha = space != "data" and image.alpha_mode in ("STRAIGHT", "PREMUL")
    premultiplied = has_alpha and (image.is_float or image.alpha_mode == "PREMUL")
    if image.is_float:
        space = "data" if space == "data" else "linear"
    elif space is None:
        values, space = _to_linear(values, width, height, image.colorspace_settings.name), "linear"
    else:
        values = (values * 255 + 0.5).astype(np.uint8)
    pixels = {"width": width, "height": height, "values": writer.store(values), "premultiplied": premultiplied}
    return {"color_space": space, "pixels": pixels}


def _rgba(image: Struct) -> NDArray[np.float32]:
    values = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(values)
    rows = values.reshape(image.size[0] * image.size[1], -1)
    if rows.shape[1] == 4:
        return rows
    filled = np.ones((len(rows), 4), np.float32)
    filled[:, :3] = rows[:, :3] if rows.shape[1] == 3 else rows[:, :1]
    return filled


def _to_linear(values: NDArray[np.float32], width: int, height: int, space: str) -> NDArray[np.float32]:
    """Blender converts only the floats that it loads, so these go through a packed OpenEXR image."""
    with _scratch(bpy.data.images.new("tilefarm", width, height, alpha=True, float_buffer=True, is_data=True)) as copy:
        copy.alpha_mode = "CHANNEL_PACKED"
        copy.use_half_precision = False
        copy.pixels.foreach_set(values.reshape(-1))
        copy.pack()
        copy.colorspace_settings.name = space
        copy.buffers_free()
        return _rgba(copy)
