"""What the language model said, kept beside the frames that it speaks of and removed with them.

Lines are only added, and a moment's last one counts. A live run's cannot always be made again, so a new field needs a
default and none may be renamed.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from models.language.answer import Answer

JOURNAL_FILE = "answers.jsonl"


class Said(BaseModel):
    """`model` was asked about the frame at `time_s`. `fault` says why there is no answer."""

    model_config = ConfigDict(frozen=True)

    time_s: float
    model: str
    answer: Answer | None = None
    fault: str | None = None


def read_journal(folder: Path) -> dict[float, Said]:
    """By time. A torn or damaged line is passed over, so that its moment is asked about again."""
    latest = {}
    with suppress(FileNotFoundError):
        for line in (folder / JOURNAL_FILE).read_bytes().splitlines():
            with suppress(ValidationError):
                said = Said.model_validate_json(line)
                latest[said.time_s] = said
    return latest


def add_to_journal(folder: Path, news: Iterable[Said]) -> None:
    # Each line starts by ending the one before, which a kill may have torn.
    with (folder / JOURNAL_FILE).open("ab", buffering=0) as file:
        file.write("".join(f"\n{said.model_dump_json(exclude_none=True)}" for said in news).encode())


def journal_size(folder: Path) -> int:
    """It changes with every answer."""
    with suppress(FileNotFoundError):
        return (folder / JOURNAL_FILE).stat().st_size
    return 0
