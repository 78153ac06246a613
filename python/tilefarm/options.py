"""Keyword arguments, and the flags that they stand for: `tile_size=64` is `--tile-size=64`."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from . import values
from .values import StrPath

Time = str | float | timedelta


class Overrides(TypedDict, total=False):
    """What every command takes. `set` replaces any key, such as `{"environment.intensity": 2}`."""

    frames: int | str | Sequence[int | str] | NDArray[np.integer[Any]] | None
    order: str | None
    samples: int | None
    resolution: str | Sequence[int] | None
    seed: int | None
    tile_size: int | str | None
    output: StrPath | Sequence[StrPath] | None
    checkpoint_dir: StrPath | None
    checkpoint_every: Time | None
    keep_checkpoint: bool
    set: Mapping[str, object] | None
    relative_to: StrPath | None
    path_mapping: StrPath | None


class RenderOptions(Overrides, total=False):
    """Those, and the flags of `tilefarm render`."""

    devices: str | Sequence[str] | None
    threads: int | None
    metrics: StrPath | None
    dry_run: bool
    restart: bool
    keep_finished: bool
    time_limit: Time | None
    shard: str | tuple[int, int] | None
    device_wait: Time | None
    hang_timeout: Time | None
    storage_wait: Time | None
    launch_samples: int | None
    audit: float | None
    on_quarantine: str | None
    skip_bad_samples: bool
    only_sample: str | tuple[int, int, int] | None
    inject: str | Sequence[str] | None


SEPARATORS = {"resolution": "x", "shard": "/", "only_sample": ":"}


def flags(options: Mapping[str, Any]) -> list[str]:
    """A name that is not listed above is passed on too, for tilefarm to take or to refuse."""
    return [word for name, value in options.items() for word in _flag(name, value)]


def _flag(name: str, value: Any) -> list[str]:
    flag = "--" + name.replace("_", "-")
    match values.frames(value) if name == "frames" else values.plain(value):
        case None | False:
            return []
        case True:
            return [flag]
        case dict() if name == "set":
            return [f"{flag}={key}={_setting(key, inner)}" for key, inner in value.items()]
        case list(items) if name == "output":
            return [f"{flag}={item}" for item in items]
        case list(items):
            return [f"{flag}={SEPARATORS.get(name, ',').join(map(str, items))}"]
        case single:
            return [f"{flag}={single}"]


def _setting(key: str, value: object) -> str:
    return "" if value is None else values.to_json(values.frames(value) if key == "frames" else value)
