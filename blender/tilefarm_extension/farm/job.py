"""One submission, and the folder that holds all that is known of it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal

from . import records

RECORD = "submission.json"
# The manifest beside a copy of the file.
SOURCE = "source.yaml"

Target = Literal["LOCAL", "SPOOL", "SLURM", "OPENJD"]


@dataclass
class Job:
    folder: Path
    blend: str
    title: str
    submitted: float
    first: int
    last: int
    count: int
    output_path: str
    # Two jobs that have the same write the same files.
    frame_names: str
    target: Target
    spool: str
    # For `queue add` or `submit`.
    flags: list[str]
    spread: bool
    movie: bool

    # The rest changes, and only under the lock.
    is_handed_over: bool = False
    # Empty until the export is whole.
    frames_folder: str = ""
    slurm_ids: list[str] = field(default_factory=list)
    error: str = ""

    @staticmethod
    def load(folder: Path) -> "Job":
        return Job(folder, **records.read(folder / RECORD))

    def fields(self) -> dict[str, object]:
        return {name: value for name, value in asdict(self).items() if name != "folder"}

    def save(self) -> None:
        records.write(self.folder / RECORD, self.fields())

    @property
    def name(self) -> str:
        return Path(self.blend).stem

    @property
    def export(self) -> Path:
        return self.folder / f"{self.name}.tfscene"

    @property
    def manifest(self) -> Path:
        return self.folder / f"{self.name}.yaml"

    @property
    def bundle(self) -> Path:
        return self.folder / f"{self.name}.openjd"

    @property
    def copy_folder(self) -> Path:
        return self.folder / "copy"

    @property
    def cancel_mark(self) -> Path:
        return self.folder / "cancelled"

    def is_locked(self) -> bool:
        with (self.folder / "lock").open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Whoever exports a job holds this, so a free lock shows that an export has died. A forked child keeps it."""
    with (folder / "lock").open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def jobs_in(folder: Path, blend: Path) -> list[Job]:
    """The newest first. Those of the files beside `blend` count, so that saving a new version hides none."""
    jobs = []
    for record in folder.glob(f"*/{RECORD}"):
        try:
            jobs.append(Job.load(record.parent))
        except (OSError, ValueError, TypeError):
            continue  # Another user's, a later release's, or damaged. It must not hide the rest.
    # A project that has moved takes its jobs along.
    own = (job for job in jobs if Path(job.blend).parent == blend.parent or not Path(job.blend).parent.exists())
    return sorted(own, key=lambda job: -job.submitted)
