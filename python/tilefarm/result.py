"""What a run's events add up to."""

from dataclasses import dataclass, field
from pathlib import Path

from . import events


@dataclass
class JobResult:
    """What became of one job. A manifest with `models` has a job for each."""

    name: str
    status: str | None = None
    """As in `job_finished`, such as `done` or `bad_input`. It is `None` after a kill or a dry run."""
    message: str | None = None
    outputs: dict[int, list[Path]] = field(default_factory=dict)
    """The files of each frame, whether this run wrote them or found them finished."""
    skipped: list[int] = field(default_factory=list)
    """The frames that were finished already."""
    failed: dict[int, str] = field(default_factory=dict)
    """The frames that cannot be rendered, and why."""
    warnings: list[str] = field(default_factory=list)
    movie: Path | None = None
    """If this run made it."""

    @property
    def ok(self) -> bool:
        return self.status == "done"

    def record(self, event: events.Event) -> None:
        match event:
            case events.FrameFinished():
                self.outputs[event.frame] = event.outputs
            case events.FrameSkipped():
                self.skipped.append(event.frame)
                self.outputs[event.frame] = event.outputs
            case events.FrameFailed():
                self.failed[event.frame] = event.message
            case events.MovieFinished():
                self.movie = Path(event.path)
            case events.Warning():
                self.warnings.append(event.message)
            case events.JobFinished():
                self.status, self.message = event.status, event.message


@dataclass(frozen=True)
class Result:
    """How a run ended. `jobs` are in the order in which they were first heard of."""

    exit_code: int
    jobs: list[JobResult]

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def outputs(self) -> list[Path]:
        """The files of all finished frames, by job and then by frame."""
        return [path for job in self.jobs for frame in sorted(job.outputs) for path in job.outputs[frame]]
