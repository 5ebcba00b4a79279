"""Jobs that are waiting, running or have failed, kept up to date."""

import streamlit as st

from app.dashboard import data, markup
from app.dashboard.selection import HOME_PAGE, open_inspection
from pipelines.errors import TunnelscopeError
from pipelines.store import jobs
from pipelines.store.jobs import Job, State

REFRESH_S = 1.0
AWAITED = "awaited_job"
NO_WORKER = "The worker is not running, so nothing is being analysed. If this lasts, start tunnelscope serve again."


def await_job(job: int) -> None:
    """Go to the list, which opens this job's inspection when it is done."""
    st.session_state[AWAITED] = job
    st.switch_page(HOME_PAGE)


def show_jobs() -> bool:
    """Whether any is waiting or running."""
    workspace = data.workspace()
    active = frozenset(job.id for job in jobs.in_states(workspace, State.QUEUED, State.RUNNING))
    if AWAITED in st.session_state and st.session_state[AWAITED] not in active:
        job = jobs.find(workspace, st.session_state.pop(AWAITED))
        if job.inspection:
            open_inspection(job.inspection)
    _live(active)
    return bool(active)


@st.fragment(run_every=REFRESH_S)
def _live(active_at_first: frozenset[int]) -> None:
    try:
        workspace = data.workspace()
        shown = jobs.in_states(workspace, State.QUEUED, State.RUNNING, State.FAILED)
    except TunnelscopeError as fault:
        markup.fault(str(fault))
        return
    if {job.id for job in shown if job.state != State.FAILED} != active_at_first:
        st.rerun()
    alive = jobs.worker_is_alive(workspace)
    with st.container():
        if not alive:
            markup.fault(NO_WORKER)
        for job in shown:
            with st.container(border=True, key=f"job_{job.id}"):
                _show(job, alive)


def _show(job: Job, worker_alive: bool) -> None:
    if job.state == State.FAILED:
        markup.heading(job.title, "was not analysed")
        markup.fault(job.message)
        dismissal = (data.workspace(), job.id, State.DISMISSED, job.message)
        st.button("Dismiss", key=f"dismiss_{job.id}", on_click=jobs.update, args=dismissal)
    elif job.state == State.QUEUED:
        markup.heading(job.title, "Waiting for the worker")
    else:
        markup.heading(job.title, f"{job.message} · {job.fraction:.0%}" if worker_alive else "Stopped")
        st.progress(job.fraction)
