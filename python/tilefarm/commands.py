"""tilefarm's commands. Each takes a job, the overrides as keywords, and `binary` to name another program."""

import json
import subprocess
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Unpack

from .binary import find_binary
from .errors import failure
from .manifest import Job, job_arguments
from .options import Overrides, RenderOptions, flags
from .run import Run
from .values import StrPath


def render(job: Job, *, strict: bool = True, binary: StrPath | None = None, **options: Unpack[RenderOptions]) -> Run:
    """Starts to render, and returns at once. Without `strict`, a failure shows in the result and is not raised."""
    with ExitStack() as resources:
        named = resources.enter_context(job_arguments(job))
        command = [str(find_binary(binary)), "render", "--progress=json", *named, *flags(options)]
        return Run(command, resources, strict=strict)


def check(
    job: Job, *, strict: bool = True, binary: StrPath | None = None, **overrides: Unpack[Overrides]
) -> list[dict[str, Any]]:
    """What `check --json` says of each job. Without `strict`, one that would not run is listed and not raised."""
    ended = _call("check", job, binary, {"json": True, **overrides})
    if ended.returncode != 0 and (strict or ended.returncode < 0 or not ended.stdout):
        raise failure(ended.returncode, ended.stderr)
    return _objects(ended.stdout)


def status(
    job: Job, *, verify: bool = False, binary: StrPath | None = None, **overrides: Unpack[Overrides]
) -> list[dict[str, Any]]:
    """What `status --json` says of each job."""
    return _objects(_output(_call("status", job, binary, {"json": True, "verify": verify, **overrides})))


def labels(
    job: Job,
    *,
    to: StrPath,
    depth_unit: float | None = None,
    binary: StrPath | None = None,
    **overrides: Unpack[Overrides],
) -> Path:
    """Writes the poses, boxes, masks and depth of the finished frames into the folder `to`, and returns it."""
    ended = _call("labels", job, binary, {"to": to, "depth_unit": depth_unit, **overrides})
    _output(ended)
    for line in ended.stderr.decode(errors="replace").splitlines():
        if line.startswith("warning: "):
            warnings.warn(line.removeprefix("warning: "), stacklevel=2)
    return Path(to)


def _call(
    command: str, job: Job, binary: StrPath | None, options: Mapping[str, object]
) -> subprocess.CompletedProcess[bytes]:
    with job_arguments(job) as named:
        words = [str(find_binary(binary)), command, *named, *flags(options)]
        return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True)


def _output(ended: subprocess.CompletedProcess[bytes]) -> bytes:
    if ended.returncode != 0:
        raise failure(ended.returncode, ended.stderr)
    return ended.stdout


def _objects(lines: bytes) -> list[dict[str, Any]]:
    return [json.loads(line) for line in lines.splitlines()]
