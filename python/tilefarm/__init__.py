"""Drives the tilefarm path tracer, and reads its frames as numpy arrays. docs/python.md is the manual."""

from . import events
from .binary import find_binary
from .commands import check, labels, render, status
from .cryptomatte import Mattes
from .errors import BadInputError, CannotWriteError, Error, FrameFailedError, NoDeviceError, StoppedError
from .frame import Frame, Window, read_frame
from .manifest import Job, write_manifest
from .options import Overrides, RenderOptions
from .result import JobResult, Result
from .run import Run

__all__ = [
    "BadInputError",
    "CannotWriteError",
    "Error",
    "Frame",
    "FrameFailedError",
    "Job",
    "JobResult",
    "Mattes",
    "NoDeviceError",
    "Overrides",
    "RenderOptions",
    "Result",
    "Run",
    "StoppedError",
    "Window",
    "check",
    "events",
    "find_binary",
    "labels",
    "read_frame",
    "render",
    "status",
    "write_manifest",
]
