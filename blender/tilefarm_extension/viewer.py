"""Shows a rendered frame in the Image Editor."""

import os
from pathlib import Path

import bpy

from . import state
from .base import Struct

NAME = "tilefarm Render"
FILE = "tilefarm-render.exr"
# The image is known by this custom property, so that none of the artist's is ever taken for it.
MARK = "tilefarm_render"


def load(picture: Path) -> Struct:
    kept = picture.replace(Path(bpy.app.tempdir) / FILE)
    image = _image()
    if image is None:
        image = bpy.data.images.load(str(kept))
        image.name, image[MARK] = NAME, True
    else:
        image.filepath = str(kept)
        image.reload()
    # The file holds radiance, so the scene's view transform is applied here, and only here.
    image.use_view_as_render = True
    state.redraw("IMAGE_EDITOR")
    return image


def reveal(image: Struct) -> None:
    if area := _editor(image):
        area.spaces.active.image = image


def remove_lost_image() -> None:
    """A file that was saved with a render on show would otherwise have a missing image for ever."""
    image = _image()
    if image and not os.path.exists(bpy.path.abspath(image.filepath)):
        bpy.data.images.remove(image)


def _image() -> Struct | None:
    """One that the artist has saved elsewhere, or packed, is theirs from then on."""
    ours = (it for it in bpy.data.images if MARK in it and not (it.library or it.packed_file))
    return next((it for it in ours if it.filepath.endswith(FILE)), None)


def _editor(image: Struct) -> Struct | None:
    if bpy.app.background:
        return None
    windows = bpy.context.window_manager.windows
    lasting = [window for window in windows if not window.screen.is_temporary]
    if area := _free_editor(lasting, image):
        return area
    # As F12 does, by the artist's preference. It also raises a render window that is behind the others.
    with bpy.context.temp_override(window=lasting[0]):
        bpy.ops.render.view_show("INVOKE_DEFAULT")
    return _free_editor(list(windows), image)


def _free_editor(windows: list[Struct], image: Struct) -> Struct | None:
    """One that shows a render or nothing. Any in which a texture is being painted is left alone."""

    def is_free(area: Struct) -> bool:
        shown = area.spaces.active.image
        return bool(shown is None or shown == image or shown.type == "RENDER_RESULT")

    areas = (area for window in windows for area in window.screen.areas)
    free = [area for area in areas if area.ui_type == "IMAGE_EDITOR" and is_free(area)]
    return min(free, key=lambda area: area.spaces.active.image != image, default=None)
