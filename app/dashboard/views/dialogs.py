"""Dialogs that stay open until they are sent or dismissed. Streamlit's own close at any rerun of their page."""

from collections.abc import Callable
from typing import Any, NoReturn

import streamlit as st

OPEN = "open_dialog"


def dialog(title: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return st.dialog(title, on_dismiss=forget)


def opened(label: str, about: object = None, **button: Any) -> bool:
    """Draws a button, and says whether its dialog is open. That closes if what it is `about` changes."""
    own = label, about, st.query_params.get("id")
    st.button(label, on_click=st.session_state.update, args=({OPEN: own},), **button)
    return st.session_state.get(OPEN) == own


def forget() -> None:
    st.session_state.pop(OPEN, None)


def close() -> NoReturn:
    forget()
    st.rerun()
