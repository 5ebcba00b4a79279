"""What pages read from the store, kept in memory until the record or the limits change."""

import threading
from collections import defaultdict
from collections.abc import Callable

import streamlit as st

from pipelines.change.stated import statements
from pipelines.inspection import Inspection, limits_for, read_inspection
from pipelines.limits import Limits
from pipelines.line import Line, lines
from pipelines.store import inspections
from pipelines.store.inspections import Record
from pipelines.store.live import replays
from pipelines.store.workspace import Workspace
from pipelines.synopsis import Synopsis, is_running, key_of, synopsis_of

# The latest of each inspection, by id. Every viewer shares them, and the inspections too: read, never change.
_synopses: dict[str, Synopsis] = {}
# So that those who need the same synopsis wait for it, and do not each make it.
_making: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)


def workspace() -> Workspace:
    return Workspace.open()


def synopsis(record: Record) -> Synopsis:
    store = workspace()
    return _synopsis(store, record, limits_for(store, record))


def synopses(progress: Callable[[float], object] = lambda done: None) -> list[Synopsis]:
    """Of every inspection, the last analysed first."""
    store = workspace()
    records, limits, found = inspections.newest_first(store), store.limits(), []
    for deleted in _synopses.keys() - {record.id for record in records}:
        _synopses.pop(deleted, None)
    for record in records:
        found.append(_synopsis(store, record, record.options.limits or limits))
        progress(len(found) / len(records))
    return found


def all_lines() -> list[Line]:
    """A replay shows nothing that its video does not, so it is on none."""
    store = workspace()
    replayed = replays(store)
    shown = [it for it in synopses() if it.record.id not in replayed]
    keys = [it.key + (repr(it.hazards) if it.footage and it.footage.running else it.fault or "") for it in shown]
    return _lines(repr((keys, statements(store))), shown)


def inspection(record: Record) -> Inspection:
    brief = synopsis(record)
    # A fault is met afresh, to be raised as what it is.
    if brief.fault or is_running(record):
        return read_inspection(brief.workspace, record, brief.limits)
    return _inspection(brief.key, brief)


def media_address(record: Record, number: int) -> str:
    """Where the browser fetches one input's video, frames and stills."""
    return f"/footage/{record.id}/{number}"


def still_address(record: Record, number: int, time_s: float) -> str:
    return f"{media_address(record, number)}/still?time_s={time_s}"


def _synopsis(store: Workspace, record: Record, limits: Limits) -> Synopsis:
    with _making[record.id]:
        known = _synopses.get(record.id)
        if not known or known.fault or is_running(record) or known.key != key_of(store, record, limits):
            _synopses[record.id] = known = synopsis_of(store, record, limits)
        return known


@st.cache_resource(max_entries=2, show_spinner=False)
def _lines(key: str, _synopses: list[Synopsis]) -> list[Line]:
    return lines(_synopses)


@st.cache_resource(max_entries=16, show_spinner=False)
def _inspection(key: str, _synopsis: Synopsis) -> Inspection:
    return _synopsis.inspection()
