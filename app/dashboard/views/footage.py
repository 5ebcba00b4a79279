"""The view of an inspection's videos, pictures or live run."""

from typing import Any

import numpy as np
import streamlit as st

from app.dashboard import components, data, markup, selection
from app.dashboard.look import LEVEL
from app.dashboard.markup import Headline
from app.dashboard.views import reports
from app.dashboard.views.pin import pin_button
from app.dashboard.views.placement import placement_editor
from app.dashboard.views.replay import replay_button
from app.dashboard.views.widgets import stepper
from pipelines.chainage import format_chainage
from pipelines.grading import Status
from pipelines.inspection import Inspection
from pipelines.reports.footage import clock_words, event_words, footage_finding, range_words
from pipelines.video.footage import Footage, PlacedEvent
from pipelines.video.scenes import ALARM_LEVELS, Level, worst

MOST_TICKS = 8
TICK_STEPS_S = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600)


def show(inspection: Inspection) -> None:
    footage = selection.current_footage(inspection)
    source = footage.source
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.headlines(_headlines(inspection))
        if source.kind != "picture":
            placement_editor(inspection.record, footage)
            pin_button(inspection, footage, selection.current_time_s(_opening_s(footage)))
            replay_button(inspection.record, source.number)
    if len(inspection.footage) > 1:
        with st.container(horizontal=True, vertical_alignment="center", key="chooser"):
            labels = {item.source.number: f"{LEVEL[item.level]} · {item.source.name}" for item in inspection.footage}
            stepper("Footage", labels, source.number, selection.choose_footage, 420)
    if source.running:
        markup.notice(
            "This camera is still being watched: see Control room. This page shows the run up to its opening."
        )
    markup.notes(footage.notes)
    _player(inspection, footage)
    reports.search(inspection)
    _about(footage)


@st.fragment
def _player(inspection: Inspection, footage: Footage) -> None:
    """A fragment, so that the player's report of its position redraws nothing else."""
    source = footage.source
    key = f"player_{inspection.record.id}_{source.number}"
    events = sorted(footage.events, key=lambda placed: -placed.event.level.rank)
    time_s = selection.current_time_s(_opening_s(footage))
    shown = {
        "media": data.media_address(inspection.record, source.number),
        "picture": source.kind == "picture",
        "simulated": source.simulated,
        "duration_s": source.duration_s,
        "start_s": time_s,
        "events": [_event(footage, placed) for placed in events],
        "no_events": f"{footage_finding([footage])}.",
        "stretches": [
            {"start_s": it.start_s, "end_s": it.end_s, "level": it.level}
            | {"words": it.unknown.words if it.unknown else LEVEL[it.level].label}
            for it in footage.stretches
        ],
        "ticks": _ticks(footage),
        "reports": [reports.for_player(report) for report in footage.reports],
        "no_report": "No report for this moment." if source.described else reports.NOT_ASKED,
    }
    components.mount("player", key, shown, on_time_s_change=lambda: selection.choose_time(st.session_state[key].time_s))
    ring = inspection.ring_at(float(footage.route.at([time_s])[0])) if footage.route else None
    if ring is not None and st.button(f"Show ring {ring} in the scan", help="Where the camera is at this moment."):
        selection.choose_ring(ring)
        st.rerun()


def _opening_s(footage: Footage) -> float:
    """The best evidence of the worst event."""
    gravest = max(footage.events, key=lambda placed: placed.event.level.rank, default=None)
    return gravest.event.best.time_s if gravest else 0.0


def _event(footage: Footage, placed: PlacedEvent) -> dict[str, Any]:
    event, (what, where) = placed.event, event_words(placed)
    moments = f"{clock_words(event.start_s)} to {clock_words(event.end_s)}"
    return {
        "level": event.level,
        "lane": event.kind.replace("_", " ").capitalize(),
        "what": what,
        "where": where,
        "when": "" if footage.source.kind == "picture" else moments,
        "start_s": event.start_s,
        "end_s": event.end_s,
        "best_s": event.best.time_s,
    }


def _ticks(footage: Footage) -> list[tuple[float, str]]:
    duration_s = footage.source.duration_s
    step_s = next((step for step in TICK_STEPS_S if duration_s / step <= MOST_TICKS), duration_s / MOST_TICKS)
    # None so near the end that its label would be cut.
    times_s = np.arange(0, duration_s * (1 - 0.75 / MOST_TICKS), step_s)
    chainages_m = footage.route.at(times_s) if footage.route else np.full(len(times_s), np.nan)
    return [
        (float(time_s), clock_words(time_s) + ("" if np.isnan(at_m) else f"  {format_chainage(at_m, decimals=0)}"))
        for time_s, at_m in zip(times_s, chainages_m, strict=True)
    ]


def _headlines(inspection: Inspection) -> list[Headline]:
    everything = inspection.footage
    levels = [placed.event.level for footage in everything for placed in footage.events]
    level = worst(footage.level for footage in everything)
    counts = ", ".join(f"{levels.count(own):,} {own}" for own in reversed(ALARM_LEVELS) if own in levels)
    if levels:
        found = Headline("Hazards", counts, "", LEVEL[level].style, LEVEL[level].sign)
    elif any(footage.usable_frames for footage in everything):
        found = Headline("Hazards", "None detected", "in what was analysed" * (level == Level.UNKNOWN))
    else:
        found = Headline("Hazards", "Unknown", "no usable picture", LEVEL[level].style, LEVEL[level].sign)
    headlines = [found]
    if videos := [footage for footage in everything if footage.source.kind != "picture"]:
        duration_s = sum(footage.source.duration_s for footage in videos)
        analysed_s = sum(footage.analysed_s for footage in videos)
        # Rounded down, so that a gap never shows as 100%.
        share = f"{int(100 * analysed_s / duration_s + 1e-6) if duration_s else 0}%"
        headlines.append(Headline("Video analysed", share, f"of {clock_words(duration_s)}", _covered(videos)))
    if pictures := [footage for footage in everything if footage.source.kind == "picture"]:
        usable = sum(footage.usable_frames for footage in pictures)
        headlines.append(Headline("Usable pictures", f"{usable:,}", f"of {len(pictures):,}", _covered(pictures)))
    places_m = np.concatenate([footage.chainages_m for footage in everything])
    if np.isfinite(places_m).any():
        headlines.append(Headline("Camera travelled", range_words(np.nanmin(places_m), np.nanmax(places_m)), ""))
    return headlines


def _covered(everything: list[Footage]) -> Status:
    return Status.NOT_MEASURED if any(footage.gaps for footage in everything) else Status.OK


def _about(footage: Footage) -> None:
    source = footage.source
    rate = "" if source.kind == "picture" else f" · {len(footage.frames):,} frames, at up to {source.fps:g} a second"
    markup.quiet(
        f"{source.name}{rate} · segmenter {source.model}. Nearness is judged in the picture, and errs towards near. "
        "A hazard that leaves the picture has not cleared."
    )
