"""Reports against the truth: BLEU-4 and ROUGE-L of their text, and each field by itself."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import mean
from typing import Any

import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from pipelines.describe.ask import BATCH
from pipelines.describe.correct import as_answered, corrected, from_masks
from pipelines.describe.report import SceneReport
from pipelines.limits import default_limits
from pipelines.training.language.examples import Example
from pipelines.video.detect import Shot, detect
from pipelines.video.scenes import grade
from serving.catalogue import Predictor
from serving.language.reply import Describer

FIELDS = ("cabin", "space", "scene", "lighting", "objects", "people", "level")
COMMONEST, UNTUNED, TUNED, CORRECTED = "commonest", "untuned", "tuned", "corrected"


@dataclass(frozen=True)
class Trial:
    """One picture's reports. `written` is by column, and None where the model's answer was no report."""

    truth: SceneReport
    masks: SceneReport
    written: dict[str, SceneReport | None]


def run_trials(examples: Iterable[Example], segmenter: Predictor, describers: dict[str, Describer]) -> list[Trial]:
    trials, pending, limits = [], iter(examples), default_limits()
    while batch := [example() for _, example in zip(range(BATCH), pending, strict=False)]:
        pictures = [one.picture for one in batch]
        replies = {name: describer.describe(pictures, lambda *_: None) for name, describer in describers.items()}
        for index, one in enumerate(batch):
            height, width, _ = one.picture.shape
            masks = from_masks(grade(detect(segmenter, Shot(0.0, one.picture, (width, height))), limits))
            answers = {name: own[index].answer for name, own in replies.items()}
            written = {name: as_answered(answer, name) if answer else None for name, answer in answers.items()}
            if TUNED in written:
                said = written[TUNED]
                written[CORRECTED] = corrected(said, masks) if said and not masks.unusable else masks
            trials.append(Trial(as_answered(one.answer, "truth"), masks, written))
    return trials


def figures(trials: Sequence[Trial]) -> dict[str, dict[str, float]]:
    """By column and then by row, out of 100. A list is right only if all of it is, sides included."""
    truths = [trial.truth for trial in trials]
    usual = {field: _commonest(getattr(truth, field) for truth in truths) for field in FIELDS}
    columns: dict[str, list[SceneReport | None]] = {COMMONEST: [replace(truths[0], **usual)] * len(trials)}
    columns |= {name: [trial.written[name] for trial in trials] for name in trials[0].written}
    return {name: _scores(reports, truths) for name, reports in columns.items()}


def contradicts(report: SceneReport, masks: SceneReport) -> bool:
    """In a field that the masks decide, or by a sentence on people where they show none."""
    decided = all(getattr(report, field) == getattr(masks, field) for field in ("objects", "scene", "level"))
    return not decided or bool(report.people) != bool(masks.people)


def _commonest(values: Iterable[Hashable]) -> Any:
    return Counter(values).most_common(1)[0][0]


def _scores(reports: Sequence[SceneReport | None], truths: Sequence[SceneReport]) -> dict[str, float]:
    pairs = list(zip(reports, truths, strict=True))
    texts, references = [report.text if report else "" for report in reports], [truth.text for truth in truths]
    rouge = RougeScorer(["rougeL"])
    scores = {
        "BLEU-4": sacrebleu.corpus_bleu(texts, [references]).score,
        "ROUGE-L": 100 * mean(rouge.score(*pair)["rougeL"].fmeasure for pair in zip(references, texts, strict=True)),
    }
    for field in FIELDS:
        scores[field] = 100 * mean(getattr(report, field, None) == getattr(truth, field) for report, truth in pairs)
    named = [(set(report.objects if report else ()), set(truth.objects)) for report, truth in pairs]
    total = sum(len(said) + len(true) for said, true in named)
    return scores | {"objects F1": 200 * sum(len(said & true) for said, true in named) / total if total else 100.0}
