"""The end of every form that stores a decision: who is deciding, and what went wrong."""

from collections.abc import Callable

import streamlit as st

from app.dashboard import access, markup
from app.dashboard.access import Role
from pipelines.errors import TunnelscopeError


def submitted(label: str, key: str, act: Callable[[str], object], role: Role = Role.OPERATOR) -> bool:
    """Draws a form's button, and on a click calls `act` with the decider's name. Whether that went through."""
    name = access.name_field(key)
    return st.form_submit_button(label, type="primary") and attempted(name, act, role)


def attempted(name: str, act: Callable[[str], object], role: Role = Role.OPERATOR) -> bool:
    try:
        act(access.signed(name, role))
    except TunnelscopeError as fault:
        markup.fault(str(fault))
        return False
    return True
