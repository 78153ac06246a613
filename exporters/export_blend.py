"""Exports a .blend for tilefarm. docs/formats.md describes the export and the protocol.

blender -b --factory-startup --disable-autoexec --python export_blend.py    serves requests on standard input
python export_blend.py                                                      the same, with the bpy module
python export_blend.py SHOT.blend NAME.tfscene [FRAME...]                   exports by hand
"""

import os
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

from common.channel import Channel, Script, Socket, answer_failures  # noqa: E402
from common.failure import Failure  # noqa: E402

OLDEST_BLENDER = (4, 5)


def main() -> None:
    # Options are for Blender's own program, and a Python may be given the same ones.
    own_arguments = [] if any(argument.startswith("--") for argument in sys.argv) else sys.argv[1:]
    if len(own_arguments) == 1 or not all(frame.removeprefix("-").isdecimal() for frame in own_arguments[2:]):
        sys.exit(__doc__)
    channel: Channel = Script(*own_arguments) if own_arguments else Socket()
    with answer_failures(channel):
        try:
            import bpy
        except ImportError as error:
            raise Failure("unavailable", f"{sys.executable} cannot import bpy ({error})") from error
        if bpy.app.version < OLDEST_BLENDER:
            raise Failure("unavailable", f"Blender {bpy.app.version_string} is too old; 4.5 or later is needed")
        from blender.serve import serve

        serve(channel)


main()
