"""The addresses of the views. Each reopens one place, for whoever is sent it."""

import math
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import urlencode

import streamlit as st

from app.dashboard import markup

LINE_PAGE = "views/line.py"
LIST_PAGE = "views/home.py"
INSPECTION_PAGE = "views/inspection.py"
COMPARE_PAGE = "views/compare.py"
CONTROL_PAGE = "views/control.py"
CORRECT_PAGE = "views/correct.py"


@dataclass(frozen=True)
class Link:
    page: str
    query: dict[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        """From the server's root, for a table's link column, a component or a message. Following it reloads."""
        # The line is the first page, which Streamlit serves at the root only.
        path = "" if self.page == LINE_PAGE else PurePosixPath(self.page).stem
        return f"/{path}?{urlencode(self.query)}"

    def open(self) -> None:
        st.switch_page(self.page, query_params=self.query)

    def show(self, label: str) -> None:
        """As a link that needs no reload. `label` stays text."""
        st.page_link(self.page, label=markup.literal(label), query_params=self.query)


def asked_number(name: str) -> float | None:
    """From this page's address, which anyone can have mistyped."""
    try:
        number = float(st.query_params[name])
    except (KeyError, ValueError):
        return None
    return number if math.isfinite(number) else None


def to_inspection(inspection: str) -> Link:
    return Link(INSPECTION_PAGE, {"id": inspection})


def to_ring(inspection: str, ring: int) -> Link:
    """It opens on the ring's worst reading."""
    return Link(INSPECTION_PAGE, {"id": inspection, "ring": str(int(ring))})


def to_reading(inspection: str, ring: int, reading: int) -> Link:
    return Link(INSPECTION_PAGE, to_ring(inspection, ring).query | {"reading": str(int(reading))})


def to_moment(inspection: str, number: int, time_s: float) -> Link:
    """`number` is the footage's position in the inspection's inputs."""
    return Link(INSPECTION_PAGE, {"id": inspection, "footage": str(number), "t": f"{time_s:.3f}"})


def to_corrections(inspection: str, along_m: float | None = None) -> Link:
    return Link(CORRECT_PAGE, {"id": inspection} | ({} if along_m is None else {"at": f"{along_m:.2f}"}))


def to_place(line: str, chainage_m: float | None = None, track: str = "") -> Link:
    """For a named line and a chainage that is not assumed. Without a chainage, the whole line."""
    query = {"line": line, "track": track, "at": "" if chainage_m is None else f"{chainage_m:.2f}"}
    return Link(LINE_PAGE, {name: value for name, value in query.items() if value})
