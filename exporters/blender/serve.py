"""Opens the .blend that tilefarm asks for, and serves its frames from inside a render."""

import bpy

from common.channel import PROTOCOL, Channel, Progress, answer_failures
from common.server import Server, named_in

from .frame import Exporter
from .session import Session, open_source, render


def serve(channel: Channel) -> None:
    channel.send("ready", protocol=PROTOCOL, version=".".join(map(str, bpy.app.version)))
    if (opening := channel.receive()) is None:
        return
    source = open_source(*named_in(opening, {"scene": None, "view_layer": None, "trust_scripts": False}))

    def body(session: Session) -> None:
        with answer_failures(channel):
            Server(channel, Exporter(session, Progress(channel)), source.path, source.options).run(opening)

    render(source, body)
