"""Keeps a page that is left open, as on a wall screen, up to date with the workspace."""

import streamlit as st

from app.dashboard import data, links, markup
from pipelines.errors import TunnelscopeError
from pipelines.store import jobs
from pipelines.store.jobs import State
from pipelines.synopsis import latest_change

BUSY_EVERY_S, IDLE_EVERY_S = 1.0, 5.0


def follow_workspace() -> bool:
    """Shows how far the worker is, and reruns the page after any change. Returns whether it has work."""
    workspace = data.workspace()
    busy = bool(jobs.in_states(workspace, State.QUEUED, State.RUNNING))
    st.fragment(_follow, run_every=BUSY_EVERY_S if busy else IDLE_EVERY_S)(latest_change(workspace), busy)
    return busy


def _follow(shown: str, was_busy: bool) -> None:
    try:
        workspace = data.workspace()
        found = jobs.in_states(workspace, State.QUEUED, State.RUNNING, State.FAILED)
        active = [job for job in found if job.state != State.FAILED]
        if (latest_change(workspace), bool(active)) != (shown, was_busy):
            st.rerun()
    except TunnelscopeError as fault:
        markup.fault(f"This page is no longer kept up to date. {fault}")
        return
    if active:
        job = next((job for job in active if job.state == State.RUNNING), active[0])
        running = job.state == State.RUNNING and jobs.worker_is_alive(workspace)
        doing = f"{job.message} · {job.fraction:.0%}" if running else "Waiting for the worker"
        waiting = f" · {len(active) - 1:,} more waiting" * (len(active) > 1)
        st.progress(job.fraction, markup.literal(f"{job.title}: {doing}{waiting}"))
    if failed := len(found) - len(active):
        links.Link(links.LIST_PAGE).show(f"✕ {failed:,} inspection{'s' * (failed > 1)} could not be analysed: see why")
