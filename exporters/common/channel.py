"""Requests from tilefarm and events to it, as lines of JSON."""

import contextlib
import fcntl
import json
import os
import signal
import socket
import sys
import time
import traceback
from collections.abc import Iterator
from typing import Any, NoReturn, Protocol

from .failure import Failure
from .records import Record, encode

PROTOCOL = 1


class Channel(Protocol):
    def receive(self) -> Record | None:
        """The next request, unless there are no more."""

    def send(self, event: str, **fields: Any) -> None: ...


class Socket:
    """Takes over standard input, which is a socket, so that nothing that the application prints is mistaken for us."""

    def __init__(self) -> None:
        try:
            self.socket = socket.socket(fileno=os.dup(0))
        except OSError:
            sys.exit("standard input is not a socket; use `tilefarm export`, or name a source and a folder")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        self.lines = self.socket.makefile("rb")
        signal.signal(signal.SIGIO, signal.SIG_DFL)
        fcntl.fcntl(self.socket, fcntl.F_SETOWN, os.getpid())

    def receive(self) -> Record | None:
        line = self.lines.readline()
        self._die_on_hangup(True)
        return json.loads(line) if line else None

    def send(self, event: str, **fields: Any) -> None:
        self._die_on_hangup(False)
        try:
            self.socket.sendall(encode({"event": event, **fields}) + b"\n")
        except ConnectionError:
            leave(0)
        self._die_on_hangup(event == "progress")

    def _die_on_hangup(self, armed: bool) -> None:
        """The parent is silent until it has its answer, so input before then is its death. The kernel's SIGIO ends
        us even inside native code, where no Python thread could run."""
        flags = fcntl.fcntl(self.socket, fcntl.F_GETFL) & ~os.O_ASYNC
        fcntl.fcntl(self.socket, fcntl.F_SETFL, flags | (os.O_ASYNC if armed else 0))


class Script:
    """Requests from a command line. Without frames it asks for the one that the source was saved at."""

    def __init__(self, source: str, folder: str, *frames: str) -> None:
        self.has_frames = bool(frames)
        self.requests: list[Record] = [{"request": "open", "source": source, "folder": folder}]
        self.requests += [{"request": "frame", "frame": int(frame)} for frame in frames]

    def receive(self) -> Record | None:
        return self.requests.pop(0) if self.requests else None

    def send(self, event: str, **fields: Any) -> None:
        header = fields.pop("header", None)
        if header and not self.has_frames:
            self.requests.append({"request": "frame", "frame": header["settings"]["scene"]["frame_current"]})
        print(json.dumps({"event": event, **fields}), file=sys.stderr)


def channel_for(usage: str | None) -> Channel:
    """A command line that names a source is served by hand."""
    # Options are for Blender's own program, and a Python may be given the same ones.
    arguments = [] if any(argument.startswith("--") for argument in sys.argv) else sys.argv[1:]
    if len(arguments) == 1 or not all(frame.removeprefix("-").isdecimal() for frame in arguments[2:]):
        sys.exit(usage)
    return Script(*arguments) if arguments else Socket()


class Progress:
    """Tells the parent what is being done, once a second at most."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.last = time.monotonic()

    def __call__(self, doing: str) -> None:
        if time.monotonic() - self.last >= 1:
            self.channel.send("progress", doing=doing)
            self.last = time.monotonic()


@contextlib.contextmanager
def answer_failures(channel: Channel) -> Iterator[None]:
    """Ends the process after its body, having told the parent of any failure."""
    try:
        yield
    except Failure as failure:
        channel.send("failed", kind=failure.kind, message=str(failure))
    except Exception as error:
        channel.send("failed", kind="internal", message=_in_one_line(error))
    else:
        leave(0)
    leave(1)


def _in_one_line(error: Exception) -> str:
    calls = reversed(traceback.extract_tb(error.__traceback__)[-3:])
    places = ", from ".join(f"{os.path.basename(call.filename)}:{call.lineno}" for call in calls)
    return f"the exporter met {type(error).__name__} ({' '.join(str(error).split())}) at {places}"


def leave(status: int) -> NoReturn:
    """Freeing a large scene takes long, and all that matters is on disk."""
    os._exit(status)
