"""The views of a segmental tunnel. Choosing a ring moves them all."""

from functools import partial

import pandas as pd
import streamlit as st

from app.dashboard import links, markup, selection
from app.dashboard.charts import along, joint
from app.dashboard.charts.base import amount
from app.dashboard.look import KIND, STATUS
from app.dashboard.markup import Badge
from app.dashboard.selection import Selection
from app.dashboard.views import edit, panels
from app.dashboard.views.widgets import choice, jump, plot, stepper, switch
from pipelines.chainage import clock_position, format_chainage
from pipelines.grading import COVERAGE_SIGMAS, Status
from pipelines.inspection import GradedScan, Inspection

# How many rings to each side of the chosen one each closer view shows.
ZOOMS = {"Stretch": 1000, "Nearby": 30}
# Longer lists slow every choice down.
LISTED_RINGS, LISTED_EVENTS = 100, 300


def show(inspection: Inspection, scan: GradedScan) -> None:
    chosen = selection.current(scan)
    left, right = st.columns([2, 1], gap="medium")
    with left:
        shown = _overview(scan, chosen)
    with right:
        _events(scan, chosen)
    _chooser(scan, chosen)
    if chosen.reading is None:
        markup.notice(f"Ring {chosen.number} has no readings: none of its joints was found.")
    else:
        left, right = st.columns(2, gap="medium")
        with left:
            _round_the_ring(scan, chosen, chosen.reading)
        with right:
            _evidence(scan, chosen, chosen.reading)
    _tools(inspection, scan, chosen)
    left, right = st.columns(2, gap="medium")
    with left:
        panels.wall(scan, chosen.ring["along_m"], chosen)
    with right:
        panels.cloud(inspection, scan, chosen.ring["along_m"], chosen.number)
    _shape(scan, shown, chosen)
    left, right = st.columns(2, gap="medium")
    with left:
        panels.coverage(scan)
    with right:
        panels.about(inspection, scan)


def _overview(scan: GradedScan, chosen: Selection) -> pd.DataFrame:
    """Returns the rings that it shows."""
    rings = scan.rings
    with st.container(horizontal=True, vertical_alignment="center"):
        title = st.container()
        if reach := ZOOMS.get(switch("Rings shown", ["All", *(it for it in ZOOMS if len(rings) > 2 * ZOOMS[it])])):
            rings = rings[(rings["ring"] - chosen.number).abs() <= reach]
    each = -(-len(rings) // along.MOST_POINTS)
    with title:
        worst = "the worst step of each ring" if each == 1 else f"the worst step in every {each:,} rings"
        markup.heading("Ring by ring", f"{worst}; click one to go there")
    plot(along.steps_by_ring(rings, scan.limits, chosen.number), "overview", selection.choose_ring)
    return rings


def _events(scan: GradedScan, chosen: Selection) -> None:
    events = scan.events.head(LISTED_EVENTS)
    order = "worst first" if len(events) == len(scan.events) else f"the worst {len(events):,} of {len(scan.events):,}"
    markup.heading("Over tolerance", f"{order}; click one to go there" if len(events) else "")
    if events.empty:
        markup.notice("No measured step exceeds tolerance." if scan.has_steps else "No step could be measured.")
        return

    def clicked() -> None:
        for row, _ in st.session_state["events"].selection.cells:
            selection.choose_ring(events["ring"].iloc[row], events["reading"].iloc[row])

    # The marked row follows the choice, wherever that was made.
    rows = events.index[events["reading"] == (None if chosen.reading is None else chosen.reading["reading"])]
    st.session_state["events"] = {"selection": {"cells": [(int(row), "Step, mm") for row in rows]}}
    table = {
        "Ring": events["ring"],
        "Chainage": events["chainage_m"].map(format_chainage),
        "Clock": events["angle_deg"].map(clock_position),
        "Joint": events["kind"].map(KIND),
        "Step, mm": [round(step_mm, 1) for step_mm in events["step_mm"].tolist()],  # as the headlines round it
    }
    formats = {
        "Step, mm": st.column_config.NumberColumn(format="%+.1f"),
        "Ring": st.column_config.NumberColumn(format="%d"),
    }
    st.dataframe(
        table,
        key="events",
        on_select=clicked,
        selection_mode="single-cell",
        height="content",
        row_height=28,
        hide_index=True,
        column_config=formats,
    )


def _chooser(scan: GradedScan, chosen: Selection) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="chooser"):
        near = scan.rings[(scan.rings["ring"] - chosen.number).abs() <= LISTED_RINGS]
        rings = {
            ring: f"Ring {ring} · {format_chainage(chainage_m)}{' · partial' if cut else ''}"
            for ring, chainage_m, cut in near[["ring", "chainage_m", "partial"]].itertuples(index=False)
        }
        stepper("Ring", rings, chosen.number, selection.choose_ring, 260)
        if len(scan.rings) > LISTED_RINGS:
            jump("Go to ring", scan.rings["ring"].min(), scan.rings["ring"].max(), selection.choose_ring)
        if chosen.reading is not None:
            _choose_reading(scan, chosen, chosen.reading)
        if scan.summary.simulated:  # the title's badge scrolls away
            markup.badge(markup.SIMULATED)


def _tools(inspection: Inspection, scan: GradedScan, chosen: Selection) -> None:
    record = inspection.record
    with st.container(horizontal=True, vertical_alignment="center", key="ring_tools"):
        if record.line and record.anchor.start_chainage_m is not None:
            links.to_place(record.line, chosen.ring["chainage_m"], record.track).show("This ring on the line")
        edit.ring_tools(inspection, scan, chosen)


def _choose_reading(scan: GradedScan, chosen: Selection, reading: pd.Series) -> None:
    to_reading = partial(selection.choose_ring, chosen.number)
    # Each joint is offered as its worst reading.
    worst = chosen.readings.drop_duplicates("joint").sort_values("joint")
    joints = {
        int(
            row["reading"]
        ): f"{STATUS[row['status']].sign} {KIND[row['kind']]}: {' | '.join(_sides(scan, chosen, row))}"
        for _, row in worst.iterrows()
    }
    choice("Joint", joints, int(worst.loc[worst["joint"] == reading["joint"], "reading"].iloc[0]), to_reading, 330)
    own = chosen.readings[chosen.readings["joint"] == reading["joint"]].sort_values(["angle_deg", "along_m"])
    readings = {row["reading"]: joint.describe(row) for row in own.to_dict("records")}
    choice("Reading", readings, int(reading["reading"]), to_reading, 380)


def _round_the_ring(scan: GradedScan, chosen: Selection, reading: pd.Series) -> None:
    ring = chosen.number
    title = f"Joint between rings {ring - 1} and {ring}" if reading["kind"] == "inter" else f"Joints within ring {ring}"
    markup.heading(title, f"bars are ±{COVERAGE_SIGMAS:g}σ; click a reading for its points")
    plot(joint.round_the_ring(chosen.readings, reading, scan.limits), "round", selection.choose_ring)


def _evidence(scan: GradedScan, chosen: Selection, reading: pd.Series) -> None:
    where = f"ring {chosen.number}, {round(reading['angle_deg'])}° ({clock_position(reading['angle_deg'])})"
    badges = [Badge.of(reading["status"])]
    if reading["status"] == Status.NOT_MEASURED:
        markup.heading(f"Points at {where}", str(reading["reason"]), badges)
    else:
        markup.heading(f"Points at {where}: {reading['step_mm']:+.1f} ± {reading['sigma_mm']:.2f} mm", "", badges)
    points = scan.result.evidence(int(reading["reading"]))
    if points.empty:
        markup.notice("The scan has no points at this place.")
    else:
        plot(joint.evidence(points, reading, _sides(scan, chosen, reading)), "evidence")


def _shape(scan: GradedScan, shown: pd.DataFrame, chosen: Selection) -> None:
    ring = chosen.ring
    sizes = (
        f"horizontal {amount(ring['horizontal_diameter_m'], '.4f', 'm')}",
        f"vertical {amount(ring['vertical_diameter_m'], '.4f', 'm')}",
        f"ovality {amount(ring['ovality_permille'], '.1f', '‰')}",
        f"width {amount(ring['width_m'], '.3f', 'm')}",
    )
    markup.heading("Diameters and ovality", f"ring {chosen.number}: {', '.join(sizes)}")
    plot(along.shape_by_ring(shown, scan.limits, chosen.number), "shape", selection.choose_ring)


def _sides(scan: GradedScan, chosen: Selection, reading: pd.Series) -> tuple[str, str]:
    """What lies before the joint and after it."""
    if reading["kind"] == "inter":
        return f"Ring {reading['ring'] - 1}", f"Ring {reading['ring']}"
    design, before = scan.summary.design, int(reading["joint"])
    if design is None or pd.isna(chosen.ring["key_angle_deg"]):  # without the key, segments have no numbers
        return f"Before joint {before}", f"After joint {before}"
    after = 1 if before == len(design.segment_angles_deg) else before + 1
    return "Key" if before == 1 else f"Segment {before}", "Key" if after == 1 else f"Segment {after}"
