"""The first page: a line's tracks as strips along their chainage, and everything known about one place."""

import re

import streamlit as st

from app.dashboard import components, data, links, markup, spot
from app.dashboard.charts.strip import at, strip
from app.dashboard.look import LEVEL
from app.dashboard.markup import Badge, Headline
from app.dashboard.spot import Spot
from app.dashboard.views import highlights, place
from app.dashboard.views.home import EMPTY
from app.dashboard.views.progress import follow_workspace
from app.dashboard.views.widgets import choice
from pipelines import spans
from pipelines.chainage import format_chainage, parse_chainage
from pipelines.control.handling import State
from pipelines.errors import InputError
from pipelines.grading import Status
from pipelines.line import Line, Track, why_unplaced
from pipelines.reports.overview import ONE_PLACE_M
from pipelines.reports.states import states_of
from pipelines.reports.words import counted, length_words
from pipelines.video.scenes import Level, worst

ASSUMED = "Its chainage is assumed, so it is on an axis of its own. Set its chainage on its page to put it on its line."
MOST_UNPLACED = 8
SOUGHT, NOT_FOUND = "sought", "not_found"


def show() -> None:
    busy = follow_workspace()
    with st.spinner("Grading the inspections. This is done once.", show_time=True):
        lines = data.all_lines()
    if not lines:
        markup.title("Line")
        if data.synopses():
            markup.notice("No inspection has a chainage yet. Open one under Inspections and give it one.")
        else:
            markup.notice("The line appears here when its first inspection is done." if busy else EMPTY)
        return
    try:
        line = spot.current_line(lines)
    except InputError as fault:
        markup.fault(str(fault))
        for other in lines:
            links.Link(links.LINE_PAGE, spot.address_of(other)).show(_label(other))
        return
    closed, chosen = _closed(line), spot.current_spot(line)
    _header(lines, line)
    # Whatever comes and goes is in a container, so that the strips keep their place in the page and are not redrawn.
    with st.container():
        if fault_words := st.session_state.pop(NOT_FOUND, ""):
            markup.fault(fault_words)
        if "at" in st.query_params and chosen is None:
            markup.fault("The place in this link is not on any of this line's tracks. Click one on a strip.")
        markup.notes([ASSUMED] * line.assumed)
    for number, track in enumerate(line.tracks):
        _strip(line, track, number, chosen, closed)
    found = highlights.worst_places(line, closed)
    if chosen is None and line.tracks:
        markup.headlines(_headlines(line, closed))
        markup.heading("Worst places", "click one to see it" if found else "none in what was inspected")
    if found:
        highlights.show(line, found, chosen)
    if chosen:
        place.show(line, chosen, closed)
    _unplaced(line)


def _label(line: Line) -> str:
    return line.name + (" (chainage assumed)" if line.assumed else " (no line given)" * bool(line.alone))


def _header(lines: list[Line], line: Line) -> None:
    members = line.members
    days = sorted({it.record.when for it in members})
    counts = {
        "survey": sum(len(it.surveys) for it in line.tracks),
        "video run": sum(len(it.runs) for it in line.tracks),
    }
    details = [counted(count, name) for name, count in counts.items() if count]
    details += [" to ".join(map(str, dict.fromkeys((days[0], days[-1]))))] if days else []
    badges = [markup.SIMULATED] * any(it.simulated for it in members)
    badges += [Badge("Chainage assumed", Status.NOT_MEASURED)] * line.assumed
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.title(line.name, " · ".join(details), badges)
        if line.tracks:
            hint = "Go to K12+345 or ring 312"
            st.text_input(
                "Go to",
                key=SOUGHT,
                placeholder=hint,
                label_visibility="collapsed",
                width=210,
                on_change=_seek,
                args=(line,),
            )
        if len(lines) > 1:
            labels = dict(enumerate(map(_label, lines)))
            choice("Line", labels, lines.index(line), lambda number: spot.choose_line(lines[number]), 240)


def _seek(line: Line) -> None:
    text, st.session_state[SOUGHT] = st.session_state[SOUGHT].strip(), ""
    track = spot.current_track(line) or line.tracks[0]
    try:
        if text:
            spot.choose_place(line, track, at(_sought_m(track, text)))
    except InputError as fault:
        st.session_state[NOT_FOUND] = str(fault)


def _sought_m(track: Track, text: str) -> float:
    if not (ring := re.fullmatch(r"r(?:ing)?\s*(-?\d{1,8})", text, re.IGNORECASE)):
        return parse_chainage(text)
    found = track.rings[track.rings["ring"] == int(ring[1])]
    # Numbers that are only assumed start again in every survey.
    numbered = found[[track.surveys[place].record.anchor.first_ring is not None for place in found["survey"]]]
    places_m = (numbered if len(numbered) else found)["chainage_m"]
    if places_m.empty:
        raise InputError(f"No survey of this track has a ring {ring[1]}.")
    if places_m.max() - places_m.min() > ONE_PLACE_M:
        some = " and ".join(map(format_chainage, places_m.head(2)))
        raise InputError(f"More than one ring here is numbered {ring[1]}, such as those at {some}. Give a chainage.")
    return float(places_m.iloc[0])


def _strip(line: Line, track: Track, number: int, chosen: Spot | None, closed: dict[str, str]) -> None:
    key = f"strip_{number}"
    shown = strip(track, spot.window_of(line, track), closed)
    shown["at_m"] = chosen.at_m if chosen and chosen.track is track else None
    shown["name"] = track.name or "Track not named" * (len(line.tracks) > 1)

    def clicked() -> None:
        if asked := st.session_state[key].place:
            spot.choose_place(line, track, asked)

    def zoomed() -> None:
        if (asked := st.session_state[key].window) is not None:
            spot.choose_window(line, track, asked)

    components.mount("strip", key, shown, on_place_change=clicked, on_window_change=zoomed)


def _closed(line: Line) -> dict[str, str]:
    """The state of each video hazard that people are done with, by `Sighted.id`."""
    found = states_of(data.workspace(), {it.record.id: it for it in line.members if it.hazards})
    return {f"{own}.{hazard}": state for own in found for hazard, state in found[own].items() if State(state).closed}


def _headlines(line: Line, closed: dict[str, str]) -> list[Headline]:
    tracks, unknown = line.tracks, Status.NOT_MEASURED
    levels = [it.hazard.level for track in tracks for it in track.hazards if it.id not in closed]
    watched_m, scanned_m = (sum(spans.length_m(getattr(it, name)) for it in tracks) for name in ("watched", "scanned"))
    if levels:
        look, high = LEVEL[worst(levels)], levels.count(Level.HIGH)
        hazards = Headline(
            "Open video hazards", f"{len(levels):,}", f"of which {high:,} high" * bool(high), look.style, look.sign
        )
    elif watched_m:
        hazards = Headline("Open video hazards", "None", "in what was filmed")
    else:
        hazards = Headline("Open video hazards", "Unknown", "nothing filmed", unknown)
    measured = sum(int(it.rings["share"].notna().sum()) for it in tracks)
    over = sum(int((it.rings["status"] == Status.EXCEEDS).sum()) for it in tracks)
    steps = Headline(
        "Rings over tolerance", f"{over:,}", f"of {measured:,} measured", Status.EXCEEDS if over else Status.OK
    )
    grown = sum(int(it.changes["worse"].sum()) for it in tracks)
    change = Headline(
        "Joints that got worse", f"{grown:,}", "since the survey before", Status.NEAR_LIMIT if grown else Status.OK
    )
    length = f"of {length_words(sum(it.extent_m[1] - it.extent_m[0] for it in tracks))}"
    return [
        hazards,
        steps if measured else Headline(steps.label, "Unknown", "no step measured", unknown),
        change
        if any(len(it.compared) for it in tracks)
        else Headline(change.label, "Unknown", "not compared", unknown),
        Headline("Scanned", length_words(scanned_m), length),
        Headline("Filmed", length_words(watched_m), length),
    ]


def _unplaced(line: Line) -> None:
    if not line.unplaced:
        return
    markup.heading("Not on the strip", "what these found is missing above")
    for it in line.unplaced[:MOST_UNPLACED]:
        found = [facts.finding for facts in (it.scan, it.footage) if facts]
        links.to_inspection(it.record.id).show(". ".join([f"{it.record.name}: {why_unplaced(it)}", *found]))
    if more := len(line.unplaced[MOST_UNPLACED:]):
        links.Link(links.LIST_PAGE).show(f"And {more:,} more, under Inspections")


if __name__ == "__main__":
    show()
