"""Text as the panels show it."""

import re
import time
from collections.abc import Callable, Iterator


def time_left(seconds: float | None) -> str:
    if not seconds:
        return ""
    hours, minutes = divmod(round(seconds / 60), 60)
    span = f"{hours} h {minutes} min" if hours else f"{minutes} min" if seconds >= 90 else f"{seconds:.0f} s"
    return f", {span} left"


def moment(seconds: float) -> str:
    then = time.localtime(seconds)
    return time.strftime("%H:%M" if then[:3] == time.localtime()[:3] else "%d %b %H:%M", then)


def sentence(message: str) -> str:
    """tilefarm words its messages for a terminal."""
    quoted = re.sub(r"`([^`]*)`", r"“\1”", message)
    return quoted if quoted.startswith("tilefarm") else quoted[:1].upper() + quoted[1:]


def wrapped(text: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Breaks after a space or a slash, since a path may be longer than a line."""
    for paragraph in text.splitlines():
        line = ""
        for piece in re.split(r"(?<=[ /])(?<! /)", paragraph):
            if line and not fits(line + piece.rstrip()):
                yield line.rstrip()
                line = ""
            line += piece
        yield line
