"""Hair curves, particle hair and point clouds, as meshes that have points and no triangles."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.records import Record, hash_of
from common.writer import FrameWriter

from . import rna
from .attributes import ATTRIBUTE_TYPES, attribute_values, positions_of, unless_zero, velocity_of
from .needs import Needs
from .rna import Struct, column

DEFAULT_RADII = {"CURVES": 0.005, "POINTCLOUD": 0.01}
# A tube has no number of pieces in Cycles, which intersects the spline itself.
PIECES_OF_A_TUBE = 16
# Generated coordinates are then the positions themselves.
UNIT_SPACE = {"location": [0.5] * 3, "size": [0.5] * 3}


def empty(writer: FrameWriter, positions: NDArray[np.float32] | None = None) -> Record:
    """A mesh with no faces."""
    arrays = {"corner_verts": np.zeros(0, np.uint32), "triangles": np.zeros((0, 3), np.uint32)}
    stored = {name: writer.store(values) for name, values in arrays.items()}
    points = np.zeros((0, 3), np.float32) if positions is None else positions
    return stored | {"positions": writer.store(points), "normals": None, "texture_space": UNIT_SPACE}


def form(scene: Struct) -> Record:
    settings = scene.cycles_curves
    if settings.shape == "RIBBONS":
        return {"form": "ribbons", "pieces": 2**settings.subdivisions}
    return {"form": "tubes", "pieces": 1 if settings.shape == "THICK_LINEAR" else PIECES_OF_A_TUBE}


def of_object(shown: Struct, scene: Struct, needs: Needs, with_velocity: bool, writer: FrameWriter) -> Record:
    """`shown` has curves or a point cloud."""
    data, positions = shown.data, positions_of(shown.data)
    radius = data.attributes.get("radius")
    is_sound = radius is not None and radius.data_type == "FLOAT"
    radii = attribute_values(radius) if is_sound else np.full(len(positions), DEFAULT_RADII[shown.type], np.float32)
    rounds: Record = {"form": "spheres", "pieces": 1}
    if shown.type == "CURVES":
        sizes = np.diff(column(data.curve_offset_data, "value", np.int32))
        radii = radii.repeat(sizes) if is_sound and radius.domain == "CURVE" else radii
        rounds = form(scene) | {"sizes": writer.store(sizes.view(np.uint32))}
    if (slots := unless_zero(data, "material_index", np.int32)) is not None:
        rounds["materials"] = writer.store(slots.clip(min=0).view(np.uint32))

    record: Record = empty(writer, positions) | {"rounds": rounds | {"radii": writer.store(radii)}}
    on_surface = (it.name for it in data.attributes if (it.domain, it.data_type) == ("CURVE", "FLOAT2"))
    record["active_uv"] = next(on_surface, None)
    record["default_color"] = (needs.default_color and data.attributes.default_color_name) or None
    names = sorted({*needs.attributes, record["active_uv"], record["default_color"]} - {None})
    found = [it for name in names if (it := data.attributes.get(name)) and it.data_type in ATTRIBUTE_TYPES]
    record["attributes"] = [
        _attribute(it.name, it.domain, ATTRIBUTE_TYPES[it.data_type][3], attribute_values(it), writer) for it in found
    ]
    if with_velocity and (velocity := velocity_of(data)) is not None:
        record["velocity"] = writer.store(velocity)
    return record | {"hash": hash_of(record), "name": data.name_full}


def _attribute(name: str, domain: str, kind: str, values: NDArray[Any], writer: FrameWriter) -> Record:
    return {
        "name": name,
        "domain": "face" if domain == "CURVE" else "point",
        "kind": kind,
        "values": writer.store(values),
    }


def hair_modifiers(shown: Struct) -> list[Struct]:
    """Those whose particles are drawn as strands."""
    modifiers = (it for it in shown.modifiers if it.type == "PARTICLE_SYSTEM" and it.show_render)
    hairy = (it for it in modifiers if it.particle_system.settings.type == "HAIR")
    return [it for it in hairy if it.particle_system.settings.render_type == "PATH" and _numbers(it.particle_system)]


def _numbers(system: Struct) -> range:
    """Where there are children, their parents are not drawn."""
    parents, children = len(system.particles), len(system.child_particles)
    return range(parents if children and system.settings.child_type != "NONE" else 0, parents + children)


def _strands(emitter: Struct, system: Struct, progress: Callable[[], None]) -> NDArray[np.float32]:
    """By strand and point, in the emitter's space. Blender gives them only one point at a time."""
    settings, numbers, point = system.settings, _numbers(system), system.co_hair
    steps = range(2**settings.render_step + 1 + (settings.kink_extra_steps if settings.kink == "SPIRAL" else 0))
    points = np.empty((len(numbers), len(steps), 3), np.float32)
    for start in range(0, len(numbers), 4096):
        progress()
        some = (point(emitter, particle_no=it, step=step)[:] for it in numbers[start : start + 4096] for step in steps)
        points[start : start + 4096] = np.fromiter(itertools.chain.from_iterable(some), np.float32).reshape(
            -1, len(steps), 3
        )
    # A strand that is cut short gives zeros from there on.
    for step in steps[1:]:
        has_ended = ~points[:, step].any(axis=1)
        points[has_ended, step] = points[has_ended, step - 1]
    to_own = np.array(emitter.matrix_world.inverted_safe(), np.float32)
    return np.asarray(points @ to_own[:3, :3].T + to_own[:3, 3], np.float32)


def _radii(settings: Struct, points: NDArray[np.float32]) -> NDArray[np.float32]:
    along = np.linalg.norm(np.diff(points, axis=1, prepend=points[:, :1]), axis=2).cumsum(axis=1)
    left = 1 - np.divide(along, along[:, -1:], out=np.zeros_like(along), where=along[:, -1:] > 0)
    power = 1 + settings.shape if settings.shape < 0 else 1 / max(1 - settings.shape, 1e-6)
    diameters = left.clip(0, 1) ** power * (settings.root_radius - settings.tip_radius) + settings.tip_radius
    if settings.use_close_tip:
        diameters[:, -1] = 0
    return np.asarray(diameters * settings.radius_scale / 2, np.float32).reshape(-1)


def _at_roots(modifiers: list[Struct], read: str, width: int, **layer: int) -> NDArray[np.float32]:
    def each(modifier: Struct) -> list[Any]:
        system = modifier.particle_system
        ask, parents = getattr(system, read), list(system.particles)
        return [
            ask(modifier, particle=parents[it if it < len(parents) else 0], particle_no=it, **layer)[:]
            for it in _numbers(system)
        ]

    return np.array([value for modifier in modifiers for value in each(modifier)], np.float32).reshape(-1, width)


def hair_shape(emitter: Struct, progress: Callable[[], None]) -> list[NDArray[np.float32]]:
    return [_strands(emitter, it.particle_system, progress) for it in hair_modifiers(emitter)]


def joined(systems: list[NDArray[np.float32]]) -> NDArray[np.float32]:
    return np.concatenate([points.reshape(-1, 3) for points in systems])


def of_hair(emitter: Struct, scene: Struct, needs: Needs, writer: FrameWriter, progress: Callable[[], None]) -> Record:
    """All the particle hair of an evaluated object."""
    mesh, modifiers, systems = emitter.data, hair_modifiers(emitter), hair_shape(emitter, progress)
    pairs = [(it.particle_system.settings, points) for it, points in zip(modifiers, systems, strict=True)]
    arrays: dict[str, list[NDArray[Any]]] = {
        "radii": [_radii(settings, points) for settings, points in pairs],
        "sizes": [np.full(len(points), points.shape[1], np.uint32) for _, points in pairs],
        "materials": [np.full(len(points), max(settings.material - 1, 0), np.uint32) for settings, points in pairs],
    }
    record = empty(writer, joined(systems))
    record["rounds"] = form(scene) | {name: writer.store(np.concatenate(parts)) for name, parts in arrays.items()}
    record["texture_space"] = {"location": rna.plain(mesh.texspace_location), "size": rna.plain(mesh.texspace_size)}
    record["active_uv"] = next((layer.name for layer in mesh.uv_layers if layer.active_render), None)
    record["default_color"] = (needs.default_color and mesh.attributes.default_color_name) or None
    record["attributes"] = []
    for number, layer in enumerate(mesh.uv_layers):
        if layer.name in needs.attributes or layer.active_render:
            uvs = _at_roots(modifiers, "uv_on_emitter", 2, uv_no=number)
            record["attributes"].append(_attribute(layer.name, "CURVE", "vector2", uvs, writer))
    for number, layer in enumerate(mesh.vertex_colors):
        if layer.name in needs.attributes or layer.name == record["default_color"]:
            coded = _at_roots(modifiers, "mcol_on_emitter", 3, vcol_no=number)
            linear = np.where(coded < 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4).astype(np.float32)
            record["attributes"].append(_attribute(layer.name, "CURVE", "vector", linear, writer))
    return record | {"hash": hash_of(record), "name": f"the hair of {emitter.name_full}"}
