"""The button that gives a report."""

from collections.abc import Collection
from datetime import date
from functools import partial

import streamlit as st

from app.dashboard import data
from pipelines.reports.files import MEDIA_TYPES, render
from pipelines.reports.overview import overview_of
from pipelines.reports.report import Report

LABELS = {"pdf": "PDF", "xlsx": "Workbook", "csv": "CSV"}


def report_button(only: Collection[str] | None = None) -> None:
    """On the inspections with these ids, or on all. Nothing is worked out until a form is chosen."""

    def made(form: str) -> bytes:
        workspace = data.workspace()
        return render(Report.now(workspace, overview_of(workspace, data.synopses(), only)), form)

    with st.popover("Report"):
        for form, label in LABELS.items():
            name = f"tunnel-report-{date.today()}.{form}"
            st.download_button(label, partial(made, form), name, MEDIA_TYPES[form], on_click="ignore", width="stretch")
