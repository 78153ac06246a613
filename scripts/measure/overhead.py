#!/usr/bin/env python3
"""Measures whether the coordinator keeps up with a device: its cost against the bare kernel, and the idle time.

    scripts/measure/overhead.py target/release/tilefarm JOB.yaml

It prints each figure as it comes, and then all of them as JSON. docs/scaling.md explains them.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Facts = dict[str, Any]

DEFAULT_INTERVAL_SECONDS = 30
# A checkpoint every 30 s is lost in the noise, so they are made this often and their cost is scaled down.
RAPID_INTERVAL = "100ms"


@dataclass
class Run:
    """A render that has ended well."""

    events: list[Facts]
    spawned: float
    coordinator_cpu_seconds: float

    def named(self, name: str) -> list[Facts]:
        return [event for event in self.events if event["event"] == name]

    @property
    def device(self) -> Facts:
        device: Facts = self.named("job_finished")[0]["devices"][0]
        return device

    @property
    def render_seconds(self) -> float:
        return float(self.named("frame_finished")[0]["render_seconds"])


@dataclass
class Bench:
    binary: str
    job: str
    device: str
    folder: str | None

    def bare(self, *options: str) -> Facts:
        command = [self.binary, "bench", self.job, "--device", self.device, *options]
        facts: Facts = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        return facts

    def render(self, *options: str, formats: tuple[str, ...] = ("exr",)) -> Run:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            command = [self.binary, "render", self.job, "--devices", self.device, "--progress", "json", *options]
            command += ["--checkpoint-dir", f"{folder}/checkpoints"]
            command += [word for extension in formats for word in ("--output", f"{folder}/frame.####.{extension}")]
            spawned = time.time()
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                events = [json.loads(line) for line in process.stdout or []]
                cpu_seconds = own_cpu_seconds(process.pid)
        if process.returncode != 0:
            sys.exit(f"{' '.join(command)} exited with {process.returncode}: {events[-1:]}")
        return Run(events, spawned, cpu_seconds)


def own_cpu_seconds(pid: int) -> float:
    """Waits for a child to end, and gives its CPU time without that of its workers."""
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def start(bench: Bench, _: argparse.Namespace) -> Facts:
    """From starting the process to its first launch, with warm caches."""
    runs = [bench.render("--frames", "1", "--samples", "1") for _ in range(3)]
    times = [run.named("job_started")[0]["time"] + run.device["first_launch_seconds"] - run.spawned for run in runs]
    return {"seconds_to_first_launch": statistics.median(times)}


def overhead(bench: Bench, arguments: argparse.Namespace) -> Facts:
    """One long frame on the bare kernel, and through the node with each of its costs added in turn."""
    count, bare = 1, 0.0
    while bare < arguments.seconds * 0.8:
        count = math.ceil(count * min(arguments.seconds / bare, 128)) if bare else count
        bare = bench.bare("--samples", str(count), "--set", "frames=1")["seconds"]
    samples = str(count)

    def frame(audit: str, interval: str) -> Run:
        return bench.render("--frames", "1", "--samples", samples, "--audit", audit, "--checkpoint-every", interval)

    plain, audited, rapid = frame("0", "1h"), frame("0.01", "1h"), frame("0", RAPID_INTERVAL)
    checkpoints = rapid.named("checkpoint")
    if not checkpoints:
        sys.exit("the frame ended before its first checkpoint; raise --seconds")
    checkpoint_cost = (rapid.render_seconds - plain.render_seconds) / len(checkpoints) / DEFAULT_INTERVAL_SECONDS
    return {
        "samples": int(samples),
        "bare_seconds": bare,
        "protocol_percent": 100 * (plain.render_seconds / bare - 1),
        "audit_percent": 100 * (audited.render_seconds - plain.render_seconds) / bare,
        "checkpoints_percent": 100 * checkpoint_cost,
        "all_percent": 100 * (audited.render_seconds / bare - 1 + max(checkpoint_cost, 0)),
        "checkpoints_timed": len(checkpoints),
        "seconds_to_write_a_checkpoint": statistics.median(event["seconds"] for event in checkpoints),
    }


def short(bench: Bench, arguments: argparse.Namespace) -> Facts:
    """Many short frames, as EXR and PNG: the device's time in launches, from the first launch to the last file."""
    options = ["--frames", f"1-{arguments.frames}", "--resolution", "1280x720", "--samples", str(arguments.samples)]
    run = bench.render(*options, formats=("exr", "png"))
    seconds = run.named("job_finished")[0]["seconds"] - run.device["first_launch_seconds"]
    return {
        "busy_percent": 100 * run.device["busy_seconds"] / seconds,
        "frames_per_second": arguments.frames / seconds,
        "coordinator_cpu_seconds_per_frame": run.coordinator_cpu_seconds / arguments.frames,
    }


PARTS = {"start": start, "overhead": overhead, "short": short}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("job")
    parser.add_argument("--device", default="cuda:0", help="one device, as --devices names it (default: cuda:0)")
    parser.add_argument("--only", choices=PARTS, action="append", help="run this part; may be repeated")
    parser.add_argument("--seconds", type=float, default=10, help="how long the long frame takes (default: 10)")
    parser.add_argument("--frames", type=int, default=200, help="how many short frames (default: 200)")
    parser.add_argument("--samples", type=int, default=16, help="samples of a short frame (default: 16)")
    parser.add_argument("--folder", help="where to write, which takes up to 3 GB (default: the temporary folder)")
    arguments = parser.parse_args()

    bench = Bench(arguments.binary, arguments.job, arguments.device, arguments.folder)
    # This also fills the kernel cache.
    figures: Facts = {"device": bench.render("--frames", "1", "--samples", "1").device["name"]}
    for part in arguments.only or PARTS:
        for name, value in PARTS[part](bench, arguments).items():
            figures[name] = round(value, 3)
            print(f"{name.replace('_', ' '):<36}{figures[name]}", flush=True)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
