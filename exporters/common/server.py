"""Answers tilefarm's requests: one to open a file, then any number for frames."""

import os
import time
from pathlib import Path
from typing import Protocol

from .channel import Channel
from .failure import Failure
from .folder import Folder, storing
from .records import Record
from .writer import FrameWriter

# An open file can be asked for other values of these options.
MOTION: Record = {"shutter": None, "neighbours": False}


class Exporter(Protocol):
    def header(self) -> Record: ...

    def record(self, frame: int, writer: FrameWriter) -> Record: ...


def named_in(request: Record, defaults: Record) -> tuple[str, Record]:
    """The source and the options of a request to open."""
    return os.path.abspath(request["source"]), defaults | MOTION | request.get("options", {})


class Server:
    def __init__(self, channel: Channel, exporter: Exporter, path: str, options: Record) -> None:
        """`options` are the exporter's own, and are changed in place."""
        self.channel = channel
        self.exporter = exporter
        self.path = path
        self.options = options
        self.folder = Folder(Path())
        self.opened_folder = ""

    def run(self, opening: Record) -> None:
        self.open(opening)
        while request := self.channel.receive():
            {"open": self.open, "frame": self.frame}[request["request"]](request)

    def open(self, request: Record) -> None:
        """It may come again, with another folder or other motion."""
        path, options = named_in(request, self.options)
        if (path, options | MOTION) != (self.path, self.options | MOTION):
            raise Failure("internal", f"another scene was asked for after {self.path}")
        self.options |= options
        header = self.exporter.header()
        self.opened_folder = request.get("folder") or ""
        if self.opened_folder:
            with storing(Path(self.opened_folder)):
                Folder(Path(self.opened_folder)).claim(header, request.get("replace", False))
        self.channel.send("opened", header=header)

    def frame(self, request: Record) -> None:
        started, frame, replace = time.monotonic(), request["frame"], request.get("replace", False)
        if not (named := request.get("folder") or self.opened_folder):
            raise Failure("internal", f"no folder was named for frame {frame}")
        if (path := Path(named)) != self.folder.path:
            self.folder = Folder(path)
        with FrameWriter(self.folder) as writer:
            with storing(path):
                is_there = not replace and self.folder.has_current(frame)
            added = None if is_there else writer.commit(self.exporter.record(frame, writer), replace)
        seconds = round(time.monotonic() - started, 3)
        self.channel.send("exported", frame=frame, reused=added is None, seconds=seconds, bytes=added or 0)
