#!/usr/bin/env python3
"""Writes the glTF behind the picture in docs/materials.md: a ball of each kind of material, on a chequered floor."""

import argparse
import math
from pathlib import Path

from gltf import Gltf, Json, surface

COLUMNS = 6
SPACING = 2.4
RINGS = 48


WHITE, RED, GOLD = (1.0, 1.0, 1.0), (0.7, 0.06, 0.04), (1.0, 0.77, 0.34)
MATTE = {"specularFactor": 0}
CLEAR = {"transmissionFactor": 1}
SOLID = {"thicknessFactor": 2}
MURKY = SOLID | {"attenuationColor": [0.15, 0.6, 0.3], "attenuationDistance": 1.5}
WAXY = {"diffuseTransmissionFactor": 0.7, "diffuseTransmissionColorFactor": [1, 0.6, 0.3]}
BALLS = [
    surface("paint", RED, 1, specular=MATTE),
    surface("plastic", RED, 0.25),
    surface("mirror", GOLD, 0, 1),
    surface("rough metal", GOLD, 0.6, 1),
    surface("brushed metal", (0.9, 0.9, 0.9), 0.2, 1, anisotropy={"anisotropyStrength": 0.7}),
    surface("coated metal", (0.05, 0.2, 0.7), 0.5, 1, clearcoat={"clearcoatFactor": 1}),
    surface("glass", WHITE, 0, transmission=CLEAR, volume=SOLID),
    surface("rough glass", WHITE, 0.35, transmission=CLEAR, volume=SOLID),
    surface("absorbing glass", WHITE, 0, transmission=CLEAR, volume=MURKY),
    surface("thin wall", (0.8, 0.9, 1), 0, transmission=CLEAR),
    surface("paper", (0.9, 0.9, 0.8), 0.7, diffuse_transmission=WAXY),
    surface("velvet", (0.05, 0.01, 0.1), 1, sheen={"sheenColorFactor": [0.8, 0.5, 1], "sheenRoughnessFactor": 0.5}),
]
TILES = [
    surface("light tile", (0.6, 0.6, 0.6), 1, specular=MATTE),
    surface("dark tile", (0.2, 0.2, 0.2), 1, specular=MATTE),
]


def ball() -> dict[str, list[tuple[float, ...]]]:
    cells = [(x, y) for y in range(RINGS) for x in range(2 * RINGS)]
    corners = [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
    uvs: list[tuple[float, ...]] = [((x + dx) / RINGS / 2, (y + dy) / RINGS) for x, y in cells for dx, dy in corners]
    angles = [(2 * math.pi * u, math.pi * v) for u, v in uvs]
    points: list[tuple[float, ...]] = [
        (math.sin(b) * math.cos(a), math.cos(b), math.sin(b) * math.sin(a)) for a, b in angles
    ]
    return {"POSITION": points, "NORMAL": points, "TEXCOORD_0": uvs}


def tiles(parity: int) -> dict[str, list[tuple[float, ...]]]:
    cells = [(x, z) for z in range(-7, 5) for x in range(-10, 10) if (x + z) % 2 == parity]
    corners = [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)]
    return {"POSITION": [(x + dx, 0, z + dz) for x, z in cells for dx, dz in corners]}


def chart() -> Gltf:
    gltf = Gltf()
    sphere, *floor = ({name: gltf.floats(rows) for name, rows in each.items()} for each in (ball(), tiles(0), tiles(1)))
    for index, (material, shape) in enumerate(zip(BALLS + TILES, [sphere] * len(BALLS) + floor, strict=True)):
        primitive = {"attributes": shape, "material": gltf.add("materials", material)}
        node: Json = {"name": material["name"], "mesh": gltf.add("meshes", {"primitives": [primitive]})}
        if shape is sphere:
            row, column = divmod(index, COLUMNS)
            node["translation"] = [(column - (COLUMNS - 1) / 2) * SPACING, 1.001, (row - 0.5) * 1.6 * SPACING]
        gltf.add("nodes", node)
    pitch = math.radians(40)
    place = [0, 0.7 + 40 * math.sin(pitch), 40 * math.cos(pitch)]
    turn = [-math.sin(pitch / 2), 0, 0, math.cos(pitch / 2)]
    camera = gltf.add("cameras", {"name": "Main", "type": "perspective", "perspective": {"yfov": 0.15, "znear": 0.1}})
    gltf.add("nodes", {"name": "Main", "camera": camera, "translation": place, "rotation": turn})
    return gltf


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gltf", type=Path, metavar="NAME.gltf")
    chart().write(parser.parse_args().gltf, embed=True)
