"""Pool tunnels' scores into the measures that have targets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pipelines.evaluation.baselines import BASELINES
from pipelines.evaluation.steps import ScanScore


@dataclass(frozen=True)
class Measure:
    """`value` is None where there was nothing to measure it on. The target, if any, is from `least` to `most`."""

    key: str
    name: str
    unit: str
    value: float | None
    count: int
    """The readings, joints, rings or tunnels behind the value."""
    least: float | None = None
    most: float | None = None

    @property
    def passed(self) -> bool | None:
        """None without a target or without a value."""
        if self.value is None or (self.least is None and self.most is None):
            return None
        return (self.least is None or self.value >= self.least) and (self.most is None or self.value <= self.most)


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _rms(values: pd.Series) -> float | None:
    return _number(math.sqrt((values.astype(float) ** 2).mean()))


def _percent(flags: pd.Series) -> float | None:
    return _number(100 * flags.astype(float).mean())


def _pool(tables: list[pd.DataFrame], plain: bool | None = None) -> pd.DataFrame:
    table = pd.concat([table for table in tables if len(table)] or tables, ignore_index=True)
    return table if plain is None else table[table["plain"] == plain]


def step_measures(scores: Sequence[ScanScore], plain: bool | None) -> list[Measure]:
    """For the plain group, or the one whose 99% and position targets double. None pools both, on plain targets."""
    readings, joints = _pool([s.readings for s in scores], plain), _pool([s.joints for s in scores], plain)
    readings = readings[readings["measured"] & readings["matched"]]
    error = readings["error_mm"].abs()
    inter, intra = (readings.loc[readings["kind"] == kind, "position_error_mm"].abs() for kind in ("inter", "intra"))
    slack, count = 2 if plain is False else 1, len(error)

    def coverage(kind: str, name: str, least: float) -> Measure:
        own = joints[joints["kind"] == kind]
        value = float(100 * own["covered"].sum() / own["extent"].sum()) if len(own) else None
        return Measure(f"{kind}_coverage", name, "%", value, len(own), least=least)

    in_two_sigmas = _percent(error <= 2 * readings["sigma_mm"].astype(float))
    return [
        Measure("step_mean", "Step error, mean", "mm", _number(error.mean()), count, most=0.5),
        Measure("step_within", f"Step errors within {slack} mm", "%", _percent(error <= slack), count, least=99),
        Measure("step_largest", "Step error, largest", "mm", _number(error.max()), count, most=3),
        Measure(
            "intra_position", "Intra-ring position, mean", "mm", _number(intra.mean()), len(intra), most=0.8 * slack
        ),
        Measure("inter_position", "Inter-ring position, RMSE", "mm", _rms(inter), len(inter), most=1.5 * slack),
        coverage("inter", "Inter-ring joint length measured", 85),
        coverage("intra", "Intra-ring joints measured", 80),
        Measure("two_sigmas", "Errors within two stated sigmas", "%", in_two_sigmas, count, least=90, most=99),
    ]


def structure_measures(scores: Sequence[ScanScore]) -> list[Measure]:
    """Whether the right joints and rings were found, over all tunnels."""
    joints, rings = _pool([s.joints for s in scores]), _pool([s.rings for s in scores])
    missed = _pool([s.missed_joints for s in scores])["kind"]
    lined, cast = ([s for s in scores if s.spec.segmented == segmented] for segmented in (True, False))
    steps = sum(int(s.readings["measured"].sum()) for s in lined)
    inter, intra = (int((joints["kind"] == kind).sum()) for kind in ("inter", "intra"))
    key = rings["key_angle_error_deg"].dropna().abs()
    horizontal, vertical = (rings[f"{way}_diameter_error_mm"].dropna().abs() for way in ("horizontal", "vertical"))

    def faults(key: str, name: str, found: int, among: int) -> Measure:
        return Measure(key, name, "", float(found) if among or found else None, among, most=0)

    return [
        faults("refused", "Scans refused", sum(s.failure is not None for s in scores), len(scores)),
        faults("wrong_way", "Trolley scans read backwards", sum(s.wrong_way for s in scores), len(scores)),
        faults("missed_inter", "Inter-ring joints missed", int((missed == "inter").sum()), inter),
        # Some lie behind a cable for their whole length, so the coverage target judges these.
        Measure("missed_intra", "Intra-ring joints missed", "", float((missed == "intra").sum()), intra),
        faults("false_joints", "False joints", sum(s.false_joints for s in scores), len(joints)),
        faults("false_steps", "Steps reported off any joint", sum(len(s.false_readings) for s in lined), steps),
        faults("invented", "Steps invented without segments", sum(len(s.false_readings) for s in cast), len(cast)),
        faults("missed_rings", "Rings missed", sum(s.missed_rings for s in scores), len(rings)),
        faults("misnumbered", "Rings misnumbered", int(rings["misnumbered"].sum()), len(rings)),
        Measure("key_median", "Key angle error, median", "deg", _number(key.median()), len(key)),
        Measure("key_largest", "Key angle error, largest", "deg", _number(key.max()), len(key)),
        Measure("horizontal", "Horizontal diameter error, mean", "mm", _number(horizontal.mean()), len(horizontal)),
        Measure("vertical", "Vertical diameter error, mean", "mm", _number(vertical.mean()), len(vertical)),
    ]


def baseline_measures(scores: Sequence[ScanScore]) -> dict[str, list[Measure]]:
    """Ours and each baseline, on our matched inter-ring measurements."""
    readings, baselines = _pool([s.readings for s in scores]), _pool([s.baselines for s in scores])
    ours = readings[readings["measured"] & readings["matched"] & (readings["kind"] == "inter")]
    methods = {"tunnelscope": ours} | {name: baselines[baselines["baseline"] == name] for name in BASELINES}
    measures = {}
    for name, table in methods.items():
        position, error = (table[column].astype(float).dropna().abs() for column in ("position_error_mm", "error_mm"))
        measures[name] = [
            Measure("answered", "Answered", "%", _percent(table["position_error_mm"].notna()), len(table)),
            Measure("inter_position", "Position RMSE", "mm", _rms(position), len(position)),
            Measure("step_mean", "Step error, mean", "mm", _number(error.mean()), len(error)),
            Measure("step_largest", "Step error, largest", "mm", _number(error.max()), len(error)),
        ]
    return measures
