"""The page of the cameras that are being watched."""

from contextlib import suppress

import streamlit as st

from app.dashboard import components, data, markup
from app.dashboard.selection import open_inspection
from pipelines.errors import TunnelscopeError
from pipelines.store import inspections
from pipelines.store.inspections import Record
from pipelines.store.live import LiveRun

REFRESH_S = 2.0


def show() -> None:
    shown = _cameras()
    if not shown:
        markup.title("Live")
        markup.notice("No camera is being watched. Start one with tunnelscope watch rtsp://HOST/PATH.")
    for record in shown:
        simulated = LiveRun(record.inputs[0].path).facts().simulated
        with st.container(horizontal=True, vertical_alignment="center"):
            markup.title(record.name, record.line, [markup.SIMULATED] * simulated)
            if st.button("Open the recording", key=f"open_{record.id}"):
                open_inspection(record.id)
        components.mount("live", f"live_{record.id}", {"media": data.media_address(record, 0), "simulated": simulated})
    _await_change([record.id for record in shown])


def _cameras() -> list[Record]:
    """Each camera's latest run, if it is going or was cut off; else the latest of all, shown as ended.

    A camera whose watcher died stays here until it is watched again, so that it cannot just vanish from the wall.
    """
    latest: dict[str, Record] = {}
    shown = []
    for record in inspections.newest_first(data.workspace()):
        if record.inputs[0].kind == "live":
            run = LiveRun(record.inputs[0].path)
            with suppress(OSError, ValueError):  # its folder was removed, which the list of inspections reports
                facts = run.facts()
                is_latest = latest.setdefault(facts.camera, record) is record
                if run.is_running() or (is_latest and facts.ended_at is None):
                    shown.append(record)
    return shown or list(latest.values())[:1]


@st.fragment(run_every=REFRESH_S)
def _await_change(shown: list[str]) -> None:
    try:
        if [record.id for record in _cameras()] != shown:
            st.rerun()
    except TunnelscopeError as fault:
        markup.fault(str(fault))


if __name__ == "__main__":
    show()
