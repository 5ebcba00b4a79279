"""The button that replays a stored video as a live run."""

import streamlit as st

from app.dashboard import access, data
from app.dashboard.access import Role
from app.dashboard.links import CONTROL_PAGE
from app.supervisor import start_once
from pipelines.store.inspections import Record


def replay_button(record: Record, number: int) -> None:
    """For input `number`. Draws nothing unless that is a video and the user is an operator."""
    if record.inputs[number].kind != "video" or not access.may(Role.OPERATOR):
        return
    about = "Plays this video to the control room as a demo. Its alarms are marked, and never go to the webhook."
    if st.button("Replay as live", key=f"replay_{record.id}_{number}", help=about):
        start_once("pipelines.video.replay", data.workspace().root, record.id, number)
        st.switch_page(CONTROL_PAGE, query_params={"replay": "1"})
