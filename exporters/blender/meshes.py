"""Evaluated meshes, each read again only when Blender has made it anew."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from common.records import Notices, Record, arrays_in, hash_of
from common.writer import FrameWriter

from . import grids, rna, rounds, subdivision
from .attributes import ATTRIBUTE_TYPES, attribute_values, positions_of, unless_zero, velocity_of
from .needs import Needs
from .rna import Struct, column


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

    def kept(self, data: Struct, owner: int, key: object, writer: FrameWriter, read: Callable[[], Record]) -> Record:
        """What `read` gives of some geometry, or gave for the same key."""
        records = self.meet(data, owner).records
        if key not in records or not writer.holds(arrays_in(records[key])):
            records[key] = read()
        return records[key]

    def whole(
        self, shown: Struct, owner: int, needs: Needs, with_velocity: bool, cage: Record | None, writer: FrameWriter
    ) -> Record:
        """The mesh of the object `shown`. With `cage`, the settings by which it is to be diced."""
        groups = tuple((it.name, it.index) for it in shown.vertex_groups if it.name in needs.attributes)
        key = (
            needs.attributes,
            needs.default_color,
            needs.generated,
            needs.connectivity,
            groups,
            with_velocity,
            str(cage),
        )
        return self.kept(
            shown.data, owner, key, writer, lambda: _whole(shown, needs, groups, with_velocity, cage, writer)
        )

    def rounds(
        self, shown: Struct, owner: int, needs: Needs, with_velocity: bool, scene: Struct, writer: FrameWriter
    ) -> Record:
        key = (needs.attributes, needs.default_color, with_velocity, str(rounds.form(scene)))
        return self.kept(
            shown.data, owner, key, writer, lambda: rounds.of_object(shown, scene, needs, with_velocity, writer)
        )

    def hair(
        self, emitter: Struct, needs: Needs, scene: Struct, writer: FrameWriter, progress: Callable[[], None]
    ) -> Record:
        key = (needs.attributes, needs.default_color, str(rounds.form(scene)))
        return self.kept(
            emitter, rna.uid(emitter), key, writer, lambda: rounds.of_hair(emitter, scene, needs, writer, progress)
        )

    def hair_shape(self, emitter: Struct, writer: FrameWriter, progress: Callable[[], None]) -> Record:
        def read() -> Record:
            return {"positions": writer.store(rounds.joined(rounds.hair_shape(emitter, progress))), "normals": None}

        return self._any(emitter, rna.uid(emitter), writer, read)

    def volume(
        self, shown: Struct, owner: int, needs: Needs, frame: int, writer: FrameWriter, notices: Notices
    ) -> Record | None:
        """Of a volume object or of a domain of smoke. None if it has no grid that its material reads."""

        def read() -> Record:
            said = Notices()
            if shown.type == "VOLUME":
                record = rounds.empty(writer) | {"grids": grids.of_volume(shown, needs.attributes, writer, said)}
            else:
                record = rounds.empty(writer) | {"grids": grids.of_smoke(shown, needs.attributes, writer, said, frame)}
                record["texture_space"] = _texture_space(shown.data)
            return record | {"hash": hash_of(record), "name": shown.data.name_full, "notices": said.records()}

        record = self.kept(shown.data, owner, ("grids", needs.attributes), writer, read)
        for notice in record["notices"]:
            notices.add(notice["kind"], notice["message"])
        return record if record["grids"] else None

    def shape(self, mesh: Struct, owner: int, writer: FrameWriter) -> Record:
        """Its positions and normals, or more. It may also be curves or a point cloud."""

        def read() -> Record:
            if mesh.id_type == "MESH":
                return _shape(mesh, positions_of(mesh), writer)[0]
            return {"positions": writer.store(positions_of(mesh)), "normals": None}

        return self._any(mesh, owner, writer, read)

    def _any(self, data: Struct, owner: int, writer: FrameWriter, read: Callable[[], Record]) -> Record:
        held = (record for record in self.meet(data, owner).records.values() if writer.holds(arrays_in(record)))
        return next(held, None) or self.kept(data, owner, "shape", writer, read)


def _indices(collection: Struct, name: str, width: int = 1) -> NDArray[np.uint32]:
    return column(collection, name, np.int32, width).view(np.uint32)


def _shape(mesh: Struct, positions: NDArray[np.float32], writer: FrameWriter) -> tuple[Record, NDArray[Any] | None]:
    """Also gives the faces that are flat in spite of the normals."""
    domain, flat = mesh.normals_domain, None
    # Where only faces are marked sharp, Cycles shades those flat and gives the rest their vertices' normals.
    if domain == "CORNER" and not mesh.has_custom_normals and unless_zero(mesh, "sharp_edge", np.bool_) is None:
        domain, flat = "POINT", unless_zero(mesh, "sharp_face", np.bool_)
    elif domain == "FACE" and mesh.has_custom_normals:
        domain = "CORNER"
    normals = None
    if domain != "FACE":
        values = column(mesh.vertex_normals if domain == "POINT" else mesh.corner_normals, "vector", np.float32, 3)
        normals = {"domain": domain.lower(), "kind": "vector", "values": writer.store(values)}
    return {"positions": writer.store(positions), "normals": normals}, flat


def _whole(
    shown: Struct,
    needs: Needs,
    groups: tuple[tuple[str, int], ...],
    with_velocity: bool,
    cage: Record | None,
    writer: FrameWriter,
) -> Record:
    mesh = shown.data
    positions = positions_of(mesh)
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

    slots = unless_zero(mesh, "material_index", np.int32)
    by_face = cage is not None or any(attribute["domain"] == "face" for attribute in record["attributes"])
    if by_face or slots is not None or flat is not None:
        faces = _indices(mesh.loop_triangle_polygons, "value")
        if by_face:
            record["triangle_faces"] = writer.store(faces)
        if slots is not None:
            record["triangle_materials"] = writer.store(slots.clip(min=0).view(np.uint32)[faces])
        if flat is not None:
            record["flat_triangles"] = writer.store(flat.view(np.uint8)[faces])

    record["texture_space"] = _texture_space(mesh.texco_mesh or mesh)
    if needs.generated:
        undeformed = column(mesh.vertices, "undeformed_co", np.float32, 3)
        if not np.array_equal(undeformed, positions):
            record["undeformed"] = writer.store(undeformed)
    if needs.connectivity:
        record |= _connectivity(shown, (record["normals"] or {}).get("domain") == "corner", writer)
    if with_velocity and (velocity := velocity_of(mesh)) is not None:
        record["velocity"] = writer.store(velocity)
    if cage is not None:
        record["cage"] = subdivision.cage(mesh, cage, writer)
    return record | {"hash": hash_of(record), "name": mesh.name_full}


def _texture_space(mesh: Struct) -> Record:
    return {"location": rna.plain(mesh.texspace_location), "size": rna.plain(mesh.texspace_size)}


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
