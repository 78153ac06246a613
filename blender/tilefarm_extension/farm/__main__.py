"""What Blender asks of the farm.

    python -m farm TILEFARM list JOBS_FOLDER BLEND
    python -m farm TILEFARM start FOLDER RECORD
    python -m farm TILEFARM cancel|resume|remove|run|report FOLDER

An answer goes to standard output, and a refusal to standard error.
"""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from . import queues, submission
from .commands import Refusal, output_of
from .job import Job, jobs_in
from .progress import Survey


def row(survey: Survey, job: Job) -> dict[str, object]:
    progress = survey.of(job)
    return asdict(progress) | {
        "name": str(job.folder),
        "title": job.title,
        "target": job.target,
        "submitted": str(job.submitted),
        "count": job.count,
        "frames_folder": job.frames_folder,
        "can_resume": progress.can_resume,
    }


def report(tilefarm: str, job: Job) -> None:
    page = job.folder / "report.html"
    output_of(tilefarm, "report", job.manifest, f"--to={page}")
    print(page)


ACTIONS = {
    "cancel": submission.cancel,
    "resume": submission.resume,
    "remove": submission.remove,
    "run": queues.start_runner,
    "report": report,
}


def main(tilefarm: str, action: str, folder: str, detail: str = "") -> None:
    if action == "list":
        survey = Survey(tilefarm)
        print(json.dumps([row(survey, job) for job in jobs_in(Path(folder), Path(detail))]))
    elif action == "start":
        submission.start(tilefarm, Job(Path(folder), **json.loads(detail)))
    else:
        ACTIONS[action](tilefarm, Job.load(Path(folder)))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (Refusal, OSError) as error:
        sys.exit(f"error: {error}")
