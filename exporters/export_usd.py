"""Exports a USD stage, or a MaterialX file on balls, for tilefarm. docs/exports.md has the format and the protocol.

python export_usd.py                                     serves requests on standard input
python export_usd.py SHOT.usd NAME.tfscene [FRAME...]    exports by hand
"""

import os
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

from common.channel import PROTOCOL, Progress, answer_failures, channel_for  # noqa: E402
from common.failure import Failure  # noqa: E402

OLDEST_PYTHON = (3, 11)
OLDEST_USD = (25, 5)


def main() -> None:
    channel = channel_for(__doc__)
    with answer_failures(channel):
        if sys.version_info < OLDEST_PYTHON:
            raise Failure("unavailable", f"{sys.executable} is too old; Python 3.11 or later is needed")
        try:
            from common.server import Server, named_in
            from usd import header
            from usd.frame import Exporter
        except ImportError as error:
            raise Failure("unavailable", f"{sys.executable} cannot import {error.name} ({error})") from error
        version = ".".join(map(str, header.VERSION))
        if header.VERSION < OLDEST_USD:
            raise Failure("unavailable", f"USD {version} is too old; 25.5 or later is needed")
        channel.send("ready", protocol=PROTOCOL, version=version)
        if (opening := channel.receive()) is not None:
            path, options = named_in(opening, {})
            Server(channel, Exporter(path, options, Progress(channel)), path, options).run(opening)


main()
