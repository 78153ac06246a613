"""A class for each event of `render --progress json`. docs/commands.md says what the fields mean."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Event:
    """What all events have. One that this release has no class for is a plain `Event`."""

    job: str
    time: float
    event: str
    fields: dict[str, Any] = field(repr=False)
    """The event as tilefarm printed it, with any fields that a later release has added."""


@dataclass(frozen=True, kw_only=True)
class JobStarted(Event):
    frames: int
    resolution: list[int]
    samples: int
    host: str
    pid: int


@dataclass(frozen=True, kw_only=True)
class FrameStarted(Event):
    frame: int
    samples: int
    samples_resumed: int


@dataclass(frozen=True, kw_only=True)
class FrameSkipped(Event):
    frame: int
    reason: str
    outputs: list[Path]
    flags: list[str]


@dataclass(frozen=True, kw_only=True)
class Progress(Event):
    fraction: float
    frames_done: int
    frames_total: int
    samples_per_second: float
    eta_seconds: float | None
    frames: list[dict[str, Any]]
    devices: list[dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Checkpoint(Event):
    frame: int
    samples: int
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Warning(Event):
    message: str


@dataclass(frozen=True, kw_only=True)
class Note(Event):
    message: str


@dataclass(frozen=True, kw_only=True)
class Fault(Event):
    device: str
    worker: int
    kind: str
    message: str
    code: int | None = None
    frame: int | None = None


@dataclass(frozen=True, kw_only=True)
class Recovered(Event):
    device: str
    worker: int
    by: str
    seconds: float
    message: str


@dataclass(frozen=True, kw_only=True)
class Quarantined(Event):
    device: str
    worker: int
    message: str
    uuid: str | None = None


@dataclass(frozen=True, kw_only=True)
class FrameFinished(Event):
    frame: int
    outputs: list[Path]
    exact: bool
    samples_rendered: int
    samples_resumed: int
    render_seconds: float
    complete: bool
    devices: list[dict[str, Any]]
    flags: list[str]


@dataclass(frozen=True, kw_only=True)
class FrameFlagged(Event):
    frame: int
    flag: str
    message: str


@dataclass(frozen=True, kw_only=True)
class FrameFailed(Event):
    frame: int
    message: str


@dataclass(frozen=True, kw_only=True)
class MovieFinished(Event):
    path: str
    frames: int


@dataclass(frozen=True, kw_only=True)
class JobFinished(Event):
    status: str
    frames_finished: int
    frames_skipped: int
    frames_failed: int
    frames_flagged: int
    flagged: list[dict[str, Any]]
    seconds: float
    devices: list[dict[str, Any]]
    message: str | None = None


@dataclass(frozen=True, kw_only=True)
class FramePlanned(Event):
    frame: int
    action: str
    reason: str


CLASSES: dict[str, type[Event]] = {
    "job_started": JobStarted,
    "frame_started": FrameStarted,
    "frame_skipped": FrameSkipped,
    "progress": Progress,
    "checkpoint": Checkpoint,
    "warning": Warning,
    "note": Note,
    "fault": Fault,
    "recovered": Recovered,
    "quarantined": Quarantined,
    "frame_finished": FrameFinished,
    "frame_flagged": FrameFlagged,
    "frame_failed": FrameFailed,
    "movie_finished": MovieFinished,
    "job_finished": JobFinished,
    "frame_planned": FramePlanned,
}


def parse(line: str | bytes) -> Event | None:
    """One line of a run or of its log. It is `None` if that is no event, as when a kill cut it short."""
    try:
        fields = json.loads(line)
        kind = CLASSES.get(fields["event"], Event)
        known = {each.name: fields[each.name] for each in dataclasses.fields(kind) if each.name in fields}
        if "outputs" in known:
            known["outputs"] = [Path(output) for output in known["outputs"]]
        return kind(**known | {"fields": fields})
    except (ValueError, KeyError, TypeError):
        return None
