"""The voxels of volume objects, as an OpenVDB file, and of smoke, as dense arrays."""

import ctypes
import gc
import mmap
import os
import re
import struct
import sys
import tempfile
import types
from collections.abc import Iterable

import bpy
import numpy as np
from numpy.typing import NDArray

from common import files
from common.failure import Failure
from common.records import Notices, Record
from common.writer import FrameWriter

from . import rna
from .rna import Struct

SMOKE_CHANNELS = {"color": 4, "density": 1, "flame": 1, "heat": 1, "temperature": 1, "velocity": 3}
# Noise adds no detail to these.
COARSE = ("heat", "velocity")

# Each of Mantaflow's classes with its base, bases first.
MANTAFLOW_BASES = dict.fromkeys(("Grid_Real", "Grid_Vec3", "Grid_int"), "GridBase")
MANTAFLOW_BASES |= {"LevelsetGrid": "Grid_Real", "MACGrid": "Grid_Vec3", "FlagGrid": "Grid_int"}

# Places in an OpenVDB file's header.
HAS_OFFSETS, UUID, FILE_METADATA = 20, 21, 57


def of_volume(shown: Struct, names: frozenset[str], writer: FrameWriter, notices: Notices) -> Record | None:
    """None if it has none of these grids, and Cycles then draws nothing."""
    volume = shown.data
    if not volume.grids.load():
        said = " ".join(volume.grids.error_message.split())
        # A file that is not there is named with the other files.
        if said and not said.endswith("not found") and os.path.basename(volume.filepath):
            notices.add(
                "missing",
                f"Blender cannot read volume `{volume.name_full}` from {volume.filepath} ({said}); replace it",
            )
        return None
    kept = set()
    for grid in volume.grids:
        if grid.name in names and grid.channels in (1, 3) and grid.data_type != "POINTS":
            kept.add(grid.name)
        elif grid.name in names:
            what = f"the grid `{grid.name}` of object `{shown.name_full}` holds neither numbers nor vectors"
            notices.unsupported(f"{what}, and is left out")
    if not kept:
        return None
    content = excerpt(volume.grids.frame_filepath, kept) if _is_plain_file(shown) else _saved(shown, kept)
    settings = {"clipping": volume.render.clipping, "is_in_object_space": volume.render.space == "OBJECT"}
    return {"vdb": writer.store_bytes(content), "names": sorted(kept), "dense": []} | settings


def _is_plain_file(shown: Struct) -> bool:
    owner = shown.original
    return owner.data == shown.data.original and not any(modifier.show_render for modifier in owner.modifiers)


def excerpt(path: str, names: set[str]) -> bytes:
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return _only(content, names)
    except OSError as error:
        raise Failure("input", f"cannot read the volume {path}: {error.strerror}") from error
    except (struct.error, ValueError, OverflowError) as error:
        raise Failure("input", f"the volume {path} is cut short or damaged; copy it or write it again") from error


def _only(content: mmap.mmap, names: set[str]) -> bytes:
    """An OpenVDB file with these grids alone. It lacks the UUID and statistics, which differ each time it is saved."""
    head = content.read(UUID) + b"00000000-0000-0000-0000-000000000000"
    (version,) = struct.unpack_from("<I", head, 8)
    if version < 222 or not head[HAS_OFFSETS]:
        return content[:]
    content.seek(FILE_METADATA)
    _metadata(content)
    entries = []
    for _ in range(_number(content)):
        name, kind, parent = _counted(content), _counted(content), _counted(content)
        _, leaves, end = struct.unpack("<3q", content.read(24))
        preamble = content.read(4) + _metadata(content)
        entries.append((name, kind, parent, preamble, content.tell(), leaves, end))
        content.seek(end)
    # A suffix tells apart grids of one name, and an instance needs the grid whose voxels it shows.
    wanted = [it for it in entries if it[0][4:].split(b"\x1e")[0].decode(errors="replace") in names]
    needed = {name for it in wanted for name in (it[0], it[2])}
    entries = [it for it in entries if it[0] in needed]
    parts = [head + struct.pack("<2I", 0, len(entries))]
    place = len(parts[0])
    for name, kind, parent, preamble, rest, leaves, end in entries:
        start = place + len(name + kind + parent) + 24
        shift = start + len(preamble) - rest
        place = end + shift
        parts += [name, kind, parent, struct.pack("<3q", start, leaves and leaves + shift, place), preamble]
        parts.append(content[rest:end])
    return b"".join(parts)


def _number(content: mmap.mmap) -> int:
    return int(struct.unpack("<I", content.read(4))[0])


def _counted(content: mmap.mmap) -> bytes:
    """With its count."""
    length = _number(content)
    return struct.pack("<I", length) + content.read(length)


def _metadata(content: mmap.mmap) -> bytes:
    items = [_counted(content) + _counted(content) + _counted(content) for _ in range(_number(content))]
    kept = [item for item in items if not item[4:].startswith(b"file_")]
    return struct.pack("<I", len(kept)) + b"".join(kept)


def _saved(shown: Struct, names: set[str]) -> bytes:
    """Saving is the only way that Python has to the voxels that Blender made."""
    with tempfile.TemporaryDirectory(dir=bpy.app.tempdir) as folder:
        path = os.path.join(folder, "grids.vdb")
        failed = (
            f"Blender cannot save the volume of object `{shown.name_full}` in {folder}; set TMPDIR to a larger disk"
        )
        try:
            is_saved = shown.data.grids.save(path)
        except RuntimeError as error:
            raise Failure("storage", failed) from error
        if not is_saved:
            raise Failure("storage", failed)
        return excerpt(path, names)


def files_of(volume: Struct, frames: Iterable[int]) -> list[Record]:
    """Those that a volume's data-block reads in these frames of the scene."""
    paths = {_path_at(volume, frame) for frame in frames} if volume.filepath else set()
    return [files.describe(path, "other", f"volume `{volume.name_full}`") for path in sorted(filter(None, paths))]


def _path_at(volume: Struct, frame: int) -> str | None:
    path = rna.absolute_path(volume.filepath, volume)
    # Making paths relative turns an empty one into that of a folder.
    if not os.path.basename(path):
        return None
    stem, extension = os.path.splitext(path)
    digits = re.search(r"\d+$", stem)
    if not volume.is_sequence or not digits:
        return path
    played, length = frame - volume.frame_start, volume.frame_duration
    if length == 0 or (volume.sequence_mode == "CLIP" and not 0 <= played < length):
        return None
    if volume.sequence_mode == "REPEAT":
        played %= length
    elif volume.sequence_mode == "PING_PONG":
        played = length - 1 - abs(played % max(2 * length - 2, 1) - (length - 1))
    number = max(0, min(played, length - 1)) + 1 + volume.frame_offset
    return f"{stem[: digits.start()]}{'-' if number < 0 else ''}{abs(number):0{len(digits[0])}}{extension}"


def mend_mantaflow() -> None:
    """In `bpy` as a module, Mantaflow's classes lack their bases' methods, so no fluid domain can be set up.

    They are C types, which only C's API can mend. Call it before a file is opened.
    """
    manta = sys.modules.get("manta")
    if manta is None or hasattr(manta.LevelsetGrid, "setConst"):
        return
    new_method = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.c_void_p)
    describe = new_method(("PyDescr_NewMethod", ctypes.pythonapi))
    # In a method's descriptor, its C definition follows the object's header, its type and its two names.
    definition = object.__basicsize__ + 3 * ctypes.sizeof(ctypes.c_void_p)
    for name, base in MANTAFLOW_BASES.items():
        derived = getattr(manta, name)
        (members,) = gc.get_referents(vars(derived))
        for key, method in vars(getattr(manta, base)).items():
            if isinstance(method, types.MethodDescriptorType) and key not in members:
                members[key] = describe(derived, ctypes.c_void_p.from_address(id(method) + definition))
        ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(derived)


def gas_domain(shown: Struct) -> Struct | None:
    """Cycles draws the smoke of a mesh that has one, and never its faces."""
    fluids = (modifier for modifier in shown.modifiers if modifier.type == "FLUID" and modifier.fluid_type == "DOMAIN")
    return next((it.domain_settings for it in fluids if it.domain_settings.domain_type == "GAS"), None)


def of_smoke(shown: Struct, names: frozenset[str], writer: FrameWriter, notices: Notices, frame: int) -> Record | None:
    """None if it has none of these grids in this frame of the scene."""
    domain = gas_domain(shown)
    if domain is None or not domain.cache_frame_start <= frame <= domain.cache_frame_end:
        return None
    dense = []
    for name in sorted(names & SMOKE_CHANNELS.keys()):
        detail = domain.noise_scale if domain.use_noise and name not in COARSE else 1
        size = [detail * cells for cells in domain.domain_resolution]
        source, channels = getattr(domain, f"{name}_grid"), SMOKE_CHANNELS[name]
        if not len(source):
            continue
        if len(source) != size[0] * size[1] * size[2] * channels:
            what = f"the `{name}` of the smoke in object `{shown.name_full}` is not of its domain's resolution"
            notices.add("missing", f"{what}; bake it again")
            continue
        values = np.empty(len(source), np.float32)
        source.foreach_get(values)
        rows = values.reshape(-1, channels)
        stored = writer.store(_straight(rows, domain.clipping) if name == "color" else rows)
        dense.append({"name": name, "size": size, "values": stored, "matrix": _smoke_matrix(shown.data, size)})
    kept = [grid["name"] for grid in dense]
    record = {"vdb": None, "names": kept, "dense": dense, "clipping": domain.clipping, "is_in_object_space": False}
    return record if dense else None


def _straight(colors: NDArray[np.float32], clipping: float) -> NDArray[np.float32]:
    """Blender multiplies them by the density, and Cycles clips them before it divides that out."""
    colors[np.abs(colors).max(axis=1) <= clipping] = 0
    return np.divide(colors[:, :3], np.where(colors[:, 3:] > 1e-6, colors[:, 3:], 1), dtype=np.float32)


def _smoke_matrix(mesh: Struct, size: list[int]) -> list[float]:
    """The grid fills the mesh's texture space, with a value in the middle of each cell."""
    middle, half = np.array(mesh.texspace_location), np.array(mesh.texspace_size)
    matrix = np.diag([*(2 * half / size), 1.0])
    matrix[:3, 3] = middle - half + half / size
    return rna.matrix(matrix.tolist())
