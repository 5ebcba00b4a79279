"""The views of a tunnel in which no rings were found. Choosing a section moves them all."""

import streamlit as st

from app.dashboard import markup, selection
from app.dashboard.charts import along
from app.dashboard.charts.base import amount
from app.dashboard.views import panels
from app.dashboard.views.widgets import plot, stepper, switch
from pipelines.chainage import format_chainage
from pipelines.inspection import GradedScan, Inspection

NEARBY_SECTIONS = 100


def show(inspection: Inspection, scan: GradedScan) -> None:
    if scan.sections.empty:
        markup.notice("The scan is too short for a section.")
        return
    chosen = selection.current_section(scan)
    section = scan.sections.iloc[chosen]
    near = scan.sections.iloc[max(chosen - NEARBY_SECTIONS, 0) : chosen + NEARBY_SECTIONS]
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.heading("Sections", "one each metre; click one to go there")
        whole = (
            switch("Sections shown", ["All", "Nearby"] if len(scan.sections) > 2 * NEARBY_SECTIONS else ["All"])
            == "All"
        )
    plot(along.sections(scan.sections if whole else near, chosen), "sections", selection.choose_section)
    with st.container(horizontal=True, vertical_alignment="center", key="chooser"):
        labels = dict(zip(near.index, map(format_chainage, near["chainage_m"]), strict=True))
        stepper("Section", labels, chosen, selection.choose_section, 200)
        sizes = (f"{name}: {amount(section[f'{name.lower()}_m'], '.3f', 'm')}" for name in ("Width", "Height"))
        markup.quiet(" · ".join(sizes))
        if scan.summary.simulated:
            markup.badge(markup.SIMULATED)
    left, right = st.columns(2, gap="medium")
    with left:
        panels.wall(scan, section["along_m"], None)
        panels.coverage(scan)
    with right:
        panels.cloud(inspection, scan, section["along_m"], None)
        panels.about(inspection, scan)
