"""A render in progress."""

import atexit
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Self

from . import events
from .errors import failure
from .result import JobResult, Result

# The second is of a process that was cancelled before it had its handler, and so before it had anything to save.
CANCELLED = (75, -signal.SIGTERM)


class Run:
    """What `render` returns. Iterate over it for its events, or `wait` for its result.

    It goes on whether or not anyone listens. Leaving its `with` block cancels it, and so does Ctrl-C.
    """

    def __init__(self, command: list[str], resources: ExitStack, *, strict: bool) -> None:
        """Starts `command`, and takes over `resources` until it ends."""
        # Unlike a second pipe, a file never fills.
        stderr = resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=stderr)
        self._strict = strict
        self._cancelled = False
        self._changed = threading.Condition()
        self._unread: deque[events.Event] = deque()
        self._result: Result | None = None
        self._stderr = b""
        _running.add(self)
        # Python would wait for any other kind of thread before it called `_cancel_all`.
        threading.Thread(target=self._read, args=(stderr, resources.pop_all()), name="tilefarm", daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def result(self) -> Result | None:
        """`None` until the run has ended. It never waits or raises."""
        return self._result

    def __iter__(self) -> Iterator[events.Event]:
        """Each event once, as it comes. After the last, it raises what `wait` would."""
        while True:
            with self._changed:
                self._wait_for(lambda: bool(self._unread) or self._result is not None)
                event = self._unread.popleft() if self._unread else None
            if event is None:
                self.wait()
                return
            yield event

    def wait(self, timeout: float | None = None) -> Result:
        """Raises an `Error` if the run failed, or `TimeoutError` after `timeout` seconds, and then the run goes on."""
        result = self._end(timeout)
        if self._strict and not result.ok and not (self._cancelled and result.exit_code in CANCELLED):
            raise failure(result.exit_code, self._stderr, result)
        return result

    def cancel(self) -> Result:
        """Has the run save its work, and waits the few seconds that this takes. Rendering the job again resumes it."""
        self._terminate()
        return self._end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cancel()

    def _terminate(self) -> None:
        if self._result is None:
            self._cancelled = True
            self._process.terminate()

    def _end(self, timeout: float | None = None) -> Result:
        with self._changed:
            self._wait_for(lambda: self._result is not None, timeout)
        if self._result is None:
            raise TimeoutError(f"tilefarm is still running after {timeout} s")
        return self._result

    def _wait_for(self, condition: Callable[[], bool], timeout: float | None = None) -> None:
        try:
            self._changed.wait_for(condition, timeout)
        except (KeyboardInterrupt, SystemExit):
            # A terminal signals tilefarm too, but a notebook or a queue may signal only Python.
            self._terminate()
            self._changed.wait_for(lambda: self._result is not None)
            raise

    def _read(self, stderr: IO[bytes], resources: ExitStack) -> None:
        jobs: dict[str, JobResult] = {}
        assert self._process.stdout
        try:
            with resources, self._process:
                for event in filter(None, map(events.parse, self._process.stdout)):
                    # What sums a manifest's models up is said of no job.
                    if event.job in jobs or not isinstance(event, events.Note | events.Warning):
                        jobs.setdefault(event.job, JobResult(event.job)).record(event)
                    self._offer(event)
                self._process.wait()
                stderr.seek(0)
                self._stderr = stderr.read()
        finally:
            with self._changed:
                self._result = Result(self._process.wait(), list(jobs.values()))
                _running.discard(self)
                self._changed.notify_all()

    def _offer(self, event: events.Event) -> None:
        with self._changed:
            # A night of progress that nobody reads would fill the memory.
            if self._unread and isinstance(event, events.Progress) and isinstance(self._unread[-1], events.Progress):
                self._unread.pop()
            self._unread.append(event)
            self._changed.notify_all()


_running: set[Run] = set()


@atexit.register
def _cancel_all() -> None:
    """Leaves no render behind, holding a card."""
    runs = list(_running)
    for run in runs:
        run._terminate()
    for run in runs:
        if not run.cancel().ok:
            print("warning: Python is exiting, so a render was cancelled; `wait()` lets one finish", file=sys.stderr)


# A forked child has neither the processes nor their readers.
os.register_at_fork(after_in_child=_running.clear)
