"""Change between two simulated surveys of each tunnel, through the whole analysis, against what was really moved.

    python benchmarks/change.py [--first-seed 2000] [--count 24] [--py4dgeo]

The second survey starts elsewhere, runs the other way, and has its own noise, scanner set-up and coordinates. Seeds
under 100 were used in development.
"""

import time
from collections import Counter
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from pipelines.change.matching import NoMatchError
from pipelines.change.pairs import Verdict
from pipelines.change.steps import StepChanges, compare_scans
from pipelines.change.survey import wrap_deg
from pipelines.inspection import GradedScan, read_inspection
from pipelines.request import Request
from pipelines.run import run_inspection
from pipelines.simulate.files import write_scan
from pipelines.simulate.scan import simulate_scan
from pipelines.simulate.spec import TunnelSpec, random_spec
from pipelines.simulate.truth import Truth
from pipelines.simulate.wall import segment_at
from pipelines.store import inspections
from pipelines.store.workspace import Workspace

# Lower down lies the track bed.
VISIBLE_DEG = 120
MOVE_EVERY_RINGS = 4
# M3C2's settings: core points this far apart, and the radii of its cylinders and normals.
CORE_M, CYLINDER_M, NORMAL_M = 0.1, 0.05, 0.1


def surveys(seed: int, length_m: float, spacing_mm: float, moved_mm: float) -> tuple[TunnelSpec, TunnelSpec]:
    first, rng = random_spec(seed, length_m=length_m, spacing_mm=spacing_mm), np.random.default_rng(seed)
    skipped_m, segments = rng.uniform(0.5, 3, 2).tolist(), len(first.design.segment_angles_deg)
    rings = range(int(3 / first.design.width_m) + 2, int((length_m - 3) / first.design.width_m) - 1, MOVE_EVERY_RINGS)
    moved = tuple((ring, int(rng.integers(segments)) + 1, float(rng.choice([-moved_mm, moved_mm]))) for ring in rings)
    second = replace(first, survey=1, backwards=True, skipped_m=(skipped_m[0], 0), moved=moved)
    elsewhere = {"origin_m": (0.0, 0.0, 0.0), "heading_deg": float(rng.uniform(0, 360))}
    return replace(first, skipped_m=(0, skipped_m[1])), replace(second, **elsewhere)


def analysed(workspace: Workspace, spec: TunnelSpec) -> tuple[GradedScan, Truth]:
    path = workspace.root / f"tunnel-{spec.seed}-{spec.survey}.las"
    truth = write_scan(spec, path)
    record = inspections.find(workspace, run_inspection(workspace, Request(files=(path,))))
    path.unlink()
    return read_inspection(workspace, record, workspace.limits()).scan, truth


def true_rings(scan: GradedScan, truth: Truth) -> pd.Series:
    """By the scan's ring number."""
    along_m = truth.locate(scan.rings[["x", "y", "z"]].to_numpy(float))[0]
    return pd.Series(np.searchsorted(truth.rings["start_m"], along_m) - 1, index=scan.rings["ring"])


def true_changes(changes: StepChanges, scan: GradedScan, truth: Truth, backwards: bool) -> pd.DataFrame:
    """The pairs, each with the segment that moved beside it, if any, and the `true_mm` by which its step changed."""
    pairs, lining = changes.pairs, truth.scene.lining
    moved = {(ring, segment): mm for ring, segment, mm in truth.spec.moved}
    at = scan.readings.set_index("reading").loc[pairs["reading"], ["x", "y", "z"]].to_numpy(float)
    rings, way = true_rings(scan, truth), -1 if backwards else 1
    rows = []
    for pair, along_m in zip(pairs.itertuples(), truth.locate(np.nan_to_num(at))[0], strict=True):
        aside_deg = 0 if pair.kind == "inter" else 4
        sides = []
        for ring, angle_deg in ((pair.first_ring, pair.angle_deg - aside_deg), (pair.ring, pair.angle_deg + aside_deg)):
            row = rings[ring] + lining.first_ring
            s = along_m if pair.kind == "inter" else truth.rings["along_m"][rings[ring]]
            sides.append((rings[ring], segment_at(lining, row, s, np.radians(way * angle_deg))[0] + 1))
        beside = next((side for side in sides if side in moved), None)
        rows.append((beside, moved.get(sides[1], 0) - moved.get(sides[0], 0)))
    return pairs.assign(beside=[row[0] for row in rows], true_mm=[row[1] for row in rows])


def is_visible(truth: Truth, ring: int, segment: int) -> bool:
    lining = truth.scene.lining
    row = ring + lining.first_ring
    middle = lining.rings["key_angle"][row] + lining.segments["middle"][row, segment - 1]
    return bool(abs(wrap_deg(np.degrees(middle))) <= VISIBLE_DEG)


def score(before: GradedScan, old: Truth, after: GradedScan, new: Truth, tally: Counter, limits_mm: list) -> None:
    then, now = true_rings(before, old), true_rings(after, new)
    start_m, end_m = new.spec.span_m[0], old.spec.span_m[1]
    shared = set(new.rings["ring"][(new.rings["start_m"] >= start_m) & (new.rings["end_m"] <= end_m)])
    tally.update(tunnels=1, shared=len(shared), moved=len(new.spec.moved))
    tally["visible"] += sum(is_visible(new, ring, segment) for ring, segment, _ in new.spec.moved)
    started_s = time.process_time()
    try:
        changes = compare_scans(before, after)
    except NoMatchError as refusal:
        click.echo(f"seed {new.spec.seed}: {refusal}")
        tally["refused"] += 1
        return
    tally["seconds"] += time.process_time() - started_s
    paired = now[changes.rings["ring"]].to_numpy()
    right = paired == then[changes.rings["before_ring"]].to_numpy()
    tally.update(opposite=changes.opposite, matched=len(shared & set(paired[right])), mismatched=int((~right).sum()))

    backwards = now.iloc[0] > now.iloc[-1]
    pairs = true_changes(changes, after, new, backwards)
    pairs = pairs[pairs["verdict"] != Verdict.NOT_COMPARED].assign(flagged=pairs["verdict"] == Verdict.CHANGED)
    found = set(pairs.loc[pairs["flagged"] & (pairs["change_mm"] * pairs["true_mm"] > 0), "beside"])
    count = len(new.spec.design.segment_angles_deg)
    named = {
        (now[row.ring], (count + 1 - row.segment) % count + 1 if backwards else row.segment)
        for row in changes.segments.itertuples()
    }
    for ring, segment, _ in new.spec.moved:
        visible = is_visible(new, ring, segment)
        tally.update(found=(ring, segment) in found, found_visible=visible and (ring, segment) in found)
        tally["named_visible"] += visible and (ring, segment) in named
    tally["named_falsely"] += len(named - {(ring, segment) for ring, segment, _ in new.spec.moved})
    joints = pairs.assign(moved=pairs["true_mm"] != 0).groupby(["kind", "ring", "joint"])[["moved", "flagged"]].any()
    for kind, flagged in joints.loc[~joints["moved"], "flagged"].groupby("kind"):
        tally.update({f"still_{kind}": len(flagged), f"false_{kind}": int(flagged.sum())})
    limits_mm += pairs["detection_mm"].tolist()
    tally["error_mm"] += float((pairs["change_mm"] - pairs["true_mm"]).abs().sum())


def m3c2(first: TunnelSpec, second: TunnelSpec, truth: Truth, tally: Counter) -> None:
    """py4dgeo is given what Tunnelscope is not: one coordinate system, and the lining's points by true segment.

    A segment counts as flagged when over half of its core points exceed M3C2's own level of detection.
    """
    import py4dgeo

    scans = [
        simulate_scan(spec) for spec in (first, replace(second, origin_m=first.origin_m, heading_deg=first.heading_deg))
    ]
    clouds = [scan.xyz[scan.ring >= 0] - first.origin_m for scan in scans]
    labels = np.column_stack([scans[1].ring, scans[1].segment])[scans[1].ring >= 0]
    cores = np.unique(np.floor(clouds[1] / CORE_M).astype(int), axis=0, return_index=True)[1]
    started_s = time.process_time()
    epochs = tuple(map(py4dgeo.Epoch, clouds))
    run = py4dgeo.M3C2(epochs=epochs, corepoints=clouds[1][cores], cyl_radius=CYLINDER_M, normal_radii=[NORMAL_M])
    distance_m, uncertainty = run.run()
    tally["m3c2_seconds"] += time.process_time() - started_s
    table = pd.DataFrame(labels[cores], columns=["ring", "segment"])
    table = table.assign(flagged=np.abs(distance_m) > uncertainty["lodetection"])[np.isfinite(distance_m)]
    shares = table.groupby(["ring", "segment"])["flagged"].mean()
    moved = [(ring, segment) for ring, segment, _ in second.moved]
    tally["m3c2_found"] += sum(shares.get(key, 0) > 0.5 for key in moved if is_visible(truth, *key))
    still = shares.drop(moved, errors="ignore")
    tally.update(m3c2_still=len(still), m3c2_false=int((still > 0.5).sum()), m3c2_touched=int((still > 0).sum()))


@click.command()
@click.option("--first-seed", default=2000, show_default=True)
@click.option("--count", default=24, show_default=True, help="Seeds. Those without segments are passed over.")
@click.option("--length", default=22.0, show_default=True, help="Metres of tunnel.")
@click.option("--spacing", default=10.0, show_default=True, help="Millimetres between points.")
@click.option("--moved", default=1.5, show_default=True, help="Millimetres.")
@click.option("--py4dgeo", "baseline", is_flag=True, help="Also run M3C2. Install py4dgeo first.")
def main(first_seed: int, count: int, length: float, spacing: float, moved: float, baseline: bool) -> None:
    tally, limits_mm, last = Counter(), [], None
    # py4dgeo writes a log where it runs.
    with TemporaryDirectory(prefix="tunnelscope-change-") as folder, chdir(folder):
        workspace = Workspace.open(Path(folder))
        for seed in range(first_seed, first_seed + count):
            first, second = surveys(seed, length, spacing, moved)
            if not first.segmented:
                continue
            (before, old), (after, new) = analysed(workspace, first), analysed(workspace, second)
            score(before, old, after, new, tally, limits_mm)
            if last is not None:
                tally["strangers"] += 1
                try:
                    compare_scans(last, after)
                except NoMatchError:
                    tally["strangers_refused"] += 1
            last = before
            if baseline:
                m3c2(first, second, new, tally)
            click.echo(f"seed {seed}: {dict(tally)}", err=True)

    def share(label: str, part: str, whole: str) -> None:
        click.echo(f"{label}: {tally[part]} of {tally[whole]} ({tally[part] / max(tally[whole], 1):.1%})")

    share("Tunnels surveyed in opposite directions", "opposite", "tunnels")
    share("Matches refused", "refused", "tunnels")
    share("Shared whole rings matched", "matched", "shared")
    click.echo(f"Rings matched wrongly: {tally['mismatched']}")
    share("Different tunnels refused", "strangers_refused", "strangers")
    share(f"Moved segments found, within {VISIBLE_DEG} degrees of the crown", "found_visible", "visible")
    share("  and named as the segment that moved", "named_visible", "visible")
    share("Moved segments found, those under the track bed included", "found", "moved")
    click.echo(f"Segments named falsely: {tally['named_falsely']}")
    for kind in ("inter", "intra"):
        share(f"Unchanged {kind}-ring joints flagged", f"false_{kind}", f"still_{kind}")
    click.echo(
        f"Detection limit: median {np.median(limits_mm):.2f} mm, 95% under {np.quantile(limits_mm, 0.95):.2f} mm"
    )
    click.echo(f"Error of a change, mean: {tally['error_mm'] / len(limits_mm):.2f} mm")
    click.echo(f"Comparing, after the analysis: {tally['seconds'] / tally['tunnels']:.2f} core-seconds a tunnel")
    if baseline:
        share("py4dgeo: moved segments found", "m3c2_found", "visible")
        share("py4dgeo: unchanged segments flagged", "m3c2_false", "m3c2_still")
        share("py4dgeo: unchanged segments with any core point flagged", "m3c2_touched", "m3c2_still")
        click.echo(f"py4dgeo: {tally['m3c2_seconds'] / tally['tunnels']:.1f} core-seconds a tunnel")


if __name__ == "__main__":
    main()
