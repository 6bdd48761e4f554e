"""The admin's previews. Each is a folder under DATA_DIR, through which a server and a command of its own talk.

| File | Written by | Holds |
|---|---|---|
| `request.json` | The server | The proposed change, if any |
| `lock` | The command | Nothing. It is locked for as long as the command lives, so a crash shows at once |
| `progress.json` | The command | The phase, and the passes done |
| `changes.csv`, `result.json` | The command, or the server if it cannot start that | The outcome |
"""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, Self

from django.conf import settings
from filelock import FileLock, Timeout

from directories.admin.proposals import Proposal
from directories.uploads import KEPT_SECONDS
from links.errors import Refusal

MOST_AT_ONCE = 2  # Each can take a core, and as much memory as a build's worker.
START_SECONDS = 60  # A command that has not begun by now never will.
LOCK_SECONDS = 10

REQUEST, PROGRESS, RESULT, CHANGES = "request.json", "progress.json", "result.json", "changes.csv"


class State(Enum):
    RUNNING = "running"
    ENDED = "ended"  # It has a result, which may be an error.
    DIED = "died"


def _all_folders() -> Path:
    return Path(settings.DATA_DIR) / "previews"


@dataclass(frozen=True)
class PreviewJob:
    """One preview. Only the user who asked for it can find it."""

    folder: Path

    @classmethod
    def find(cls, user_id: int, token: uuid.UUID) -> Self | None:
        job = cls(_all_folders() / f"{user_id}_{token}")
        return job if job.age < KEPT_SECONDS else None

    @classmethod
    def create(cls, user_id: int, proposal: Proposal | None) -> tuple["PreviewJob", bool]:
        """Return a job for a proposal, or for the changes now waiting, and whether its command is to be started.

        It is not if this user's same preview is running already, or if too many are, which its result then says.
        Expired jobs are deleted on the way.
        """
        _all_folders().mkdir(mode=0o700, exist_ok=True)
        with FileLock(_all_folders() / "lock", timeout=LOCK_SECONDS):
            jobs = [cls(folder) for folder in _all_folders().iterdir() if folder.is_dir()]
            running = [job for job in jobs if job.state is State.RUNNING]
            for job in jobs:
                if job.age >= KEPT_SECONDS and job not in running:
                    shutil.rmtree(job.folder, ignore_errors=True)
            for job in running:
                if job.user_id == user_id and job.proposal == proposal:
                    return job, False

            job = cls(_all_folders() / f"{user_id}_{uuid.uuid4()}")
            job.folder.mkdir()
            job.write(REQUEST, {"proposal": proposal and proposal._asdict()})
            if len(running) < MOST_AT_ONCE:
                return job, True
            job.fail(f"{len(running)} previews were running already, and no more may. Try again in a minute.")
            return job, False

    @property
    def user_id(self) -> int:
        return int(self.folder.name.partition("_")[0])

    @property
    def token(self) -> str:
        return self.folder.name.partition("_")[2]

    @property
    def proposal(self) -> Proposal | None:
        stored = self.read(REQUEST).get("proposal")
        return Proposal(**stored) if stored else None

    @property
    def age(self) -> float:
        """The seconds since it was asked for."""
        with suppress(FileNotFoundError):
            return time.time() - (self.folder / REQUEST).stat().st_mtime
        return float("inf")

    @property
    def has_begun(self) -> bool:
        return (self.folder / PROGRESS).exists()

    @property
    def state(self) -> State:
        if (self.folder / RESULT).exists():
            return State.ENDED
        if not self.has_begun:
            return State.RUNNING if self.age < START_SECONDS else State.DIED
        try:
            # A short wait, because another request may be looking too.
            with FileLock(self.folder / "lock", timeout=0.05, poll_interval=0.01):
                return State.ENDED if (self.folder / RESULT).exists() else State.DIED
        except Timeout:
            return State.RUNNING

    @contextmanager
    def running(self) -> Iterator[None]:
        """Show the job as running until the block ends, or this process does."""
        if not (self.folder / REQUEST).exists():
            raise Refusal(f"{self.folder} holds no preview. To make one by hand, run build_links --dry-run.")
        with FileLock(self.folder / "lock", timeout=LOCK_SECONDS):
            self.write(PROGRESS, {})
            yield

    def fail(self, why: str) -> None:
        self.write(RESULT, {"error": why})

    def read(self, name: str) -> dict[str, Any]:
        """Return one of the JSON files, or nothing if it is not there yet."""
        with suppress(FileNotFoundError):
            return json.loads((self.folder / name).read_bytes())
        return {}

    def write(self, name: str, content: dict[str, Any]) -> None:
        """Replace one of the JSON files, so that no reader sees half of it."""
        draft = self.folder / f"{name}.draft"
        draft.write_text(json.dumps(content))
        draft.replace(self.folder / name)
