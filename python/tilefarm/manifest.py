"""Gives a dict the file that tilefarm needs."""

import fcntl
import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import CannotWriteError
from .options import flags
from .values import StrPath, to_json

Job = Mapping[str, Any] | StrPath
"""A manifest's keys, or the path of a manifest or a scene."""

# A job that is given more of these is the same job, with the same default output and checkpoints.
AMOUNTS = ("frames", "samples")


def write_manifest(job: Mapping[str, Any], path: StrPath) -> Path:
    """Saves a dict for the command line, as JSON. Its relative paths then start from the file's folder."""
    Path(path).write_bytes(_text(job))
    return Path(path)


@contextmanager
def job_arguments(job: Job) -> Iterator[list[str]]:
    """The arguments that name `job`, for as long as the block lasts.

    A dict becomes a file in the current folder, since a manifest's folder is where its paths start. The file is named
    after what it holds, since checkpoints belong to a manifest's path, and the default output has its stem.
    """
    if not isinstance(job, Mapping):
        path = os.fspath(job)
        yield [f"./{path}" if path.startswith("-") else path]
        return
    text = _text({key: value for key, value in job.items() if key not in AMOUNTS})
    name = f"job-{hashlib.sha256(text).hexdigest()[:12]}.json"
    with _shared_file(Path(name).absolute(), text):
        yield [name, *flags({"set": {key: job[key] for key in AMOUNTS if key in job}})]


def _text(job: Mapping[str, Any]) -> bytes:
    lines = (f"{to_json(key)}: {to_json(job[key])}" for key in sorted(job))
    return ("{" + ",\n ".join(lines) + "}\n").encode()


@contextmanager
def _shared_file(path: Path, text: bytes) -> Iterator[None]:
    """Several commands may want the same file at once. Each holds a shared lock, and the last removes the file."""
    try:
        descriptor = _hold(path, text)
    except OSError as error:
        cure = "change to a folder that can be written, or use `write_manifest`"
        raise CannotWriteError(f"cannot write the job to {path}: {error.strerror}; {cure}") from error
    try:
        yield
    finally:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if _is_at(path, descriptor):
                path.unlink()
        os.close(descriptor)


def _hold(path: Path, text: bytes) -> int:
    while True:
        with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            # Otherwise its last holder has just removed it.
            if _is_at(path, file.fileno()):
                if file.read() != text:
                    # Any other writer has the same bytes.
                    file.seek(0)
                    file.write(text)
                    file.truncate()
                return os.dup(file.fileno())


def _is_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False
