"""A copy of the file as it is now, saved or not, with a manifest that says how the artist is looking at it."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import bpy

from . import trust
from .base import Struct
from .farm import manifests
from .farm.commands import Refusal
from .farm.job import SOURCE


def name() -> str:
    return Path(bpy.data.filepath).stem or "untitled"


def scratch() -> tempfile.TemporaryDirectory[str]:
    """In Blender's own temporary folder, which goes when Blender does."""
    parent = Path(bpy.app.tempdir).resolve()
    return tempfile.TemporaryDirectory(prefix="tilefarm-", dir=parent, ignore_cleanup_errors=True)


def unsaved_paint() -> list[str]:
    """Saving a file does not save its images."""
    painted = (image for image in bpy.data.images if image.is_dirty and image.source != "VIEWER")
    users = bpy.data.user_map(subset=list(painted))
    shown = (image for image, its in users.items() if any(user.id_type != "SCREEN" for user in its))
    return [f"image `{it.name_full}` has changes that tilefarm cannot see. Use Image > Save All Images" for it in shown]


def refuse_unless_renderable(scene: Struct) -> None:
    if scene.camera is None:
        raise Refusal("The scene has no camera. Add one, or choose one in the Scene properties")
    if painted := unsaved_paint():
        raise Refusal(f"The {painted[0]}")


def save(context: Struct, folder: Path) -> Path:
    """Gives the manifest. The copy keeps the file's name, for `{blend_name}`."""
    copy = folder / f"{name()}.blend"
    keys = {
        "scene": f"./{copy.name}",
        "blender_scene": context.scene.name,
        "view_layer": context.view_layer.name,
        "trust_scripts": trust.scripts_run_here(),
    }
    try:
        folder.mkdir(exist_ok=True)
        with _absolute_bakes():
            bpy.ops.wm.save_as_mainfile(filepath=str(copy), copy=True, relative_remap=True, compress=False)
        # Blender looks for baked cloth and particles beside the file, by no path that it could remap.
        caches = Path(bpy.data.filepath).with_name(f"blendcache_{name()}") if bpy.data.filepath else None
        if caches and caches.is_dir():
            (folder / caches.name).symlink_to(caches)
        manifests.write(folder / SOURCE, keys)
    except (OSError, RuntimeError) as error:
        raise Refusal(f"Cannot save a copy of the file in {folder}: {str(error).strip()}") from error
    return folder / SOURCE


@contextmanager
def _absolute_bakes() -> Iterator[None]:
    """Saving elsewhere remaps every relative path but those of Geometry Nodes' bakes."""
    modifiers = [it for owner in bpy.data.objects if not owner.library for it in owner.modifiers if it.type == "NODES"]
    places = [(modifier, "bake_directory") for modifier in modifiers]
    places += [(bake, "directory") for modifier in modifiers for bake in modifier.bakes]
    with ExitStack() as restoring:
        for holder, key in places:
            path = getattr(holder, key)
            if path.startswith("//") and Path(absolute := bpy.path.abspath(path)).is_dir():
                restoring.callback(setattr, holder, key, path)
                setattr(holder, key, absolute)
        yield
