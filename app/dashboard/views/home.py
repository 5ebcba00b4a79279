"""The list of inspections, under the jobs that are making more."""

import streamlit as st

from app.dashboard import data, links, markup
from app.dashboard.markup import Badge
from app.dashboard.views.findings import finding_badges
from app.dashboard.views.jobs import show_jobs
from pipelines.chainage import format_chainage
from pipelines.grading import Status
from pipelines.site import site_settings
from pipelines.store import inspections
from pipelines.store.inspections import Record

PAGE_SIZE = 12
EMPTY = "No inspections yet. Choose Add inspection above for your own files, or run tunnelscope demo for samples."


def show() -> None:
    records = inspections.newest_first(data.workspace())
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.title("Inspections", f"{len(records):,}, the last analysed first" * bool(records))
        shown = _page_of(records) if len(records) > PAGE_SIZE else records
    busy = show_jobs()
    if not records and not busy:
        markup.notice(EMPTY)
    elif records and not shown:
        markup.notice("No inspection has those words in its name, line, track or date.")
    zone = site_settings(data.workspace()).zone
    for record in shown:
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"inspection_{record.id}"):
            with st.container(gap=None):
                _describe(record, f"analysed {record.analysed_at.astimezone(zone):%Y-%m-%d %H:%M %Z}")
            if st.button("Open", key=f"open_{record.id}"):
                links.to_inspection(record.id).open()


def _page_of(records: list[Record]) -> list[Record]:
    hint = "Find by name, line, track or date"
    words = st.text_input("Find", placeholder=hint, label_visibility="collapsed", width=280).casefold().split()
    found = [it for it in records if all(w in f"{it.name} {it.line} {it.track} {it.when}".casefold() for w in words)]
    pages = range(max(-(-len(found) // PAGE_SIZE), 1))
    page = st.selectbox(
        "Page", pages, format_func=lambda n: f"Page {n + 1} of {len(pages)}", label_visibility="collapsed", width=160
    )
    return found[page * PAGE_SIZE :][:PAGE_SIZE]


def _describe(record: Record, analysed: str) -> None:
    synopsis = data.synopsis(record)
    if synopsis.fault:
        markup.heading(record.name, badges=[Badge("Results unavailable", Status.NOT_MEASURED)])
        markup.quiet(synopsis.fault)
        return
    markup.heading(record.name, badges=[markup.SIMULATED] * synopsis.simulated + finding_badges(synopsis))
    details = [record.line, record.track, str(record.surveyed_on or "")]
    if scan := synopsis.scan:
        details.append(f"{format_chainage(scan.start_m)} to {format_chainage(scan.end_m)}{' (assumed)' * scan.assumed}")
        details.append(f"{scan.rings:,} rings" if scan.rings else "no rings")
        details.append(f"{scan.measured:,} of {scan.readings:,} readings measured" * bool(scan.readings))
    details += synopsis.footage.extent if synopsis.footage else ()
    markup.quiet(" · ".join(filter(None, [*details, analysed])))


if __name__ == "__main__":
    show()
