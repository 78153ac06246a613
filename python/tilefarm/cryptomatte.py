"""Decodes Cryptomatte (Friedman and Jones, 2015): ranked pairs of an id and its coverage, and a manifest of names."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Mattes(Mapping[str, Floats]):
    """By the name of each thing in the scene, the share of each pixel that it covers."""

    def __init__(self, manifest: Mapping[str, str], layers: list[Floats]) -> None:
        self._id_of = {name: int(digits, 16) for name, digits in manifest.items()}
        ranks = np.concatenate(layers, axis=-1)
        self._ids, self._coverage = ranks.view(np.uint32)[..., 0::2], ranks[..., 1::2]

    def __getitem__(self, name: str) -> Floats:
        coverage: Floats = (self._coverage * (self._ids == self._id_of[name])).sum(axis=-1)
        return coverage

    def __contains__(self, name: object) -> bool:
        return name in self._id_of

    def __iter__(self) -> Iterator[str]:
        return iter(self._id_of)

    def __len__(self) -> int:
        return len(self._id_of)

    def masks(self) -> dict[str, NDArray[np.bool_]]:
        """The pixels of each thing that has any. A pixel goes to what covers most of it, which may be nothing."""
        empty = 1 - self._coverage.sum(axis=-1)
        owners = np.where(self._coverage[..., 0] >= empty, self._ids[..., 0], 0)
        seen = set(np.unique(owners).tolist())
        return {name: owners == its_id for name, its_id in self._id_of.items() if its_id in seen}


def take_mattes(header: Mapping[str, Any], layers: dict[str, Floats]) -> dict[str, Mattes]:
    """Each Cryptomatte by its name, such as `CryptoObject`. Its layers are removed from `layers`."""
    found = {}
    for key, name in header.items():
        if key.startswith("cryptomatte/") and key.endswith("/name"):
            manifest = json.loads(header[key.removesuffix("name") + "manifest"])
            own = sorted(layer for layer in layers if re.fullmatch(rf"{re.escape(name)}\d\d", layer))
            found[name] = Mattes(manifest, [layers.pop(layer) for layer in own])
    return found
