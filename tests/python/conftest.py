"""Each test runs in a folder of its own with a tiny scene, against the program that TILEFARM_BINARY names."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

# A red square to the left at z = 0, and a smaller blue one to the right and above it at z = 1.
CARDS = """mtllib cards.mtl
v -2 -1 0\nv 0 -1 0\nv 0 1 0\nv -2 1 0\nv 0.5 0.25 1\nv 1.5 0.25 1\nv 1.5 1.25 1\nv 0.5 1.25 1
o Left\nusemtl Red\nf 1 2 3 4
o Right\nusemtl Blue\nf 5 6 7 8
"""


def pytest_configure() -> None:
    if "TILEFARM_BINARY" not in os.environ:
        raise pytest.UsageError("set TILEFARM_BINARY to the program to test with, such as target/debug/tilefarm")
    os.environ["TILEFARM_BINARY"] = os.path.abspath(os.environ["TILEFARM_BINARY"])


@pytest.fixture(autouse=True)
def studio(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    folder = tmp_path / "studio"
    folder.mkdir()
    (folder / "cards.obj").write_text(CARDS)
    (folder / "cards.mtl").write_text("newmtl Red\nKd 0.8 0.1 0.1\nnewmtl Blue\nKd 0.1 0.1 0.8\n")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TILEFARM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TILEFARM_STATE_DIR", str(tmp_path / "state"))
    return folder


@pytest.fixture
def job() -> dict[str, Any]:
    return {
        "scene": "cards.obj",
        "camera": {"position": [0, 0, 5]},
        "environment": {"color": [1, 1, 1]},
        "resolution": [32, 24],
        "samples": 4,
        "guiding": False,
        "output": "out/#.exr",
    }


@pytest.fixture
def endless(job: dict[str, Any]) -> dict[str, Any]:
    """A job that outlasts any test."""
    return job | {"samples": 1 << 24, "checkpoint": {"every": 0.1}}


@pytest.fixture
def stand_in(tmp_path: Path) -> Callable[[str], Path]:
    """Makes a program of a shell script, in which `$real` is tilefarm."""

    def write(script: str) -> Path:
        path = tmp_path / "stand-in"
        path.write_text(f"#!/bin/sh\nreal={shlex.quote(os.environ['TILEFARM_BINARY'])}\n{script}\n")
        path.chmod(0o755)
        return path

    return write
