"""The place that every view of an inspection shows. It lives in the page's address, so a link reopens it."""

from dataclasses import dataclass

import pandas as pd
import streamlit as st

from app.dashboard import links
from pipelines.grading import worst_first
from pipelines.inspection import GradedScan, Inspection
from pipelines.video.footage import Footage


@dataclass(frozen=True, eq=False)
class Selection:
    """A row of the rings, that ring's readings worst first, and the chosen one of them if it has any."""

    ring: pd.Series
    readings: pd.DataFrame
    reading: pd.Series | None

    @property
    def number(self) -> int:
        return int(self.ring["ring"])


def choose_ring(ring: int, reading: int | None = None) -> None:
    """Without a reading, the ring's worst is shown."""
    chosen = {"id": st.query_params["id"], "ring": str(int(ring))}
    st.query_params.from_dict(chosen if reading is None else chosen | {"reading": str(int(reading))})


def choose_section(section: int) -> None:
    st.query_params["section"] = str(int(section))


def choose_footage(number: int) -> None:
    st.query_params.from_dict({"id": st.query_params["id"], "footage": str(number)})


def choose_time(time_s: float) -> None:
    st.query_params["t"] = f"{time_s:.3f}"


def choose_scan() -> None:
    st.query_params.from_dict({"id": st.query_params["id"], "scan": "1"})


def shows_footage(inspection: Inspection) -> bool:
    """With a scan too, it opens on the footage only if that holds a hazard."""
    if not inspection.footage or not inspection.scan:
        return bool(inspection.footage)
    if {"scan", "ring", "section"} & set(st.query_params):
        return False
    return "footage" in st.query_params or any(footage.events for footage in inspection.footage)


def current_footage(inspection: Inspection) -> Footage:
    """It opens on the worst."""
    asked = _whole_number("footage")
    return max(inspection.footage, key=lambda footage: (footage.source.number == asked, footage.level.rank))


def current_time_s(default_s: float) -> float:
    time_s = links.asked_number("t")
    return default_s if time_s is None or time_s < 0 else time_s


def current(scan: GradedScan) -> Selection:
    """For a scan with rings. It opens on the worst reading."""
    ring = _matching(scan.rings, "ring")
    if ring is None:
        worst = scan.events if len(scan.events) else worst_first(scan.tally.largest)
        candidates = scan.rings[scan.rings["ring"].isin(worst["ring"].head(1))]
        ring = (candidates if len(candidates) else scan.rings).iloc[0]
    readings = scan.readings_of(ring["ring"])
    reading = _matching(readings, "reading")
    return Selection(ring, readings, readings.iloc[0] if reading is None and len(readings) else reading)


def current_section(scan: GradedScan) -> int:
    """A position in the sections. It opens on the middle one."""
    asked = _whole_number("section")
    return asked if asked is not None and 0 <= asked < len(scan.sections) else len(scan.sections) // 2


def _matching(table: pd.DataFrame, name: str) -> pd.Series | None:
    rows = table[table[name] == _whole_number(name)]
    return rows.iloc[0] if len(rows) else None


def _whole_number(name: str) -> int | None:
    number = links.asked_number(name)
    return None if number is None else int(number)
