"""The frame and the scene report of one place on a line."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from app.dashboard import components, data, links, markup
from app.dashboard.look import LEVEL
from app.dashboard.markup import Badge
from app.dashboard.views.reports import show_report
from pipelines.chainage import format_chainage
from pipelines.facts import views_m
from pipelines.line import Sighted
from pipelines.reports.footage import clock_words, findings
from pipelines.synopsis import Synopsis
from pipelines.video.footage import Footage


def show(run: Synopsis, footage: Footage, index: int) -> None:
    graded, number = footage.frames[index], footage.source.number
    time_s, look = graded.frame.time_s, LEVEL[graded.level]
    markup.heading("Frame", f"{run.record.when}{_seen_from(footage, time_s)}", [Badge(str(look), look.style)])
    shown = {
        "address": data.still_address(run.record, number, time_s),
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


def frame_of(run: Synopsis, at_m: float, hazards: Sequence[Sighted], asked: bool) -> tuple[Footage, int] | None:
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
