"""Giving an exported job to its queue, asking after it, and taking it back."""

import subprocess
from pathlib import Path
from typing import Any

from .commands import Refusal, complaint, json_of, output_of, run
from .job import Job

Ticket = dict[str, Any]


def hand_over(tilefarm: str, job: Job) -> None:
    if job.target == "LOCAL":
        Path(job.spool).mkdir(parents=True, exist_ok=True)
    match job.target:
        case "LOCAL" | "SPOOL":
            ticket = ticket_of(job, tickets(tilefarm, job.spool))
            if ticket is None:
                output_of(tilefarm, "queue", "add", job.spool, job.manifest, *job.flags)
            elif ticket["state"] in ("failed", "cancelled"):
                output_of(tilefarm, "queue", "retry", job.spool, ticket["id"])
            if job.target == "LOCAL":
                start_runner(tilefarm, job)
        case "SLURM":
            ended = run(tilefarm, "submit", "slurm", job.manifest, *job.flags)
            # Of several arrays, some may be in before one is refused.
            job.slurm_ids = ended.stdout.split()
            if ended.returncode != 0:
                take_back(tilefarm, job)
                raise Refusal(complaint(ended.stderr, ended.returncode))
        case "OPENJD":
            output_of(tilefarm, "submit", "openjd", job.manifest, f"--bundle={job.bundle}", *job.flags)


def take_back(tilefarm: str, job: Job) -> None:
    if job.slurm_ids:
        output_of("scancel", *job.slurm_ids)
    ticket = ticket_of(job, tickets(tilefarm, job.spool)) if job.spool and job.is_handed_over else None
    if ticket and ticket["state"] not in ("done", "failed", "cancelled"):
        output_of(tilefarm, "queue", "cancel", job.spool, ticket["id"])


def tickets(tilefarm: str, spool: str) -> list[Ticket]:
    if not Path(spool).is_dir():
        raise Refusal(f"The spool {spool} is not there. Is it mounted?")
    return list(json_of(tilefarm, "queue", "list", spool, "--json"))


def ticket_of(job: Job, among: list[Ticket]) -> Ticket | None:
    """By its manifest, since the id of a job that was forgotten may be another's by now."""
    return next((ticket for ticket in among if ticket["job"] == str(job.manifest)), None)


def slurm_states(job: Job) -> set[str]:
    """Those of its tasks that have not ended."""
    ended = run("squeue", "--noheader", "--format=%T", f"--jobs={','.join(job.slurm_ids)}")
    # Slurm forgets a job a few minutes after its end.
    if ended.returncode != 0 and "Invalid job id" not in ended.stderr:
        raise Refusal(complaint(ended.stderr, ended.returncode))
    return set(ended.stdout.split())


def start_runner(tilefarm: str, job: Job) -> None:
    """It ends when the spool is empty, or at once if this machine has a runner already."""
    command = [tilefarm, "queue", "run", job.spool, "--progress=none"]
    with runner_log(job).open("wb") as log:
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/", start_new_session=True)


def runner_log(job: Job) -> Path:
    return job.folder / "runner.log"
