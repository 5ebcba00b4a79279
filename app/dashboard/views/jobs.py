"""Jobs that are waiting, running or have stopped, kept up to date."""

import streamlit as st

from app.dashboard import access, data, links, markup
from app.dashboard.access import Role
from pipelines.errors import TunnelscopeError
from pipelines.store import jobs
from pipelines.store.jobs import ACTIVE, STOPPED, Job, State

REFRESH_S = 1.0
AWAITED = "awaited_job"
NO_WORKER = "The worker is not running, so nothing is being analysed. If this lasts, start tunnelscope serve again."


def await_job(job: int) -> None:
    """Go to the list, which opens this job's inspection when it is done."""
    st.session_state[AWAITED] = job
    st.switch_page(links.LIST_PAGE)


def show_jobs(inspection: str | None = None) -> bool:
    """All, or those that analyse one inspection again. Returns whether any is waiting or running."""
    active = frozenset(job.id for job in _jobs(inspection) if job.state in ACTIVE)
    if inspection is None and AWAITED in st.session_state and st.session_state[AWAITED] not in active:
        job = jobs.find(data.workspace(), st.session_state.pop(AWAITED))
        if job.state == State.DONE and job.inspection:
            links.to_inspection(job.inspection).open()
    if inspection is None or _jobs(inspection):
        _live(active, inspection)
    return bool(active)


def _jobs(inspection: str | None) -> list[Job]:
    return [job for job in jobs.in_states(data.workspace(), *ACTIVE, *STOPPED) if inspection in (None, job.inspection)]


@st.fragment(run_every=REFRESH_S)
def _live(active_at_first: frozenset[int], inspection: str | None) -> None:
    try:
        shown = _jobs(inspection)
        if {job.id for job in shown if job.state in ACTIVE} != active_at_first:
            st.rerun()
        alive = jobs.worker_is_alive(data.workspace())
        with st.container():
            if not alive:
                markup.fault(NO_WORKER)
            for job in shown:
                with st.container(border=True, key=f"job_{job.id}"):
                    _show(job, alive)
    except TunnelscopeError as fault:
        markup.fault(str(fault))


def _show(job: Job, worker_alive: bool) -> None:
    workspace, editing = data.workspace(), access.may(Role.OPERATOR)
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.heading(job.title, _state_words(job, worker_alive))
        if editing and job.state in ACTIVE and st.button("Cancel", key=f"cancel_{job.id}"):
            jobs.cancel(workspace, job.id, access.given_name())
            st.rerun()
        if editing and job.state in STOPPED:
            if not job.has_lost_uploads and st.button("Retry", key=f"retry_{job.id}"):
                jobs.retry(workspace, job.id)
                st.rerun()
            if st.button("Dismiss", key=f"dismiss_{job.id}"):
                jobs.dismiss(workspace, job.id)
                st.rerun()
    if job.state == State.FAILED:
        markup.fault(job.message)
    elif job.state == State.RUNNING:
        st.progress(min(job.fraction, 1.0))


def _state_words(job: Job, worker_alive: bool) -> str:
    if job.state == State.RUNNING:
        resumed = " · resumed after an interruption" * bool(job.interruptions)
        return f"{job.message} · {job.fraction:.0%}{resumed}" if worker_alive else "Stopped; it resumes with the worker"
    return {State.QUEUED: "Waiting for the worker", State.FAILED: "was not analysed"}.get(job.state, job.message)
