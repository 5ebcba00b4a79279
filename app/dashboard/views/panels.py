"""Panels that a tunnel has with or without rings."""

import numpy as np
import streamlit as st

from app.dashboard import markup, selection
from app.dashboard.charts import cloud as cloud_chart
from app.dashboard.charts import wall as wall_chart
from app.dashboard.look import KIND
from app.dashboard.selection import Selection
from app.dashboard.views.widgets import plot, switch
from pipelines.chainage import format_chainage
from pipelines.grading import KINDS
from pipelines.inspection import GradedScan, Inspection

# How far each view reaches either side of the chosen place. The 3D view's points go to detail, not to length.
WALL_REACH_M = 5.0
CLOUD_REACH_M = 1.8
# A joint that enters the picture has its other end within this.
WIDEST_RING_M = 2.5


def wall(scan: GradedScan, along_m: float, chosen: Selection | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.heading("Unrolled wall", "from above, crown in the middle")
        shade = shade_switch(scan)
    start_m, end_m = window_m(scan, along_m, WALL_REACH_M)
    picture = scan.result.wall(start_m, end_m)
    if min(picture.offset_mm.shape) < 2:
        markup.notice("The wall was not seen here.")
        return
    reach_mm = wall_chart.shading_reach_mm(picture, shade)
    figure = wall_chart.unrolled(picture, scan.anchor.origin_m, reach_mm)
    if chosen:
        wall_chart.add_joints(figure, scan.joints_between(start_m - WIDEST_RING_M, end_m + WIDEST_RING_M))
        wall_chart.add_readings(figure, scan.readings_between(start_m, end_m), chosen, scan.anchor.origin_m)
    plot(figure, "wall", selection.choose_ring if chosen else None)
    key = f"Dark is {reach_mm:g} mm outwards, light {reach_mm:g} mm inwards." if reach_mm else "Dark is a weak return."
    markup.quiet(f"{key} Hatched: hidden by a fitting or not scanned.")


def cloud(inspection: Inspection, scan: GradedScan, along_m: float, ring: int | None) -> None:
    start_m, end_m = window_m(scan, along_m, CLOUD_REACH_M)
    with st.container(horizontal=True, vertical_alignment="center"):
        ends = (format_chainage(scan.anchor.origin_m + end) for end in (start_m, end_m))
        markup.heading("3D cloud", " to ".join(ends))
        colour_by = colour_switch(ring is not None)
    points = scan.cloud(start_m, end_m)
    if points.empty:
        markup.notice("The scan has no points here.")
        return
    plot(cloud_chart.cloud(points, colour_by, ring, inspection.record.options.scan.up), "cloud")
    markup.quiet("Thinned for viewing. Drag to turn, scroll to zoom.")


def shade_switch(scan: GradedScan) -> str:
    return switch("Shade the wall by", ["Offset", "Intensity"] if scan.summary.has_intensity else ["Offset"])


def colour_switch(has_rings: bool) -> str:
    return switch("Colour the cloud by", ["Class", "Ring", "Segment", "Offset"] if has_rings else ["Class", "Offset"])


def coverage(scan: GradedScan) -> None:
    markup.heading("Coverage", "what was not measured is unknown, not fine")
    sized = int(scan.sections["width_m"].notna().sum())
    rows = {"Sections": f"{sized:,} of {len(scan.sections):,} measured"}
    for kind in KINDS if len(scan.rings) else ():
        counts = scan.coverage(kind)
        rows[f"{KIND[kind]} readings"] = f"{counts.measured:,} of {counts.readings:,} measured"
    markup.facts(rows | {f"Not measured: {reason}": f"{count:,} readings" for reason, count in scan.reasons().items()})


def about(inspection: Inspection, scan: GradedScan) -> None:
    record, summary, limits = inspection.record, scan.summary, scan.limits
    markup.heading("Scan and method")
    rows = {
        "Files": ", ".join(record.names),
        "Points": f"{summary.points:,}, of which {summary.points_left_out:,} left out",
        "Point spacing": f"{summary.spacing_mm:.1f} mm" if np.isfinite(summary.spacing_mm) else "unknown",
        "Radius": "not circular" if summary.radius_m is None else f"{summary.radius_m:.3f} m",
        "Fittings found by": summary.labeller,
    }
    if design := summary.design:
        source = "inferred from the scan" if summary.design_inferred else design.name
        rows["Ring design"] = (
            f"{design.diameter_m:.3g} m by {design.width_m:.3g} m, {len(design.segment_angles_deg)} segments ({source})"
        )
        rows["Limits"] = (
            f"Inter-ring {limits.inter_ring_mm:g} mm, intra-ring {limits.intra_ring_mm:g} mm, ovality "
            f"{limits.ovality_permille:g} ‰, near above {limits.near_limit_share:.0%} "
            f"({'given with --limits' if record.options.limits else 'set on the Limits page'}). "
            "The defaults for ovality and the amber band are Tunnelscope's own, from no standard."
        )
    markup.facts(rows)


def window_m(scan: GradedScan, along_m: float, reach_m: float) -> tuple[float, float]:
    """Centred on `along_m`, but pushed back inside the scan at its ends."""
    start_m = max(min(along_m - reach_m, scan.summary.length_m - 2 * reach_m), 0)
    return start_m, min(start_m + 2 * reach_m, scan.summary.length_m)
