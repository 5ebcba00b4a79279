"""The list of inspections, under the jobs that are making more."""

import streamlit as st

from app.dashboard import data, markup
from app.dashboard.markup import Badge
from app.dashboard.selection import open_inspection
from app.dashboard.views.findings import finding_badges
from app.dashboard.views.jobs import show_jobs
from pipelines.errors import TunnelscopeError
from pipelines.grading import KINDS, Status
from pipelines.reports.footage import footage_extent
from pipelines.reports.summary import extent
from pipelines.store import inspections
from pipelines.store.inspections import Record

# Each one listed is read and graded, so a long list comes in pages.
PAGE_SIZE = 12


def show() -> None:
    markup.title("Inspections")
    busy = show_jobs()
    records = inspections.newest_first(data.workspace())
    if not records and not busy:
        markup.notice(
            "No inspections yet. Choose Add inspection above for your own files, or run tunnelscope demo for samples."
        )
    pages = range(-(-len(records) // PAGE_SIZE))
    page = st.selectbox("Page", pages, format_func=lambda n: str(n + 1), width=120) if len(pages) > 1 else 0
    for record in records[page * PAGE_SIZE :][:PAGE_SIZE]:
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"inspection_{record.id}"):
            with st.container(gap=None):
                _describe(record)
            if st.button("Open", key=f"open_{record.id}", type="primary"):
                open_inspection(record.id)


def _describe(record: Record) -> None:
    details = [record.line] if record.line else []
    try:
        inspection = data.inspection(record)
    except TunnelscopeError as fault:
        markup.heading(record.name, badges=[Badge("Results unavailable", Status.NOT_MEASURED)])
        markup.quiet(str(fault))
        return
    markup.heading(record.name, badges=[markup.SIMULATED] * inspection.simulated + finding_badges(inspection))
    if scan := inspection.scan:
        details.append(extent(scan) + (" (assumed)" if record.anchor.start_chainage_m is None else ""))
        details.append(f"{len(scan.rings):,} rings" if len(scan.rings) else "no rings")
        if len(scan.readings):
            measured = sum(scan.coverage(kind).measured for kind in KINDS)
            details.append(f"{measured:,} of {len(scan.readings):,} readings measured")
    details += footage_extent(inspection.footage)
    markup.quiet(" · ".join([*details, f"analysed {record.analysed_at.astimezone():%Y-%m-%d %H:%M %Z}"]))


if __name__ == "__main__":
    show()
