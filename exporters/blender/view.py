"""The scene's view, look, exposure, gamma, white balance and curves, as a table that Blender itself fills.

Each channel's radiance goes through one curve, the shaper, to a place in a cube of display values. Between two knots
the shaper follows the view's own response, so a view that treats the channels apart is reproduced exactly.
"""

import base64
import hashlib
import heapq
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import bpy
import numpy as np
from numpy.typing import NDArray

from common.records import Record

from .rna import Struct

Floats = NDArray[np.float64]

KNOTS = 65
STEPS_PER_STOP = 32
# In stops from 1, after the exposure. The shaper's first entry is for black.
DARKEST, BRIGHTEST = -16, 14
GREY_WEIGHT = 6.0
VIEW_PROPERTIES: tuple[str, ...] = (
    "view_transform",
    "look",
    "exposure",
    "gamma",
    "use_curve_mapping",
    "use_white_balance",
)
VIEW_PROPERTIES += ("white_balance_temperature", "white_balance_tint")


def view_key(scene: Struct) -> str:
    """It changes with any setting that the table follows from."""
    view, display = color_management(scene)
    described = [os.environ.get("OCIO"), display.display_device, *(getattr(view, name) for name in VIEW_PROPERTIES)]
    if view.use_curve_mapping:
        mapping = view.curve_mapping
        described += [mapping.tone, mapping.extend, list(mapping.black_level), list(mapping.white_level)]
        described += [[(*point.location, point.handle_type) for point in curve.points] for curve in mapping.curves]
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()[:16]


def view_table(scene: Struct) -> Record:
    view, display = color_management(scene)
    first_stop = DARKEST - round(view.exposure)
    steps = np.arange((BRIGHTEST - DARKEST) * STEPS_PER_STOP + 1)
    # They are evenly spaced within a stop, as floats are.
    levels = np.append(0.0, np.ldexp(1 + steps % STEPS_PER_STOP / STEPS_PER_STOP, first_stop + steps // STEPS_PER_STOP))
    with tempfile.TemporaryDirectory() as folder, saving_16_bits(scene) as copy:
        path = Path(folder, "view.png")
        matrix = take_white_balance(copy, path)
        knots, shaper = choose_knots(shown(ramps(levels, 2.0**-view.exposure), copy, path))
        blue, green, red = np.meshgrid(levels[knots], levels[knots], levels[knots], indexing="ij")
        save(np.stack([red, green, blue], axis=-1).reshape(KNOTS * KNOTS, KNOTS, 3)[::-1], copy, path)
        cube = path.read_bytes()
    return {
        "key": view_key(scene),
        "display": display.display_device,
        "matrix": matrix.tolist(),
        "first_stop": first_stop,
        "steps_per_stop": STEPS_PER_STOP,
        "shaper": np.round(shaper, 5).tolist(),
        "cube": base64.b64encode(cube).decode(),
    }


def color_management(scene: Struct) -> tuple[Struct, Struct]:
    file = scene.render.image_settings
    owner = file if file.color_management == "OVERRIDE" else scene
    return owner.view_settings, owner.display_settings


def take_white_balance(scene: Struct, path: Path) -> Floats:
    """Switches it off and gives its matrix, if the view clips what that makes negative. A cube would blur that edge."""
    view, display = color_management(scene)
    if not view.use_white_balance or view.use_curve_mapping or display.display_device != "sRGB":
        return np.eye(3)
    view.use_white_balance = False
    outside = (0.5 - 0.6 * np.eye(3)[None]) * 2.0**-view.exposure
    if not np.allclose(shown(outside, scene, path), shown(outside.clip(0), scene, path), atol=1e-3):
        view.use_white_balance = True
        return np.eye(3)
    # The plain view shows the matrix. Pale colours stay within its range.
    pale = 0.08 + 0.04 * np.eye(3)
    with saving_16_bits(scene) as plain:
        view = color_management(plain)[0]
        view.view_transform, view.look, view.exposure, view.gamma, view.use_white_balance = (
            "Standard",
            "None",
            0,
            1,
            True,
        )
        codes = shown(pale[None], plain, path)[0]
    balanced = np.where(codes < 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)
    return np.asarray(np.linalg.solve(pale, balanced).T, np.float64)


def ramps(levels: Floats, white: float) -> Floats:
    """Lines through the cube: first grey, and then each channel alone, beside fixed values of the other two."""
    others = product(np.array([0, 0.1, 1, 8]) * white, repeat=2)
    reds = [np.column_stack(np.broadcast_arrays(levels, green, blue)) for green, blue in others]
    return np.array([np.repeat(levels[:, None], 3, 1), *(np.roll(red, turn, 1) for red in reds for turn in range(3))])


def choose_knots(responses: Floats) -> tuple[list[int], Floats]:
    """Which levels the cube is sampled at, and where each level lies among those. The worst gap is split each time."""
    weights = np.append(GREY_WEIGHT, np.ones(len(responses) - 1))[:, None, None]
    change = np.abs(np.diff(responses, axis=1) * weights**2).sum(axis=(0, 2))
    progress = np.append(0.0, np.cumsum(change / max(change.mean(), 1e-9) + 1e-5))

    def split(first: int, last: int) -> tuple[float, int, int, int]:
        share = np.interp(progress[first : last + 1], progress[[first, last]], (0, 1))[None, :, None]
        start, end = responses[:, first, None], responses[:, last, None]
        error = np.abs(responses[:, first : last + 1] - (start + (end - start) * share)) * weights
        # The ramps miss some colours, so a wide gap counts for a little even if they run straight across it.
        width = (progress[last] - progress[first] + last - first) / len(progress)
        return -(float(error.max()) + 0.05 * width) * (last - first > 1), first, (first + last) // 2, last

    gaps = [split(0, len(progress) - 1)]
    while len(gaps) < KNOTS - 1:
        _, first, middle, last = heapq.heappop(gaps)
        heapq.heappush(gaps, split(first, middle))
        heapq.heappush(gaps, split(middle, last))
    knots = [0, *sorted(last for *_, last in gaps)]
    return knots, np.interp(progress, progress[knots], np.arange(KNOTS))


@contextmanager
def saving_16_bits(scene: Struct) -> Iterator[Struct]:
    """A scratch copy. `scene` may be an evaluated one, whose keyed settings its original lacks."""
    copy = scene.original.copy()
    try:
        for name in VIEW_PROPERTIES:
            setattr(color_management(copy)[0], name, getattr(color_management(scene)[0], name))
        file = copy.render.image_settings
        if hasattr(file, "media_type"):
            file.media_type = "IMAGE"
        file.file_format, file.color_mode, file.color_depth, file.compression = "PNG", "RGB", "16", 30
        copy.render.dither_intensity = 0
        copy.render.use_multiview = False
        yield copy
    finally:
        bpy.data.scenes.remove(copy)


def shown(colors: Floats, scene: Struct, path: Path) -> Floats:
    save(colors, scene, path)
    return load(path).reshape(colors.shape)


def save(colors: Floats, scene: Struct, path: Path) -> None:
    """`colors` are in rows from the bottom."""
    height, width, _ = colors.shape
    image = bpy.data.images.new("view", width, height, float_buffer=True)
    try:
        image.pixels.foreach_set(np.dstack([colors, np.ones((height, width))]).astype(np.float32).ravel())
        image.save_render(str(path), scene=scene)
    finally:
        bpy.data.images.remove(image)


def load(path: Path) -> Floats:
    """Each pixel's colour, as the file has it."""
    image = bpy.data.images.load(str(path))
    try:
        image.colorspace_settings.is_data = True
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        return pixels.reshape(-1, 4)[:, :3].astype(np.float64)
    finally:
        bpy.data.images.remove(image)
