#!/usr/bin/env python3
"""Writes a benchmark of deformation: a sheet whose every vertex moves in each of 48 frames, and its manifest.

scripts/generate/make_sheet.py FOLDER [--triangles 1000000]
"""

import argparse
import math
from pathlib import Path

import numpy as np
from gltf import Gltf, surface

FRAMES, FPS = 48, 24
MANIFEST = f"""scene: sheet.glb
camera: {{position: [0, 0.9, 0.9], look_at: [0, 0, 0.1], fov: 30}}
environment: neutral
frames: 1-{FRAMES}
resolution: [1920, 1080]
samples: 512
output: frames/####.exr
"""


def write_sheet(path: Path, side: int) -> None:
    x, z = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
    flat = np.zeros_like(x)
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].ravel()
    triangles = corners[:, None] + np.array([0, side, 1, 1, side, side + 1])
    gltf = Gltf()
    # A sine and a cosine, whose weights turn so that the wave travels.
    phase = 25 * np.hypot(x, z) + 2 * np.sin(7 * x)
    targets = [{"POSITION": gltf.array(np.stack([flat, 0.06 * wave(phase), flat], 1))} for wave in (np.sin, np.cos)]
    primitive = {
        "attributes": {"POSITION": gltf.array(np.stack([x, flat, z], 1))},
        "indices": gltf.array(triangles.ravel()),
        "material": gltf.add("materials", surface("Satin", (0.7, 0.15, 0.1), 0.35)),
        "targets": targets,
    }
    node = gltf.add("nodes", {"name": "Sheet", "mesh": gltf.add("meshes", {"primitives": [primitive]})})
    times = [frame / FPS for frame in range(FRAMES + 1)]
    weights = [[turn(3 * time)] for time in times for turn in (math.cos, math.sin)]
    sampler = {"input": gltf.floats([[time] for time in times]), "output": gltf.floats(weights)}
    channel = {"sampler": 0, "target": {"node": node, "path": "weights"}}
    gltf.add("animations", {"samplers": [sampler], "channels": [channel]})
    gltf.write(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--triangles", type=int, default=1_000_000)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    write_sheet(options.folder / "sheet.glb", round(math.sqrt(options.triangles / 2)) + 1)
    (options.folder / "sheet.yaml").write_text(MANIFEST)


if __name__ == "__main__":
    main()
