"""Pinning a moment of a video to a ring."""

import streamlit as st

from app.dashboard import access, data, markup
from app.dashboard.access import Role
from app.dashboard.views import dialogs
from app.dashboard.views.signing import submitted
from app.dashboard.views.widgets import distinct
from pipelines import correcting
from pipelines.chainage import LAST_RING, parse_chainage
from pipelines.errors import InputError
from pipelines.inspection import Inspection
from pipelines.scan.stage import SCAN_STAGE
from pipelines.store import inspections
from pipelines.store.inspections import Record
from pipelines.video.footage import Footage
from pipelines.video.positions import FASTEST_M_PER_S


def pin_button(inspection: Inspection, footage: Footage, time_s: float) -> None:
    source = footage.source
    if (
        access.may(Role.OPERATOR)
        and source.kind != "picture"
        and not source.running
        and dialogs.opened("Pin to a ring")
    ):
        _pin(inspection.record, footage, min(time_s, source.duration_s))


@dialogs.dialog("Pin this moment")
def _pin(record: Record, footage: Footage, time_s: float) -> None:
    scans = _scans_beside(record)
    markup.quiet("Say where the camera itself was. Its other moments follow, and each further pin corrects its drift.")
    with st.form("pin", border=False):
        duration_s = float(footage.source.duration_s)
        moment_s = st.number_input("Time in the video (s)", 0.0, duration_s, float(time_s), 0.1, "%.2f")
        ring = scan = speed = None
        if scans:
            left, right = st.columns([1, 2])
            ring = left.number_input("At ring", -LAST_RING, LAST_RING, None, step=1, placeholder="312")
            titles = distinct({own: f"{it.name} · {it.when}" for own, it in scans.items()})
            scan = right.selectbox("Of the scan", list(titles), format_func=titles.__getitem__)
        else:
            markup.quiet("No scan of this line and track is anchored, so there are no rings to pin to.")
        typed = st.text_input("Or at chainage" if scans else "At chainage", placeholder="K12+345.6")
        if footage.route is None and footage.placement.speed_m_per_s is None:
            hint = "Negative towards falling chainage. Leave it empty if you will pin a second moment."
            speed = st.number_input(
                "Camera's speed (m/s)", -FASTEST_M_PER_S, FASTEST_M_PER_S, None, 0.1, "%g", help=hint
            )

        def pin(who: str) -> None:
            if (ring is None) == (not typed.strip()):
                raise InputError("Give either a ring or a chainage.")
            place = (scans[scan], ring) if scan and ring is not None else parse_chainage(typed)
            correcting.pin(data.workspace(), record, footage, moment_s, place, speed, who)

        if submitted("Pin", "pin", pin):
            dialogs.close()


def _scans_beside(record: Record) -> dict[str, Record]:
    """Its own scan, then the anchored ones of its line and track, or all of those if it has no line."""
    others = [
        other
        for other in inspections.newest_first(data.workspace())
        if other.anchor.start_chainage_m is not None
        and (not record.line or (other.line, other.track) == (record.line, record.track))
    ]
    return {each.id: each for each in (record, *others) if (SCAN_STAGE, None) in each.stages}
