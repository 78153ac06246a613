"""Exports a .blend for tilefarm. docs/exports.md describes the export and the protocol.

blender -b --factory-startup --disable-autoexec --python export_blend.py    serves requests on standard input
python export_blend.py                                                      the same, with the bpy module
python export_blend.py SHOT.blend NAME.tfscene [FRAME...]                   exports by hand
"""

import os
import sys

sys.dont_write_bytecode = True
sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

from common.channel import answer_failures, channel_for  # noqa: E402
from common.failure import Failure  # noqa: E402

OLDEST_BLENDER = (4, 5)


def main() -> None:
    channel = channel_for(__doc__)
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
