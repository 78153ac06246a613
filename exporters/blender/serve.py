"""Answers tilefarm's requests: one to open a file, then any number for frames."""

import os
import time
from pathlib import Path

import bpy

from common.channel import PROTOCOL, Channel, Progress, answer_failures
from common.failure import Failure
from common.folder import Folder, storing
from common.records import Record
from common.writer import FrameWriter

from .frame import Exporter
from .session import Session, open_source, render

OPTIONS: Record = {"scene": None, "view_layer": None, "trust_scripts": False, "shutter": None, "neighbours": False}
# These are settled when the file is read.
FIXED = ("scene", "view_layer", "trust_scripts")


def serve(channel: Channel) -> None:
    channel.send("ready", protocol=PROTOCOL, version=".".join(map(str, bpy.app.version)))
    if (opening := channel.receive()) is None:
        return
    source = open_source(*_named(opening))

    def body(session: Session) -> None:
        with answer_failures(channel):
            server = Server(channel, Exporter(session, Progress(channel)))
            server.open(opening)
            while request := channel.receive():
                {"open": server.open, "frame": server.frame}[request["request"]](request)

    render(source, body)


def _named(request: Record) -> tuple[str, Record]:
    return os.path.abspath(request["source"]), OPTIONS | request.get("options", {})


class Server:
    def __init__(self, channel: Channel, exporter: Exporter) -> None:
        self.channel = channel
        self.exporter = exporter
        self.folder = Folder(Path())
        self.opened_folder = ""

    def open(self, request: Record) -> None:
        """It may come again, with another folder or other motion."""
        source = self.exporter.session.source
        path, options = _named(request)
        if path != source.path or any(options[name] != source.options[name] for name in FIXED):
            raise Failure("internal", f"another scene was asked for after {source.path}")
        source.options = options
        header = self.exporter.preflight.header()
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
