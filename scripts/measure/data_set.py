#!/usr/bin/env python3
"""Times a data set: random views of every model in a folder, with depth and mattes, killed once on the way.

    data_set.py TILEFARM MODELS [--views 100] [--devices auto] [--set KEY=VALUE]...

It prints one JSON object. The rate is over the clock time of both runs, with their start-up and the work that the kill
lost. Memory is that of the coordinator and its workers: the most that was seen during each quarter of the models.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any


def resident_megabytes(pid: int) -> float:
    """Of a process and its workers, without the compilers that they start. Shared pages count once."""

    def own(process: str) -> float:
        lines = Path(f"/proc/{process}/status").read_text().splitlines()
        kinds = ("RssAnon:", "RssShmem:") if process == str(pid) else ("RssAnon:",)
        return sum(int(line.split()[1]) for line in lines if line.startswith(kinds)) / 1024

    try:
        children = [
            child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in file.read_text().split()
        ]
        return sum(map(own, [str(pid), *children]))
    except OSError:
        return 0


def render(command: list[str], kill_after: float, peaks: dict[str, float]) -> tuple[int, list[dict[str, Any]]]:
    """Gives the exit code and the events. `peaks` gets the most memory that was seen during each model."""
    events, finished = [], 0
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        for line in process.stdout:
            event = json.loads(line)
            events.append(event)
            if event["event"] == "frame_finished":
                finished += 1
                if finished % 10 == 0:
                    peaks[event["job"]] = max(peaks.get(event["job"], 0), resident_megabytes(process.pid))
                if finished >= kill_after:
                    process.kill()
                    break
    return process.returncode, events


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tilefarm")
    parser.add_argument("models", type=Path)
    parser.add_argument("--views", type=int, default=100)
    parser.add_argument("--devices", default="auto")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and leave the frames and their labels")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        manifest = {
            "models": str(arguments.models.resolve()),
            "normalize": True,
            "own_lights": False,
            "ignore_extensions": "*",
            "environment": "neutral",
            "views": {"count": arguments.views, "rotation": [0, 360]},
            "resolution": [512, 512],
            "samples": 64,
            "passes": ["depth", "cryptomatte_object"],
            "output": ["frames/{job}/####.exr", "frames/{job}/####.png"],
        }
        (folder / "set.json").write_text(json.dumps(manifest))
        job = [str(folder / "set.json"), *(f"--set={setting}" for setting in arguments.set)]

        def ask(*words: str) -> Any:
            return json.loads(
                subprocess.run([arguments.tilefarm, *words, *job], check=True, capture_output=True).stdout
            )

        total = ask("status", "--json")["total"]
        command = [arguments.tilefarm, "render", *job, "--devices", arguments.devices, "--progress", "json"]
        peaks: dict[str, float] = {}
        start = time.monotonic()
        killed, before = render(command, 0.31 * total, peaks)
        ended, after = render(command, float("inf"), peaks)
        seconds = time.monotonic() - start
        status = ask("status", "--json", "--verify")

        start = time.monotonic()
        subprocess.run([arguments.tilefarm, "labels", *job, "--to", folder / "labels"], check=True, capture_output=True)
        memory = list(peaks.values())
        quarters = [memory[len(memory) * at // 4 : len(memory) * (at + 1) // 4] for at in range(4)]
        ends = [event for event in before + after if event["event"] == "job_finished"]
        figures = {
            "models": status["models_done"],
            "views": status["done"],
            "exit_codes": [killed, ended],
            "seconds": round(seconds, 1),
            "views_per_second": round(status["done"] / seconds, 1),
            "device_busy_seconds": round(sum(it["busy_seconds"] for end in ends for it in end["devices"]), 1),
            "megabytes_by_quarter": [round(max(quarter)) for quarter in quarters if quarter],
            "labels_seconds": round(time.monotonic() - start, 1),
        }
        print(json.dumps(figures))


if __name__ == "__main__":
    main()
