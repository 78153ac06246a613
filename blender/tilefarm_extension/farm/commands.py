"""Running a program, and saying why it failed."""

import json
import subprocess
from pathlib import Path
from typing import Any


class Refusal(Exception):
    """What stands in the way and how to cure it, in words for the artist."""


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Refusal(f"Cannot run {command[0]}: {error.strerror}") from error


def output_of(*command: str | Path) -> str:
    ended = run(*command)
    if ended.returncode != 0:
        raise Refusal(complaint(ended.stderr, ended.returncode))
    return ended.stdout


def json_of(*command: str | Path) -> Any:
    return json.loads(output_of(*command))


def complaint(stderr: str, code: int) -> str:
    """tilefarm's errors without the warnings before them, or another program's last words."""
    lines = [line for line in stderr.splitlines() if line.strip()]
    first = next((index for index, line in enumerate(lines) if line.startswith("error: ")), -1)
    said = [line.removeprefix("error: ") for line in lines[first:] if not line.startswith(("warning: ", "note: "))]
    if code < 0:
        return f"It was killed by signal {-code}, perhaps for lack of memory"
    return "\n".join(said) or f"It ended with exit code {code}, and did not say why"
