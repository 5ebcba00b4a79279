"""Video hazards followed from run to run. Nothing is said about a place that a run did not have in view."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines import spans
from pipelines.change.steps import Course
from pipelines.facts import Hazard
from pipelines.synopsis import Synopsis

# A hazard's range ends where the camera's view did, and no two runs stop on the same spot.
SLACK_M = 0.5


@dataclass(frozen=True, eq=False)
class Followed:
    """`seen_again_by` is the next run that saw it too, whose sighting then stands for it."""

    run: Synopsis
    hazard: Hazard
    course: Course
    seen_again_by: Synopsis | None


class _Elsewhen(NamedTuple):
    """What the runs on one side in time say of a hazard's place: the nearest to see one there, and at what rank."""

    covered: bool
    run: Synopsis | None = None
    rank: int = 0


def follow_hazards(runs: Sequence[Synopsis]) -> list[Followed]:
    """Every hazard of these inspections of one track, which are oldest first."""
    found = []
    for run, earlier, later in zip(runs, _others(runs), list(_others(runs[::-1]))[::-1], strict=True):
        for hazard, before, since in zip(run.hazards, earlier, later, strict=True):
            if since.covered and not since.run:
                course = Course.NOT_SEEN_AGAIN
            elif before.run:
                course = Course.WORSE if hazard.level.rank > before.rank else Course.PERSISTING
            else:
                course = Course.NEW if before.covered else Course.UNKNOWN
            found.append(Followed(run, hazard, course, since.run))
    return found


def same_in(run: Synopsis, hazard: Hazard) -> Hazard | None:
    """The nearest of a run's hazards that `follow_hazards` takes for this one."""
    alike = [it for it in run.hazards if it.kind == hazard.kind]
    places_m = np.reshape([_place_m(it) for it in alike], (-1, 3))
    same = np.flatnonzero(_same_place(places_m, hazard, run.limits.camera_view_m))
    return alike[same[np.abs(places_m[same, 2] - _place_m(hazard)[2]).argmin()]] if len(same) else None


def _others(runs: Sequence[Synopsis]) -> Iterator[list[_Elsewhen]]:
    """For each run's hazards, from the runs listed before it."""
    watched = spans.merged([])
    seen: dict[str, np.ndarray] = defaultdict(lambda: np.empty((0, 5)))
    for number, run in enumerate(runs):
        facts = []
        for hazard in run.hazards:
            (low_m, high_m, _), known = _place_m(hazard), seen[hazard.kind]
            same = known[_same_place(known[:, :3], hazard, run.limits.camera_view_m), 3:].astype(int)
            covered = bool(((watched[:, 0] <= low_m + SLACK_M) & (high_m - SLACK_M <= watched[:, 1])).any())
            facts.append(_Elsewhen(covered, runs[same[-1, 0]], same[-1, 1]) if len(same) else _Elsewhen(covered))
        yield facts
        for hazard in sorted(run.hazards, key=lambda it: it.level.rank):
            seen[hazard.kind] = np.vstack([seen[hazard.kind], (*_place_m(hazard), number, hazard.level.rank)])
        watched = spans.merged([*watched, *((it.from_m, it.to_m) for it in run.watched if it.usable)])


def _same_place(places_m: np.ndarray, hazard: Hazard, view_m: float) -> np.ndarray:
    """Each likeliest spot is good to half the view. A long hazard has no one spot, and shares most of its range.

    Sides are no help, since they swap on the way back.
    """
    (lows_m, highs_m, spots_m), (low_m, high_m, spot_m) = places_m.T, _place_m(hazard)
    overlap_m = np.minimum(highs_m, high_m) - np.maximum(lows_m, low_m)
    mostly = overlap_m >= np.minimum(highs_m - lows_m, high_m - low_m) / 2
    return (overlap_m >= 0) & (mostly | (np.abs(spots_m - spot_m) <= view_m))


def _place_m(hazard: Hazard) -> np.ndarray:
    """From, to and the likeliest spot; NaN without a chainage."""
    return np.array([hazard.from_m, hazard.to_m, hazard.chainage_m], float)
