#!/usr/bin/env python3
"""Renders very large scenes and frames, at a tenth of their size and in full, and prints what each one cost.

    scripts/measure/scale.py target/release/tilefarm [CASE...]

The cases are 20 million unique triangles; 100,000 instances of a mesh of 100,000 triangles; a 16384x8192 frame; and a
million samples on a small frame. The scenes are made on the spot. Load is the time until the frame is packed. Peak
memory is that of the coordinator and its workers together, with the memory that they share counted once.
"""

from __future__ import annotations

import argparse
import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "generate"))
from gltf import Gltf, Json, surface

POLL_SECONDS = 0.02


def add_ring(gltf: Gltf, triangles: int) -> int:
    """Adds a rippled torus with smooth normals, and returns its mesh."""
    short = max(3, round(math.sqrt(triangles / 8)))
    long = max(3, triangles // (2 * short))
    around = np.linspace(0, 2 * np.pi, long, endpoint=False, dtype=np.float32)[:, None]
    across = np.linspace(0, 2 * np.pi, short, endpoint=False, dtype=np.float32)[None, :]
    outward = [np.cos(around) * np.cos(across), np.sin(across), np.sin(around) * np.cos(across)]
    normals = np.stack(np.broadcast_arrays(*outward), axis=-1)
    spine = np.stack([np.cos(around), 0 * around, np.sin(around)], axis=-1)
    thickness = 0.35 + 0.03 * np.sin(40 * around) * np.sin(14 * across)
    here = np.arange(long * short, dtype=np.uint32).reshape(long, short)
    ahead, above, both = np.roll(here, -1, 0), np.roll(here, -1, 1), np.roll(here, (-1, -1), (0, 1))
    positions = gltf.array((spine + normals * thickness[..., None]).reshape(-1, 3))
    primitive = {
        "attributes": {"POSITION": positions, "NORMAL": gltf.array(normals.reshape(-1, 3))},
        "indices": gltf.array(np.stack([here, above, both, here, both, ahead], axis=-1).ravel()),
        "material": gltf.add("materials", surface("ring", [0.8, 0.4, 0.2], 1)),
    }
    return gltf.add("meshes", {"primitives": [primitive]})


@dataclass
class Case:
    size: str
    keys: Json
    # Given only where triangles are what takes the memory.
    triangles: int | None = None


def one_ring(path: Path, triangles: int) -> None:
    gltf = Gltf()
    gltf.add("nodes", {"mesh": add_ring(gltf, triangles)})
    gltf.write(path)


def triangles(path: Path, scale: float) -> Case:
    count = round(20_000_000 * scale)
    one_ring(path, count)
    return Case(f"{count:,}", {}, count)


def instances(path: Path, scale: float) -> Case:
    count, random, gltf = round(100_000 * scale), np.random.default_rng(0), Gltf()
    side = 2.5 * math.sqrt(count)
    turns = random.normal(size=(count, 4))
    placed = {
        "TRANSLATION": gltf.array(random.random((count, 3)) * [side, 3, side]),
        "ROTATION": gltf.array(turns / np.linalg.norm(turns, axis=1, keepdims=True)),
    }
    extensions = {"EXT_mesh_gpu_instancing": {"attributes": placed}}
    gltf.add("nodes", {"mesh": add_ring(gltf, 100_000), "extensions": extensions})
    gltf.write(path)
    camera = {"position": [0, 0.1 * side, 0], "look_at": [0.2 * side, 0, 0.2 * side]}
    return Case(f"{count:,} of 100,000 triangles", {"camera": camera})


def pixels(path: Path, scale: float) -> Case:
    one_ring(path, 10_000)
    width, height = (round(side * math.sqrt(scale)) for side in (16384, 8192))
    return Case(f"{width}x{height}", {"resolution": [width, height], "samples": 1})


def samples(path: Path, scale: float) -> Case:
    one_ring(path, 10_000)
    count = round(1_000_000 * scale)
    return Case(f"{count:,} at 32x18", {"resolution": [32, 18], "samples": count})


CASES: dict[str, Callable[[Path, float], Case]] = {
    make.__name__: make for make in (triangles, instances, pixels, samples)
}


def memory_of(pid: int) -> int:
    """The bytes that a process and its descendants hold. Shared memory counts whether or not it is mapped."""
    private, shared, pending = 0, {}, [pid]
    while pending:
        process = Path(f"/proc/{pending.pop()}")
        # A process or a descriptor may go at any moment.
        with suppress(OSError):
            rows = [line.split() for line in (process / "status").read_text().splitlines()]
            private += sum(1024 * int(row[1]) for row in rows if row[0] == "RssAnon:")
            for descriptor in (process / "fd").iterdir():
                with suppress(OSError):
                    if str(descriptor.readlink()).startswith("/memfd:"):
                        status = descriptor.stat()
                        shared[status.st_ino] = 512 * status.st_blocks
            for children in process.glob("task/*/children"):
                pending += map(int, children.read_text().split())
    return private + sum(shared.values())


def measure(name: str, scale: float, folder: Path, options: argparse.Namespace) -> str:
    """A row of the table."""
    case = CASES[name](folder / "scene.glb", scale)
    job = {"scene": "scene.glb", "ground": True, "resolution": options.resolution, "samples": options.samples}
    (folder / "job.json").write_text(json.dumps(job | {"output": "frame.exr"} | case.keys))
    command = [options.tilefarm, "render", str(folder / "job.json"), "--devices", options.device, "--progress", "json"]
    peak, started = 0, time.time()
    with (folder / "events").open("w") as log, subprocess.Popen(command, stdout=log) as process:
        while process.poll() is None:
            peak = max(peak, memory_of(process.pid))
            time.sleep(POLL_SECONDS)
    whole = time.time() - started
    events = {event["event"]: event for event in map(json.loads, (folder / "events").read_text().splitlines())}
    if process.returncode != 0 or "frame_finished" not in events:
        sys.exit(f"{name} at {case.size}: exit {process.returncode}: {events.get('job_finished')}")
    load, render = events["frame_started"]["time"] - started, events["frame_finished"]["render_seconds"]
    each = f"{peak / case.triangles:.0f}" if case.triangles else ""
    return f"| {name} | {case.size} | {load:.2f} s | {peak / 1e6:,.0f} MB | {each} | {render:.2f} s | {whole:.1f} s |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tilefarm", help="the program to run")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)}; default: all")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--scales", type=float, nargs="+", default=[0.1, 1.0], help="shares of the full size")
    parser.add_argument("--resolution", default="1920x1080", help="for triangles and instances")
    parser.add_argument("--samples", type=int, default=16, help="for triangles and instances")
    parser.add_argument("--folder", help="where the scenes and frames go, for the while; it needs 2 GB")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"there is no case called {unknown.pop()}; choose from {', '.join(CASES)}")

    print("| Case | Size | Load | Peak memory | Bytes a triangle | Render | Whole run |\n" + "| --- " * 7 + "|")
    for name in options.cases or CASES:
        for scale in options.scales:
            with tempfile.TemporaryDirectory(dir=options.folder) as folder:
                print(measure(name, scale, Path(folder), options), flush=True)


if __name__ == "__main__":
    main()
