"""The change in the step between each two segments that touch, against the least change that could be detected.

Single readings are too many and too noisy to judge: one in twenty would be flagged, and so nearly every joint. A
segment moves as a whole, so the readings between two are pooled, and the limit allows for the pairs that a joint has.
"""

from enum import StrEnum
from statistics import NormalDist

import numpy as np
import pandas as pd

from pipelines.change.matching import Match
from pipelines.change.survey import wrap_deg

FALSE_RATE = 0.01
"""Of joints that did not move, at most this share is flagged."""
# The error that a pair's readings share, and pooling cannot lessen, is taken from how well the surveys agree. Past
# the upper bound it is likelier that the lining moved throughout, which must not raise the limit that would show it.
LEAST_SHARED_MM, MOST_SHARED_MM = 0.1, 0.5
# Where a ring's segments were not found, readings are pooled over arcs about as wide as two segments share.
ARC_DEG = 30
# A segment has moved if this share of the pairs round it say so, all one way.
MOVED_SHARE = 0.75


class Verdict(StrEnum):
    CHANGED = "changed"
    NONE_DETECTED = "none_detected"
    NOT_COMPARED = "not_compared"


def pair_numbers(match: Match, twins: pd.DataFrame) -> np.ndarray:
    """For each reading, its row in `pair_changes`."""
    keyless, row = match.after.rings["key_angle_deg"].isna().to_numpy(), twins["row"].to_numpy(int)
    arc = np.where((twins["joint"] == 0) & (keyless[row] | keyless[row - 1]), twins["angle_deg"] // ARC_DEG, 0)
    return twins.assign(arc=arc).groupby(["row", "joint", "first_segment", "second_segment", "arc"]).ngroup().to_numpy()


def pair_changes(match: Match, twins: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """A row for each `pair` of `twins`, in the later survey's terms; and the largest shared error, in mm."""
    pairs = _places(match, twins).join(_pooled(twins))
    shared_mm = pairs.groupby("kind")[["change_mm", "sigma_mm"]].apply(_shared_mm) if len(pairs) else pd.Series()
    sigma_mm = np.hypot(pairs["sigma_mm"], pairs["kind"].map(shared_mm).astype(float))
    tests = pairs.groupby(["ring", "joint"])["change_mm"].transform("count").clip(lower=1)
    sigmas = tests.map({count: NormalDist().inv_cdf(1 - FALSE_RATE / 2 / count) for count in tests.unique()})
    # Rounded as they are published, so that the verdict and the figures always agree.
    detection_mm, change_mm = (sigmas * sigma_mm).round(2), pairs["change_mm"].round(2)
    changed = change_mm.abs() > detection_mm
    verdict = np.select([change_mm.isna(), changed], [Verdict.NOT_COMPARED, Verdict.CHANGED], Verdict.NONE_DETECTED)
    pairs = pairs.assign(
        readings=pairs["readings"].fillna(0).astype(int),
        change_mm=change_mm,
        sigma_mm=sigma_mm,
        detection_mm=detection_mm,
        verdict=verdict,
        worse=changed & (pairs["peak_mm"] > pairs["before_peak_mm"]),
    )
    return pairs.reset_index(drop=True), float(max(shared_mm, default=LEAST_SHARED_MM))


def moved_segments(pairs: pd.DataFrame) -> pd.DataFrame:
    """ring, segment, chainage_m, angle_deg, moved_mm (outwards, against its neighbours) and the pairs that show it."""
    compared = pairs[pairs["verdict"] != Verdict.NOT_COMPARED]
    sides = pd.concat(
        [
            compared.assign(ring=compared["first_ring"], segment=compared["first_segment"], sign=-1),
            compared.assign(segment=compared["second_segment"], sign=1),
        ]
    )
    moved_mm, changed = sides["sign"] * sides["change_mm"], sides["verdict"] == Verdict.CHANGED
    found = (
        sides.assign(
            moved_mm=moved_mm, vote=np.sign(moved_mm) * changed, way=np.exp(1j * np.radians(sides["angle_deg"]))
        )
        .groupby(["ring", "segment"], as_index=False)
        .agg(
            chainage_m=("chainage_m", "mean"),
            way=("way", "sum"),
            moved_mm=("moved_mm", "median"),
            vote=("vote", "mean"),
            pairs=("vote", "size"),
        )
    )
    # With fewer pairs in view, its neighbour's movement would look the same.
    found = found[(found["vote"].abs() >= MOVED_SHARE) & (found["pairs"] >= 3)]
    found = found.assign(angle_deg=np.degrees(np.angle(found["way"].to_numpy(complex))))
    return found[["ring", "segment", "chainage_m", "angle_deg", "moved_mm", "pairs"]].reset_index(drop=True)


def _places(match: Match, twins: pd.DataFrame) -> pd.DataFrame:
    """Where each pair is, and its largest reading."""
    size_mm = twins["step_mm"].abs().fillna(-1)
    peak = twins.loc[size_mm.groupby(twins["pair"]).idxmax()].set_index("pair")
    aside_deg = wrap_deg(twins["angle_deg"] - peak["angle_deg"].to_numpy()[twins["pair"]]).groupby(twins["pair"])
    row, before_row, inter = peak["row"].to_numpy(int), peak["before_row"].to_numpy(int), peak["joint"].to_numpy() == 0
    rings, keyed = match.after.rings, match.after.rings["key_angle_deg"].notna().to_numpy()
    origin_m = float(rings["chainage_m"].iloc[0] - (rings["start_m"].iloc[0] + rings["end_m"].iloc[0]) / 2)
    # Seen from the other end, an inter-ring joint belongs to the ring on its other side.
    owner = (before_row - (inter & match.opposite)).clip(0, len(match.before) - 1)
    return pd.DataFrame(
        {
            "kind": np.where(inter, "inter", "intra"),
            "ring": match.after.numbers[row],
            "joint": peak["joint"],
            "before_ring": match.before.numbers[owner],
            "first_ring": match.after.numbers[row - inter],
            "first_segment": peak["first_segment"].astype("Int64").where(keyed[row - inter]),
            "second_segment": peak["second_segment"].astype("Int64").where(keyed[row]),
            "chainage_m": origin_m + twins.groupby("pair")["along_m"].mean(),
            "angle_deg": wrap_deg(peak["angle_deg"] + aside_deg.mean()),
            "from_angle_deg": wrap_deg(peak["angle_deg"] + aside_deg.min()),
            "to_angle_deg": wrap_deg(peak["angle_deg"] + aside_deg.max()),
            "reading": peak["reading"],
        }
    )


def _pooled(twins: pd.DataFrame) -> pd.DataFrame:
    """Weighted means over the readings that both surveys measured."""
    both = twins.dropna(subset=["step_mm", "before_mm"])
    weight, change_mm = (
        1 / (both["sigma_mm"] ** 2 + both["before_sigma_mm"] ** 2 + 1e-4),
        both["step_mm"] - both["before_mm"],
    )
    terms = {
        "weight": pd.Series(1.0, both.index),
        "after": both["step_mm"],
        "change": change_mm,
        "square": change_mm**2,
    }
    sums = pd.DataFrame({name: weight * term for name, term in terms.items()}).groupby(both["pair"]).sum()
    count, peaks = both.groupby("pair").size(), both[["step_mm", "before_mm"]].abs().groupby(both["pair"]).max()
    # Readings that disagree more than their sigmas allow make their mean less sure.
    scatter = (sums["square"] - sums["change"] ** 2 / sums["weight"]) / (count - 1).clip(lower=1)
    return pd.DataFrame(
        {
            "readings": count,
            "before_mm": (sums["after"] - sums["change"]) / sums["weight"],
            "after_mm": sums["after"] / sums["weight"],
            "change_mm": sums["change"] / sums["weight"],
            "sigma_mm": np.sqrt(scatter.clip(lower=1) / sums["weight"]),
            "before_peak_mm": peaks["before_mm"],
            "peak_mm": peaks["step_mm"],
        }
    )


def _shared_mm(pairs: pd.DataFrame) -> float:
    """The error that, added to each pair's own, puts half of the changes within their probable error."""
    unexplained = ((pairs["change_mm"] / NormalDist().inv_cdf(0.75)) ** 2 - pairs["sigma_mm"] ** 2).dropna()
    return float(
        np.sqrt(np.clip(unexplained.median() if len(unexplained) else 0, LEAST_SHARED_MM**2, MOST_SHARED_MM**2))
    )
