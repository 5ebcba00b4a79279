"""The bar that brings a new high alarm to every page, with its sound."""

import streamlit as st

from app.dashboard import components
from app.dashboard.links import CONTROL_PAGE

BOARD = "/control/board"


def alarm_banner() -> None:
    """Call it once, before the page runs."""
    components.mount("banner", "alarm_banner", {"board": BOARD}, on_go_change=_want_control_room)
    if st.session_state.pop("wants_control_room", False):
        st.switch_page(CONTROL_PAGE)


def _want_control_room() -> None:
    st.session_state["wants_control_room"] = True
