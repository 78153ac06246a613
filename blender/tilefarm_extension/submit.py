"""Saves a copy of the file in a new folder, and leaves the rest of a submission to the `farm` package."""

import json
import os
import re
import shutil
import time
from itertools import count
from pathlib import Path

import bpy

from . import preferences, snapshot, state, tasks, watch
from .base import Operator, Struct
from .farm.commands import Refusal
from .farm.job import Job

TASK = "submit"


class TILEFARM_OT_submit(Operator):
    """Export the animation as it is now, and have it rendered. Later edits do not reach the job"""

    bl_idname = "tilefarm.submit"
    bl_label = "Submit"

    @classmethod
    def poll(cls, context: Struct) -> bool:
        cls.poll_message_set("A job is being submitted")
        return tasks.find(TASK) is None

    def run(self, context: Struct) -> None:
        if not bpy.data.filepath:
            raise Refusal("Save the file first, since its exports and its frames go beside it")
        snapshot.refuse_unless_renderable(context.scene)
        scene, settings = context.scene, context.scene.tilefarm
        if settings.target == "SLURM" and not shutil.which("sbatch"):
            raise Refusal("This machine has no sbatch. Submit from one that is part of the cluster, or use a spool")
        spool, frame_names = _spool(settings), _frame_names(scene.render)

        job = Job(
            folder=_new_folder(),
            blend=bpy.data.filepath,
            title=_title(context),
            submitted=time.time(),
            first=scene.frame_start,
            last=scene.frame_end,
            count=len(range(scene.frame_start, scene.frame_end + 1, scene.frame_step)),
            output_path=scene.render.filepath,
            frame_names=frame_names,
            target=settings.target,
            spool=spool,
            flags=_flags(settings),
            spread=settings.spread,
            movie=settings.movie,
        )
        try:
            snapshot.save(context, job.copy_folder)
            tasks.ask_farm(TASK, ["start", job.folder, json.dumps(job.fields())], watch.after_action)
        except Refusal:
            shutil.rmtree(job.folder, ignore_errors=True)
            raise
        state.get().error = ""


def _spool(settings: Struct) -> str:
    if settings.target == "LOCAL":
        home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        # A home may be shared by many machines.
        return os.path.join(home, "tilefarm", f"spool-{os.uname().nodename}")
    if settings.target != "SPOOL":
        return ""
    if not settings.spool:
        raise Refusal("Choose the spool's folder, or send the job to This Machine")
    spool = preferences.absolute(settings.spool)
    # tilefarm would make it, and the job would wait for ever in a spool that nobody runs.
    if not spool.is_dir():
        raise Refusal(f"There is no folder {spool}. Mount it or make it, or choose another spool")
    return str(spool)


def _flags(settings: Struct) -> list[str]:
    if settings.target in ("LOCAL", "SPOOL"):
        return [f"--priority={settings.priority}"]
    flags = {"chunk": str(settings.chunk), "gpus": str(settings.gpus)}
    if settings.target == "SLURM":
        flags |= {"partition": settings.partition.strip(), "time": settings.time_limit.strip()}
    return [f"--{name}={value}" for name, value in flags.items() if value]


def _frame_names(render: Struct) -> str:
    """With no output path, or a template that this Blender is too old to fill in, they depend on the file's name."""
    try:
        path = os.path.normpath(render.frame_path(frame=0))
    except RuntimeError as error:
        raise Refusal(f"Mend the output path. {str(error).removeprefix('Error: ').strip()}") from error
    return f"{path} of {snapshot.name()}" if render.filepath in ("", "/tmp/") or "{" in path else path


def _title(context: Struct) -> str:
    scene, parts = context.scene, [snapshot.name()]
    parts += [scene.name] if len(bpy.data.scenes) > 1 else []
    parts += [context.view_layer.name] if len(scene.view_layers) > 1 else []
    return f"{' / '.join(parts)}  {scene.frame_start}-{scene.frame_end}"


def _new_folder() -> Path:
    parent = preferences.jobs_folder()
    stem = re.sub(r"[^\w.-]+", "_", snapshot.name()).lstrip(".") + time.strftime("-%Y%m%d-%H%M%S")
    try:
        parent.mkdir(parents=True, exist_ok=True)
        folders = (parent / (f"{stem}-{number}" if number > 1 else stem) for number in count(1))
        folder = next(it for it in folders if not it.exists())
        folder.mkdir()
    except OSError as error:
        cure = "Choose another folder for exports in the extension's preferences"
        raise Refusal(f"Cannot write in {parent}: {error.strerror}. {cure}") from error
    return folder


CLASSES = (TILEFARM_OT_submit,)
