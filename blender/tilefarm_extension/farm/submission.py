"""Exporting a job and handing it over, in a process that nothing ties to Blender."""

import json
import os
import shutil
import subprocess
import time
import traceback
from pathlib import Path

from . import manifests, progress, queues
from .commands import Refusal, complaint, run
from .job import SOURCE, Job, jobs_in, locked


def start(tilefarm: str, job: Job) -> None:
    try:
        _refuse_a_clash(tilefarm, job)
    except Refusal:
        shutil.rmtree(job.folder)
        raise
    with locked(job.folder):
        _in_background(tilefarm, job)


def resume(tilefarm: str, job: Job) -> None:
    if not progress.Survey(tilefarm).of(job).can_resume:
        return
    _refuse_a_clash(tilefarm, job)
    with locked(job.folder):
        job.cancel_mark.unlink(missing_ok=True)
        job.error, job.is_handed_over = "", False
        _in_background(tilefarm, job)


def cancel(tilefarm: str, job: Job) -> None:
    """A mark reaches an export on any machine, and the lock waits until that has seen it."""
    job.cancel_mark.touch()
    with locked(job.folder):
        try:
            queues.take_back(tilefarm, Job.load(job.folder))
        except Refusal:
            job.cancel_mark.unlink(missing_ok=True)
            raise


def remove(tilefarm: str, job: Job) -> None:
    if progress.Survey(tilefarm).of(job).is_in_hand:
        raise Refusal("The farm may still need this job's export. Cancel the job first")
    shutil.rmtree(job.folder)


def _refuse_a_clash(tilefarm: str, job: Job) -> None:
    """A spool would refuse it too, but only after the export, and Slurm would not."""
    survey = progress.Survey(tilefarm)
    for other in jobs_in(job.folder.parent, Path(job.blend)):
        overlaps = other.frame_names == job.frame_names and other.first <= job.last and job.first <= other.last
        if not overlaps or other.folder == job.folder:
            continue
        found = survey.of(other)
        if found.is_in_hand:
            raise Refusal(f"The job “{other.title}” still writes these frames. Cancel it, or change the output path")
        if other.submitted > job.submitted and (found.done > 0 or other.is_handed_over):
            raise Refusal(f"This would replace frames of the later job “{other.title}”. To do so, remove that one")


def _in_background(tilefarm: str, job: Job) -> None:
    job.save()
    if os.fork() != 0:
        return
    try:
        os.setsid()
        if not job.frames_folder:
            _export(tilefarm, job)
        if not job.cancel_mark.exists():
            queues.hand_over(tilefarm, job)
            job.is_handed_over = True
    except (Refusal, OSError) as error:
        job.error = manifests.without_copy(str(error), job.folder, job.name)
    except Exception:
        job.error = traceback.format_exc()
    finally:
        try:
            job.save()
        finally:
            os._exit(0)


def _export(tilefarm: str, job: Job) -> None:
    log = job.folder / "export.log"
    command = [tilefarm, "export", str(job.copy_folder / SOURCE), f"--to={job.export}"]
    with log.open("wb") as file, subprocess.Popen(command, stdout=file, stderr=file) as export:
        while export.poll() is None:
            if job.cancel_mark.exists():
                export.terminate()
                return
            time.sleep(0.1)
    if export.returncode != 0:
        said = complaint(log.read_text(errors="replace"), export.returncode)
        raise Refusal(manifests.without_copy(said, job.copy_folder, job.name))

    outputs = _outputs(tilefarm, job)
    order = {"order": "spread"} if job.spread else {}
    patterns = [manifests.pattern(output, job.folder) for output in outputs]
    manifests.write(job.manifest, {"scene": f"./{job.export.name}", "output": patterns} | order)
    job.frames_folder = str(outputs[0].parent)
    job.save()
    shutil.rmtree(job.copy_folder)


def _outputs(tilefarm: str, job: Job) -> list[Path]:
    # Only the settings count, since its verdict is on folders that go unused. Denoising would add its raw images.
    ended = run(tilefarm, "check", job.export, "--set=denoise=false", "--json")
    settings = json.loads(ended.stdout or "{}").get("settings")
    if settings is None:
        raise Refusal(complaint(ended.stderr, ended.returncode))
    outputs = [manifests.rebased(it, job.output_path, job.folder, Path(job.blend).parent) for it in settings["output"]]
    # In a manifest, a # of the file's own name would be taken for the frame's number.
    outputs = [it.with_name(it.name.replace(job.name, job.name.replace("#", "_"), 1)) for it in outputs]
    movie = [manifests.movie_beside(outputs[0], job.name, job.first, job.last)] if job.movie else []
    return outputs + movie
