"""The evidence for one finding, where it is listed among others."""

import streamlit as st

from app.dashboard import data, markup
from app.dashboard.charts import joint
from app.dashboard.views.widgets import plot
from pipelines.errors import TunnelscopeError
from pipelines.reports.frames import boxed_frame
from pipelines.synopsis import Synopsis

FRAME_WIDTH_PX = 520


def show_reading(survey: Synopsis, ring: int, reading: int) -> None:
    scan = data.inspection(survey.record).scan
    assert scan
    readings = scan.readings_of(ring)
    chosen = readings[readings["reading"] == reading].iloc[0]
    sides = (f"Ring {ring - 1}", f"Ring {ring}") if chosen["kind"] == "inter" else ("Anticlockwise", "Clockwise")
    plot(joint.round_the_ring(readings, chosen, scan.limits), "round")
    plot(joint.evidence(scan.result.evidence(reading), chosen, sides), "evidence")


def show_frame(run: Synopsis, number: int, kind: str, time_s: float) -> None:
    try:
        st.image(_frame(run.key, number, kind, time_s, run), width=FRAME_WIDTH_PX)
    except (TunnelscopeError, OSError):
        markup.unknown_panel("This frame is not stored, or not yet.")


@st.cache_data(max_entries=32, show_spinner=False)
def _frame(key: str, number: int, kind: str, time_s: float, _run: Synopsis) -> bytes:
    return boxed_frame(data.inspection(_run.record), number, kind, time_s)
