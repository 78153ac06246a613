#!/usr/bin/env python3
"""Renders .blend files with tilefarm and with Cycles on the same device, and prints how many times faster tilefarm is.

    PYTHON scripts/measure/against_cycles.py target/release/tilefarm jobs/atelier.blend jobs/effects.blend

PYTHON has bpy. Each renders the file's current frame with two seeds, without denoising or adaptive sampling, and the
faster counts. Cycles keeps its scene loaded, and its time for one sample is taken off as a fixed cost. tilefarm's time
is the frame's `render_seconds`, which includes training its guide. Each line of output is one that chart.py reads.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.float32]
# Renders with a seed into a file, and gives the seconds that count.
Renderer = Callable[[int, Path], float]

BLOCK = 8
# A few fireflies would otherwise decide the figure.
KEPT_SHARE = 0.999


def brightness(path: Path) -> Picture:
    image = bpy.data.images.load(str(path))
    width, height = image.size
    pixels = np.empty((height, width, image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    grey: Picture = pixels[: height - height % BLOCK, : width - width % BLOCK, :3].mean(axis=2)
    return grey.reshape(height // BLOCK, BLOCK, width // BLOCK, BLOCK)


def relative_variance(one: Picture, other: Picture) -> float:
    """Of a pixel, over the square of its block's brightness. A floor on that keeps black areas from counting most."""
    blocks = np.mean([one, other], axis=(0, 2, 4))[:, None, :, None]
    floor = np.median(blocks[blocks > 0]) / 10
    variances = (np.var([one, other], axis=0, ddof=1) / (blocks**2 + floor**2)).ravel()
    return float(variances[variances <= np.quantile(variances, KEPT_SHARE)].mean())


def figures(render: Renderer) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        paths = {seed: Path(folder, f"{seed}.exr") for seed in (1, 2)}
        seconds = min(render(seed, path) for seed, path in paths.items())
        one, other = map(brightness, paths.values())
    return {"render_seconds": seconds, "noise": relative_variance(one, other), "mean": float(np.mean([one, other]))}


def choose_device(scene: Any, kind: str) -> None:
    scene.cycles.device = "CPU" if kind == "CPU" else "GPU"
    if kind != "CPU":
        settings = bpy.context.preferences.addons["cycles"].preferences
        settings.compute_device_type = kind
        cards = [device for device in settings.get_devices_for_type(kind) if device.type == kind]
        if not cards:
            sys.exit(f"Cycles has no {kind} device here; choose another with --device")
        for device in settings.devices:
            device.use = device == cards[0]


def cycles(scene: Any, options: argparse.Namespace) -> Renderer:
    choose_device(scene, options.device)
    output = scene.render
    output.resolution_x, output.resolution_y = map(int, options.resolution.split("x"))
    output.resolution_percentage, output.use_persistent_data, output.use_compositing = 100, True, False
    output.image_settings.media_type = "IMAGE"
    output.image_settings.file_format, output.image_settings.color_depth = "OPEN_EXR", "32"
    scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False

    def timed(samples: int, seed: int) -> float:
        scene.cycles.samples, scene.cycles.seed = samples, seed
        # A persistent scene sees new settings only once it is tagged.
        scene.update_tag()
        began = time.perf_counter()
        bpy.ops.render.render()
        return time.perf_counter() - began

    fixed = min(timed(1, seed) for seed in range(3))

    def render(seed: int, path: Path) -> float:
        seconds = timed(options.samples + 1, seed) - fixed
        bpy.data.images["Render Result"].save_render(str(path))
        return seconds

    return render


def tilefarm(shot: Path, frame: int, options: argparse.Namespace) -> Renderer:
    def render(seed: int, path: Path) -> float:
        flags = {"frames": frame, "seed": seed, "samples": options.samples, "resolution": options.resolution}
        flags |= {"devices": "cpu" if options.device == "CPU" else "cuda:0", "output": path, "progress": "json"}
        command = [options.tilefarm, "render", str(shot), *(f"--{name}={value}" for name, value in flags.items())]
        command += [f"--set={key}" for key in ("denoise=false", "noise_threshold=0", "passes=none")]
        command.append(f"--checkpoint-dir={path.with_suffix('.saved')}")
        environment = os.environ | {"TILEFARM_BLENDER": sys.executable, "TILEFARM_KERNELS": "special"}
        lines = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout.splitlines()
        return float(next(it["render_seconds"] for it in map(json.loads, lines) if it["event"] == "frame_finished"))

    return render


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tilefarm")
    parser.add_argument("shots", nargs="+", type=Path, metavar="FILE.blend")
    parser.add_argument("--device", default="CUDA", choices=["CUDA", "OPTIX", "CPU"], help="as Cycles names it")
    parser.add_argument("--resolution", default="1920x1080")
    parser.add_argument("--samples", type=int, default=128)
    options = parser.parse_args()
    # Blender writes its log to standard output.
    with os.fdopen(os.dup(1), "w") as results:
        os.dup2(2, 1)
        for shot in options.shots:
            bpy.ops.wm.open_mainfile(filepath=str(shot.resolve()), use_scripts=False)
            scene = bpy.context.scene
            ours, theirs = figures(tilefarm(shot, scene.frame_current, options)), figures(cycles(scene, options))
            speed = theirs["render_seconds"] / ours["render_seconds"]
            row = {"scene": shot.stem, "tilefarm": ours, "cycles": theirs, "samples_ratio": speed}
            row["equal_noise_ratio"] = speed * theirs["noise"] / ours["noise"]
            row["brightness_ratio"] = ours["mean"] / theirs["mean"]
            print(json.dumps(row), file=results, flush=True)


if __name__ == "__main__":
    main()
