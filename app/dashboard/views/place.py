"""One place on a line: its frame and scene report, its joints and its rings in 3D, side by side."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from app.dashboard import components, data, links, markup, spot
from app.dashboard.charts import cloud as cloud_chart
from app.dashboard.charts import joint
from app.dashboard.charts.strip import at
from app.dashboard.look import KIND, LEVEL
from app.dashboard.markup import Badge
from app.dashboard.spot import Spot
from app.dashboard.views.panels import CLOUD_REACH_M, cloud_choices, window_m
from app.dashboard.views.replay import replay_button
from app.dashboard.views.reports import show_report
from app.dashboard.views.widgets import choice, plot, switch
from pipelines.chainage import clock_position, format_chainage
from pipelines.change.comparison import Comparison
from pipelines.grading import KINDS, Status
from pipelines.inspection import GradedScan
from pipelines.line import Line, Sighted
from pipelines.reports.footage import clock_words, findings
from pipelines.synopsis import Synopsis, views_m
from pipelines.video.footage import Footage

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
    frame = _frame_of(run, at_m, hazards, asked=bool(sighted)) if run and not running else None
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
            _footage(run, *frame)
        elif running:
            _absent("Frame", "This camera is still being watched. Its alarms and their frames are in the control room.")
        else:
            _absent("Frame", "Not filmed here, or with no usable picture, so hazards are unknown.")
    with middle:
        if survey and scan and ring is not None:
            _joints(chosen, survey, scan, ring)
        else:
            why = "No rings were found here" if scan else "Not scanned here"
            _absent("Joints", f"{why}, so steps are unknown.")
    with right:
        if survey and scan:
            _cloud(survey, scan, at_m, ring)
        else:
            _absent("3D rings", "Not scanned here.")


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


def _absent(title: str, words: str) -> None:
    markup.heading(title)
    markup.unknown_panel(words)


def _footage(run: Synopsis, footage: Footage, index: int) -> None:
    graded, number = footage.frames[index], footage.source.number
    time_s, look = graded.frame.time_s, LEVEL[graded.level]
    markup.heading("Frame", f"{run.record.when}{_seen_from(footage, time_s)}", [Badge(str(look), look.style)])
    shown = {
        "address": f"{data.media_address(run.record, number)}/still?time_s={time_s}",
        "frame": findings(graded, outlines=True),
        "simulated": footage.source.simulated,
    }
    components.mount("frame", "place_frame", shown)
    report = footage.report_at(time_s)
    with st.container(gap=None):
        # Reports sample the footage, so this one may have been written some metres back.
        if report:
            markup.quiet(f"Scene report at {clock_words(report.time_s)}{_seen_from(footage, report.time_s)}")
        show_report(report)
    links.to_moment(run.record.id, number, time_s).show(f"Play from {clock_words(time_s)}")


def _frame_of(run: Synopsis, at_m: float, hazards: Sequence[Sighted], asked: bool) -> tuple[Footage, int] | None:
    """A hazard's best frame if that was asked for or shows the place; else the one most nearly aimed at it."""
    numbers = {it.number for it in run.watched if it.usable and it.from_m <= at_m <= it.to_m}
    numbers |= {it.hazard.number for it in hazards}
    everything = {it.source.number: it for it in data.inspection(run.record).footage if it.source.number in numbers}
    views = {number: views_m(footage, run.limits) for number, footage in everything.items()}
    for hazard in (it.hazard for it in hazards):
        footage = everything[hazard.number]
        index = int(np.searchsorted(footage.times_s, hazard.best_s))
        if asked or views[hazard.number][index, 0] <= at_m <= views[hazard.number][index, 1]:
            return footage, index
    for number, footage in everything.items():
        in_view = np.flatnonzero((views[number][:, 0] <= at_m) & (at_m <= views[number][:, 1])).tolist()
        if usable := [index for index in in_view if not footage.frames[index].frame.unknown]:
            return footage, usable[int(np.abs(views[number][usable].mean(axis=1) - at_m).argmin())]
    return None


def _seen_from(footage: Footage, time_s: float) -> str:
    camera_m = footage.route.at([time_s])[0] if footage.route else np.nan
    return "" if np.isnan(camera_m) else f", from {format_chainage(camera_m)}"


def _joints(chosen: Spot, survey: Synopsis, scan: GradedScan, ring: pd.Series) -> None:
    number = int(ring["ring"])
    readings = scan.readings_of(number)
    if readings.empty:
        _absent("Joints", f"None of ring {number}'s joints was found, so its steps are unknown.")
        return
    asked = readings[readings["reading"].astype(str) == chosen.reading]
    reading = (asked if len(asked) else readings).iloc[0]
    comparison = chosen.track.comparison_at(survey, ring["chainage_m"])
    if comparison and comparison.steps:
        earlier = comparison.steps.earlier
        own = earlier[earlier["reading"].between(readings["reading"].min(), readings["reading"].max())]
        readings = readings.merge(own, how="left", on="reading")
    with st.container(horizontal=True, vertical_alignment="center"):
        measured = reading["status"] != Status.NOT_MEASURED
        size = f"{reading['step_mm']:+.1f} mm" if measured else "Step"
        markup.heading(f"{size} at {clock_position(reading['angle_deg'])}", badges=[Badge.of(reading["status"])])
        _kind_switch(readings, reading["kind"])
    before = f"On {comparison.before.record.when}" if comparison and "before_mm" in readings else ""
    figure = joint.narrowed(joint.round_the_ring(readings, reading, scan.limits, before))
    plot(figure, "place_joint", lambda _, own: spot.refine(reading=int(own)), tools=False)
    with st.container(gap=None):
        markup.quiet(f"{survey.record.name}, {survey.record.when}{', simulated' * scan.summary.simulated}")
        markup.report(f"{_reading_words(reading)} {_change_words(comparison, readings, reading)}")
    with st.container(horizontal=True, vertical_alignment="center", key="place_scan_links"):
        links.to_reading(survey.record.id, number, reading["reading"]).show("Points behind this reading")
        if comparison:
            query = {"before": comparison.before.record.id, "after": survey.record.id, "ring": str(number)}
            links.Link(links.COMPARE_PAGE, query).show("Compare the surveys")


def _kind_switch(readings: pd.DataFrame, shown: str) -> None:
    worst = readings.drop_duplicates("kind").set_index("kind")["reading"]

    def switched() -> None:
        spot.refine(reading=int(worst[st.session_state["place_kind"]]))

    st.session_state["place_kind"] = shown
    kinds = [kind for kind in KINDS if kind in worst]
    options: dict[str, Any] = {"format_func": KIND.__getitem__, "required": True, "on_change": switched}
    st.segmented_control("Joints", kinds, key="place_kind", label_visibility="collapsed", **options)


def _reading_words(reading: pd.Series) -> str:
    if reading["status"] == Status.NOT_MEASURED:
        return f"Not measured: {reading['reason']}."
    return f"{reading['step_mm']:+.1f} ± {reading['sigma_mm']:.2f} mm, against a limit of {reading['limit_mm']:g} mm."


def _change_words(comparison: Comparison | None, readings: pd.DataFrame, reading: pd.Series) -> str:
    if comparison is None or comparison.digest.changed is None:
        return "No earlier survey was matched here."
    day, changed = comparison.before.record.when, comparison.digest.changed
    before_mm = readings.loc[readings["reading"] == reading["reading"], "before_mm"].iloc[0]
    then = f"It was not compared with {day}." if pd.isna(before_mm) else f"It was {before_mm:+.1f} mm on {day}."
    own = changed[(changed["ring"] == reading["ring"]) & (changed["joint"] == reading["joint"])]
    if own.empty:
        return then if pd.isna(before_mm) else f"{then} No change was detected at this joint."
    change = own.iloc[0]
    return (
        f"{then} The joint {'got worse' if change['worse'] else 'changed'} by {abs(change['change_mm']):.1f} mm at "
        f"{clock_position(change['angle_deg'])}, where {change['detection_mm']:.1f} mm can be detected."
    )


def _cloud(survey: Synopsis, scan: GradedScan, at_m: float, ring: pd.Series | None) -> None:
    along_m = at_m - scan.anchor.origin_m if ring is None else ring["along_m"]
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.heading("3D")
        colour_by = switch("Colour the cloud by", cloud_choices(ring is not None))
    points = scan.cloud(*window_m(scan, along_m, CLOUD_REACH_M))
    if points.empty:
        markup.unknown_panel("The scan has no points here.")
        return
    number = None if ring is None else int(ring["ring"])
    plot(cloud_chart.cloud(points, colour_by, number, survey.record.options.scan.up), "place_cloud")
