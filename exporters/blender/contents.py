"""What one frame draws: its prototypes, and the tables of their copies."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from common.records import Notices, Numbered, Record
from common.writer import FrameWriter

from . import instancers, lacking, needs, objects, rna
from .copies import Walker, geometry_of, has_hair, is_drawn, origin
from .meshes import Meshes
from .objects import Objects
from .rna import Struct
from .session import Session
from .shading import Shaded, Shading, default_volume
from .variation import Variation

NONE = 2**32 - 1
ABSENT = [0.0, 0.0, 0.0, 0.0]


@dataclass
class Kind:
    """What the copies with one object, data and instancer have in common."""

    # Evaluated, so they are valid only until the time changes.
    shown: Struct
    instancer: Struct | None
    system: Struct | None
    # The ids of the two objects, which last.
    names: tuple[int, int]
    # "instances" or "lamps", if it is drawn.
    table: str | None = None
    prototype: int = NONE
    parent: int = NONE
    mesh: int | None = None
    # Its particle hair has a prototype and a mesh of its own, and a second row of `instances` for each copy.
    hair_prototype: int = NONE
    hair: int | None = None
    needs: "needs.Needs" = field(default_factory=needs.Needs)
    # For Attribute nodes of the type Instancer, where no geometry nodes say otherwise.
    attributes: dict[str, list[float]] = field(default_factory=dict)


def kind_of(copy: Struct) -> Kind:
    shown, instancer = origin(copy)
    return Kind(shown, instancer, copy.particle_system, (rna.uid(shown), rna.uid(instancer) if instancer else 0))


@dataclass
class Memory:
    """What lasts from frame to frame."""

    session: Session
    progress: Callable[[str], None]
    variation: Variation
    walker: Walker
    objects: Objects
    shading: Shading = field(default_factory=Shading)
    meshes: Meshes = field(default_factory=Meshes)


def materials_of(shown: Struct, depsgraph: Struct) -> list[Struct | None]:
    slots = [slot.material for slot in shown.material_slots]
    if (override := depsgraph.view_layer_eval.material_override) is not None:
        slots = [override] * max(len(slots), 1)
    return [material and material.evaluated_get(depsgraph) for material in slots]


def world_of(depsgraph: Struct) -> Struct | None:
    world = depsgraph.view_layer_eval.world_override or depsgraph.scene_eval.world
    return world.evaluated_get(depsgraph) if world and depsgraph.view_layer_eval.use_sky else None


class Contents:
    def __init__(self, memory: Memory, writer: FrameWriter, with_velocity: bool) -> None:
        self.memory = memory
        self.writer = writer
        self.with_velocity = with_velocity
        self.depsgraph = memory.session.depsgraph
        self.notices = Notices()
        self.objects, self.meshes, self.materials, self.lights = Numbered(), Numbered(), Numbered(), Numbered()
        self.prototypes: list[Record] = []
        self.emitters: list[tuple[Record, Struct]] = []
        self.copies = memory.walker.walk(self._describe)
        self.matrices = self.copies.matrices()
        self.ids = self.copies.persistent_ids()
        self.rows = {
            table: np.flatnonzero(self.copies.spread(lambda kind, table=table: kind.table == table, np.bool_))  # type: ignore[misc]
            for table in ("instances", "lamps")
        }
        self.hair_rows = np.flatnonzero(self.copies.spread(lambda kind: kind.hair is not None, np.bool_))
        self.rows["instances"] = np.concatenate([self.rows["instances"], self.hair_rows])
        self._link_lights()

    def _describe(self, copy: Struct) -> Kind:
        kind, shown = kind_of(copy), copy.object
        self.memory.progress(f"object `{shown.name}`")
        lacking.of_copy(copy, self.notices)
        layer = self.depsgraph.view_layer_eval
        geometry, is_hairy = geometry_of(copy, layer), has_hair(copy, layer)
        if geometry or is_hairy:
            slots = self._slots(shown, geometry == "volume")
            kind.needs = needs.union(self.materials.items[slot].needs for slot in slots if slot is not None)
            if geometry and (mesh := self._geometry(geometry, shown, kind)):
                kind.table, kind.mesh = "instances", self.meshes.add(id(mesh), lambda: mesh)
                kind.prototype = self._prototype(kind, shown, {"mesh": kind.mesh, "materials": slots})
            if is_hairy:
                hair = self.memory.meshes.hair(
                    kind.shown, kind.needs, self.depsgraph.scene_eval, self.writer, self.pulse(shown)
                )
                kind.hair = self.meshes.add(id(hair), lambda: hair)
                kind.hair_prototype = self._prototype(kind, shown, {"mesh": kind.hair, "materials": slots})
        elif is_drawn(copy, "LIGHT"):
            light = self._shaded(self.lights, shown.data)
            kind.table, kind.needs = "lamps", self.lights.items[light].needs
            kind.prototype = self._prototype(kind, shown, {"light": light})
        holders = [kind.system and kind.system.settings, kind.instancer, kind.shown, shown.data]
        kind.attributes = {name: objects.lookup(name, holders) or ABSENT for name in kind.needs.instancer_attributes}
        return kind

    def pulse(self, shown: Struct) -> Callable[[], None]:
        what = f"the hair of object `{shown.name}`"
        return lambda: self.memory.progress(what)

    def _slots(self, shown: Struct, is_volume: bool) -> list[int | None]:
        slots = [it and self._shaded(self.materials, it) for it in materials_of(shown, self.depsgraph)]
        if is_volume and (not slots or slots[0] is None):
            return [self.materials.add("default volume", default_volume)]
        return slots[:1] if is_volume else slots

    def _geometry(self, geometry: str, shown: Struct, kind: Kind) -> Record | None:
        meshes, owner, scene = self.memory.meshes, kind.names[0], self.depsgraph.scene_eval
        if geometry == "volume":
            return meshes.volume(shown, owner, kind.needs, scene.frame_current, self.writer, self.notices)
        if geometry == "rounds":
            return meshes.rounds(shown, owner, kind.needs, self.with_velocity, scene, self.writer)
        # What an object instances of its own is not under its modifier.
        cage = self.memory.session.source.cages.get(owner) if kind.shown != kind.instancer else None
        return meshes.whole(shown, owner, kind.needs, self.with_velocity, cage, self.writer)

    def _prototype(self, kind: Kind, shown: Struct, prototype: Record) -> int:
        prototype["object"] = self._object(kind.shown)
        if kind.instancer is not None:
            kind.parent = self._object(kind.instancer)
        instancer = kind.instancer and kind.instancer.original
        self.prototypes.append(prototype | self.memory.variation.of_copies(kind.shown.original, instancer))
        for name in kind.needs.object_attributes:
            value = objects.lookup(name, [kind.shown, shown.data]) or ABSENT
            self.objects.items[prototype["object"]]["attributes"][name] = value
        return len(self.prototypes) - 1

    def _shaded(self, numbered: Numbered, block: Struct) -> int:
        return numbered.add(rna.uid(block), lambda: self.memory.shading.get(block))

    def _object(self, evaluated: Struct) -> int:
        def make() -> Record:
            record = self.memory.objects.get(evaluated, self.memory.variation.may_vary(evaluated))
            self.emitters.append((record, evaluated.original.light_linking))
            return record

        return self.objects.add(rna.uid(evaluated), make)

    def _link_lights(self) -> None:
        known = Numbered()
        for record, linking in self.emitters:
            for key, members in (("receivers", linking.receiver_collection), ("blockers", linking.blocker_collection)):
                if members is not None:
                    number = known.add(members, lambda: objects.links(members, self.objects.numbers))  # noqa: B023
                    record[key] = known.items[number]

    def shaded(self) -> list[Shaded]:
        return [*self.materials.items, *self.lights.items]

    def table(self, name: str) -> Record:
        rows, copies = self.rows[name], self.copies
        if not len(rows):
            return {"count": 0}
        kinds = [kind for kind in copies.kinds if kind.table == name or (name == "instances" and kind.hair is not None)]
        wanted = needs.union(kind.needs for kind in kinds)
        columns: dict[str, NDArray[Any]] = {"matrix": self.matrices}
        if any(kind.instancer is not None for kind in kinds):
            columns["parent"] = copies.spread(lambda kind: kind.parent, np.uint32)
            columns["random_id"] = copies.column("random_id", np.uint32)
            columns["persistent_id"] = self.ids
            if wanted.instancer_coordinates:
                columns["orco"], columns["uv"] = (
                    copies.column("orco", np.float32, 3),
                    copies.column("uv", np.float32, 2),
                )
            if wanted.particles:
                columns["particles"] = self._particles()
        table: Record = {key: self.writer.store(values[rows]) for key, values in columns.items()}
        prototypes = copies.spread(lambda kind: kind.prototype, np.uint32)[rows]
        if name == "instances":
            of_hair = copies.spread(lambda kind: kind.hair_prototype, np.uint32)[self.hair_rows]
            prototypes[len(rows) - len(of_hair) :] = of_hair
        table["prototype"] = self.writer.store(prototypes)
        attributes = {key: self.writer.store(self._attribute(key)[rows]) for key in sorted(wanted.instancer_attributes)}
        return table | {"count": len(rows), "attributes": attributes}

    def _attribute(self, name: str) -> NDArray[np.float32]:
        colors = self.copies.spread(lambda kind: kind.attributes.get(name, ABSENT), np.float32)
        attribute = instancers.InstanceAttribute(name, self.ids, colors)
        parents = self.copies.spread(lambda kind: NONE if kind.system else kind.parent, np.uint32)
        for parent, rows in instancers.group(parents):
            if parent != NONE:
                attribute.of_object(self.copies.kinds[self.copies.kind[rows[0]]].instancer, rows)
        return colors

    def _particles(self) -> NDArray[np.float32]:
        table = np.zeros((len(self.ids), instancers.PARTICLE_WIDTH), np.float32)
        for number, rows in instancers.group(self.copies.kind):
            if (system := self.copies.kinds[number].system) is not None:
                table[rows] = instancers.particles(system, self.ids[rows, 0], self.memory.session.time)
        return table
