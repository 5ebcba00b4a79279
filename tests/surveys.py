"""Surveys of a drawn lining, written as the analysis would write them, for what compares and reports."""

import secrets
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.chainage import Anchor
from pipelines.inspection import GradedScan
from pipelines.limits import default_limits
from pipelines.request import Options, Request
from pipelines.scan.result import COLUMNS, VERSION, ScanResult
from pipelines.scan.stage import SCAN_STAGE
from pipelines.store import cache, inspections
from pipelines.store.inspections import Input, Result
from pipelines.synopsis import synopsis_of
from tests.builders import RING_WIDTH_M, scan_result

# Clockwise from the key's middle.
SEAMS_DEG = 11.25 + 67.5 * np.arange(6)
NOISE_MM, BED_DEG = 0.1, 135
HOSTILE = "=1+1 <b>隧道</b> *二号线* [x](y)"


def wrap(angle_deg):
    return 180 - (180 - angle_deg) % 360


@dataclass(frozen=True)
class Lining:
    """Each segment lies `lift_mm` outside the circle. Rings and segments count from 0."""

    key_deg: np.ndarray
    lift_mm: np.ndarray
    width_m: np.ndarray
    pockets: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))

    def moved(self, *moves):
        """Each is ring, segment and mm outwards."""
        lift_mm = self.lift_mm.copy()
        for ring, segment, by_mm in moves:
            lift_mm[ring, segment] += by_mm
        return replace(self, lift_mm=lift_mm)

    def offset_mm(self, ring, angle_deg):
        return self.lift_mm[ring, np.searchsorted(SEAMS_DEG, (angle_deg - self.key_deg[ring]) % 360) % 6]


def lining(rings=20, seed=0, lift_mm=1.5):
    """Regularly staggered, and of even width."""
    lifts = np.random.default_rng(seed).normal(size=(rings, 6)).clip(-2, 2) * lift_mm
    return Lining(22.5 * (-1.0) ** np.arange(rings), lifts, np.full(rings, RING_WIDTH_M))


def write_survey(folder, built, rings=None, backwards=False, roll_deg=0.0, missed=None, hidden=(), noise=1):
    """`missed` is a ring whose lower joint the analysis did not find, and `hidden` rings have no readings.

    Steps are read off the lining in the scan's own direction, so no rule of the comparison is repeated here.
    """
    true = np.array(range(len(built.key_deg)) if rings is None else rings)[:: -1 if backwards else 1]
    way, rng = -1 if backwards else 1, np.random.default_rng(noise)
    end_m = np.cumsum(built.width_m[true])
    start_m, row = end_m - built.width_m[true], np.arange(len(true))
    seams_deg = wrap((way * built.key_deg[true] + roll_deg)[:, None] + SEAMS_DEG)

    def offset_mm(rows, angle_deg):
        return built.offset_mm(true[rows], way * (angle_deg - roll_deg))

    ring, angle = (it.ravel() for it in np.meshgrid(row[1:], np.arange(-178.0, 180, 4), indexing="ij"))
    step = offset_mm(ring, angle) - offset_mm(ring - 1, angle)
    inter = {"kind": "inter", "ring": ring, "joint": 0, "along_m": start_m[ring], "angle_deg": angle, "step_mm": step}

    def along_seams(shares):
        ring, seam, share = (it.ravel() for it in np.meshgrid(row, np.arange(6), shares, indexing="ij"))
        place = {"along_m": start_m[ring] + share * (end_m - start_m)[ring], "angle_deg": seams_deg[ring, seam]}
        return pd.DataFrame({"kind": "intra", "ring": ring, "joint": seam + 1} | place)

    intra, joints = along_seams([0.2, 0.5, 0.8]), along_seams([0.0, 1.0]).assign(seen=True)
    ring, angle = intra["ring"].to_numpy(), intra["angle_deg"].to_numpy()
    intra["step_mm"] = offset_mm(ring, angle + 1) - offset_mm(ring, angle - 1)
    readings = pd.concat([pd.DataFrame(inter), intra], ignore_index=True)
    seen = (readings["angle_deg"].abs() < BED_DEG) & ~np.isin(true[readings["ring"]], hidden)
    step = (readings["step_mm"] + rng.normal(0, NOISE_MM, len(readings))).where(seen)
    fits = {"before_level_mm": -step / 2, "after_level_mm": step / 2, "before_slope": 0.0, "after_slope": 0.0}
    turn = np.radians(readings["angle_deg"])
    readings = readings.assign(step_mm=step, sigma_mm=0 * step + NOISE_MM, reason=np.where(seen, "", "hidden"), **fits)
    readings = readings.assign(x=readings["along_m"], y=2.75 * np.sin(turn), z=2.75 * np.cos(turn))
    table = pd.DataFrame({"ring": row, "start_m": start_m, "end_m": end_m, "partial": False})
    table["key_angle_deg"] = wrap(way * built.key_deg[true] + roll_deg)
    if missed is not None:
        lost = int(np.flatnonzero(true == missed)[0])
        table.loc[lost - 1, "end_m"] = end_m[lost]
        table, readings, joints = (
            it[it["ring"] != lost].assign(ring=lambda it: it["ring"] - (it["ring"] > lost))
            for it in (table, readings, joints)
        )
    table = table.assign(along_m=(table["start_m"] + table["end_m"]) / 2, width_m=table["end_m"] - table["start_m"])
    readings = readings.assign(reading=np.arange(len(readings)))
    scan_result(
        folder, *(it.reindex(columns=list(COLUMNS[name])) for name, it in (("rings", table), ("readings", readings)))
    )
    joints.to_parquet(folder / "joints.parquet")
    own = built.pockets[np.isin(built.pockets[:, 0], true)]
    middle_m = dict(zip(true, (start_m + end_m) / 2, strict=True))
    pockets = {"along_m": [middle_m[int(ring)] for ring in own[:, 0]], "angle_deg": way * own[:, 1]}
    pd.DataFrame(pockets, dtype=float).to_parquet(folder / "pockets.parquet")
    large = readings[readings["step_mm"].abs() > 5]
    points = large.merge(pd.DataFrame({"across_mm": [-90.0, -40.0, 40.0, 90.0], "used": True}), how="cross")
    points["offset_mm"] = points["step_mm"] / 2 * np.sign(points["across_mm"])
    points[list(COLUMNS["evidence"])].to_parquet(folder / "evidence.parquet")


def surveyed(parent, built, first_ring=0, **how):
    folder = parent / secrets.token_hex(4)
    write_survey(folder, built, **how)
    return GradedScan.read(ScanResult(folder), Anchor(0.0, first_ring), default_limits())


def stored(workspace, name, built, year=None, line="Line 2", anchored=True, **how):
    """An inspection's synopsis. Anchored, ring n of the lining is ring 100 + n, and ring 0 starts at K1+000."""
    stage, first = cache.Stage.of(SCAN_STAGE, VERSION, [name]), min(how.get("rings") or [0])
    cache.build(workspace, stage, lambda folder: write_survey(folder, built, noise=year or 1, **how))
    anchor = Anchor(1000 + first * RING_WIDTH_M, 100 + first) if anchored else Anchor()
    path, options = Path(f"/{stage.key}.las"), Options(anchor=anchor, surveyed_on=year and date(year, 1, 1))
    with workspace.writing() as database:
        request = Request(files=(path,), name=name, line=line, options=options)
        inputs, results = [Input(path, "scan", stage.key, 1)], [Result(stage, None, 0.0, False)]
        own = inspections.save(workspace, database, request, inputs, results)
    return synopsis_of(workspace, inspections.find(workspace, own))


def three_years(workspace, latest="Third"):
    """Segment 2 of ring 105 is over its limit and grows; that of ring 110 goes over it; that of ring 115 stays over."""
    built = lining(lift_mm=0.6).moved((5, 1, -12.5), (10, 1, 4.0), (15, 1, 12.5))
    return (
        stored(workspace, "First", built, 2024),
        stored(workspace, "Second", built.moved((5, 1, -0.1)), 2025, rings=range(1, 20)),
        stored(workspace, latest, built.moved((5, 1, -1.0), (10, 1, 8.5)), 2026, rings=range(2, 19)),
    )
