"""One exception for each of tilefarm's exit codes."""

from .result import Result

# A data set may have hundreds of broken models. The result names them all.
MAX_LINES = 20


class Error(Exception):
    """Any failure. `exit_code` is tilefarm's, or minus the signal that killed it, or `None` if it did not run.

    After a render, `result` has what became of each job, the good ones included.
    """

    def __init__(self, message: str, exit_code: int | None = None, result: Result | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code
        self.result = result


class BadInputError(Error):
    """Exit 2: bad arguments, manifest or scene. Trying again will not help."""


class CannotWriteError(Error):
    """Exit 74: cannot write. What was saved is intact."""


class StoppedError(Error):
    """Exit 75: stopped by a signal, or another run holds the frames. Progress is saved, so run it again."""


class NoDeviceError(Error):
    """Exit 69: no usable device on this node, or no denoiser, Blender or USD."""


class FrameFailedError(Error):
    """Exit 1: some frame cannot be rendered. The others are done."""


BY_EXIT_CODE = {2: BadInputError, 74: CannotWriteError, 75: StoppedError, 69: NoDeviceError, 1: FrameFailedError}


def failure(exit_code: int, stderr: bytes, result: Result | None = None) -> Error:
    """The exception for a process that ended so."""
    text = stderr.decode(errors="replace").partition("\nUsage: ")[0]
    lines = [line for line in text.splitlines() if line and not line.startswith(("warning: ", "note: ", "For more "))]
    lines = [line.removeprefix("error: ") for line in lines]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES:] = [f"and {len(lines) - MAX_LINES} more lines"]
    if exit_code < 0:
        lines.append(f"tilefarm was killed by signal {-exit_code}")
    message = "\n".join(lines) or f"tilefarm exited with {exit_code}"
    return BY_EXIT_CODE.get(exit_code, Error)(message, exit_code, result)
