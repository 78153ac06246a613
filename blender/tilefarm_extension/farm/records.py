"""The JSON files in a job's folder, which later releases of the extension must read."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import manifests

VERSION = 1


def write(path: Path, fields: Mapping[str, object]) -> None:
    manifests.write(path, {"version": VERSION, **fields})


def read(path: Path) -> dict[str, Any]:
    """One without a version is of the first."""
    fields = dict(json.loads(path.read_bytes()))
    if (version := fields.pop("version", 1)) != VERSION:
        raise ValueError(f"{path} is of version {version}. Install the extension that wrote it")
    return fields
