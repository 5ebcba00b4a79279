"""Score one tunnel's measured steps, joints and rings against its truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pipelines.evaluation.baselines import score_baselines
from pipelines.evaluation.matching import SLIVER_M, find_direction, match_readings, match_rings, scanned_span_m
from pipelines.scan.result import COLUMNS, ScanResult
from pipelines.simulate.spec import TunnelSpec
from pipelines.simulate.truth import Truth

CROWN_DEG = 120
# Readings are promised every 5 degrees, so one speaks for no more than half that each way.
READING_REACH_DEG = 2.5
# A joint nearer the scan's end than this has less than the paper's 10 cm of wall beyond it.
END_M = 0.1
DENSE_SPACING_MM = 6.0


@dataclass(frozen=True)
class ScanScore:
    """Readings, joints and baselines have a `plain` column: False marks what is held to doubled targets."""

    spec: TunnelSpec
    direction: int
    """-1 where the result starts from the truth's far end."""
    readings: pd.DataFrame
    """The result's readings, with the columns that `match_readings` adds."""
    joints: pd.DataFrame
    """True joints in the scan within 120 degrees of the crown: kind, ring, joint, hidden, found, extent, covered.
    `extent` and `covered` are metres of an inter-ring joint; an intra-ring joint counts as 1, measured or not."""
    rings: pd.DataFrame
    """From `match_rings`."""
    baselines: pd.DataFrame
    """From `score_baselines`."""
    missed_rings: int
    failure: str | None = None
    """Why the analysis refused the scan, if it did."""

    @property
    def missed_joints(self) -> pd.DataFrame:
        """Those with no reading at all, measured or not. Joints under a band are excused here, but not in coverage."""
        return self.joints[~self.joints["found"] & ~self.joints["hidden"]]

    @property
    def false_readings(self) -> pd.DataFrame:
        """Steps reported where there is no joint."""
        return self.readings[self.readings["measured"] & ~self.readings["matched"]]

    @property
    def false_joints(self) -> int:
        """Reported joints that mostly lie on no true one. An intra-ring joint counts only if it was measured."""
        claimed = self.readings[self.readings["measured"] | (self.readings["kind"] == "inter")]
        return int((claimed.groupby(["kind", "ring", "joint"])["matched"].mean() < 0.5).sum())

    @property
    def wrong_way(self) -> bool:
        """A trolley's start is known from its recording order; a tripod's is not."""
        return self.direction < 0 and self.spec.scanner == "trolley"


def is_plain(spec: TunnelSpec, kind: str) -> bool:
    """Whether joints of this kind are held to the undoubled targets."""
    groove = spec.inter_groove if kind == "inter" else spec.intra_groove
    return spec.scanner == "trolley" and spec.spacing_mm <= DENSE_SPACING_MM and groove in ("square", "chamfered")


def score_scan(result: ScanResult, truth: Truth, baselines: bool = True) -> ScanScore:
    readings, rings, sections = map(result.table, ("readings", "rings", "sections"))
    return _score(readings, rings, sections, truth, result if baselines else None, None)


def score_failure(reason: str, truth: Truth) -> ScanScore:
    """The score of a scan that was refused: every joint is missed."""
    readings, rings, sections = (pd.DataFrame(columns=COLUMNS[name]) for name in ("readings", "rings", "sections"))
    return _score(readings, rings, sections, truth, None, reason)


def _score(
    readings: pd.DataFrame,
    rings: pd.DataFrame,
    sections: pd.DataFrame,
    truth: Truth,
    for_baselines: ScanResult | None,
    failure: str | None,
) -> ScanScore:
    def grouped(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(plain=np.array([is_plain(truth.spec, kind) for kind in table["kind"]], bool))

    direction = find_direction(sections, truth)
    readings = match_readings(readings, truth, direction)
    rings = match_rings(rings, sections, truth, direction)
    start_m, end_m = scanned_span_m(truth)
    baselines = score_baselines(for_baselines, readings, direction)
    return ScanScore(
        spec=truth.spec,
        direction=direction,
        readings=grouped(readings),
        joints=grouped(_true_joints(readings[readings["matched"]], truth)),
        rings=rings,
        baselines=baselines.assign(plain=is_plain(truth.spec, "inter")),
        missed_rings=len(set(truth.rings["ring"][end_m - start_m >= SLIVER_M]) - set(rings["true_ring"])),
        failure=failure,
    )


def _true_joints(matched: pd.DataFrame, truth: Truth) -> pd.DataFrame:
    spec, rows = truth.spec, []
    by_joint = dict(iter(matched.groupby(["kind", "true_ring", "true_joint"])))
    angle_deg = np.arange(-CROWN_DEG + 0.25, CROWN_DEG, 0.5)
    piece_m = np.radians(0.5) * spec.design.diameter_m / 2
    for ring in truth.rings["ring"][1:]:
        along_m = truth.inter_joint(ring, angle_deg).along_m
        scanned = angle_deg[(along_m >= END_M) & (along_m <= spec.length_m - END_M)]
        own, covered = by_joint.get(("inter", ring, 0)), 0
        if own is not None:
            apart_deg = np.abs(scanned[:, None] - own["true_angle_deg"].to_numpy())
            nearest_measured = own["measured"].to_numpy()[apart_deg.argmin(axis=1)]
            covered = int(np.sum(nearest_measured & (apart_deg.min(axis=1) <= READING_REACH_DEG)))
        if len(scanned):
            hidden = truth.rings["joint_hidden"][ring]
            rows.append(("inter", ring, 0, hidden, own is not None, len(scanned) * piece_m, covered * piece_m))

    numbers = np.arange(len(spec.design.segment_angles_deg)) + 1
    for ring, start_m, end_m in zip(truth.rings["ring"], *scanned_span_m(truth), strict=True):
        if end_m - start_m < SLIVER_M:
            continue
        for joint in numbers[np.abs(truth.intra_joint(ring, numbers, (start_m + end_m) / 2).angle_deg) <= CROWN_DEG]:
            own = by_joint.get(("intra", ring, joint))
            rows.append(("intra", ring, joint, False, own is not None, 1, own is not None and own["measured"].any()))
    kinds = {"kind": str, "ring": int, "joint": int, "hidden": bool, "found": bool, "extent": float, "covered": float}
    return pd.DataFrame(rows, columns=list(kinds)).astype(kinds)
