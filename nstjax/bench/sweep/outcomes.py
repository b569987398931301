"""How a trial ended, kept in its folder."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any, Literal

import pydantic

from nstjax.files.atomic import write_atomically

_FILE = "trial.json"


class Outcome(pydantic.BaseModel, frozen=True):
    """`asked` is the digest of all that was asked of it, with its inputs' checksums."""

    nstjax_trial: Literal[1] = 1
    asked: str = ""
    status: Literal["finished", "diverged", "failed", "unfinished"] = "unfinished"
    message: str = ""

    @property
    def is_final(self) -> bool:
        """A failure, such as a full disk, may pass. A divergence would only be repeated."""
        return self.status in ("finished", "diverged")


def digest(config: Any) -> str:
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()


def read_outcome(folder: Path, asked: str) -> Outcome:
    """Without one that fits, the trial runs again, and so continues from what its folder holds."""
    with contextlib.suppress(OSError, pydantic.ValidationError):
        if (outcome := Outcome.model_validate_json((folder / _FILE).read_bytes())).asked == asked:
            return outcome
    return Outcome()


def write_outcome(folder: Path, outcome: Outcome) -> None:
    folder.mkdir(exist_ok=True)
    write_atomically(folder / _FILE, outcome.model_dump_json(indent=2).encode() + b"\n")


def has_outcome(folder: Path) -> bool:
    return (folder / _FILE).exists()


def forget_outcome(folder: Path) -> None:
    (folder / _FILE).unlink(missing_ok=True)
