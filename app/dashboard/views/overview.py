"""The managers' page: what is open, new or worse on every line, how much was covered, and the worst places."""

from itertools import starmap
from typing import Any

import pandas as pd
import streamlit as st

from app.dashboard import components, data, links, markup
from app.dashboard.look import LEVEL
from app.dashboard.markup import Badge, Headline
from app.dashboard.views import proof
from app.dashboard.views.report import report_button
from pipelines.change.steps import Course
from pipelines.errors import TunnelscopeError
from pipelines.grading import Status
from pipelines.reports import words
from pipelines.reports.overview import Overview, overview_of
from pipelines.reports.words import Row
from pipelines.store.live import replays
from pipelines.video.scenes import Level

NOTES_SHOWN, ROWS_SHOWN = 3, 200


def show() -> None:
    workspace, synopses = data.workspace(), data.synopses()
    lines = sorted({it.record.line for it in synopses} - {""})
    with st.container(horizontal=True, vertical_alignment="center"):
        title = st.container()
        line = _chosen_line(lines)
        only = {it.record.id for it in synopses if it.record.line == line} - replays(workspace) if line else None
        with title, st.spinner("Comparing the surveys. This is done once.", show_time=True):
            overview = overview_of(workspace, synopses, only)
        with title:
            count = words.counted(len(overview.inspections), "inspection")
            markup.title("Overview", count, [markup.SIMULATED] * overview.simulated)
        if overview.inspections:
            report_button(only)
    if not overview.inspections:
        markup.notice("Nothing has been inspected yet. Add an inspection, and its findings are summed up here.")
        return
    markup.headlines(_headlines(overview))
    notes = list(overview.notes)
    more = len(notes) - NOTES_SHOWN
    markup.notes(notes[:NOTES_SHOWN] + [f"The report has {words.counted(more, 'more such note')}."] * (more > 0))
    _worst_places(overview)
    _lines(overview)
    _findings(overview)


def _chosen_line(lines: list[str]) -> str | None:
    if not lines:
        return None
    asked = st.query_params.get("line")

    def chosen() -> None:
        st.query_params.from_dict({"line": st.session_state["line"]} if st.session_state["line"] else {})

    st.session_state["line"] = asked if asked in lines else ""
    style = {"label_visibility": "collapsed", "width": 260, "format_func": lambda line: line or "All lines"}
    return st.selectbox("Line", ["", *lines], key="line", on_change=chosen, **style)  # type: ignore[call-overload]


def _headlines(overview: Overview) -> list[Headline]:
    total = overview.total
    statuses = (
        Status.EXCEEDS if total("high") else Status.NEAR_LIMIT if total("open") else Status.OK,
        Status.NEAR_LIMIT if total("new") + total("worse") else Status.OK,
        Status.NEAR_LIMIT if total("joints_changed") else Status.OK,
        *(Status.OK if total(length) else Status.NOT_MEASURED for length in ("scanned_m", "filmed_m")),
    )
    return [
        Headline(label, value, detail, Status.NOT_MEASURED if value == "Unknown" else status)
        for (label, value, detail), status in zip(overview.headlines, statuses, strict=True)
    ]


@st.fragment
def _worst_places(overview: Overview) -> None:
    """A fragment, so that choosing one redraws nothing else."""
    worst = {f"{it['inspection']}.{it['id']}": it for it in overview.worst.to_dict("records")}
    if not worst:
        markup.notice(overview.nothing_open)
        return

    def row(place: str, finding: Row) -> dict[str, Any]:
        own, level = overview.inspections[finding["inspection"]], Level(finding["level"])
        return {
            "badge": (str(LEVEL[level]), level),
            "what": words.what_words(finding),
            "course": (words.course_words(finding), finding["course"]),
            "where": f"{(own.record.line or own.record.name)[:60]}, {words.where_words(finding, own)}",
            "place": place,
            "current": place == chosen,
        }

    def clicked() -> None:
        if place := st.session_state["worst"].place:
            st.query_params["place"] = place

    chosen = asked if (asked := st.query_params.get("place")) in worst else next(iter(worst))
    left, right = st.columns((5, 6), gap="medium")
    with left:
        markup.heading("Worst places", f"{len(worst)} of {words.counted(len(overview.open), 'open finding')}")
        shown = {"cards": list(starmap(row, worst.items())), "form": "rows"}
        components.mount("highlights", "worst", shown, on_place_change=clicked)
    with right:
        try:
            _evidence(overview, worst[chosen])
        except TunnelscopeError as fault:
            markup.fault(str(fault))


def _evidence(overview: Overview, finding: Row) -> None:
    own, is_step = overview.inspections[finding["inspection"]], pd.notna(finding["reading"])
    record = own.record
    badges = [Badge(f"State: {finding['state']}", Status.OK), *[markup.SIMULATED] * own.simulated]
    more = f" · {words.counted(finding['others'], 'more step')} over tolerance here" * bool(finding["others"])
    markup.heading("Evidence", f"{record.name}, {words.date_words(own)}{more}", badges)
    with st.container(horizontal=True, gap="medium"):
        _link(finding).show("Open in its inspection")
        if record.line and pd.notna(finding["chainage_m"]) and not (is_step and own.scan and own.scan.assumed):
            links.to_place(record.line, finding["chainage_m"], record.track).show("See on the line")
        if is_step and finding["course"] != Course.UNKNOWN:
            links.Link(links.COMPARE_PAGE, {"after": record.id, "ring": str(finding["ring"])}).show("See its change")
    if is_step:
        proof.show_reading(own, finding["ring"], finding["reading"])
    else:
        proof.show_frame(own, finding["number"], finding["kind"], finding["best_s"])


def _link(finding: Row) -> links.Link:
    if pd.notna(finding["reading"]):
        return links.to_reading(finding["inspection"], finding["ring"], finding["reading"])
    return links.to_moment(finding["inspection"], finding["number"], finding["best_s"])


def _lines(overview: Overview) -> None:
    markup.heading("Lines", "shares are of the stretch from end to end of all that was inspected")
    markup.table([it.cells for it in overview.tracks])


def _findings(overview: Overview) -> None:
    if overview.open.empty:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        heading = st.container()
        grown = st.toggle("Only new or worse")
    table = overview.open[overview.open["course"].isin((Course.NEW, Course.WORSE))] if grown else overview.open
    with heading:
        cut = f"the worst {ROWS_SHOWN} of {len(table):,}; the report's workbook and CSV list them all"
        markup.heading("Open findings", cut * (len(table) > ROWS_SHOWN))

    def row(finding: Row) -> dict[str, str]:
        own = overview.inspections[finding["inspection"]]
        return (
            {"Level": str(LEVEL[Level(finding["level"])]), "What": words.what_words(finding)}
            | {"Where": words.where_words(finding, own), "Since before": words.course_words(finding)}
            | {"State": finding["state"].capitalize(), "Line": own.record.line, "Inspection": own.record.name}
            | {"Evidence": _link(finding).url}
        )

    if table.empty:
        markup.quiet("None of those that could be compared is new or worse.")
        return
    link = {"Evidence": st.column_config.LinkColumn(display_text="Show")}
    st.dataframe(list(map(row, table.head(ROWS_SHOWN).to_dict("records"))), hide_index=True, column_config=link)


if __name__ == "__main__":
    show()
