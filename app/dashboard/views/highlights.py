"""The few places on a line that most deserve a look."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

import streamlit as st

from app.dashboard import components, data, spot
from app.dashboard.charts.strip import at, hazard_where
from app.dashboard.look import KIND, LEVEL
from app.dashboard.spot import Spot
from pipelines.chainage import format_chainage
from pipelines.grading import HIGH_MULTIPLE, Status
from pipelines.line import Line, Track
from pipelines.reports.overview import ONE_PLACE_M
from pipelines.video.scenes import Level

MOST = 5
KEY = "highlights"
# As they look on the strip.
EXCEEDS, GROWING = ("◆ Exceeds", Level.HIGH), ("↗ Worse", Level.MEDIUM)


@dataclass(frozen=True, eq=False)
class Highlight:
    """It is pictured by a frame's address, or else by a figure and the words under it."""

    track: Track
    level: Level
    what: str
    where: str
    place: dict[str, str]
    picture: str = ""
    figure: tuple[str, str] = ("", "")
    badge: tuple[str, str] | None = None
    """Words and style, in place of its level's."""


def worst_places(line: Line, closed: Mapping[str, str]) -> list[Highlight]:
    """By level. Within one, kinds and tracks take turns, so that a hundred steps cannot crowd out a hazard."""
    kinds = [kind for track in line.tracks for kind in (_hazards(track, closed), *_in_scans(track))]
    ranked = [(-it.level.rank, turn, it) for kind in kinds for turn, it in enumerate(islice(kind, MOST))]
    return [it for *_, it in sorted(ranked, key=lambda row: row[:2])[:MOST]]


def show(line: Line, found: list[Highlight], chosen: Spot | None) -> None:
    """As cards, or in one row once a place is open below them."""

    def clicked() -> None:
        asked = st.session_state[KEY].place
        for track in line.tracks:
            if asked and track.name == asked["track"]:
                spot.choose_place(line, track, asked)

    def card(it: Highlight) -> dict[str, Any]:
        current = chosen and chosen.track is it.track and at(chosen.at_m)["at"] == it.place["at"]
        where = " · ".join(filter(None, (it.track.name, it.where)))
        place = it.place | {"track": it.track.name}
        return {name: getattr(it, name) for name in ("what", "picture", "figure")} | {
            "badge": it.badge or (str(LEVEL[it.level]), it.level),
            "where": where,
            "place": place,
            "near": f"{it.track.name} {format_chainage(float(it.place['at']), decimals=0)}",
            "current": bool(current),
        }

    shown = {"cards": list(map(card, found)), "form": "compact" if chosen else "pictured"}
    components.mount(KEY, KEY, shown, on_place_change=clicked)


@lru_cache(maxsize=16)
def _in_scans(track: Track) -> list[list[Highlight]]:
    return [list(islice(kind(track), MOST)) for kind in (_steps, _growing)]


def _hazards(track: Track, closed: Mapping[str, str]) -> Iterator[Highlight]:
    for it in track.hazards:
        if it.id not in closed:
            hazard = it.hazard
            still = data.still_address(it.run.record, hazard.number, hazard.best_s)
            yield Highlight(
                track, hazard.level, hazard.what, hazard_where(it, closed), at(it.chainage_m, hazard=it.id), still
            )


def _steps(track: Track) -> Iterator[Highlight]:
    over = track.rings[track.rings["status"] == Status.EXCEEDS]
    changes = track.changes[track.changes["worse"]]
    for ring in _apart(over.nlargest(5 * MOST, "share").itertuples()):
        survey = track.surveys[ring.survey]
        where = f"Ring {ring.ring} · {format_chainage(ring.chainage_m)} · {survey.record.when}"
        limit = f"{KIND[ring.kind].lower()} step, limit {survey.limits.step_mm(ring.kind):g} mm"
        level, size = Level.HIGH if ring.share >= HIGH_MULTIPLE else Level.MEDIUM, f"{abs(ring.step_mm):.1f} mm"
        events = survey.tally.events
        joints = events.loc[events["reading"] == ring.reading, "joint"]
        own = changes[(changes["after"] == survey.record.id) & (changes["ring"] == ring.ring)]
        grown_mm = own.loc[own["joint"].isin(joints), "change_mm"].abs()
        what, detail = f"Step of {size}", limit
        if len(grown_mm):
            what, detail = f"Growing step of {size}", f"{limit}\n↗ {grown_mm.iloc[0]:.1f} mm since the survey before"
        yield Highlight(track, level, what, where, at(ring.chainage_m), figure=(size, detail), badge=EXCEEDS)


def _growing(track: Track) -> Iterator[Highlight]:
    """Those that are still within tolerance."""
    changes = track.changes[track.changes["worse"]]
    over_m = track.rings.loc[track.rings["status"] == Status.EXCEEDS, "chainage_m"].to_numpy()
    largest = changes.loc[changes["change_mm"].abs().sort_values(ascending=False).index]
    for it in _apart(it for it in largest.itertuples() if not (abs(over_m - it.chainage_m) <= ONE_PLACE_M).any()):
        figure = (
            f"{abs(it.before_mm):.1f} → {abs(it.after_mm):.1f} mm",
            f"{KIND[it.kind].lower()} step, within tolerance",
        )
        where = f"Ring {it.ring} · {format_chainage(it.chainage_m)}"
        place = at(it.chainage_m, survey=it.after, reading=it.reading)
        yield Highlight(
            track, Level.LOW, f"Step grew by {abs(it.change_mm):.1f} mm", where, place, figure=figure, badge=GROWING
        )


def _apart(rows: Any) -> Iterator[Any]:
    taken_m: list[float] = []
    for row in rows:
        if all(abs(row.chainage_m - other_m) > ONE_PLACE_M for other_m in taken_m):
            taken_m.append(row.chainage_m)
            yield row
