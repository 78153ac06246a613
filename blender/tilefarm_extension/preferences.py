"""What belongs to this machine: its programs, and where exports go."""

import os
import shutil
import sys
from pathlib import Path

import bpy
from bpy.props import StringProperty

from .base import Struct, path_options
from .farm.commands import Refusal

# A Blender that a desktop started lacks the PATH of the artist's shell.
USUAL_FOLDERS = ("~/.cargo/bin", "~/.local/bin")
OLDEST_EXPORTER = (4, 5)


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    tilefarm: StringProperty(
        name="tilefarm",
        description="The tilefarm program. If empty, it is looked for on the PATH, in ~/.cargo/bin and in ~/.local/bin",
        subtype="FILE_PATH",
    )
    blender: StringProperty(
        name="Blender",
        description="The Blender that tilefarm reads files with, or a Python that has bpy. If empty, it is this one",
        subtype="FILE_PATH",
    )
    jobs_folder: StringProperty(
        name="Exports",
        description="Each submission is exported to a new folder in this one, which the farm's nodes must see",
        subtype="DIR_PATH",
        default="//tilefarm/",
        options=path_options(),
    )

    def draw(self, context: Struct) -> None:
        layout = self.layout
        layout.use_property_split = True
        for name, find in (("tilefarm", tilefarm), ("blender", blender)):
            try:
                layout.prop(self, name, placeholder=find())
            except Refusal as refusal:
                layout.prop(self, name)
                layout.label(text=str(refusal), icon="ERROR")
        layout.prop(self, "jobs_folder")


def get() -> Struct:
    return bpy.context.preferences.addons[__package__].preferences


def absolute(path: str) -> Path:
    return Path(os.path.abspath(os.path.expanduser(bpy.path.abspath(path))))


def tilefarm() -> str:
    if get().tilefarm:
        return _program(get().tilefarm, "tilefarm")
    folders = [*os.get_exec_path(), *map(os.path.expanduser, USUAL_FOLDERS)]
    if found := shutil.which("tilefarm", path=os.pathsep.join(folders)):
        return os.path.abspath(found)
    raise Refusal("tilefarm was not found. Install it, or choose it in the extension's preferences")


def blender() -> str:
    if get().blender:
        return _program(get().blender, "Blender")
    if bpy.app.version < OLDEST_EXPORTER:
        raise Refusal("tilefarm reads files with Blender 4.5 or later. Choose one in the extension's preferences")
    # The bpy module is no program, but its Python serves.
    return str(bpy.app.binary_path or sys.executable)


def environment() -> dict[str, str]:
    variables = os.environ | {"TILEFARM_BLENDER": blender()}
    # Blender 5 points this at its own colour configuration, which another release may not read. A studio's stays.
    if Path(variables.get("OCIO", "")).parent == Path(bpy.utils.system_resource("DATAFILES", path="colormanagement")):
        variables.pop("OCIO", None)
    return variables


def jobs_folder() -> Path:
    """Without links, since a spool knows a job by its real path."""
    return absolute(get().jobs_folder or "//tilefarm").resolve()


def _program(chosen: str, what: str) -> str:
    path = absolute(chosen)
    if not (path.is_file() and os.access(path, os.X_OK)):
        raise Refusal(f"{path} is not a program. Choose {what} again in the extension's preferences")
    return str(path)


CLASSES = (Preferences,)
