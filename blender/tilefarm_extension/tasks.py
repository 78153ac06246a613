"""Programs that run while Blender goes on. A timer looks in on them, and nothing ever waits for one."""

import os
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path

import bpy

from . import preferences, state
from .farm.commands import Refusal, complaint

INTERVAL = 0.1

_running: list["Task"] = []


class Task:
    """`on_end` and `on_line` are called on Blender's own thread. A Refusal that they raise is shown in the panel."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        on_end: Callable[["Task"], None],
        *,
        on_line: Callable[[str], None] | None = None,
        scratch: tempfile.TemporaryDirectory[str] | None = None,
        env: dict[str, str] | None = None,
    ) -> None:
        """A task with a `scratch` folder works for the open file alone, and ends with it. Others are left to finish."""
        self.name, self.on_end, self.on_line, self.scratch = name, on_end, on_line, scratch
        self.is_stopping = False
        self.stdout = self.stderr = ""
        self._lines_end = 0
        # Files never fill up as pipes do, and may be written after Blender has gone.
        self._files = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=self._files[0],
                stderr=self._files[1],
                # Where `python -m farm` finds its package.
                cwd=Path(__file__).parent,
                env=env,
                start_new_session=True,
            )
        except OSError as error:
            self._close()
            raise Refusal(f"Cannot run {command[0]}: {error.strerror}") from error
        _running.append(self)
        if not bpy.app.timers.is_registered(tick):
            bpy.app.timers.register(tick, first_interval=INTERVAL, persistent=True)

    def stop(self) -> None:
        self.is_stopping = True
        self.process.terminate()

    def raise_for_failure(self) -> None:
        if self.process.returncode != 0:
            raise Refusal(complaint(self.stderr, self.process.returncode))

    def _look_in(self) -> None:
        has_ended = self.process.poll() is not None
        if self.on_line and not self.is_stopping:
            fresh = self._read(0, self._lines_end)
            whole = fresh[: fresh.rfind(b"\n") + 1]
            self._lines_end += len(whole)
            for line in whole.splitlines():
                self.on_line(line.decode(errors="replace"))
        if has_ended:
            _running.remove(self)
            try:
                self.stdout, self.stderr = (self._read(index).decode(errors="replace") for index in (0, 1))
                if not self.is_stopping:
                    self.on_end(self)
            finally:
                self._close()
                state.redraw()

    def _read(self, index: int, start: int = 0) -> bytes:
        """Without moving the position, which the program shares."""
        file = self._files[index].fileno()
        return os.pread(file, os.fstat(file).st_size - start, start)

    def _close(self) -> None:
        for file in self._files:
            file.close()
        if self.scratch:
            self.scratch.cleanup()


def ask_farm(name: str, arguments: Sequence[str | Path], on_end: Callable[[Task], None]) -> Task:
    command = [sys.executable, "-E", "-s", "-B", "-X", "utf8", "-m", "farm", preferences.tilefarm(), *arguments]
    return Task(name, command, on_end, env=preferences.environment())


def find(name: str) -> Task | None:
    return next((task for task in _running if task.name == name), None)


def tick() -> float | None:
    for task in list(_running):
        try:
            task._look_in()
        except Exception as error:
            # Blender drops a timer that raises, and the other tasks would never end.
            if not isinstance(error, Refusal):
                traceback.print_exc()
            state.get().error = str(error)
    return INTERVAL if _running else None


def abandon_all() -> None:
    for task in _running:
        if task.scratch:
            task.process.kill()
        task._close()
    _running.clear()
    if bpy.app.timers.is_registered(tick):
        bpy.app.timers.unregister(tick)
