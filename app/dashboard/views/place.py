"""One place on a line: its frame and scene report, its joints and its rings in 3D, side by side."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
import streamlit as st

from app.dashboard import data, markup, spot
from app.dashboard.charts import cloud as cloud_chart
from app.dashboard.charts.strip import at
from app.dashboard.look import LEVEL
from app.dashboard.markup import Badge
from app.dashboard.spot import Spot
from app.dashboard.views import place_frame, place_joints
from app.dashboard.views.panels import CLOUD_REACH_M, colour_switch, window_m
from app.dashboard.views.replay import replay_button
from app.dashboard.views.widgets import choice, plot
from pipelines.chainage import format_chainage
from pipelines.inspection import GradedScan
from pipelines.line import Line, Sighted
from pipelines.synopsis import Synopsis

# What Previous and Next move by where there are no rings.
STRIDE_M = 1.0
MOST_BADGES = 3


def show(line: Line, chosen: Spot, closed: Mapping[str, str]) -> None:
    track, at_m = chosen.track, chosen.at_m
    here = [it for it in track.hazards if it.from_m <= at_m <= it.to_m]
    sighted = next((it for it in here if it.id == chosen.hazard), None)
    surveys, runs = track.surveys_at(at_m), list(dict.fromkeys([*track.runs_at(at_m), *(it.run for it in here)]))
    survey, run = _asked(surveys, chosen.survey), sighted.run if sighted else _asked(runs, chosen.run)
    scan = data.inspection(survey.record).scan if survey else None
    ring = _ring_at(scan, at_m) if scan else None
    running = bool(run and run.footage and run.footage.running)
    hazards = [sighted] if sighted else [it for it in here if it.run is run]
    frame = place_frame.frame_of(run, at_m, hazards, asked=bool(sighted)) if run and not running else None
    with st.container(horizontal=True, vertical_alignment="center", key="place"):
        _stepper(line, chosen, ring)
        names = [track.name, format_chainage(at_m), "" if ring is None else f"Ring {ring['ring']}"]
        markup.heading(" · ".join(filter(None, names)), badges=_hazard_badges(here, closed))
        if run and frame:
            replay_button(run.record, frame[0].source.number)
        _chooser("Video run", runs, run, lambda own: spot.refine(run=own, hazard=None))
        _chooser("Survey", surveys, survey, lambda own: spot.refine(survey=own, reading=None))
    left, middle, right = st.columns([1, 1.25, 1], gap="small")
    with left:
        if run and frame:
            place_frame.show(run, *frame)
        elif running:
            markup.unknown_panel(
                "This camera is still being watched. Its alarms and their frames are in the control room.", "Frame"
            )
        else:
            markup.unknown_panel("Not filmed here, or with no usable picture, so hazards are unknown.", "Frame")
    with middle:
        if survey and scan and ring is not None:
            place_joints.show(chosen, survey, scan, ring)
        else:
            why = "No rings were found here" if scan else "Not scanned here"
            markup.unknown_panel(f"{why}, so steps are unknown.", "Joints")
    with right:
        if survey and scan:
            _cloud(survey, scan, at_m, ring)
        else:
            markup.unknown_panel("Not scanned here.", "3D rings")


def _asked(offered: Sequence[Synopsis], inspection: str) -> Synopsis | None:
    return next((it for it in offered if it.record.id == inspection), offered[0] if offered else None)


def _ring_at(scan: GradedScan, chainage_m: float) -> pd.Series | None:
    rings, along_m = scan.rings, chainage_m - scan.anchor.origin_m
    holding = rings[(rings["start_m"] <= along_m) & (along_m <= rings["end_m"])]
    return holding.iloc[-1] if len(holding) else None


def _stepper(line: Line, chosen: Spot, ring: pd.Series | None) -> None:
    middle_m, stride_m = (
        (chosen.at_m, STRIDE_M) if ring is None else (ring["chainage_m"], ring["end_m"] - ring["start_m"])
    )
    kept = {name: own for name in ("survey", "run") if (own := getattr(chosen, name))}
    for label, by in (("Previous", -1), ("Next", 1)):
        place = at(middle_m + by * (stride_m + STRIDE_M) / 2, **kept)
        st.button(label, key=f"place_{label}", on_click=spot.choose_place, args=(line, chosen.track, place))


def _hazard_badges(here: Sequence[Sighted], closed: Mapping[str, str]) -> list[Badge]:
    """A hazard's place is a range, so it is named wherever it may be."""
    badges = [
        Badge(f"{LEVEL[it.hazard.level].sign} {it.hazard.what}", LEVEL[it.hazard.level].style)
        for it in here
        if it.id not in closed
    ]
    return list(dict.fromkeys(badges))[:MOST_BADGES]


def _chooser(label: str, offered: Sequence[Synopsis], chosen: Synopsis | None, choose: Callable[[str], None]) -> None:
    if chosen and len(offered) > 1:
        labels = {number: f"{it.record.when} · {it.record.name}" for number, it in enumerate(offered)}
        choice(label, labels, offered.index(chosen), lambda number: choose(offered[number].record.id), 250)


def _cloud(survey: Synopsis, scan: GradedScan, at_m: float, ring: pd.Series | None) -> None:
    along_m = at_m - scan.anchor.origin_m if ring is None else ring["along_m"]
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.heading("3D")
        colour_by = colour_switch(ring is not None)
    points = scan.cloud(*window_m(scan, along_m, CLOUD_REACH_M))
    if points.empty:
        markup.unknown_panel("The scan has no points here.")
        return
    number = None if ring is None else int(ring["ring"])
    plot(cloud_chart.cloud(points, colour_by, number, survey.record.options.scan.up), "place_cloud")
