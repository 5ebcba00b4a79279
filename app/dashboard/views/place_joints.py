"""The joints of the ring at one place on a line, and how they have changed."""

from typing import Any

import pandas as pd
import streamlit as st

from app.dashboard import links, markup, spot
from app.dashboard.charts import joint
from app.dashboard.look import KIND
from app.dashboard.markup import Badge
from app.dashboard.spot import Spot
from app.dashboard.views.widgets import plot
from pipelines.chainage import clock_position
from pipelines.change.comparison import Comparison
from pipelines.grading import KINDS, Status
from pipelines.inspection import GradedScan
from pipelines.synopsis import Synopsis


def show(chosen: Spot, survey: Synopsis, scan: GradedScan, ring: pd.Series) -> None:
    number = int(ring["ring"])
    readings = scan.readings_of(number)
    if readings.empty:
        markup.unknown_panel(f"None of ring {number}'s joints was found, so its steps are unknown.", "Joints")
        return
    asked = readings[readings["reading"].astype(str) == chosen.reading]
    reading = (asked if len(asked) else readings).iloc[0]
    comparison = chosen.track.comparison_at(survey, ring["chainage_m"])
    if comparison and comparison.steps:
        readings = comparison.steps.with_earlier(readings)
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
