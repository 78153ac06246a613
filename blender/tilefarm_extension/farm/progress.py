"""How far a job has come, by its folder, its queue and its frames."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from . import manifests, queues, records
from .commands import Refusal, complaint, json_of
from .job import Job

ACTIVE = ("EXPORTING", "WAITING", "HELD", "RUNNING", "UNKNOWN")


@dataclass
class Progress:
    state: str
    message: str = ""
    done: int = 0
    fraction: float = 0.0
    flagged: int = 0
    eta_seconds: float = 0.0
    can_cancel: bool = False

    @property
    def can_resume(self) -> bool:
        return self.state in ("FAILED", "CANCELLED")

    @property
    def is_in_hand(self) -> bool:
        """A job whose queue is gone for good must not stand in the way for ever."""
        return self.can_cancel and self.state != "UNKNOWN"


class Survey:
    """Asks each spool once, however many jobs are in it."""

    def __init__(self, tilefarm: str) -> None:
        self.tilefarm = tilefarm
        self.spools: dict[str, list[queues.Ticket]] = {}

    def of(self, job: Job) -> Progress:
        # A later job may replace these frames, and this one is done all the same.
        kept = job.folder / "done.json"
        with suppress(OSError, ValueError, TypeError):
            return Progress(**records.read(kept))
        try:
            progress = self._ask(job)
        except (Refusal, OSError) as error:
            progress = Progress("UNKNOWN", str(error))
        if progress.state == "DONE":
            with suppress(OSError):
                records.write(kept, asdict(progress))
        # A bundle is in the hands of a farm that is not known here.
        is_ours = job.target != "OPENJD" or progress.state == "EXPORTING"
        return replace(progress, can_cancel=is_ours and progress.state in ACTIVE)

    def _ask(self, job: Job) -> Progress:
        if not job.is_handed_over:
            if job.is_locked():
                exported = len(list(job.export.glob("frames/*.json")))
                return Progress("EXPORTING", done=exported, fraction=exported / job.count)
            # It may have ended since its record was read.
            job = Job.load(job.folder)
        if job.is_handed_over:
            try:
                return {"SLURM": self._in_slurm, "OPENJD": self._as_bundle}.get(job.target, self._in_spool)(job)
            except Refusal as refusal:
                return self._by_frames(job, "UNKNOWN", str(refusal))
        if job.cancel_mark.exists():
            return Progress("CANCELLED")
        return Progress("FAILED", job.error or "The export was interrupted. Resume it")

    def _in_spool(self, job: Job) -> Progress:
        ticket = queues.ticket_of(job, self.spools.get(job.spool, []))
        if ticket is None:
            self.spools[job.spool] = queues.tickets(self.tilefarm, job.spool)
            ticket = queues.ticket_of(job, self.spools[job.spool])
        if ticket is None:
            return self._by_frames(job, "FAILED", f"It is no longer in the spool {job.spool}. Resume it")
        said = manifests.without_copy(ticket["message"] or "", job.folder, job.name)
        match ticket["state"]:
            case "done":
                return Progress("DONE", done=job.count, fraction=1.0, flagged=ticket["frames_flagged"])
            case "running":
                return _counted(self._status(job), "RUNNING")
            case "waiting":
                return Progress("WAITING", _runners_complaint(job) or said)
            case "held":
                return Progress("HELD", "It is held in the spool until somebody releases it")
            case "cancelled":
                return Progress("CANCELLED")
        return Progress("FAILED", said)

    def _in_slurm(self, job: Job) -> Progress:
        if states := queues.slurm_states(job):
            return self._by_frames(job, "WAITING" if states == {"PENDING"} else "RUNNING")
        if job.cancel_mark.exists():
            return self._by_frames(job, "CANCELLED")
        logs = "the logs are in the folder “slurm” beside the frames"
        return self._by_frames(job, "FAILED", f"Slurm's tasks have ended, and some frames are not there; {logs}")

    def _as_bundle(self, job: Job) -> Progress:
        progress = self._by_frames(job, "BUNDLED", f"Give {job.bundle} to your farm's submitter")
        has_begun = progress.state == "BUNDLED" and progress.fraction > 0
        return replace(progress, state="RUNNING", message="") if has_begun else progress

    def _by_frames(self, job: Job, state: str, message: str = "") -> Progress:
        """The state and the message hold unless every frame is there."""
        status = self._status(job)
        if status["done"] == status["total"] and state != "RUNNING":
            return _counted(status, "DONE")
        failures = (f"Frame {it['frame']}: {it.get('reason')}" for it in status["frames"] if it["state"] == "failed")
        return _counted(status, state, next(failures, message))

    def _status(self, job: Job) -> Any:
        return json_of(self.tilefarm, "status", job.manifest, "--json")


def _counted(status: Any, state: str, message: str = "") -> Progress:
    return Progress(state, message, status["done"], status["fraction"], status["flagged"], status["eta_seconds"] or 0.0)


def _runners_complaint(job: Job) -> str:
    """A runner that finds no usable card leaves its jobs waiting."""
    log = queues.runner_log(job)
    said = log.read_text(errors="replace") if log.exists() else ""
    return complaint(said, 1) if "\nerror: " in f"\n{said}" else ""
