"""Scene reports in a page: one by itself, all of them for the player, and the search across an inspection."""

import math
import re
from html import escape
from typing import Any

import streamlit as st

from app.dashboard import links, markup
from app.dashboard.look import LEVEL
from pipelines.chainage import format_chainage
from pipelines.describe.report import Part, SceneReport
from pipelines.inspection import Inspection
from pipelines.reports.footage import clock_words
from pipelines.video.footage import Footage

MOST_FOUND = 50
NOT_ASKED = "No scene reports were asked for."


def for_player(report: SceneReport) -> dict[str, Any]:
    return {
        "time_s": report.time_s,
        "when": clock_words(report.time_s),
        "level": report.level,
        "parts": [[part.text, *_mark(part)] for part in report.parts()],
        "corrections": [correction.text for correction in report.corrections],
        "author": _author(report),
    }


def show_report(report: SceneReport | None) -> None:
    if report is None:
        return markup.quiet("No scene report for this moment.")
    st.html(f'<div class="ts-report">{_marked(report)}<div class="ts-quiet">{escape(_author(report))}</div></div>')


def search(inspection: Inspection) -> None:
    """Every word must start a word of the report, so that "rat" does not find "separate"."""
    count = sum(len(footage.reported_frames) for footage in inspection.footage)
    if not count:
        return
    label = f"Search the {count:,} scene reports" if count > 1 else "Search the scene report"
    asked = st.text_input(label, placeholder="flame, climbing, water service, unconfirmed", key="report_search")
    words = [re.compile(rf"\b{re.escape(word)}", re.IGNORECASE) for word in re.findall(r"[^\W_]+", asked)]
    if not words:
        return
    everything = ((footage, report, report.text) for footage in inspection.footage for report in footage.reports)
    found = [(footage, report) for footage, report, text in everything if all(word.search(text) for word in words)]
    shown = f" The first {MOST_FOUND} are shown." * (len(found) > MOST_FOUND)
    markup.quiet(
        f"Found in {len(found):,} of {count:,}.{shown} Reports sample the footage, and miss what lies between."
    )
    rows = "".join(_row(inspection, footage, report) for footage, report in found[:MOST_FOUND])
    st.html(f'<table class="ts-facts ts-report">{rows}</table>')


def _row(inspection: Inspection, footage: Footage, report: SceneReport) -> str:
    source = footage.source
    chainage_m = float(footage.route.at([report.time_s])[0]) if footage.route else math.nan
    place = [
        *[source.name] * (len(inspection.footage) > 1 or source.kind == "picture"),
        *[clock_words(report.time_s)] * (source.kind != "picture"),
        *([] if math.isnan(chainage_m) else [format_chainage(chainage_m)]),
    ]
    address = links.to_moment(inspection.record.id, source.number, report.time_s).url
    link = f'<a href="{escape(address)}" target="_self">{escape(" · ".join(place))}</a>'
    return f"<tr><td>{link}<br>{escape(str(LEVEL[report.level]))}</td><td>{_marked(report)}</td></tr>"


def _mark(part: Part) -> tuple[str, ...]:
    return (part.correction.text, part.correction.action) if part.correction else ()


def _marked(report: SceneReport) -> str:
    return "".join(
        f'<mark class="{correction.action}" title="{escape(correction.text)}">{escape(text)}</mark>'
        if correction
        else escape(text)
        for text, correction in report.parts()
    )


def _author(report: SceneReport) -> str:
    return f"By {report.model}, corrected by the masks." if report.model else report.fault or ""
