"""Keeps the list of jobs current, for as long as it is on show.

Drawing the list books a refresh, and each refresh redraws it. So a panel that is closed costs nothing.
"""

import json
import time
from functools import partial

import bpy

from . import preferences, state, tasks
from .farm.commands import Refusal

TASK = "list"
BUSY_SECONDS, IDLE_SECONDS = 1.5, 30.0
# `status` loads a job's scene, so a heavy one is asked after less often.
REST_PER_SECOND_OF_WORK = 5

_due = 0.0
_is_outdated = False


def keep_current() -> None:
    if not (tasks.find(TASK) or bpy.app.timers.is_registered(refresh)):
        bpy.app.timers.register(refresh, first_interval=max(0.0, _due - time.monotonic()))


def refresh() -> None:
    global _due, _is_outdated
    # An answer that is on its way may be from before whatever asks for this one.
    _is_outdated = tasks.find(TASK) is not None
    if _is_outdated:
        return
    _due = time.monotonic() + IDLE_SECONDS
    if bpy.data.filepath:
        try:
            arguments = ["list", str(preferences.jobs_folder()), bpy.data.filepath]
            tasks.ask_farm(TASK, arguments, partial(_show, time.monotonic()))
        except Refusal as refusal:
            state.get().jobs_error = str(refusal)


def after_action(task: tasks.Task) -> None:
    refresh()
    task.raise_for_failure()


def stop() -> None:
    global _due
    _due = 0.0
    if bpy.app.timers.is_registered(refresh):
        bpy.app.timers.unregister(refresh)


def _show(started: float, task: tasks.Task) -> None:
    global _due
    shown = state.get()
    try:
        task.raise_for_failure()
    except Refusal as refusal:
        shown.jobs_error = str(refusal)
        return
    rows = json.loads(task.stdout)
    names, before = [row["name"] for row in rows], shown.jobs.keys()
    chosen = before[shown.active_job] if 0 <= shown.active_job < len(before) else None
    has_new_job = bool(names) and names[0] not in before

    shown.jobs.clear()
    for row in rows:
        item = shown.jobs.add()
        for field, value in row.items():
            setattr(item, field, value)
    shown.active_job = names.index(chosen) if chosen in names and not has_new_job else 0
    shown.jobs_error = ""

    stop()
    is_busy = any(row["state"] in ("EXPORTING", "WAITING", "RUNNING") for row in rows)
    now = time.monotonic()
    _due = now + max(BUSY_SECONDS if is_busy else IDLE_SECONDS, REST_PER_SECOND_OF_WORK * (now - started))
    if _is_outdated:
        refresh()
