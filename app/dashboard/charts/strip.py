"""What the strip component draws for a stretch of track. However long that is, it gets about as much."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from app.dashboard.charts.base import ABNORMAL, chainage_ticks, worst_in_bins
from app.dashboard.look import KIND, LEVEL, STATUS
from pipelines import spans
from pipelines.grading import Status
from pipelines.line import ABUTTING_M, SEVERITY, Sighted, Track
from pipelines.reports.footage import range_words

# A bar is then three pixels wide on a laptop, and a mark has room for its sign.
MOST_BARS = 360
MOST_MARKS = 100
# Gaps closer together than this share of the view are drawn as one.
FINEST_SHARE = 1 / 1500
# Five rings.
LEAST_WINDOW_M = 6.0
# The tops of lanes and of their bars, as multiples of the limit. Marks go above the bars of steps.
STEPS_TOP, OVALITY_TOP = 2.0, 1.25
BAR_TOP = 1.2

Window = tuple[float, float]


@dataclass(frozen=True)
class Mark:
    """`place` is what a click adds to the page's address."""

    at_m: float
    style: str
    sign: str
    label: str
    words: str
    place: dict[str, str]
    range_m: Window | None = None


@dataclass(frozen=True)
class Lane:
    """`known` and `unknown` are its words outside and inside `gaps`. `rows` is its height, and `limit` a share of that.

    A bar is its two ends, its height, its style, the place that a click on it goes to (None: the pointer's), and words.
    """

    name: str
    scale: str
    rows: float
    known: str
    unknown: str
    gaps: list[list[float]]
    bars: list[tuple] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    mark_rows: int = 1
    limit: float | None = None


def extent_m(track: Track) -> Window:
    """With a margin, which shows that nothing is known beyond the ends."""
    low_m, high_m = track.extent_m
    margin_m = max(0.02 * (high_m - low_m), (LEAST_WINDOW_M - (high_m - low_m)) / 2)
    return low_m - margin_m, high_m + margin_m


def strip(track: Track, window: Window, closed: Mapping[str, str]) -> dict[str, Any]:
    """`closed` gives the state of each hazard that people have closed, by `Sighted.id`."""
    return dict(_strip(track, window, tuple(closed.items())))


@lru_cache(maxsize=16)
def _strip(track: Track, window: Window, closed: tuple[tuple[str, str], ...]) -> dict[str, Any]:
    rings = track.rings
    rings = rings[(rings["to_m"] > window[0]) & (rings["from_m"] < window[1])]
    lanes = [
        _video(track, window, dict(closed)),
        _steps(track, rings, window),
        *([_change(track, window)] if len(track.compared) else []),
        _ovality(rings, window),
        _coverage(track, rings, window),
    ]
    return {
        "name": track.name,
        "from_m": window[0],
        "to_m": window[1],
        "extent_m": extent_m(track),
        "least_m": LEAST_WINDOW_M,
        "ticks": chainage_ticks(window[0], window[1] - 0.05 * (window[1] - window[0]), most=10),
        "lanes": [vars(lane) | {"marks": list(map(vars, lane.marks))} for lane in lanes],
    }


def at(chainage_m: float, **more: object) -> dict[str, str]:
    return {"at": f"{chainage_m:.2f}"} | {name: str(value) for name, value in more.items()}


def hazard_where(sighted: Sighted, closed: Mapping[str, str]) -> str:
    since = closed.get(sighted.id) or "a later run has passed here" * sighted.passed_since
    return " · ".join(filter(None, (range_words(sighted.from_m, sighted.to_m), str(sighted.run.record.when), since)))


def _video(track: Track, window: Window, closed: Mapping[str, str]) -> Lane:
    shown = [it for it in track.hazards if it.to_m > window[0] and it.from_m < window[1]]
    shown.sort(key=lambda it: it.id in closed)
    places_m = np.clip([it.chainage_m for it in shown], *window)
    marks = []
    for sighted in (shown[row] for row in sorted(worst_in_bins(places_m, -np.arange(len(shown)), MOST_MARKS))):
        hazard = sighted.hazard
        style = hazard.level + " faded" * (sighted.passed_since or sighted.id in closed)
        label = hazard.kind.replace("_", " ").capitalize() + (f", {closed[sighted.id]}" if sighted.id in closed else "")
        words = f"{hazard.what}, level {hazard.level} · {hazard_where(sighted, closed)}"
        ends_m, place = (sighted.from_m, sighted.to_m), at(sighted.chainage_m, hazard=sighted.id)
        marks.append(Mark(sighted.chainage_m, style, LEVEL[hazard.level].sign, label, words, place, ends_m))
    unknown = "Not filmed, or no usable picture: hazards are unknown"
    return Lane("Video", "hazards", 2, "Filmed", unknown, _gaps(track.watched, window), marks=marks, mark_rows=2)


def _steps(track: Track, rings: pd.DataFrame, window: Window) -> Lane:
    def words(ring: Any) -> str:
        step = f"{KIND[ring.kind].lower()} step {ring.step_mm:+.1f} mm, {STATUS[ring.status].label.lower()}"
        return f"Ring {ring.ring}, {step} · {track.surveys[ring.survey].record.when}"

    drawn = _against_limit(rings, window, STEPS_TOP, lambda ring: f"{abs(ring.step_mm):.1f} mm", words)
    return Lane("Steps", "dashes: limit", 2.5, "", "No step measured", **drawn)


def _change(track: Track, window: Window) -> Lane:
    changes = track.changes[track.changes["chainage_m"].between(*window)]
    weight = changes["change_mm"].abs().to_numpy() + 1000 * changes["worse"].to_numpy()
    rows = worst_in_bins(changes["chainage_m"].to_numpy(), weight, MOST_MARKS)
    marks = [
        Mark(
            change.chainage_m,
            Status.NEAR_LIMIT if change.worse else "ok",
            "↗" if change.worse else "↘",
            f"{abs(change.change_mm):.1f} mm",
            f"Ring {change.ring}, {KIND[change.kind].lower()} step from {change.before_mm:+.1f} to "
            f"{change.after_mm:+.1f} mm",
            at(change.chainage_m, survey=change.after, reading=change.reading),
        )
        for change in _rows(changes.iloc[rows[np.argsort(-weight[rows])]])
    ]
    words = "No change detected since the survey before", "Not compared: change is unknown"
    return Lane("Change", "", 1, *words, _gaps(track.compared, window), marks=marks)


def _ovality(rings: pd.DataFrame, window: Window) -> Lane:
    def words(ring: Any) -> str:
        return f"Ring {ring.ring}, ovality {ring.ovality_permille:.1f} ‰, {STATUS[ring.status].label.lower()}"

    rings = rings.assign(share=rings["ovality_share"], status=rings["ovality_status"])
    drawn = _against_limit(rings, window, OVALITY_TOP, lambda ring: f"{ring.ovality_permille:.1f} ‰", words)
    return Lane("Ovality", "", 1.3, "", "Ovality not measured", **drawn)


def _against_limit(
    rings: pd.DataFrame, window: Window, top: float, label: Callable[[Any], str], words: Callable[[Any], str]
) -> dict[str, Any]:
    """A lane's gaps, bars, marks and limit, from each ring's `share` of that limit and its `status`."""
    measured = rings[rings["share"].notna()]
    places_m, shares = measured["chainage_m"].to_numpy(), measured["share"].to_numpy()
    # By status first: an uncertain step can be near its limit while a larger one is not.
    severity = np.select([measured["status"] == status for status in ABNORMAL], [SEVERITY[it] for it in ABNORMAL])
    weight, abnormal = severity + shares / (1 + shares), np.flatnonzero(severity)
    worst = measured.iloc[worst_in_bins(places_m, weight, MOST_BARS)]
    heights = worst["share"].clip(upper=BAR_TOP) / top
    marked = abnormal[worst_in_bins(places_m[abnormal], weight[abnormal], MOST_MARKS)]
    return {
        "gaps": _gaps(spans.merged(measured[["from_m", "to_m"]].to_numpy(), ABUTTING_M), window),
        "bars": _bars(worst, heights, worst["status"].tolist(), list(map(words, _rows(worst))), measured),
        "marks": [
            Mark(ring.chainage_m, ring.status, STATUS[ring.status].sign, label(ring), words(ring), at(ring.chainage_m))
            for ring in _rows(measured.iloc[marked[np.argsort(-weight[marked])]])
        ],
        "limit": 1 / top,
    }


def _coverage(track: Track, rings: pd.DataFrame, window: Window) -> Lane:
    least = rings.iloc[worst_in_bins(rings["chainage_m"].to_numpy(), -rings["measured_share"].to_numpy(), MOST_BARS)]
    words = [f"Ring {ring.ring}, {ring.measured_share:.0%} of readings measured" for ring in _rows(least)]
    bars = _bars(least, least["measured_share"], ["share"] * len(least), words, rings)
    return Lane(
        "Scan coverage", "", 1, "Scanned, with no rings found", "Not scanned", _gaps(track.scanned, window), bars
    )


def _rows(table: pd.DataFrame) -> list[Any]:
    return list(table.itertuples())


def _bars(shown: pd.DataFrame, heights: Any, styles: Any, words: list[str], among: pd.DataFrame) -> list[tuple]:
    """Each of `shown` stands for its neighbours in `among`, and is as wide as they are."""
    from_m, to_m = shown["from_m"].to_numpy(), shown["to_m"].to_numpy()
    goals: list[float | None] = [None] * len(shown)
    if len(shown) < len(among):
        low_m, high_m, places_m = among["chainage_m"].min(), among["chainage_m"].max(), shown["chainage_m"].to_numpy()
        bin_m = (high_m - low_m) / MOST_BARS
        start_m = low_m + bin_m * ((places_m - low_m) // bin_m).clip(max=MOST_BARS - 1)
        from_m, to_m, goals = np.minimum(from_m, start_m), np.maximum(to_m, start_m + bin_m), places_m.round(2).tolist()
    ends_m = from_m.round(2).tolist(), to_m.round(2).tolist()
    return list(zip(*ends_m, np.round(np.asarray(heights, float), 3).tolist(), styles, goals, words, strict=True))


def _gaps(known: np.ndarray, window: Window) -> list[list[float]]:
    gaps = np.concatenate([[-np.inf], known.ravel(), [np.inf]]).reshape(-1, 2).clip(*window)
    return spans.merged(gaps[gaps[:, 1] > gaps[:, 0]], FINEST_SHARE * (window[1] - window[0])).round(2).tolist()
