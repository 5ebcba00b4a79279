"""The page of one inspection: what it is and what was found, above its views."""

import streamlit as st

from app.dashboard import data, links, markup, selection
from app.dashboard.look import KIND
from app.dashboard.markup import Headline
from app.dashboard.views import edit, footage, rings, sections
from app.dashboard.views.findings import finding_badges
from app.dashboard.views.report import report_button
from pipelines.control.hazards import hazard_states
from pipelines.grading import KINDS, Status
from pipelines.inspection import GradedScan, Inspection, ResultsUnavailableError
from pipelines.reports.export import zipped_outputs
from pipelines.reports.summary import extent
from pipelines.store import inspections


def show() -> None:
    record = inspections.find(data.workspace(), st.query_params.get("id", ""))
    try:
        inspection = data.inspection(record)
    except ResultsUnavailableError as fault:
        markup.title(record.name)
        markup.fault(str(fault))
        with st.container(horizontal=True):
            edit.record_actions(record)
        return
    _header(inspection)
    scan = inspection.scan
    if scan is None or selection.shows_footage(inspection):
        markup.notes(inspection.general_notes)
        footage.show(inspection)
        return
    markup.headlines(_headlines(scan))
    markup.notes(inspection.general_notes)
    if len(scan.rings):
        rings.show(inspection, scan)
    else:
        sections.show(inspection, scan)


def _header(inspection: Inspection) -> None:
    record, scan, synopsis = inspection.record, inspection.scan, data.synopsis(inspection.record)
    details = [record.track, extent(scan) if scan else "", str(record.when)]
    with st.container(horizontal=True, vertical_alignment="center", key="header"):
        # With two views, what the other one found stays in sight.
        both = bool(scan and inspection.footage)
        badges = [markup.SIMULATED] * inspection.simulated + finding_badges(synopsis) * both
        markup.title(record.name, " · ".join(filter(None, details)), badges)
        if record.line:
            links.to_place(record.line).show(record.line)
        if both:
            _view_switch(inspection)
        report_button([record.id])
        name = f"tunnelscope-{record.id}.zip"
        st.download_button(
            "Download tables",
            lambda: zipped_outputs(inspection, hazard_states(synopsis.workspace, inspection)),
            name,
            "application/zip",
            on_click="ignore",
        )
        edit.actions(inspection)


def _view_switch(inspection: Inspection) -> None:
    if selection.shows_footage(inspection):
        st.button("Show scan", on_click=selection.choose_scan)
    else:
        worst = selection.current_footage(inspection).source.number
        st.button("Show footage", on_click=selection.choose_footage, args=(worst,))


def _headlines(scan: GradedScan) -> list[Headline]:
    length = f"over {scan.summary.length_m:,.1f} m"
    if not len(scan.rings):
        return [
            Headline("Sections", f"{len(scan.sections):,}", length),
            Headline("Points", f"{scan.summary.points:,}", ""),
            Headline("Steps", "Not measured", "no rings were found", Status.NOT_MEASURED),
        ]
    if scan.has_steps:
        status = Status.EXCEEDS if len(scan.events) else Status.OK
        over = Headline("Places over tolerance", f"{len(scan.events):,}", "in what was measured", status)
    else:
        over = Headline("Places over tolerance", "Unknown", "", Status.NOT_MEASURED)
    shares = [f"{scan.coverage(kind).share or 0:.0%}" for kind in KINDS]
    return [
        over,
        *(_largest(scan, kind) for kind in KINDS),
        _largest_ovality(scan),
        Headline("Measured, inter- and intra-ring", " and ".join(shares), "of readings"),
        Headline("Rings", f"{len(scan.rings):,}", length),
    ]


def _largest(scan: GradedScan, kind: str) -> Headline:
    label, reading = f"Largest {KIND[kind].lower()} step", scan.largest_step(kind)
    if reading is None:
        return Headline(label, "Not measured", "", Status.NOT_MEASURED)
    return Headline(label, f"{reading['step_mm']:+.1f} mm", f"ring {reading['ring']}", reading["status"])


def _largest_ovality(scan: GradedScan) -> Headline:
    ovality = scan.rings["ovality_permille"]
    if ovality.isna().all():
        return Headline("Largest ovality", "Not measured", "", Status.NOT_MEASURED)
    ring = scan.rings.iloc[int(ovality.argmax())]
    return Headline("Largest ovality", f"{ovality.max():.1f} ‰", f"ring {ring['ring']}", ring["ovality_status"])


if __name__ == "__main__":
    show()
