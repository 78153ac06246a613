"""Reads an EXR that tilefarm wrote."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import OpenEXR  # type: ignore[import-not-found]
from numpy.typing import ArrayLike, NDArray

from .cryptomatte import Floats, Mattes, take_mattes
from .errors import BadInputError
from .values import StrPath

MAGIC = b"\x76\x2f\x31\x01"

# A file has its channels in alphabetical order.
CHANNEL_ORDER = "RGBAXYZWuv"


class Window(NamedTuple):
    """Pixels of a frame, from 0 at its top left."""

    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True, eq=False)
class Frame:
    """Arrays are float32, of height by width by channels, top row first. A layer of one channel has two axes."""

    path: Path
    resolution: tuple[int, int]
    """The width and height of the whole frame."""
    window: Window
    """The part of it that the arrays hold, which is all of it unless the job has a `crop`."""
    image: Floats = field(repr=False)
    """Linear RGBA, premultiplied."""
    layers: dict[str, Floats] = field(repr=False)
    """The passes by their layers' names, such as `depth` and `normal`."""
    mattes: dict[str, Mattes] = field(repr=False)
    """The Cryptomattes, which `objects` and `materials` pick from."""
    metadata: dict[str, Any] = field(repr=False)
    """tilefarm's stamp: `samples`, `fingerprint`, `settings`, `made` and `found`."""
    color_space: str | None = field(repr=False)
    """`lin_rec709_scene`, or `lin_ap1_scene` for ACEScg."""
    world_to_camera: NDArray[np.float64] | None = field(repr=False)
    """A row `[x, y, z, 1]` times this has X to the right, Y up and Z ahead."""
    world_to_ndc: NDArray[np.float64] | None = field(repr=False)
    """The same row times this, over its W, runs from 0 to 1 across and down the whole frame. A panorama has none."""

    def __getitem__(self, layer: str) -> Floats:
        if layer not in self.layers:
            there = ", ".join(self.layers) or "none"
            raise KeyError(f"{self.path} has no layer `{layer}`; add it to the job's `passes`. It has {there}")
        return self.layers[layer]

    def __contains__(self, layer: str) -> bool:
        return layer in self.layers

    @property
    def objects(self) -> Mattes:
        return self._mattes("CryptoObject", "cryptomatte_object")

    @property
    def materials(self) -> Mattes:
        return self._mattes("CryptoMaterial", "cryptomatte_material")

    def project(self, points: ArrayLike) -> NDArray[np.float64]:
        """The (x, y) in the arrays of each point in the world, or NaN if it is behind a perspective camera.

        The centre of `image[row, column]` is at (column + 0.5, row + 0.5).
        """
        if self.world_to_ndc is None:
            raise ValueError(f"{self.path} has no projection matrix, as a panorama has none")
        projected = np.asarray(points, np.float64) @ self.world_to_ndc[:3] + self.world_to_ndc[3]
        w = projected[..., 3:]
        pixels: NDArray[np.float64] = projected[..., :2] / np.where(w > 0, w, np.nan) * self.resolution
        return pixels - (self.window.x, self.window.y)

    def _mattes(self, name: str, key: str) -> Mattes:
        if name not in self.mattes:
            raise KeyError(f"{self.path} has no such mattes; add `{key}` to the job's `passes`")
        return self.mattes[name]


def read_frame(path: StrPath) -> Frame:
    """Raises `OSError` if the file cannot be opened, and `BadInputError` if it is not an EXR that can be read."""
    path = Path(path)
    header, channels = _read_exr(path)
    layers = _layers(channels)
    if "" not in layers:
        raise BadInputError(f"{path} has no R, G and B, so it is not a frame of tilefarm's")
    (left, top), (right, bottom) = (corner.tolist() for corner in header["dataWindow"])
    width, height = (header["displayWindow"][1] + 1).tolist()
    matrices = {name: np.array(header[name], np.float64) for name in ("worldToCamera", "worldToNDC") if name in header}
    return Frame(
        path=path,
        resolution=(width, height),
        window=Window(left, top, right - left + 1, bottom - top + 1),
        image=layers.pop(""),
        mattes=take_mattes(header, layers),
        layers=layers,
        metadata=json.loads(header.get("tilefarm", "{}")),
        color_space=header.get("colorInteropID"),
        world_to_camera=matrices.get("worldToCamera"),
        world_to_ndc=matrices.get("worldToNDC"),
    )


def _read_exr(path: Path) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise BadInputError(f"{path} is not an EXR; only a job's .exr outputs have layers")
    try:
        exr = OpenEXR.File(str(path), separate_channels=True)
        return dict(exr.header()), {name: channel.pixels for name, channel in exr.channels().items()}
    except (RuntimeError, ValueError) as error:
        raise BadInputError(f"{path} is damaged or cut short; rendering its job again replaces it") from error


def _layers(channels: Mapping[str, NDArray[Any]]) -> dict[str, Floats]:
    """The image's layer has the empty name."""
    planes = defaultdict(list)
    for name in sorted(channels, key=lambda name: CHANNEL_ORDER.find(name[-1])):
        planes[name.rpartition(".")[0]].append(channels[name])
    stacked = {layer: np.stack(planes[layer], axis=-1, dtype=np.float32) for layer in sorted(planes)}
    return {layer: array[..., 0] if array.shape[-1] == 1 else array for layer, array in stacked.items()}
