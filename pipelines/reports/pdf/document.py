"""The PDF: the answer on its first page, then the evidence, the changes, and what it all rests on."""

from collections.abc import Iterator
from functools import cache, partial
from io import BytesIO

import pandas as pd
from reportlab.lib.pagesizes import A4
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, KeepTogether, PageTemplate, Spacer, Table

from pipelines.chainage import format_chainage
from pipelines.change.history import series
from pipelines.errors import TunnelscopeError
from pipelines.inspection import Inspection
from pipelines.reports import basis, words
from pipelines.reports.footage import clock_words
from pipelines.reports.frames import boxed_frame
from pipelines.reports.overview import Overview
from pipelines.reports.pdf import drawings
from pipelines.reports.pdf.fonts import fonts_for
from pipelines.reports.pdf.paper import INK, MARGIN, QUIET, WIDTH, Paper
from pipelines.reports.report import Report
from pipelines.reports.words import Row, counted, length_words, share_words
from pipelines.synopsis import RELEASE, Synopsis

# The workbook holds every row.
MOST_ROWS, MOST_CHANGES = 60, 15


def pdf(report: Report) -> bytes:
    paper = Paper(fonts_for(report.inspections.to_csv() + "".join(text for _, text in report.about)))
    sections = (_summary, _worst, _along, _evidence, _changes, _open, _inspections, _basis)
    body = Frame(MARGIN, MARGIN, WIDTH, A4[1] - 2 * MARGIN, 0, 0, 0, 0)
    BaseDocTemplate(
        file := BytesIO(),
        pagesize=A4,
        pageTemplates=PageTemplate(frames=[body], onPage=partial(_margins, paper, report)),
        title=f"Tunnel inspection report: {report.subject}",
        author="",
        subject="",
        creator=f"Tunnelscope {RELEASE}",
        initialFontName=paper.fonts.regular,
    ).build([piece for section in sections for piece in section(paper, report)])
    return file.getvalue()


def _margins(paper: Paper, report: Report, canvas: Canvas, document: BaseDocTemplate) -> None:
    """Any page can be passed on alone."""
    canvas.setFont(paper.fonts.regular, 7.5)
    canvas.setFillColor(QUIET)
    subject = paper.fonts.printable(report.subject)
    canvas.drawString(
        MARGIN, MARGIN / 2, f"{subject[:36]}{'…' * (len(subject) > 36)} · {report.made} · Tunnelscope {RELEASE}"
    )
    canvas.drawRightString(MARGIN + WIDTH, MARGIN / 2, f"Page {document.page}")
    if report.overview.simulated:
        canvas.setFont(paper.fonts.bold, 8)
        canvas.setFillColor(INK)
        canvas.drawRightString(MARGIN + WIDTH, A4[1] - 0.65 * MARGIN, "SIMULATED DATA")


def _summary(paper: Paper, report: Report) -> Iterator[Flowable]:
    overview = report.overview
    first, last = (end(it.record.when for it in overview.inspections.values()) for end in (min, max))
    dates = f"{first}" + f" to {last}" * (first != last)
    yield paper.text("Tunnel inspection report", 20, bold=True)
    yield paper.text(report.subject[:200], 13, spaceAfter=3)
    yield paper.quiet(f"{counted(len(overview.inspections), 'inspection')}, {dates}. Report made {report.made}.")
    if overview.simulated:
        yield Spacer(0, 4)
        yield paper.banner(basis.SIMULATED)
    yield paper.figures(overview.headlines)
    yield from (paper.text(note, 8, spaceBefore=2) for note in overview.notes)
    yield paper.heading("Lines")
    rows, shares = [it.cells for it in overview.tracks], (2.6, 1.6, 1.4, 1.4, 1.4, 1.4, 1.6, 1.9, 1.9)
    yield paper.table(dict(zip(rows[0], shares, strict=True)), [list(row.values()) for row in rows])


def _worst(paper: Paper, report: Report) -> Iterator[Flowable]:
    overview = report.overview
    yield paper.heading("Worst places")
    if overview.worst.empty:
        yield paper.text(overview.nothing_open)
    else:
        yield _findings(paper, overview, overview.worst)


def _findings(paper: Paper, overview: Overview, table: pd.DataFrame) -> Table:
    def row(number: int, finding: Row) -> tuple:
        own = overview.inspections[finding["inspection"]]
        place = f"{own.record.line[:120]}, " * bool(own.record.line) + words.where_words(finding, own)
        what, course = words.what_words(finding), words.course_words(finding)
        return (
            str(number),
            paper.level(finding["level"]),
            what,
            place,
            course,
            finding["state"].capitalize(),
            _source(own),
        )

    columns = {"": 0.5, "Level": 1.6, "What": 3, "Where": 3, "Since before": 1.9, "State": 1.95, "Inspection": 3.2}
    return paper.table(columns, [row(*item) for item in enumerate(table.to_dict("records"), start=1)])


def _source(synopsis: Synopsis) -> str:
    return f"{synopsis.record.name[:120]}{' (simulated)' * synopsis.simulated}, {synopsis.record.when}"


def _along(paper: Paper, report: Report) -> Iterator[Flowable]:
    overview, heading = report.overview, [paper.heading("Along each track")]
    heading.append(paper.quiet("Dark bars were inspected, and nothing is known of the rest. ◆ High, ▲ medium, ■ low."))
    for track in series(overview.inspections.values()):
        if strip := drawings.track_strip(paper, overview, track):
            record = track[-1].record
            name = " · ".join(filter(None, (record.line or record.name, record.track)))
            yield KeepTogether([*heading, paper.text(name[:200], bold=True, spaceBefore=4), strip])
            heading = []


def _evidence(paper: Paper, report: Report) -> Iterator[Flowable]:
    overview, heading = report.overview, [paper.heading("Evidence for the worst places")]
    whole = cache(Synopsis.inspection)
    for number, finding in enumerate(overview.worst.to_dict("records"), start=1):
        own = overview.inspections[finding["inspection"]]
        title = f"{number}. {words.what_words(finding)}: {words.where_words(finding, own)}"
        facts = [finding["level"].capitalize(), words.course_words(finding), own.record.line[:120], _source(own)]
        facts += [f"{counted(finding['others'], 'more step')} over tolerance here"] * bool(finding["others"])
        facts += [f"at {clock_words(finding['best_s'])} in the footage"] if pd.notna(finding["best_s"]) else []
        try:
            shown = _shown(paper, whole(own), finding)
        except (TunnelscopeError, OSError):
            shown = paper.text("Its evidence is no longer stored.")
        caption = paper.quiet(" · ".join(filter(None, facts)))
        yield KeepTogether([*heading, paper.text(title, bold=True, spaceBefore=7), caption, shown])
        heading = []


def _shown(paper: Paper, inspection: Inspection, finding: Row) -> Flowable:
    if inspection.scan and pd.notna(finding["reading"]):
        readings = inspection.scan.readings_of(finding["ring"])
        reading = readings[readings["reading"] == finding["reading"]].iloc[0]
        points = inspection.scan.result.evidence(finding["reading"])
        charts = drawings.round_the_ring(paper, readings, reading), drawings.across_the_joint(paper, points, reading)
        return Table([charts], [WIDTH / 2] * 2, style=[("LEFTPADDING", (0, 0), (-1, -1), 0)])
    return drawings.frame(boxed_frame(inspection, finding["number"], finding["kind"], finding["best_s"]))


def _changes(paper: Paper, report: Report) -> Iterator[Flowable]:
    overview, named = report.overview, report.overview.everything
    yield paper.heading("Change between surveys")
    if not overview.attempts:
        yield paper.text(
            "No survey has an earlier one of the same track and stretch, so change in the joints is unknown."
        )
        return
    yield paper.table(
        {"Survey": 3, "Against": 3, "Outcome": 5.6, "Detection limit, median": 1.7},
        [
            (
                *(_source(named[own]) for own in (it.after, it.before)),
                it.refusal or words.counts_words(it.counts),
                f"{it.counts.median_detection_mm:.2f} mm" if it.counts.median_detection_mm else "",
            )
            for it in overview.attempts
        ],
    )
    if len(changed := overview.changed.sort_values("change_mm", key=abs, ascending=False)):
        yield Spacer(0, 6)
        columns = {"Joint": 1.3, "Where": 4.2, "Before, mm": 1.2, "After, mm": 1.2, "Change, mm": 1.3}
        yield paper.table(
            columns | {"Detection limit, mm": 1.5, "Survey": 3.5},
            [
                (
                    f"{it['kind'].capitalize()}-ring",
                    words.where_words(it, named[it["after"]]),
                    *(f"{it[name]:+.2f}" for name in ("before_mm", "after_mm", "change_mm")),
                    f"{it['detection_mm']:.2f}",
                    _source(named[it["after"]]),
                )
                for it in changed.head(MOST_CHANGES).to_dict("records")
            ],
        )
        if len(changed) > MOST_CHANGES:
            yield paper.quiet(f"The {MOST_CHANGES} largest of {len(changed):,}. The workbook lists them all.")


def _open(paper: Paper, report: Report) -> Iterator[Flowable]:
    findings = report.overview.open
    if len(findings) > len(report.overview.worst):
        yield paper.heading("Open findings")
        yield _findings(paper, report.overview, findings.head(MOST_ROWS))
        if len(findings) > MOST_ROWS:
            yield paper.quiet(f"The worst {MOST_ROWS} of {len(findings):,}. The workbook and the CSV list them all.")


def _inspections(paper: Paper, report: Report) -> Iterator[Flowable]:
    def covered(it: Row) -> str:
        parts: list[str] = []
        if pd.notna(it["scanned_m"]):
            ends = " to ".join(format_chainage(it[end]) for end in ("from_chainage_m", "to_chainage_m"))
            parts.append(f"{ends}{' (assumed)' * it['chainage_assumed']}: {length_words(it['scanned_m'])} scanned")
            if it["readings"]:
                share = share_words(it["readings_measured"], it["readings"])
                parts.append(f"{it['rings']:,.0f} rings, {share} of readings measured")
        return "; ".join(parts + [it["footage"]] * pd.notna(it["footage"]))

    def found(it: Row) -> str:
        oval = it["rings_over_ovality_limit"]
        return f"{it['finding']}." + (
            f" Ovality is over its limit in {counted(int(oval), 'ring')}." if oval > 0 else ""
        )

    yield paper.heading("Inspections")
    yield paper.table(
        {"Inspection": 2.6, "Date": 1.4, "Covered": 3.2, "Found": 2.6, "Notes": 3.2},
        [
            (
                it["inspection"]
                + " (simulated)" * it["simulated"]
                + ", for comparison only" * it["only_compared_against"],
                f"{it['date']}, {it['date_is']}",
                *(covered(it), found(it), it["notes"]),
            )
            for it in report.inspections.astype({"rings_over_ovality_limit": float}).to_dict("records")
        ],
    )


def _basis(paper: Paper, report: Report) -> Iterator[Flowable]:
    yield paper.heading("Limits, method and versions")
    rows = [(name, paper.text(text[:2000], 8)) for name, text in report.about if name != "Note"]
    yield paper.table({"Name": 1, "Text": 5}, rows, headed=False)
