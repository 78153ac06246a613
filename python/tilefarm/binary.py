"""Finds the `tilefarm` program."""

import os
import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from .errors import Error
from .values import StrPath


def find_binary(named: StrPath | None = None) -> Path:
    """The one that is named, here or by `TILEFARM_BINARY`; else the one from this package's wheel; else the PATH's."""
    named = named or os.environ.get("TILEFARM_BINARY")
    candidates: list[StrPath] = [named] if named else [*_from_wheel(), "tilefarm"]
    for candidate in candidates:
        if found := shutil.which(os.fspath(candidate)):
            return Path(found).absolute()
    if named:
        raise Error(f"{named} is not a program that can be run; check `binary` or TILEFARM_BINARY")
    raise Error("cannot find the tilefarm program; install the wheel, or name the program in TILEFARM_BINARY")


def _from_wheel() -> Iterator[Path]:
    packages = Path(__file__).parent.parent
    for wheel in metadata.distributions(name="tilefarm", path=[str(packages)]):
        # `pip install --target` puts it here, and records another place.
        yield packages / "bin/tilefarm"
        yield from ((packages / file).resolve() for file in wheel.files or [] if file.name == "tilefarm")
