#!/usr/bin/env python3
"""Measures what adaptive sampling and denoising save, against a converged render with other seeds.

    scripts/measure/fewer_samples.py target/release/tilefarm JOB.yaml... --folder results

The parts may run on different machines. For each job, `adaptive` leaves NAME.npz in the folder, with the converged
render and its figures, and NAME.zip, a checkpoint of 64 samples. `denoise` needs those and Open Image Denoise, but no
GPU. docs/sampling.md explains the figures.
"""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Facts = dict[str, Any]
Image = NDArray[Any]

DENOISED_SAMPLES = 64
# Below this radiance, error is absolute and not relative.
DARK = 0.01
AREA_SIDE = 16
ERRORS = ("error", "worst_error")


@dataclass
class Scene:
    binary: str
    job: Path
    device: str
    size: tuple[int, int]

    def run(self, samples: int, output: Path, *keys: str) -> Facts:
        """Renders the first frame, with its checkpoint beside it, and gives its cost."""
        width, height = self.size
        command = [self.binary, "render", str(self.job), "--devices", self.device, "--progress", "json"]
        command += ["--frames", "1", "--samples", str(samples), "--resolution", f"{width}x{height}"]
        command += ["--output", str(output), "--checkpoint-dir", str(output.parent)]
        events = map(json.loads, output_of(command + [f"--set={key}" for key in keys]).splitlines())
        frame = next(event for event in events if event["event"] == "frame_finished")
        return {"samples": frame["samples_rendered"] / (width * height), "seconds": frame["render_seconds"]}

    def render(self, samples: int, *keys: str, checkpoint: Path | None = None) -> tuple[Image, Facts]:
        with tempfile.TemporaryDirectory() as folder:
            if checkpoint:
                shutil.unpack_archive(checkpoint, folder)
            output = Path(folder, "frame.exr")
            cost = self.run(samples, output, "exr={compression: none, precision: float}", *keys)
            return read_plain_exr(output, *self.size), cost

    def save_for_denoising(self, archive: Path) -> None:
        """With these passes a checkpoint is the one that `denoise` makes, and needs no denoiser."""
        with tempfile.TemporaryDirectory() as folder:
            keys = ("passes=[denoising_albedo, denoising_normal]", "checkpoint.keep=true")
            output = Path(folder, "frame.exr")
            self.run(DENOISED_SAMPLES, output, *keys)
            output.unlink()
            shutil.make_archive(str(archive.with_suffix("")), "zip", folder)


def output_of(command: list[str]) -> str:
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if run.returncode != 0:
        sys.exit(f"{' '.join(command)} exited with {run.returncode}: {run.stdout[-500:]}")
    return run.stdout


def read_plain_exr(path: Path, width: int, height: int) -> Image:
    """Of an uncompressed file with only A, B, G and R, whose lines end it and each begin with two words."""
    words = 2 + 4 * width
    lines = np.frombuffer(path.read_bytes()[-4 * words * height :], "<f4").reshape(height, words)
    if not np.array_equal(lines[:, 0].view("<i4"), np.arange(height)):
        sys.exit("the job must have no passes and no crop")
    return lines[:, 2:].reshape(height, 4, width)[:, :0:-1].transpose(0, 2, 1)


def errors(image: Image, references: Image) -> Facts:
    """The RMS relative error of the image, and that of the area which is worse than 95% of them.

    The two references are independent, so their own noise drops out of the product of the two differences.
    """
    ours, first, second = (np.log(np.maximum(it.astype("f8"), 0) + DARK) for it in (image, *references))
    squared = ((ours - first) * (ours - second)).mean(2)
    rows, columns = (side // AREA_SIDE for side in squared.shape)
    areas = squared[: rows * AREA_SIDE, : columns * AREA_SIDE].reshape(rows, AREA_SIDE, columns, AREA_SIDE)
    worst = np.percentile(areas.mean((1, 3)), 95)
    return {"error": float(np.sqrt(squared.mean())), "worst_error": float(np.sqrt(worst))}


def seconds_for(error: float, name: str, plain: list[Facts]) -> float:
    """The time in which even sampling reaches an error, between the two renders nearest to it on a log scale."""
    near = sorted(plain, key=lambda run: abs(np.log(run[name] / error)))[:2]
    (x0, x1), (y0, y1) = np.log([run[name] for run in near]), np.log([run["seconds"] for run in near])
    return float(np.exp(y0 + (np.log(error) - x0) * (y1 - y0) / (x1 - x0)))


def show(job: str, what: str, facts: Facts) -> None:
    print(f"{job:<14}{what:<24}" + "  ".join(f"{name} {value:.4g}" for name, value in facts.items()), flush=True)


def adaptive(job: Path, saved: Path, arguments: argparse.Namespace) -> None:
    said = output_of([arguments.binary, "check", str(job), "--output", str(saved.with_suffix(".exr").resolve())])
    width, height = map(int, re.findall(r" at (\d+)x(\d+)", said)[0])
    longer, shorter = sorted(map(int, arguments.resolution.split("x")), reverse=True)
    scene = Scene(arguments.binary, job, arguments.device, (longer, shorter) if width > height else (shorter, longer))
    references = np.array([scene.render(arguments.reference_samples // 2, f"seed={seed}")[0] for seed in (101, 102)])

    def measure(samples: int, *keys: str) -> Facts:
        image, cost = scene.render(samples, *keys)
        return cost | errors(image, references)

    plain = [measure(samples) for samples in sorted({DENOISED_SAMPLES, arguments.samples // 4, arguments.samples})]
    for run in plain:
        show(saved.stem, "even", run)
    runs = {}
    for threshold in arguments.threshold or [min(1, round(times * plain[-1]["error"], 3)) for times in (1, 2, 3)]:
        run = runs[threshold] = measure(arguments.samples, f"noise_threshold={threshold}")
        for name in ERRORS:
            run[f"percent_saved_at_equal_{name}"] = 100 * (1 - run["seconds"] / seconds_for(run[name], name, plain))
        show(saved.stem, f"noise_threshold {threshold}", run)
    figures = json.dumps({"device": arguments.device, "even": plain, "adaptive": runs})
    np.savez(saved, references=np.minimum(references, np.finfo("f2").max).astype("f2"), figures=figures)
    scene.save_for_denoising(saved.with_suffix(".zip"))


def denoise(job: Path, saved: Path, arguments: argparse.Namespace) -> None:
    with np.load(saved) as file:
        references, figures = file["references"], json.loads(str(file["figures"]))
    scene = Scene(arguments.binary, job, "cpu", (references.shape[2], references.shape[1]))
    for run in figures["even"]:
        show(saved.stem, f"{run['samples']:.0f} raw", {name: run[name] for name in ERRORS})
    denoised, cost = scene.render(DENOISED_SAMPLES, "denoise=true", checkpoint=saved.with_suffix(".zip"))
    if cost["samples"] > 0:
        print(f"{saved.stem}: the checkpoint is of another scene or release, so it was rendered again", file=sys.stderr)
    show(saved.stem, f"{DENOISED_SAMPLES} denoised", errors(denoised, references))


PARTS = {"adaptive": adaptive, "denoise": denoise}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("jobs", nargs="+", type=Path, help="each is named after its folder")
    parser.add_argument("--folder", type=Path, required=True, help="where the converged renders are kept")
    parser.add_argument("--device", default="cuda:0", help="as --devices names it (default: cuda:0)")
    parser.add_argument("--only", choices=PARTS, help="run this part alone")
    parser.add_argument("--resolution", default="768x432", help="turned for an upright job (default: 768x432)")
    parser.add_argument("--reference-samples", type=int, default=8192, help="of the converged render (default: 8192)")
    parser.add_argument("--samples", type=int, default=1024, help="the most that a pixel takes (default: 1024)")
    parser.add_argument(
        "--threshold",
        type=float,
        action="append",
        help="may be repeated (default: 1, 2 and 3 times the even render's error)",
    )
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for part in [arguments.only] if arguments.only else PARTS:
        for job in arguments.jobs:
            PARTS[part](job, arguments.folder / f"{job.resolve().parent.name}.npz", arguments)


if __name__ == "__main__":
    main()
