#!/usr/bin/env python3
"""Writes the example scenes, jobs/still.glb and jobs/ripple.glb. Their cameras and lights are in the manifests."""

import math
import struct
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gltf import UNSIGNED_SHORT, Gltf, Json, surface

Vector = Sequence[float]

FPS = 24
FRAMES = 48


def unit(vector: Vector) -> Vector:
    return [part / math.hypot(*vector) for part in vector]


def cross(a: Vector, b: Vector) -> Vector:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


def turn(axis: Vector, degrees: float) -> Vector:
    """The quaternion of a rotation."""
    half = math.radians(degrees) / 2
    return [part * math.sin(half) for part in unit(axis)] + [math.cos(half)]


@dataclass
class Shape:
    positions: list[Vector] = field(default_factory=list)
    normals: list[Vector] = field(default_factory=list)
    indices: list[int] = field(default_factory=list)


def grid(columns: int, rows: int, vertex: Callable[[int, int], tuple[Vector, Vector | None]]) -> Shape:
    """A sheet whose last column and last row may repeat its first. Without normals it is faceted."""
    shape = Shape()
    for row in range(rows + 1):
        for column in range(columns + 1):
            position, normal = vertex(column, row)
            shape.positions.append(position)
            if normal is not None:
                shape.normals.append(unit(normal))
            if row < rows and column < columns:
                here, above = row * (columns + 1) + column, (row + 1) * (columns + 1) + column
                shape.indices += [here, here + 1, above + 1, here, above + 1, above]
    return shape


def lathe(profile: Sequence[tuple[float, float]], sides: int, is_ball: bool = False) -> Shape:
    """Spins (radius, height) points, listed from the bottom up, about Y."""

    def vertex(side: int, point: int) -> tuple[Vector, Vector | None]:
        (radius, height), angle = profile[point], math.tau * (side % sides) / sides
        position = [radius * math.sin(angle), height, radius * math.cos(angle)]
        return position, position if is_ball else None

    return grid(sides, len(profile) - 1, vertex)


def ball(rings: int = 32) -> Shape:
    angles = [math.pi * ring / rings for ring in range(rings + 1)]
    return lathe([(round(math.sin(angle), 9), -math.cos(angle)) for angle in angles], 2 * rings, is_ball=True)


def pillar(radius: float, depth: float, bevel: float) -> Shape:
    """A hexagonal column with its top at height 0."""
    return lathe([(radius, -depth), (radius, -bevel), (radius - bevel, 0), (0, 0)], 6)


def tube(path: Callable[[float], Vector], radius: float, steps: int, sides: int) -> Shape:
    """Follows a closed path, given over angles from 0 to 2 pi, that never runs along Z."""

    def vertex(side: int, step: int) -> tuple[Vector, Vector]:
        along, around = math.tau * (step % steps) / steps, math.tau * (side % sides) / sides
        tangent = unit([ahead - behind for ahead, behind in zip(path(along + 1e-4), path(along - 1e-4), strict=True)])
        out = unit(cross(tangent, [0, 0, 1]))
        normal = [a * math.cos(around) + b * math.sin(around) for a, b in zip(out, cross(tangent, out), strict=True)]
        return [centre + radius * part for centre, part in zip(path(along), normal, strict=True)], normal

    return grid(sides, steps, vertex)


def hoop(radius: float, thickness: float) -> Shape:
    return tube(lambda angle: [radius * math.cos(angle), radius * math.sin(angle), 0], thickness, 96, 12)


def trefoil(angle: float) -> Vector:
    radius = 1 + 0.45 * math.cos(3 * angle)
    return [radius * math.sin(2 * angle), radius * math.cos(2 * angle), 0.5 * math.sin(3 * angle)]


def glass(name: str, tint: Vector, distance: float) -> Json:
    volume = {"thicknessFactor": 1, "attenuationColor": tint, "attenuationDistance": distance}
    return surface(name, [1, 1, 1], 0, transmission={"transmissionFactor": 1}, volume=volume)


GOLD = surface("Gold", [1, 0.72, 0.32], 0.2, metallic=1)
STEEL = surface("Steel", [0.9, 0.9, 0.92], 0.08, metallic=1)
LACQUER = surface("Lacquer", [0.62, 0.03, 0.02], 0.5, clearcoat={"clearcoatFactor": 1})
PORCELAIN = surface("Porcelain", [0.78, 0.77, 0.74], 0.3)


class Example(Gltf):
    """A scene that holds nothing twice, and has the same bytes on every platform."""

    def __init__(self) -> None:
        super().__init__("tilefarm's make-examples.py")
        self.clip: dict[str, list[Json]] = defaultdict(list)

    def add(self, array: str, element: Json) -> int:
        elements = self.arrays[array]
        return elements.index(element) if element in elements else super().add(array, element)

    def store(self, packed: bytes) -> int:
        offset = self.data.find(packed)
        return offset if offset % 4 == 0 else super().store(packed)

    def floats(self, rows: Sequence[Vector]) -> int:
        # Rounding hides the last bit, in which one platform's sine differs from another's.
        return super().floats([[round(number, 6) + 0.0 for number in row] for row in rows])

    def mesh(self, shape: Shape, material: Json) -> int:
        attributes = {"POSITION": self.floats(shape.positions)}
        if shape.normals:
            attributes["NORMAL"] = self.floats(shape.normals)
        count = len(shape.indices)
        indices = self.accessor(struct.pack(f"<{count}H", *shape.indices), UNSIGNED_SHORT, count)
        primitive = {"attributes": attributes, "indices": indices, "material": self.add("materials", material)}
        return self.add("meshes", {"primitives": [primitive]})

    def node(self, name: str, copies_at: Sequence[Vector] = (), **properties: Any) -> int:
        if copies_at:
            copies = {"attributes": {"TRANSLATION": self.floats(copies_at)}}
            properties["extensions"] = {"EXT_mesh_gpu_instancing": copies}
        return self.add("nodes", {"name": name} | properties)

    def animate(self, node: int, path: str, value: Callable[[float], Vector]) -> None:
        """Sets a key on every frame. `value` takes the share of the loop that has passed."""
        times = self.floats([[frame / FPS] for frame in range(FRAMES + 1)])
        values = self.floats([value(frame / FRAMES) for frame in range(FRAMES + 1)])
        self.clip["channels"].append({"sampler": len(self.clip["samplers"]), "target": {"node": node, "path": path}})
        self.clip["samplers"].append({"input": times, "output": values})

    def save(self, path: Path) -> None:
        animations: Json = {"animations": [{"name": "Loop"} | self.clip]} if self.clip else {}
        self.write(path, **animations)


def honeycomb(spacing: float, rings: int) -> list[tuple[int, float, float]]:
    """The cells of a disc: the square of each one's distance from the middle, counted in cells, and its X and Z."""
    span = range(-2 * rings, 2 * rings + 1)
    cells = [(q * q + q * r + r * r, spacing * (q + r / 2), spacing * r * math.sqrt(0.75)) for q in span for r in span]
    return [cell for cell in cells if cell[0] <= rings * rings]


def still() -> Example:
    """Glass, gold and lacquer on hexagonal plinths."""
    scene = Example()
    plinth, sphere = pillar(0.6, 2, 0.02), ball()
    raised = {(0, 0): 0.42, (-1, 0): 0.2, (1, 0): 0.12, (0, 1): 0.06, (1, -1): 0.3, (0, -1): 0.55}
    pale: list[Vector] = []
    dark: list[Vector] = []
    for _, x, z in honeycomb(1.06, 12):
        row = round(z / 1.06 / math.sqrt(0.75))
        cell = (round(x / 1.06 - row / 2), row)
        steps = 0.16 * max(0, -row - 1) + 0.05 * math.sin(12.9 * cell[0] + 7.3 * row)
        (pale if cell in raised else dark).append([x, raised.get(cell, steps - 0.08), z])
    scene.node("Plinths", pale, mesh=scene.mesh(plinth, PORCELAIN))
    scene.node("Floor", dark, mesh=scene.mesh(plinth, surface("Basalt", [0.06, 0.09, 0.12], 0.4)))
    knot = scene.mesh(tube(trefoil, 0.27, 192, 20), GOLD)
    scene.node("Knot", mesh=knot, translation=[0, 0.9, 0], rotation=turn([0, 1, 0], 20), scale=[0.33] * 3)
    for name, material, radius, (x, y, z) in [
        ("Glass", glass("Glass", [0.7, 0.93, 0.95], 1), 0.4, (-1.06, 0.2, 0.05)),
        ("Lacquer", LACQUER, 0.3, (1.1, 0.12, 0.05)),
        ("Steel", STEEL, 0.15, (0.45, 0.06, 0.95)),
    ]:
        scene.node(name, mesh=scene.mesh(sphere, material), translation=[x, y + radius + 0.001, z], scale=[radius] * 3)
    return scene


def ripple() -> Example:
    """A glass ball in golden gimbals, bobbing over a field of pillars that carries its wave outward."""
    scene = Example()
    spacing = 0.26

    def bob(height: float, amplitude: float, lag: float) -> Callable[[float], Vector]:
        return lambda time: [0, height + amplitude * math.cos(math.tau * (time - lag)), 0]

    def spin(axis: Vector, start: float, degrees: float) -> Callable[[float], Vector]:
        return lambda time: turn(axis, start + degrees * time)

    # Pillars at one distance from the middle move as one, so they are the instances of one node.
    circles: dict[int, list[Vector]] = defaultdict(list)
    for squared, x, z in honeycomb(spacing, 40):
        if z < 3.5:
            circles[squared if squared < 150 else round(round(2 * math.sqrt(squared)) ** 2 / 4)].append([x, 0, z])
    column = scene.mesh(pillar(0.14, 1.2, 0.012), surface("Stone", [0.42, 0.42, 0.44], 0.35))
    for squared, places in sorted(circles.items()):
        distance = spacing * math.sqrt(squared)
        node = scene.node(f"Pillars {squared}", places, mesh=column)
        scene.animate(node, "translation", bob(0, 0.3 / (1 + 0.3 * distance), distance / 2.3))

    sphere = ball()
    heart = scene.node("Ball", mesh=scene.mesh(sphere, glass("Glass", [0.85, 0.96, 1], 1)), scale=[0.44] * 3)
    # A hoop looks the same after half a turn, so that is enough to close the loop.
    inner: list[int] = []
    for radius, axis, start in [(0.54, [0, 1, 0], 60), (0.63, [1, 0, 0], 35), (0.72, [0, 1, 0], 20)]:
        node = scene.node(f"Hoop {radius}", mesh=scene.mesh(hoop(radius, 0.034), GOLD))
        scene.animate(node, "rotation", spin(axis, start, 180))
        inner.append(node)
    bead = scene.mesh(sphere, LACQUER)
    around = [[math.cos(math.tau * step / 3), 0, math.sin(math.tau * step / 3)] for step in range(3)]
    beads = scene.node("Beads", [[13 * part for part in place] for place in around], mesh=bead, scale=[0.08] * 3)
    scene.animate(beads, "rotation", spin([0, 1, 0], 0, 120))
    orbit = scene.node("Orbit", children=[beads], rotation=turn([0.3, 0, 1], 16))
    scene.animate(scene.node("Gimbal", children=[heart, orbit, *inner]), "translation", bob(1.16, 0.08, 0))
    return scene


if __name__ == "__main__":
    jobs = Path(__file__).resolve().parents[2] / "jobs"
    still().save(jobs / "still.glb")
    ripple().save(jobs / "ripple.glb")
