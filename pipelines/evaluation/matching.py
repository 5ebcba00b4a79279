"""Match a result's readings and rings to the truth by x, y, z, so that no score rests on the result's own axis."""

import numpy as np
import pandas as pd

from pipelines.simulate.section import wrap
from pipelines.simulate.truth import Truth

# Further from every true joint than this, a reading's 100 mm windows lie mostly on one segment: it is of no joint.
MATCH_MM = 50.0
# Less of a ring than this at the scan's end holds too little wall to tell that it is there.
SLIVER_M = 0.2


def locate(table: pd.DataFrame, truth: Truth) -> np.ndarray:
    """(3, n): each row's true along_m, angle_deg and radius_m, NaN where it has no x, y, z."""
    xyz = table[["x", "y", "z"]].to_numpy(float)
    known = np.isfinite(xyz).all(axis=1)
    located = np.full((3, len(table)), np.nan)
    located[:, known] = truth.locate(xyz[known])
    return located


def find_direction(sections: pd.DataFrame, truth: Truth) -> int:
    """1 if the result's along_m rises with the truth's, -1 if it starts from the other end."""
    along_m = locate(sections.sort_values("along_m"), truth)[0]
    along_m = along_m[np.isfinite(along_m)]
    return -1 if len(along_m) and along_m[-1] < along_m[0] else 1


def match_readings(readings: pd.DataFrame, truth: Truth, direction: int) -> pd.DataFrame:
    """The readings, with these columns added.

    true_along_m, true_angle_deg: where the reading really is. true_ring, true_joint: the nearest joint of its kind.
    position_error_mm: from that joint's centre line, across it on the wall, positive towards the true higher ring or
    clockwise. true_step_mm and error_mm: in the result's own sign, NaN unless matched. measured and matched: booleans.
    """
    along_m, angle_deg, radius_m = locate(readings, truth)
    nearest = np.full((4, len(readings)), np.nan)
    if truth.spec.segmented:
        for kind, find in (("inter", _nearest_inter), ("intra", _nearest_intra)):
            rows = (readings["kind"] == kind).to_numpy(bool) & np.isfinite(along_m)
            if rows.any():
                nearest[:, rows] = find(truth, along_m[rows], angle_deg[rows], radius_m[rows])
    ring, joint, position_error_mm, step_mm = nearest
    matched = np.abs(position_error_mm) <= MATCH_MM
    # Turning round swaps the higher ring for the lower and clockwise for anticlockwise, so both kinds change sign.
    true_step_mm = np.where(matched, direction * step_mm, np.nan)
    reported_mm = readings["step_mm"].to_numpy(float)
    return readings.assign(
        true_along_m=along_m,
        true_angle_deg=angle_deg,
        true_ring=np.nan_to_num(ring, nan=-1).astype(int),
        true_joint=np.nan_to_num(joint, nan=-1).astype(int),
        position_error_mm=position_error_mm,
        true_step_mm=true_step_mm,
        error_mm=reported_mm - true_step_mm,
        measured=np.isfinite(reported_mm),
        matched=matched,
    )


def _nearest_face(truth: Truth, along_m: np.ndarray) -> np.ndarray:
    faces_m = np.append(truth.rings["start_m"], truth.rings["end_m"][-1])
    return np.searchsorted((faces_m[1:] + faces_m[:-1]) / 2, along_m)


def _nearest_inter(truth: Truth, along_m: np.ndarray, angle_deg: np.ndarray, radius_m: np.ndarray) -> np.ndarray:
    ring = _nearest_face(truth, along_m)
    joint = truth.inter_joint(ring, angle_deg)
    return np.array([ring, np.zeros_like(ring), (along_m - joint.along_m) * 1000, joint.step_mm])


def _nearest_intra(truth: Truth, along_m: np.ndarray, angle_deg: np.ndarray, radius_m: np.ndarray) -> np.ndarray:
    face = _nearest_face(truth, along_m)
    ring = face - (along_m < truth.inter_joint(face, angle_deg).along_m)
    numbers = np.arange(len(truth.spec.design.segment_angles_deg)) + 1
    every = truth.intra_joint(ring[:, None], numbers, along_m[:, None]).angle_deg.reshape(len(ring), -1)
    joint = numbers[np.abs(wrap(np.radians(angle_deg[:, None] - every))).argmin(axis=1)]
    here, ahead = (truth.intra_joint(ring, joint, along_m + further_m) for further_m in (0, 0.1))
    askew = np.arctan(wrap(np.radians(ahead.angle_deg - here.angle_deg)) * radius_m / 0.1)
    across_m = wrap(np.radians(angle_deg - here.angle_deg)) * radius_m * np.cos(askew)
    return np.array([ring, joint, across_m * 1000, here.step_mm])


def scanned_span_m(truth: Truth) -> tuple[np.ndarray, np.ndarray]:
    """Where the scanned part of each true ring starts and ends."""
    return np.maximum(truth.rings["start_m"], 0), np.minimum(truth.rings["end_m"], truth.spec.length_m)


def match_rings(rings: pd.DataFrame, sections: pd.DataFrame, truth: Truth, direction: int) -> pd.DataFrame:
    """A row for each reported ring: ring, true_ring, misnumbered, and the errors of its key angle and two diameters."""
    along_m = locate(rings, truth)[0]
    # A partial ring may have no centre; the sections then say where its along_m is.
    drift_m = pd.Series(locate(sections, truth)[0] - direction * sections["along_m"].to_numpy(float)).median()
    along_m = np.where(np.isfinite(along_m), along_m, direction * rings["along_m"].to_numpy(float) + drift_m)
    table = pd.DataFrame({"ring": rings["ring"].to_numpy(int), "true_ring": -1, "misnumbered": True})
    errors = ["key_angle_error_deg", "horizontal_diameter_error_mm", "vertical_diameter_error_mm"]
    table[errors] = np.nan
    if not truth.spec.segmented or table.empty:
        return table

    count = len(truth.rings["ring"])
    row = np.clip(np.searchsorted(truth.rings["start_m"], along_m) - 1, 0, count - 1)
    expected = row if direction > 0 else count - 1 - row
    start_m, end_m = scanned_span_m(truth)
    if (end_m - start_m)[::direction][0] < SLIVER_M and 0 not in expected:
        expected = expected - 1
    table["true_ring"], table["misnumbered"] = row, table["ring"] != expected
    key_deg = rings["key_angle_deg"].to_numpy(float) - direction * truth.rings["key_angle_deg"][row]
    table[errors[0]] = np.degrees(wrap(np.radians(key_deg)))
    for name in ("horizontal_diameter", "vertical_diameter"):
        table[f"{name}_error_mm"] = (rings[f"{name}_m"].to_numpy(float) - truth.rings[f"{name}_m"][row]) * 1000
    return table
