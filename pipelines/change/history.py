"""Which inspections are of one tunnel, and which earlier surveys each is to be held against."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import product

import numpy as np
import pandas as pd

from pipelines import spans
from pipelines.change.comparison import Comparison
from pipelines.change.stated import Statements, statements
from pipelines.store.workspace import Workspace
from pipelines.synopsis import Synopsis

# Surveys that follow one another along a line overlap a little, by too few rings to recognise.
LEAST_OVERLAP_M = 3.0
# With an assumed chainage nothing says which earlier survey is of the same stretch, so only the latest few are tried.
MOST_BLIND_TRIES = 3
CHANGE_COLUMNS = (
    *("before", "after", "ring", "before_ring", "kind", "joint", "reading", "chainage_m", "angle_deg"),
    *("before_mm", "after_mm", "change_mm", "detection_mm", "worse", "superseded_by"),
)


def in_time(synopsis: Synopsis) -> tuple[date, datetime]:
    """Analysing an inspection again does not make it the later one."""
    return synopsis.record.when, synopsis.record.created_at or synopsis.record.analysed_at


def series(synopses: Iterable[Synopsis]) -> list[list[Synopsis]]:
    """The inspections of each track, oldest first. One without a line stands alone."""
    tracks = defaultdict(list)
    for it in sorted(synopses, key=in_time):
        tracks[(it.record.line, it.record.track) if it.record.line else it.record.id].append(it)
    return list(tracks.values())


def earlier_than(after: Synopsis, synopses: Iterable[Synopsis]) -> list[Synopsis]:
    """Those of its track that may be of the same stretch: by how well they can be compared, then latest first."""
    (track,) = (track for track in series({after, *synopses}) if after in track)
    before = [it for it in reversed(track[: track.index(after)]) if not it.fault]
    scanned = [it for it in before if scanned_alike(it, after) is not None]
    filmed = {it: metres for it in before if it not in scanned and (metres := _filmed_alike_m(it, after))}
    # A run of the next stretch shares only what either camera saw beyond its own end.
    return scanned + sorted(filmed, key=lambda it: filmed[it] <= 2 * after.limits.camera_view_m)


def comparisons(track: Sequence[Synopsis], stated: Statements) -> Iterator[Comparison]:
    """Each survey of a track against the latest earlier one at every place, the latest first. Some may be refused."""
    surveys = [it for it in track if it.scan and it.scan.rings]
    for place, after in enumerate(surveys):
        assert after.scan
        covered, tries = spans.merged([]), 0
        for before in reversed(surveys[:place]):
            if (shared_m := scanned_alike(before, after)) is None:
                continue
            if spans.length_m(spans.merged([*covered, shared_m])) - spans.length_m(covered) < LEAST_OVERLAP_M:
                continue
            if (tries := tries + _is_blind(before, after)) > MOST_BLIND_TRIES:
                break
            yield (comparison := Comparison.of(before, after, stated))
            if matched_m := comparison.digest.shared_m:
                covered = spans.merged([*covered, *(matched_m if _is_blind(before, after) else [shared_m])])


def comparisons_of(workspace: Workspace, synopses: Iterable[Synopsis]) -> list[Comparison]:
    """`comparisons`, for every track."""
    stated = statements(workspace)
    return [it for track in series(synopses) for it in comparisons(track, stated)]


def changed_joints(found: Sequence[Comparison]) -> pd.DataFrame:
    """`CHANGE_COLUMNS`: each joint that changed from one survey to the next. `before` and `after` are their ids."""
    return _gathered(found, "changed").reindex(columns=list(CHANGE_COLUMNS)).astype({"worse": bool})


def compared_joints(found: Sequence[Comparison]) -> pd.DataFrame:
    """after, superseded_by and how many `joints` were compared."""
    table = _gathered(found, "compared").reindex(columns=["after", "superseded_by", "joints"])
    return table.groupby(["after", "superseded_by"])[["joints"]].sum().reset_index()


def _gathered(found: Sequence[Comparison], name: str) -> pd.DataFrame:
    """A table of the digests of `comparisons`. Where two overlap, the one over the shorter time speaks.

    `superseded_by` is the next survey that was compared with `after` at that place, or empty.
    """
    tables, spoken = [], defaultdict[Synopsis, np.ndarray](lambda: spans.merged([]))
    for it in found:
        if (table := getattr(it.digest, name)) is not None:
            table = table[~spans.holds(spoken[it.after], table["chainage_m"])]
            later = np.full(len(table), "", object)
            for other in (other for other in reversed(found) if other.before is it.after):
                later[table["chainage_m"].between(*other.digest.before_m)] = other.after.record.id
            tables.append(table.assign(before=it.before.record.id, after=it.after.record.id, superseded_by=later))
            spoken[it.after] = spans.merged([*spoken[it.after], *it.digest.shared_m])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _is_blind(before: Synopsis, after: Synopsis) -> bool:
    return any(it.scan and it.scan.assumed for it in (before, after))


def scanned_alike(before: Synopsis, after: Synopsis) -> tuple[float, float] | None:
    """The stretch of the later scan that the earlier may hold."""
    if not (before.scan and after.scan):
        return None
    if _is_blind(before, after):
        return after.scan.start_m, after.scan.end_m
    low_m, high_m = max(before.scan.start_m, after.scan.start_m), min(before.scan.end_m, after.scan.end_m)
    return (low_m, high_m) if high_m - low_m >= LEAST_OVERLAP_M else None


def _filmed_alike_m(before: Synopsis, after: Synopsis) -> float:
    pairs = product(before.watched, after.watched)
    return sum(max(min(one.to_m, other.to_m) - max(one.from_m, other.from_m), 0) for one, other in pairs)
