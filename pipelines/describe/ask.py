"""Asking the language model about moments of footage, and writing down each reply."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipelines.describe.journal import Said, add_to_journal, read_journal
from pipelines.errors import InputError
from pipelines.video.result import Source
from pipelines.work import Progress, part_of
from serving.catalogue import ModelError
from serving.language.reply import Describer, Reply

# A token for eight pictures costs little more than for one.
BATCH = 8
# After this many failures in a row the server is taken to be down, and the rest do not each wait out their deadline.
MOST_FAULTS = 2 * BATCH
# A live recording stands still where it could not be written, and an older picture must not speak for the moment.
RECORDED_WITHIN_S = 0.01
NOT_RECORDED = "Its picture is not in the recording."


@dataclass(frozen=True)
class Question:
    source: Source
    time_s: float


def unanswered(source: Source, times_s: Iterable[float], model: str) -> list[Question]:
    """A fault is no answer, and nor is another model's."""
    answered = {time_s for time_s, said in read_journal(source.folder).items() if said.answer and said.model == model}
    return [Question(source, time_s) for time_s in times_s if time_s not in answered]


def ask(describer: Describer, questions: Sequence[Question], progress: Progress) -> None:
    """Each batch is written down as it comes, so a run that is stopped loses no more than one."""
    faults, given_up = 0, None
    for start in range(0, len(questions), BATCH):
        batch = questions[start : start + BATCH]
        progress(start / len(questions), f"Writing scene reports: {start:,} of {len(questions):,}")
        replies = dict.fromkeys(batch, given_up or Reply(fault=NOT_RECORDED))
        pictures = {} if given_up else {one: seen for one in batch if (seen := _picture(one)) is not None}
        if pictures:
            try:
                heard = describer.describe(list(pictures.values()), part_of(progress, start / len(questions), 0))
            except ModelError as fault:
                given_up = Reply(fault=str(fault))
                heard = [given_up] * len(pictures)
            replies.update(zip(pictures, heard, strict=True))
            faults = 0 if any(reply.answer for reply in heard) else faults + len(heard)
            given_up = heard[-1] if faults >= MOST_FAULTS else given_up
        news: dict[Path, list[Said]] = {}
        for one, reply in replies.items():
            said = Said(time_s=one.time_s, model=describer.model, answer=reply.answer, fault=reply.fault)
            news.setdefault(one.source.folder, []).append(said)
        for folder, own in news.items():
            add_to_journal(folder, own)


def _picture(question: Question) -> np.ndarray | None:
    from av import FFmpegError

    from pipelines.video.stills import shown_at, still

    source, time_s = question.source, question.time_s
    try:
        if source.kind != "live":
            return still(source, time_s)
        shot = shown_at(source.media, time_s)
    except (InputError, FFmpegError):
        return None
    return shot.picture if shot and abs(shot.time_s - time_s) <= RECORDED_WITHIN_S else None
