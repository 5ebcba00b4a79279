"""The summary for the next shift."""

from datetime import timedelta
from html import escape

import streamlit as st

from app.board import site_zone
from app.dashboard import access, data, markup
from app.dashboard.access import Role
from app.dashboard.views.alarms import LONGEST_TEXT
from app.dashboard.views.signing import submitted
from pipelines.control.handover import Item, handover, leave_note

SHIFTS_H = (8, 12, 24, 72)


def show() -> None:
    workspace = data.workspace()
    summary_column, note_column = st.columns([2, 1], gap="large")
    if access.may(Role.OPERATOR):
        with note_column:
            _note_form()
    with summary_column:
        with st.container(horizontal=True, vertical_alignment="center"):
            hours = st.selectbox(
                "Shift", SHIFTS_H, 1, "The last {} hours".format, label_visibility="collapsed", width=180
            )
            summary = handover(workspace, timedelta(hours=hours), site_zone(workspace))
            markup.quiet(summary.period)
            st.download_button("Download as text", summary.as_text(), "handover.txt", on_click="ignore")
        for title, items in summary.sections.items():
            markup.heading(title, f"{len(items):,}" if items else "none")
            if items:
                st.html("".join(map(_html, items)))


def _note_form() -> None:
    # A new form after each note, which empties it. A refused note stays as it was typed.
    with st.form(f"note_{st.session_state.setdefault('notes_left', 0)}"):
        text = st.text_area(
            "Note for the next shift", max_chars=LONGEST_TEXT, key=f"note_{st.session_state.notes_left}_text"
        )
        if submitted("Leave the note", "note", lambda who: leave_note(data.workspace(), text, who)):
            st.session_state.notes_left += 1
            st.rerun()


def _html(item: Item) -> str:
    details = "".join(f'<div class="ts-quiet">{escape(detail)}</div>' for detail in item.details)
    return f'<div class="ts-notice" style="margin-bottom: 0.3rem">{escape(item.text)}{details}</div>'
