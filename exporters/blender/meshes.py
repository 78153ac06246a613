"""Evaluated meshes, each read again only when Blender has made it anew."""

from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from common.records import Record, arrays_in, hash_of
from common.writer import FrameWriter

from . import rna
from .needs import Needs
from .rna import Struct, column

# For each type that Cycles reads: the property, its own type, its width, and the kind that it is exported as.
ATTRIBUTE_TYPES: dict[str, tuple[str, Any, int, str]] = {
    "FLOAT": ("value", np.float32, 1, "float"),
    "INT": ("value", np.int32, 1, "float"),
    "INT8": ("value", np.int32, 1, "float"),
    "BOOLEAN": ("value", np.bool_, 1, "float"),
    "FLOAT2": ("vector", np.float32, 2, "vector2"),
    "FLOAT_VECTOR": ("vector", np.float32, 3, "vector"),
    "FLOAT_COLOR": ("color", np.float32, 4, "color"),
    "BYTE_COLOR": ("color", np.float32, 4, "color"),
    "QUATERNION": ("value", np.float32, 4, "color"),
}


@dataclass
class Entry:
    """What has been read of one mesh. Its address is its own for as long as `owner` keeps its geometry."""

    owner: int
    records: dict[object, Record] = field(default_factory=dict)


class Meshes:
    def __init__(self) -> None:
        self.earlier: dict[int, Entry] = {}
        self.current: dict[int, Entry] = {}

    def forget(self, _touched: set[int], reshaped: set[int]) -> None:
        # Blender reports nothing of an object while it is hidden, so a mesh that was not met is forgotten too.
        self.earlier = {address: entry for address, entry in self.current.items() if entry.owner not in reshaped}
        self.current = {}

    def meet(self, mesh: Struct, owner: int) -> Entry:
        if (address := mesh.as_pointer()) not in self.current:
            entry = self.earlier.get(address)
            self.current[address] = entry if entry and entry.owner == owner else Entry(owner)
        return self.current[address]

    def whole(self, shown: Struct, owner: int, needs: Needs, with_velocity: bool, writer: FrameWriter) -> Record:
        """The mesh of the object `shown`."""
        records = self.meet(shown.data, owner).records
        groups = tuple((it.name, it.index) for it in shown.vertex_groups if it.name in needs.attributes)
        key = (needs.attributes, needs.default_color, needs.generated, needs.connectivity, groups, with_velocity)
        if key not in records or not writer.holds(arrays_in(records[key])):
            records[key] = _whole(shown, needs, groups, with_velocity, writer)
        return records[key]

    def shape(self, mesh: Struct, owner: int, writer: FrameWriter) -> Record:
        """Its positions and normals, or more."""
        records = self.meet(mesh, owner).records
        for record in records.values():
            if writer.holds(arrays_in(record)):
                return record
        records["shape"] = _shape(mesh, _positions(mesh), writer)[0]
        return records["shape"]


def _positions(mesh: Struct) -> NDArray[np.float32]:
    return column(mesh.attributes["position"].data, "vector", np.float32, 3)


def _indices(collection: Struct, name: str, width: int = 1) -> NDArray[np.uint32]:
    return column(collection, name, np.int32, width).view(np.uint32)


def _builtin(mesh: Struct, name: str, dtype: Any) -> NDArray[Any] | None:
    """None if it is zero throughout."""
    attribute = mesh.attributes.get(name)
    values = None if attribute is None else column(attribute.data, "value", dtype)
    return values if values is not None and values.any() else None


def _shape(mesh: Struct, positions: NDArray[np.float32], writer: FrameWriter) -> tuple[Record, NDArray[Any] | None]:
    """Also gives the faces that are flat in spite of the normals."""
    domain, flat = mesh.normals_domain, None
    # Where only faces are marked sharp, Cycles shades those flat and gives the rest their vertices' normals.
    if domain == "CORNER" and not mesh.has_custom_normals and _builtin(mesh, "sharp_edge", np.bool_) is None:
        domain, flat = "POINT", _builtin(mesh, "sharp_face", np.bool_)
    elif domain == "FACE" and mesh.has_custom_normals:
        domain = "CORNER"
    normals = None
    if domain != "FACE":
        values = column(mesh.vertex_normals if domain == "POINT" else mesh.corner_normals, "vector", np.float32, 3)
        normals = {"domain": domain.lower(), "kind": "vector", "values": writer.store(values)}
    return {"positions": writer.store(positions), "normals": normals}, flat


def _whole(
    shown: Struct, needs: Needs, groups: tuple[tuple[str, int], ...], with_velocity: bool, writer: FrameWriter
) -> Record:
    mesh = shown.data
    positions = _positions(mesh)
    record, flat = _shape(mesh, positions, writer)
    record["corner_verts"] = writer.store(_indices(mesh.attributes[".corner_vert"].data, "value"))
    record["triangles"] = writer.store(column(mesh.loop_triangles, "loops", np.uint32, 3))
    record["active_uv"] = next((layer.name for layer in mesh.uv_layers if layer.active_render), None)
    record["default_color"] = (needs.default_color and mesh.attributes.default_color_name) or None
    names = sorted({*needs.attributes, record["active_uv"], record["default_color"]} - {None})
    found = [it for name in names if (it := mesh.attributes.get(name)) and it.data_type in ATTRIBUTE_TYPES]
    record["attributes"] = [_attribute(mesh, attribute, writer) for attribute in found]
    record["attributes"] += [
        _weights(mesh, name, index, writer) for name, index in groups if name not in mesh.attributes
    ]

    slots = _builtin(mesh, "material_index", np.int32)
    by_face = any(attribute["domain"] == "face" for attribute in record["attributes"])
    if by_face or slots is not None or flat is not None:
        faces = _indices(mesh.loop_triangle_polygons, "value")
        if by_face:
            record["triangle_faces"] = writer.store(faces)
        if slots is not None:
            record["triangle_materials"] = writer.store(slots.clip(min=0).view(np.uint32)[faces])
        if flat is not None:
            record["flat_triangles"] = writer.store(flat.view(np.uint8)[faces])

    space = mesh.texco_mesh or mesh
    record["texture_space"] = {"location": rna.plain(space.texspace_location), "size": rna.plain(space.texspace_size)}
    if needs.generated:
        undeformed = column(mesh.vertices, "undeformed_co", np.float32, 3)
        if not np.array_equal(undeformed, positions):
            record["undeformed"] = writer.store(undeformed)
    if needs.connectivity:
        record |= _connectivity(shown, (record["normals"] or {}).get("domain") == "corner", writer)
    velocity = mesh.attributes.get("velocity")
    if with_velocity and velocity and (velocity.domain, velocity.data_type) == ("POINT", "FLOAT_VECTOR"):
        record["velocity"] = writer.store(column(velocity.data, "vector", np.float32, 3))
    return record | {"hash": hash_of(record), "name": mesh.name_full}


def _connectivity(shown: Struct, is_split: bool, writer: FrameWriter) -> Record:
    """Where normals go by corner, Cycles finds islands and pointiness on a copy that is split at its sharp edges."""
    # Later ones keep normals by corner, and split nothing.
    is_split = is_split and bpy.app.version < (5, 1)
    mesh, record = shown.to_mesh() if is_split else shown.data, {}
    if is_split:
        mesh.split_faces()
        record["split_corner_verts"] = writer.store(_indices(mesh.attributes[".corner_vert"].data, "value"))
    record["edges"] = writer.store(_edges(mesh))
    record["vertex_normals"] = writer.store(column(mesh.vertex_normals, "vector", np.float32, 3))
    if is_split:
        shown.to_mesh_clear()
    return record


def _edges(mesh: Struct) -> NDArray[np.uint32]:
    return _indices(mesh.attributes[".edge_verts"].data, "value", 2)


def attribute_values(attribute: Struct) -> NDArray[np.float32]:
    name, dtype, width, _ = ATTRIBUTE_TYPES[attribute.data_type]
    return column(attribute.data, name, dtype, width).astype(np.float32, copy=False).reshape(-1, width)


def _attribute(mesh: Struct, attribute: Struct, writer: FrameWriter) -> Record:
    values, domain = attribute_values(attribute), attribute.domain.lower()
    if domain == "edge":
        ends, points = _edges(mesh).reshape(-1), len(mesh.vertices)
        sums = np.stack([np.bincount(ends, channel.repeat(2), points) for channel in values.T], axis=1)
        values, domain = (sums / np.bincount(ends, minlength=points).clip(min=1)[:, None]).astype(np.float32), "point"
    kind = ATTRIBUTE_TYPES[attribute.data_type][3]
    return {"name": attribute.name, "domain": domain, "kind": kind, "values": writer.store(values)}


def _weights(mesh: Struct, name: str, group: int, writer: FrameWriter) -> Record:
    """A vertex group is an attribute to Cycles, but Python can read it only vertex by vertex."""
    weights = (next((it.weight for it in vertex.groups if it.group == group), 0.0) for vertex in mesh.vertices)
    return {"name": name, "domain": "point", "kind": "float", "values": writer.store(np.fromiter(weights, np.float32))}
