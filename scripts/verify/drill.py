#!/usr/bin/env python3
"""Puts a node through real faults, kills and long runs, and checks that the pixels never change.

    scripts/verify/drill.py target/release/tilefarm jobs/JOB.yaml --devices cuda:0

Each part prints a line when it ends. The exit code is 0 only if every part passed. docs/devices.md has the details.
"""

from __future__ import annotations

import argparse
import hashlib
import json
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Facts = dict[str, Any]

MIXED_FAULTS = (
    "illegal-address=0.06,trap=0.04,out-of-memory=0.04,context-lost=0.04,corrupt=0.02,miscompute=0.02,"
    "mistrain=0.01,corrupt-guide=0.01,hang=0.005,busy=0.05"
)
MIB = 1 << 20
# What a run may gain between its second quarter and its last and still count as flat.
FLAT = {"host_mib": 32, "descriptors": 8, "device_mib": 64}


class Failed(Exception):
    """A part did not show what it is there to show."""


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise Failed(complaint)


@dataclass
class Run:
    """A render that has ended, one way or another."""

    folder: Path
    code: int = 0
    events: list[Facts] = field(default_factory=list)
    errors: str = ""
    usage: dict[str, list[int]] = field(default_factory=dict)

    def named(self, name: str) -> list[Facts]:
        return [event for event in self.events if event["event"] == name]

    def devices(self) -> list[Facts]:
        return [device for event in self.named("job_finished") for device in event["devices"]]

    def files(self) -> dict[str, str]:
        """The hash of each image, once the run is known to have succeeded."""
        said = [event["message"] for event in self.events if event.get("message")][-1:]
        why = "ran out of time" if self.code == -9 else f"exit {self.code}: {' '.join(said)} {self.errors[-300:]}"
        require(self.code == 0, why)
        images = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in self.folder.glob("*.exr")}
        require(bool(images), "no image was written")
        return images

    def growth(self) -> Facts:
        """Each resource early in the run and late, as medians, so that a worker's restart does not count."""
        facts = {}
        for name, values in self.usage.items():
            if quarter := len(values) // 4:
                facts[name] = [statistics.median_low(part) for part in (values[quarter:][:quarter], values[-quarter:])]
        return facts


def require_flat(facts: Facts) -> None:
    for name, allowed in FLAT.items():
        early, late = facts.get(name, (0, 0))
        require(late - early <= allowed, f"{name} grew")


def host_usage(coordinator: int, with_workers: bool) -> dict[str, int]:
    """The resident memory and open descriptors of a process, and perhaps of its children."""
    usage = {"host_mib": 0, "descriptors": 0}
    for process in Path("/proc").glob("[0-9]*") if with_workers else [Path(f"/proc/{coordinator}")]:
        try:
            status = dict(line.partition(":")[::2] for line in (process / "status").read_text().splitlines())
            if coordinator in (int(process.name), int(status["PPid"])):
                usage["host_mib"] += int(status["VmRSS"].split()[0]) // 1024
                usage["descriptors"] += len(list((process / "fd").iterdir()))
        except (OSError, KeyError):
            continue  # It has just ended.
    return usage


class Drill:
    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options, self.work = options, work
        self.deadline = time.monotonic() + options.timeout
        width, height = map(int, options.resolution.split("x"))
        self.pixels = width * height
        self.start_seconds = self.rate = 0.0

    def count(self, full: int) -> int:
        return max(1, round(full * float(self.options.scale)))

    def render(
        self,
        name: str,
        *arguments: object,
        kill_after: float | None = None,
        probes: Sequence[Callable[[int], dict[str, int]]] = (),
    ) -> Run:
        """Renders into the folder `name`, while each of `probes` samples the process."""
        run, options = Run(self.work / name), self.options
        command = [options.binary, "render", options.job, "--progress", "json", "--devices", options.devices]
        command += ["--frames", "1", "--resolution", options.resolution, "--output", run.folder / "frame.####.exr"]
        command += ["--checkpoint-dir", run.folder / "checkpoints", *arguments]
        left = self.deadline - time.monotonic()
        require(left > 0, "ran out of time")
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        ended = threading.Event()

        def sample(probe: Callable[[int], dict[str, int]]) -> None:
            while not ended.wait(0.25):
                for resource, value in probe(process.pid).items():
                    run.usage.setdefault(resource, []).append(value)

        for probe in probes:
            threading.Thread(target=sample, args=(probe,), daemon=True).start()
        try:
            output, run.errors = process.communicate(timeout=left if kill_after is None else min(left, kill_after))
        except subprocess.TimeoutExpired:
            process.kill()
            # This waits for the pipes to close, so a worker that kept them would fail the part.
            output, run.errors = process.communicate(timeout=20)
        finally:
            ended.set()
        run.code = process.returncode
        run.events = [json.loads(line) for line in output.splitlines(keepends=True) if line.endswith("\n")]
        return run

    def in_launches(self, launches: int) -> list[object]:
        """Arguments that make a frame about this many launches long, however fast the device is."""
        return ["--samples", 2 * launches, "--launch-samples", 2 * self.pixels]

    def lasting(self, seconds: float, frames: int) -> list[object]:
        """Arguments for a job of about this length."""
        return ["--frames", f"1-{frames}", "--samples", max(2, round(seconds * self.rate / self.pixels / frames))]

    def device_usage(self, _process: int = 0) -> dict[str, int]:
        """The memory in use on all cards, where NVML tells."""
        listing = subprocess.run(
            [self.options.binary, "devices", "--json"], capture_output=True, timeout=90, check=False
        )
        cards = [(card, (card.get("health") or {}).get("memory_free_bytes")) for card in json.loads(listing.stdout)]
        used = [card["memory_bytes"] - free for card, free in cards if free is not None]
        return {"device_mib": sum(used) // MIB} if used else {}

    def warm_up(self, facts: Facts) -> None:
        """Fills the kernel cache, and measures what the other parts size themselves by."""
        self.render("cold", "--samples", 1).files()
        seconds, samples = 0.0, 1
        while seconds < 0.1:
            samples *= 8
            run = self.render("warm", "--samples", samples, "--restart")
            run.files()
            seconds = run.named("frame_finished")[0]["render_seconds"]
        self.rate = self.pixels * samples / seconds
        self.start_seconds = max(device["first_launch_seconds"] or 0 for device in run.devices())
        facts.update(device=run.devices()[0]["name"], first_launch_seconds=round(self.start_seconds, 2))

    def identity(self, facts: Facts) -> None:
        """The same files at any tile size, and from one worker or three."""
        job = self.lasting(0.5, 2)
        expected = self.render("identity", *job).files()
        variants = {f"tile {size}": ["--tile-size", str(size)] for size in (16, 37, 256)}
        variants["3 workers"] = [
            "--devices",
            ",".join([self.options.devices] * 3),
            "--launch-samples",
            str(self.pixels),
        ]
        for name, arguments in variants.items():
            run = self.render(f"identity {name}", *job, *arguments)
            require(run.files() == expected, f"{name} gave other files")
            facts.setdefault("same", []).append(name)
        facts["workers_used"] = sum(device["launches"] > 0 for device in run.devices())

    def kills(self, facts: Facts) -> None:
        """SIGKILL at random moments, from the start-up on."""
        wanted, draws = self.count(20), random.Random(self.options.seed)
        job = [*self.lasting(wanted / 5, 4), "--checkpoint-every", "100ms"]
        expected = self.render("unkilled", *job).files()
        facts.update(kills=0, resumed=0)
        while True:
            moment = draws.uniform(0, self.start_seconds + 0.8) if facts["kills"] < wanted else None
            run = self.render("killed", *job, kill_after=moment)
            facts["resumed"] += any(event["samples_resumed"] for event in run.named("frame_started"))
            if run.code == -9 and moment is not None:
                facts["kills"] += 1
                continue
            require(run.files() == expected, "the files differ")
            if moment is None:
                return
            shutil.rmtree(run.folder)

    def through_faults(self, name: str, job: list[object], drill: list[object], wanted: int, facts: Facts) -> None:
        expected = self.render(f"{name} clean", *job).files()
        run = self.render(name, *job, *drill, probes=[lambda process: host_usage(process, with_workers=False)])
        kinds = Counter(event["kind"] for event in run.named("fault"))
        facts.update(faults=sum(kinds.values()), kinds=dict(kinds.most_common()), **run.growth())
        for by in ("process", "context", "retry"):
            if seconds := [event["seconds"] for event in run.named("recovered") if event["by"] == by]:
                facts[f"median_seconds_by_{by}"] = round(statistics.median(seconds), 3)
        require(run.files() == expected, "the files differ")
        facts["identical_frames"] = len(expected)
        require(facts["faults"] >= wanted, f"fewer than {wanted} faults")
        require_flat(facts)

    def animation(self, facts: Facts) -> None:
        """48 frames through 50 illegal addresses."""
        frames, wanted = self.count(48), self.count(50)
        job = ["--frames", f"1-{frames}", *self.in_launches(8 if wanted >= 50 else 16)]
        self.through_faults("animation", job, ["--inject", "illegal-address=0.15"], wanted, facts)

    def faults(self, facts: Facts) -> None:
        """300 faults of every kind in one job, with a fresh process rendering again within a second."""
        wanted = self.count(300)
        job = ["--frames", "1-4", *self.in_launches(wanted // 2 + 8)]
        drill: list[object] = ["--inject", MIXED_FAULTS, "--audit", 1, "--hang-timeout", self.options.hang_timeout]
        self.through_faults("faults", job, drill, wanted, facts)
        require(facts.get("median_seconds_by_process", 0) < 1, "recovery takes a second or more")

    def integrity(self, facts: Facts) -> None:
        """Each silent corruption, with the least audit that is sure to catch it."""
        job = self.in_launches(4)
        expected = self.render("intact", *job).files()
        run = self.render("audited", *job, "--audit", 1)
        require(run.files() == expected and not run.named("fault"), "a full audit finds fault with a sound run")
        # The CPU checks its guide only in audited launches.
        on_cpu = any(device["device"] == "cpu" for device in run.devices())
        for kind, audit in {"corrupt": 0, "corrupt-guide": int(on_cpu), "miscompute": 1, "mistrain": 1}.items():
            run = self.render(kind, *job, "--audit", audit, "--inject", f"{kind}=first:1")
            require([event["kind"] for event in run.named("fault")] == ["corrupt"], f"{kind} was not caught once")
            require(run.files() == expected, f"{kind} gave other files")
            facts.setdefault("caught", []).append(kind)

    def pair(self, facts: Facts) -> None:
        """Two processes at once: the one that is left alone never notices the other's faults."""
        job = self.lasting(2, 2)
        expected = self.render("alone", *job).files()
        with ThreadPoolExecutor() as pool:
            other = pool.submit(self.render, "troubled", *job, "--inject", "illegal-address=first:2")
            calm, troubled = self.render("calm", *job), other.result()
        facts["faults"] = [len(run.named("fault")) for run in (calm, troubled)]
        require(calm.files() == expected and troubled.files() == expected, "the files differ")
        require(facts["faults"] == [0, 2], "a fault crossed from one process to the other")

    def starts(self, facts: Facts) -> None:
        """300 short runs in a row."""
        expected, seconds = None, []
        facts.update(starts=0, faults=0, messages=[])
        for _ in range(self.count(300)):
            began = time.monotonic()
            run = self.render("starts", "--samples", 1, "--restart")
            expected = expected or run.files()
            require(run.files() == expected, "the files differ")
            seconds.append(time.monotonic() - began)
            facts.update(starts=len(seconds), faults=facts["faults"] + len(run.named("fault")))
            facts["messages"] += [fault["message"] for fault in run.named("fault")]
            facts["median_seconds"] = round(statistics.median(seconds), 2)

    def launches(self, facts: Facts) -> None:
        """100,000 launches, with memory and descriptors watched."""
        wanted = self.count(100_000)
        job = ["--resolution", "16x16", "--samples", wanted, "--set", "max_bounces=1"]
        expected = self.render("few launches", *job).files()
        probes = [lambda process: host_usage(process, with_workers=True), self.device_usage]
        run = self.render("launches", *job, "--launch-samples", 16 * 16, probes=probes)
        facts.update(launches=sum(device["launches"] for device in run.devices()), **run.growth())
        facts["faults"] = len(run.named("fault"))
        require(run.files() == expected, "the files differ")
        require(facts["launches"] >= wanted, f"fewer than {wanted} launches")
        require_flat(facts)


PARTS = ["launches", "identity", "kills", "animation", "integrity", "pair", "faults", "starts"]
# For --parallel. `launches` goes first and alone, since it watches the whole card's memory.
LANES = [["identity", "kills", "animation", "integrity", "pair"], ["faults"], ["starts"]]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the tilefarm to test")
    parser.add_argument("job", help="a manifest or a scene; its frames, size, samples and outputs are replaced")
    parser.add_argument("--devices", default="cuda:0", help="as for `render` (default: %(default)s)")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every count (default: %(default)s)")
    parser.add_argument("--resolution", default="320x180", metavar="WxH", help="default: %(default)s")
    parser.add_argument(
        "--parallel", action="store_true", help="run parts side by side; times then include the contention"
    )
    parser.add_argument(
        "--timeout", type=float, default=1800, metavar="SECONDS", help="for the whole drill (default: %(default)s)"
    )
    parser.add_argument(
        "--hang-timeout", default="4s", metavar="TIME", help="for the faults part (default: %(default)s)"
    )
    parser.add_argument("--seed", type=int, default=0, help="for the moments of the kills")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write the results here too, as each part ends")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    results: dict[str, Facts] = {}
    printing = threading.Lock()

    def perform(name: str, part: Callable[[Facts], None]) -> bool:
        facts: Facts = {}
        began, passed = time.monotonic(), True
        try:
            part(facts)
        except (Failed, OSError, subprocess.TimeoutExpired) as failure:
            facts["failure"], passed = str(failure).strip(), False
        seconds = round(time.monotonic() - began, 1)
        with printing:
            results[name] = {"passed": passed, "seconds": seconds, **facts}
            shown = "  ".join(f"{key}={json.dumps(value, separators=(',', ':'))}" for key, value in facts.items())
            print(f"{name:10} {'pass' if passed else 'FAIL'} {seconds:6.1f} s  {shown}", flush=True)
            if options.json:
                options.json.write_text(json.dumps(results, indent=2) + "\n")
        return passed

    with tempfile.TemporaryDirectory(prefix="tilefarm-drill-") as work:
        drill, before = Drill(options, Path(work)), {}

        def warm_up(facts: Facts) -> None:
            before.update(drill.device_usage())
            drill.warm_up(facts)

        def leaks(facts: Facts) -> None:
            time.sleep(1)  # The driver frees a process's memory a moment after it ends.
            facts.update({name: [before[name], used] for name, used in drill.device_usage().items()})
            require_flat(facts)

        def in_turn(names: Sequence[str]) -> None:
            for name in filter(options.parts.__contains__, names):
                perform(name, getattr(drill, name))

        if perform("warm-up", warm_up):
            in_turn(["launches"] if options.parallel else PARTS)
            with ThreadPoolExecutor(len(LANES)) as pool:
                list(pool.map(in_turn, LANES if options.parallel else []))
            if before:
                perform("leaks", leaks)
    return 0 if all(result["passed"] for result in results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
