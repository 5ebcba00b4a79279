"""The control room: cameras, health and alarms, and what the shift has done about them."""

from datetime import UTC, datetime, timedelta

import streamlit as st

from app.board import MOST_ROWS, case_row, site_zone
from app.dashboard import data, markup
from app.dashboard.views import handover, recorded
from app.dashboard.views.alarms import Target, alarm_list
from app.dashboard.views.banner import BOARD
from pipelines.control.alarms import Case, current_alarms

VIEWS = {"now": "Now", "closed": "Closed", "handover": "Handover", "recorded": "Recorded hazards"}
CLOSED_DAYS = 7


def show() -> None:
    if st.query_params.pop("replay", None):
        st.toast("The replay starts once the model server is ready, unless another is still playing.")
    view = asked if (asked := st.query_params.get("view")) in VIEWS else "now"
    # The address says which view is shown, so that a link or the alarm bar can choose one.
    st.session_state["control_view"] = view
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.title("Control room")
        st.segmented_control(
            "View",
            VIEWS,
            format_func=VIEWS.__getitem__,
            key="control_view",
            on_change=_choose,
            required=True,
            label_visibility="collapsed",
        )
    {"now": _now, "closed": _closed, "handover": handover.show, "recorded": recorded.show}[view]()


def _choose() -> None:
    view = st.session_state["control_view"]
    st.query_params.from_dict({} if view == "now" else {"view": view})


def _now() -> None:
    shown = {
        "board": BOARD,
        "title": "Open alarms",
        "about": "A hazard that has left the picture has not cleared.",
        "empty": "No alarm is open.",
    }
    alarm_list("now", shown, _find)


def _closed() -> None:
    closed = [case for case in _recent() if case.handling.state.closed]
    closed.sort(key=lambda case: -case.handling.entries[-1].id)
    zone = site_zone(data.workspace())
    shown = {
        "title": "Closed alarms",
        "about": f"of the last {CLOSED_DAYS} days, the latest first",
        "empty": "None was resolved or dismissed.",
        "count": len(closed),
        "rows": [case_row(case, zone) for case in closed[:MOST_ROWS]],
    }
    alarm_list("closed", shown, _find)


def _recent() -> list[Case]:
    return current_alarms(data.workspace(), datetime.now(UTC) - timedelta(days=CLOSED_DAYS))


def _find(keys: list[str]) -> dict[str, Target]:
    return {case.key: Target(f"{case.what} · {case.where}", case.handling) for case in _recent() if case.key in keys}


if __name__ == "__main__":
    show()
