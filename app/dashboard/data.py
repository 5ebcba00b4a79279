"""What pages read from the store, kept in memory until the record or the limits change."""

import pandas as pd
import streamlit as st

from pipelines.inspection import GradedScan, Inspection, limits_for, read_inspection
from pipelines.limits import Limits
from pipelines.store.inspections import Record
from pipelines.store.live import LiveRun
from pipelines.store.workspace import Workspace


def workspace() -> Workspace:
    return Workspace.open()


def inspection(record: Record) -> Inspection:
    """Shared between viewers: read it, never change it."""
    store = workspace()
    if record.inputs[0].kind == "live" and LiveRun(record.inputs[0].path).is_running():
        return read_inspection(store, record, limits_for(store, record))
    # Part of the key, so that results deleted since are reported as lost.
    present = all(result.stage.folder(store).is_dir() for result in record.results)
    return _inspection(record, limits_for(store, record), present)


def media_address(record: Record, number: int) -> str:
    """Where the browser fetches one input's video, frames and stills."""
    return f"/footage/{record.id}/{number}"


@st.cache_resource(max_entries=32, show_spinner=False, hash_funcs={Record: repr, Limits: repr})
def _inspection(record: Record, limits: Limits, present: bool) -> Inspection:
    return read_inspection(workspace(), record, limits)


@st.cache_resource(max_entries=4, show_spinner=False, hash_funcs={GradedScan: lambda s: repr((s.result, s.anchor))})
def joints(scan: GradedScan) -> pd.DataFrame:
    return scan.joints()
