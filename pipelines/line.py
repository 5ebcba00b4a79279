"""Inspections laid on their lines: for each track, the latest that is known about every place along it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pipelines import spans
from pipelines.change.comparison import Comparison
from pipelines.change.history import changed_joints, comparisons_of
from pipelines.errors import TunnelscopeError
from pipelines.facts import Hazard
from pipelines.grading import WELL_MEASURED_SHARE, Status
from pipelines.store import inspections
from pipelines.store.workspace import Workspace
from pipelines.synopsis import Synopsis, synopsis_of

# Surveys that abut, and rings that do, leave no gap worth the name.
ABUTTING_M = 0.05
SEVERITY = {Status.NOT_MEASURED: -1, Status.OK: 0, Status.NEAR_LIMIT: 1, Status.EXCEEDS: 2}


@dataclass(frozen=True, eq=False)
class Sighted:
    """A hazard that has a chainage. `passed_since` if a later run had its place in view."""

    run: Synopsis
    hazard: Hazard
    chainage_m: float
    from_m: float
    to_m: float
    passed_since: bool

    @property
    def id(self) -> str:
        return f"{self.run.record.id}.{self.hazard.id}"


@dataclass(frozen=True, eq=False)
class Track:
    """One chainage axis. `surveys` have a scan on it and `runs` have footage on it; both are newest first."""

    name: str
    surveys: tuple[Synopsis, ...]
    runs: tuple[Synopsis, ...]

    @cached_property
    def extent_m(self) -> tuple[float, float]:
        ends_m = [end for it in self.surveys if it.scan for end in (it.scan.start_m, it.scan.end_m)]
        ends_m += [end for run in self.runs for it in run.watched for end in (it.from_m, it.to_m)]
        ends_m += [end for it in self.hazards for end in (it.from_m, it.to_m)]
        return min(ends_m), max(ends_m)

    @cached_property
    def scanned(self) -> np.ndarray:
        return spans.merged([span for it in self.surveys if it.scan for span in it.scan.seen], ABUTTING_M)

    @cached_property
    def watched(self) -> np.ndarray:
        return _watched(self.runs)

    @cached_property
    def rings(self) -> pd.DataFrame:
        """In rising order, each from the newest survey there. One that barely saw a ring gives way to one that did.

        `survey` is a position in `surveys`. `kind`, `reading`, `step_mm`, `status` and `share` (of its limit) are the
        ring's worst step's. `ovality_share` is of its limit too, and `measured_share` is of the ring's readings.
        """
        tables = [
            _rings(survey, place) for place, survey in enumerate(self.surveys) if survey.scan and survey.scan.rings
        ]
        if not tables:
            return pd.DataFrame({name: np.empty(0) for name in _RING_COLUMNS})
        rings = {name: np.concatenate([table[name] for table in tables]) for name in _RING_COLUMNS}
        ends_m, kept = np.column_stack([rings["from_m"], rings["to_m"]]), np.zeros(len(rings["ring"]), bool)
        thin = (rings["measured_share"] < WELL_MEASURED_SHARE) & (rings["status"] != Status.EXCEEDS)
        turn = rings["survey"] + len(self.surveys) * (thin.astype(int) + np.isnan(rings["share"]))
        taken = spans.merged([])
        for rows in pd.Series(turn).groupby(turn).indices.values():
            free = np.asarray(rows)[~spans.holds(taken, rings["chainage_m"][rows])]
            kept[free] = True
            taken = spans.merged(np.concatenate([taken, ends_m[free]]), ABUTTING_M)
        return pd.DataFrame(rings)[kept].sort_values("chainage_m", ignore_index=True)

    @cached_property
    def hazards(self) -> tuple[Sighted, ...]:
        """Of every run, worst first: that a later run did not see one does not clear it."""
        found, later = [], spans.merged([])
        for run in self.runs:
            found += [
                Sighted(run, it, it.chainage_m, it.from_m, it.to_m, bool(spans.holds(later, it.chainage_m)))
                for it in run.hazards
                if it.chainage_m is not None and it.from_m is not None and it.to_m is not None
            ]
            later = spans.merged(np.concatenate([later, _watched([run])]))
        return tuple(sorted(found, key=lambda it: (-it.hazard.level.rank, it.passed_since)))

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return comparisons_of(self.surveys[0].workspace, self.surveys) if len(self.surveys) > 1 else []

    @cached_property
    def compared(self) -> np.ndarray:
        """Where the survey that `rings` shows was matched with an earlier one."""
        matched: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for it in self.comparisons:
            matched[it.after.record.id] += it.digest.shared_m
        ends_m = [np.empty((0, 2))]
        for place, survey in enumerate(self.surveys):
            if shared := matched.get(survey.record.id):
                own = self.rings[self.rings["survey"] == place]
                ends_m.append(
                    own.loc[spans.holds(spans.merged(shared), own["chainage_m"]), ["from_m", "to_m"]].to_numpy()
                )
        return spans.merged(np.concatenate(ends_m), ABUTTING_M)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """As `changed_joints` gives them, for the rings that `rings` shows."""
        ids = np.array([it.record.id for it in self.surveys], object)
        shown = pd.MultiIndex.from_arrays([ids[self.rings["survey"].to_numpy(int)], self.rings["ring"]])
        changed = changed_joints(self.comparisons)
        return changed[pd.MultiIndex.from_frame(changed[["after", "ring"]]).isin(shown)] if len(changed) else changed

    def comparison_at(self, survey: Synopsis, chainage_m: float) -> Comparison | None:
        """With the latest earlier survey that was matched there."""
        own = (it for it in self.comparisons if it.after is survey)
        return next((it for it in own if spans.holds(spans.merged(it.digest.shared_m), chainage_m)), None)

    def surveys_at(self, chainage_m: float) -> list[Synopsis]:
        """The one that `rings` shows there comes first, then the newest."""
        here = [it for it in self.surveys if it.scan and it.scan.start_m <= chainage_m <= it.scan.end_m]
        shown = self.rings.loc[(self.rings["from_m"] <= chainage_m) & (chainage_m < self.rings["to_m"]), "survey"]
        return sorted(here, key=lambda it: not (len(shown) and it is self.surveys[int(shown.iloc[0])]))

    def runs_at(self, chainage_m: float) -> list[Synopsis]:
        """Those that had the place in view with a usable picture, newest first."""
        return [run for run in self.runs if any(it.usable and it.from_m <= chainage_m <= it.to_m for it in run.watched)]


@dataclass(frozen=True, eq=False)
class Line:
    """`unplaced` belong to it, but some or all of each is on none of its axes.

    An inspection is a line `alone`, which then holds its id, if its line has no name or its chainage is `assumed`.
    """

    name: str
    tracks: tuple[Track, ...]
    unplaced: tuple[Synopsis, ...] = ()
    alone: str | None = None
    assumed: bool = False

    @property
    def members(self) -> list[Synopsis]:
        """Those on its axes."""
        return list(dict.fromkeys(it for track in self.tracks for it in (*track.surveys, *track.runs)))


def lines(synopses: Iterable[Synopsis]) -> list[Line]:
    """The most inspected first, and otherwise in the order of `synopses`."""
    named: dict[str, list[Synopsis]] = defaultdict(list)
    alone = []
    for it in synopses:
        record = it.record
        if record.line:
            named[record.line].append(it)
        elif tracks := _tracks([it]):
            alone.append(Line(record.name, tracks, (it,) * bool(why_unplaced(it)), record.id))
        if it.scan and it.scan.assumed:
            alone.append(Line(record.name, (Track(record.track, (it,), ()),), (), record.id, assumed=True))
    whole = [Line(name, _tracks(own), tuple(filter(why_unplaced, own))) for name, own in named.items()]
    return sorted(whole + alone, key=lambda line: -len(line.members))


def prepare(workspace: Workspace, inspection: str) -> None:
    """Work out a new inspection's synopsis and comparisons now, so that no page has to. A page reports any fault."""
    with suppress(TunnelscopeError):
        own = inspections.find(workspace, inspection)
        others = [it for it in inspections.newest_first(workspace) if (it.line, it.track) == (own.line, own.track)]
        comparisons_of(workspace, [synopsis_of(workspace, it) for it in (others if own.line else [own])])


def why_unplaced(synopsis: Synopsis) -> str:
    """Empty if all that it found has a real chainage."""
    if synopsis.fault:
        return "its results cannot be read"
    reasons = ["its scan's chainage is assumed"] * bool(synopsis.scan and synopsis.scan.assumed)
    if lost := sum(hazard.chainage_m is None for hazard in synopsis.hazards):
        reasons.append(f"{lost:,} of its hazards {'has' if lost == 1 else 'have'} no chainage")
    elif synopsis.footage and not _is_run(synopsis):
        reasons.append(
            "it is still being filmed" if synopsis.footage.running else "its footage's chainage is missing or assumed"
        )
    return " and ".join(reasons)


def _is_run(synopsis: Synopsis) -> bool:
    return bool(synopsis.watched) or any(hazard.chainage_m is not None for hazard in synopsis.hazards)


def _tracks(synopses: Sequence[Synopsis]) -> tuple[Track, ...]:
    newest = sorted(synopses, key=lambda it: (it.record.when, it.record.analysed_at), reverse=True)
    tracks = []
    for name in sorted({it.record.track for it in newest}):
        own = [it for it in newest if it.record.track == name]
        tracks.append(
            Track(name, tuple(it for it in own if it.scan and not it.scan.assumed), tuple(filter(_is_run, own)))
        )
    return tuple(track for track in tracks if track.surveys or track.runs)


def _watched(runs: Iterable[Synopsis]) -> np.ndarray:
    return spans.merged([(it.from_m, it.to_m) for run in runs for it in run.watched if it.usable], ABUTTING_M)


_RING_COLUMNS = (
    *("survey", "ring", "chainage_m", "from_m", "to_m", "kind", "reading", "step_mm", "status", "share"),
    *("ovality_permille", "ovality_status", "ovality_share", "measured_share"),
)


def _rings(survey: Synopsis, place: int) -> dict[str, np.ndarray]:
    table, limits = survey.tally.rings, survey.limits
    kinds = np.array(["inter", "intra"])

    def both(name: str, **how: object) -> np.ndarray:
        return np.array([table[f"{kind}_{name}"].to_numpy(**how) for kind in kinds])  # type: ignore[call-overload]

    step_mm, status = both("step_mm"), both("status")
    share = np.abs(step_mm) / np.array([[limits.step_mm(kind)] for kind in kinds])
    severity = sum(rank * (status == name) for name, rank in SEVERITY.items())
    worse = (severity + np.nan_to_num(share / (1 + share))).argmax(axis=0), np.arange(len(table))
    chainage_m, ovality = table["chainage_m"].to_numpy(), table["ovality_permille"].to_numpy()
    origin_m = chainage_m - table["along_m"].to_numpy()
    weights = np.array([sum(survey.tally.counts[kind].values()) for kind in kinds])
    return {
        "survey": np.full(len(table), place),
        "ring": table["ring"].to_numpy(),
        "chainage_m": chainage_m,
        "from_m": origin_m + table["start_m"].to_numpy(),
        "to_m": origin_m + table["end_m"].to_numpy(),
        "kind": kinds[worse[0]],
        "reading": both("reading", dtype=int, na_value=-1)[worse],
        "step_mm": step_mm[worse],
        "status": status[worse],
        "share": share[worse],
        "ovality_permille": ovality,
        "ovality_status": table["ovality_status"].to_numpy(),
        "ovality_share": ovality / limits.ovality_permille,
        "measured_share": weights @ both("measured_share") / max(weights.sum(), 1),
    }
