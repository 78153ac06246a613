#!/usr/bin/env python3
"""Writes two jobs unlike the interiors that the renderer was tuned on, in the plainest glTF, so that a peer reads them.

    scripts/generate/make_peer_scenes.py FOLDER

`field` has 1.3 million triangles under a sun and a sky. `hall` is a closed room of columns, lit by 200 small lamps.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gltf import Gltf, Json, surface
from numpy.typing import NDArray

Array = NDArray[Any]

JOB = "scene: scene.gltf\nresolution: [1920, 1080]\nsamples: 256\nmax_bounces: 8\nfilter: box\n"


@dataclass
class Part:
    """Sheets of one material, as an array of sheet, row, column and coordinate."""

    sheets: Array
    material: Json


def matte(color: list[float]) -> Json:
    return surface("matte", color, 1, specular={"specularFactor": 0})


def balls(centres: Array, radii: Array, rings: int) -> Array:
    down, around = np.meshgrid(np.linspace(0.01, np.pi - 0.01, rings + 1), np.linspace(0, 2 * np.pi, 2 * rings + 1))
    ball = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], -1)
    return np.asarray(centres[:, None, None] + radii[:, None, None] * ball)


def field(draws: np.random.Generator) -> list[Part]:
    def ground(x: Array, z: Array) -> Array:
        return np.stack([x, 0.4 * np.sin(x / 2) * np.cos(z / 3) + 0.03 * np.sin(7 * x) * np.sin(9 * z), z], -1)

    parts = [
        Part(ground(*np.meshgrid(np.linspace(-30, 30, 500), np.linspace(-50, 10, 500)))[None], matte([0.3, 0.4, 0.2]))
    ]
    for material in (
        surface("plastic", [0.7, 0.1, 0.1], 0.3),
        surface("gold", [1, 0.75, 0.35], 0.25, metallic=1),
        surface("glass", [1, 1, 1], 0, transmission={"transmissionFactor": 1}, volume={"thicknessFactor": 1}),
        matte([0.8, 0.8, 0.8]),
    ):
        radii = draws.uniform(0.2, 0.7, (90, 1))
        centres = ground(draws.uniform(-14, 14, 90), draws.uniform(-30, 3, 90)) + radii * [0, 1, 0]
        parts.append(Part(balls(centres, radii, 24), material))
    return parts


def hall(draws: np.random.Generator) -> list[Part]:
    places = np.array([[x, 2, z] for x in (-6, -2, 2, 6) for z in range(-18, 6, 4)])
    lamps = draws.uniform([-7, 0.5, -18], [7, 4, 2], (200, 3))
    glow = surface("lamp", [0, 0, 0], 1, specular={"specularFactor": 0}, emissive_strength={"emissiveStrength": 60})
    return [
        Part(balls(np.array([[0, 2, -5]]), np.array([[12, 6, 20]]), 64)[:, ::-1], matte([0.7, 0.65, 0.6])),
        Part(np.array([[[[x, 0, z] for x in (-12, 12)] for z in (-25, 15)]]), surface("floor", [0.2, 0.2, 0.25], 0.3)),
        Part(balls(places, np.array([[0.4, 8, 0.4]]), 32), surface("column", [0.7, 0.3, 0.2], 0.5)),
        Part(balls(lamps[:100], np.array([[0.05]]), 3), glow | {"emissiveFactor": [1, 0.6, 0.3]}),
        Part(balls(lamps[100:], np.array([[0.05]]), 3), glow | {"emissiveFactor": [0.3, 0.6, 1]}),
    ]


def write_scene(folder: Path, parts: list[Part]) -> None:
    gltf = Gltf()
    camera = gltf.add("cameras", {"type": "perspective", "perspective": {"yfov": 0.6, "znear": 0.01}})
    gltf.add("nodes", {"camera": camera, "matrix": [1, 0, 0, 0, 0, 0.96, -0.28, 0, 0, 0.28, 0.96, 0, 0.5, 3.5, 8, 1]})
    for part in parts:
        corner = np.arange(part.sheets.size // 3).reshape(part.sheets.shape[:3])
        a, b, c, d = corner[:, :-1, :-1], corner[:, 1:, :-1], corner[:, 1:, 1:], corner[:, :-1, 1:]
        primitive = {
            "attributes": {"POSITION": gltf.array(part.sheets.reshape(-1, 3))},
            "indices": gltf.array(np.stack([a, b, c, a, c, d], -1).ravel()),
            "material": gltf.add("materials", part.material),
        }
        gltf.add("nodes", {"mesh": gltf.add("meshes", {"primitives": [primitive]})})
    folder.mkdir(parents=True, exist_ok=True)
    gltf.write(folder / "scene.gltf")


def write_sky(path: Path) -> None:
    """As Radiance texels: three mantissas and an exponent."""
    texels = np.full((256, 512, 4), [90, 130, 220, 128], "u1")
    texels[70:73, 300:303] = [250, 230, 190, 139]
    path.write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 256 +X 512\n" + texels.tobytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder, draws = parser.parse_args().folder, np.random.default_rng(0)
    write_scene(folder / "field", field(draws))
    write_sky(folder / "field/sky.hdr")
    (folder / "field/job.yaml").write_text(JOB + "environment: {file: sky.hdr}\n")
    write_scene(folder / "hall", hall(draws))
    (folder / "hall/job.yaml").write_text(JOB)


if __name__ == "__main__":
    main()
