"""Plain sentences on what a scan's analysis left out or could not measure, and why."""

import numpy as np

from pipelines.scan.ring import Ring
from pipelines.scan.sections import Sections

# A few stray returns are in every scan.
LEFT_OUT_WORTH_NOTING = 0.001
# Joints are a centimetre or two wide.
TOO_SPARSE_MM = 25.0
# No metro is this wide, and a metro in feet looks it.
MAYBE_FEET_M = 5.0
TOO_SPARSE_TO_LABEL = (
    "The points or profiles are too far apart for the point networks, so labels come from geometry alone, "
    "which calls every fitting an attachment."
)


def left_out(points: int, invalid: int, outside: int) -> list[str]:
    notes = [f"{invalid:,} rows without valid coordinates were left out."] if invalid else []
    if outside > LEFT_OUT_WORTH_NOTING * points:
        notes.append(f"{outside:,} points ({outside / points:.1%}) lie outside the tunnel and were left out.")
    return notes


def rounded(step_m: float) -> str:
    return (
        f"No steps were measured: the coordinates are rounded to {step_m * 1000:.3g} mm, as with a coarse LAS scale or "
        "32-bit floats at map magnitude. Export the scan again at 1 mm or finer, in double precision."
    )


def no_rings(sections: Sections, spacing_mm: float) -> str:
    if not sections.is_circular:
        return "No steps were measured: the tunnel is not circular, so it has sections and no rings."
    if spacing_mm > TOO_SPARSE_MM:
        return f"No steps were measured: points about {spacing_mm:.0f} mm apart are too sparse to show joints."
    feet = " If its coordinates are in feet, give --units ft." if sections.radius_m > MAYBE_FEET_M else ""
    return f"No steps were measured: no joints between rings were found, so the lining may have no segments.{feet}"


def ring_gaps(rings: list[Ring], length_m: float) -> list[str]:
    notes = []
    bounds = np.r_[0, [face.along_m for ring in rings for face in (ring.low, ring.high)], length_m].reshape(-1, 2)
    for start_m, end_m in bounds[np.diff(bounds)[:, 0] > 0.01]:
        notes.append(
            f"No rings were found from {start_m:.1f} to {end_m:.1f} m from the scan's start, so nothing was measured "
            "or numbered there: the scan is too sparse, or the tunnel is not a segmented bore."
        )
    if hidden := sum(ring.low.is_joint and not ring.low.seen for ring in rings):
        notes.append(f"Inter-ring joints not seen: {hidden}. They were placed from the ring pitch and not measured.")
    if unmatched := sum(ring.key_angle is None for ring in rings):
        notes.append(
            f"Rings whose key was not found: {unmatched} of {len(rings)}. Only the intra-ring joints in plain view are "
            "listed for them, numbered clockwise from the invert."
        )
    return notes
