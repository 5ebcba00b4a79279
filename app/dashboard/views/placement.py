"""The fields that say where a video was taken."""

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from app.dashboard import access, data, markup
from app.dashboard.access import Role
from app.dashboard.views.signing import submitted
from pipelines.chainage import format_chainage, parse_chainage
from pipelines.errors import InputError
from pipelines.store import inspections
from pipelines.store.inspections import Record
from pipelines.video.footage import Footage
from pipelines.video.positions import FASTEST_M_PER_S, Placement, parse_log

Typed = tuple[str, float | None, UploadedFile | None]


def placement_fields(start_m: float | None = None, speed_m_per_s: float | None = None) -> Typed:
    """What was typed, for `to_placement` once the form is sent."""
    left, right = st.columns(2)
    start = "" if start_m is None else format_chainage(start_m, decimals=3)
    falling = "Negative towards falling chainage."
    return (
        left.text_input("Video starts at", start, placeholder="K12+345.6", help="The camera, at the first frame."),
        right.number_input("Speed (m/s)", -FASTEST_M_PER_S, FASTEST_M_PER_S, speed_m_per_s, 0.1, "%g", help=falling),
        st.file_uploader("Or a position log: CSV with time_s and chainage_m"),
    )


def to_placement(
    start: str, speed_m_per_s: float | None, log: UploadedFile | None, odometry: bool = False
) -> Placement:
    """With `odometry` a start is enough."""
    if log is not None:
        return parse_log(log.getvalue(), log.name)
    if bool(start.strip()) != (speed_m_per_s is not None) and not (odometry and speed_m_per_s is None):
        raise InputError("A video's chainage needs both a start and a speed. Give both, neither, or a position log.")
    return Placement(chainage_m=parse_chainage(start) if start.strip() else None, speed_m_per_s=speed_m_per_s)


def placement_editor(record: Record, footage: Footage) -> None:
    if not access.may(Role.OPERATOR):
        return
    number, placement, route = footage.source.number, footage.placement, footage.route
    with st.popover("Set position"), st.form(f"placement_{record.id}_{number}", border=False):
        if placement.log:
            markup.quiet("It has a position log or pins, which what you apply here replaces.")
        start_m = float(route.chainages_m[0]) if route and not route.assumed and not placement.log else None
        typed = placement_fields(start_m, placement.speed_m_per_s)

        def place(who: str) -> None:
            given = to_placement(*typed, odometry=footage.source.odometry is not None)
            inspections.set_placement(data.workspace(), record, number, given, who)

        if submitted("Apply", "placement", place):
            st.rerun()
