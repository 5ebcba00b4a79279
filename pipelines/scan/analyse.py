"""Measure a scan: read, find the axis, unroll, label, find the joints, and read the steps."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from pipelines.scan import notes
from pipelines.scan.edits import on_wall
from pipelines.scan.grid import Grid
from pipelines.scan.inference import INFERRED
from pipelines.scan.labels import GeometricLabeller, Labeller
from pipelines.scan.level import flat_cells, wall_level
from pipelines.scan.lining import FoundRings, find_rings, find_segments, place_all_joints
from pipelines.scan.locate_tunnel import locate_tunnel, rounding_across
from pipelines.scan.measure import measure_rings
from pipelines.scan.pockets import POCKET
from pipelines.scan.read import open_scan
from pipelines.scan.result import ScanResult, ScanSummary
from pipelines.scan.sample import take_sample
from pipelines.scan.sections import Sections, fit_sections
from pipelines.scan.settings import ScanSettings
from pipelines.scan.slabs import Slabs, spill
from pipelines.scan.tables import Frame, joint_table, ring_table, section_table, write_readings, write_table
from pipelines.scan.views import write_cloud, write_wall_tile
from pipelines.scan.wall import Wall, draw_slab, shade_scatter
from pipelines.scan.wall_map import WallMap
from pipelines.scan.workers import in_parallel

Progress = Callable[[float, str], None]

STAGES = {
    "read": (0.08, "Reading the scan"),
    "axis": (0.05, "Finding the axis"),
    "unroll": (0.14, "Unrolling the wall"),
    "label": (0.18, "Telling fittings from the wall"),
    "rings": (0.08, "Finding rings"),
    "segments": (0.17, "Finding segments"),
    "joints": (0.13, "Placing joints"),
    "steps": (0.14, "Measuring steps"),
    "views": (0.03, "Saving the views"),
}
"""Each stage's usual share of the time, and what users are told."""
# Assumed where no part of a scan is dense enough to show its own noise.
USUAL_NOISE_MM, USUAL_SHADE_NOISE = 2.0, 0.1


class _Clock:
    """Times the stages and reports progress through them."""

    def __init__(self, progress: Progress) -> None:
        self.seconds: dict[str, float] = {}
        self._progress = progress
        self._stage, self._since = "", 0.0

    def start(self, stage: str) -> None:
        self.stop()
        self._stage, self._since = stage, time.perf_counter()
        self.reach(0)

    def stop(self) -> None:
        if self._stage:
            self.seconds[self._stage] = round(time.perf_counter() - self._since, 3)

    def reach(self, share: float) -> None:
        own, text = STAGES[self._stage]
        self._progress(sum(STAGES[stage][0] for stage in self.seconds) + own * min(share, 1), text)


def measure_scan(
    paths: Sequence[Path], settings: ScanSettings, out: Path, progress: Progress = lambda share, text: None
) -> ScanResult:
    """Measure the files of one run into the empty folder `out`, which meanwhile needs about 20 bytes a point."""
    # The work is spread over rings and slabs already; a library's own threads would only fight over the cores.
    with TemporaryDirectory(dir=out) as scratch, threadpool_limits(1, "blas"):
        summary = _measure(paths, settings, out, Path(scratch), _Clock(progress), GeometricLabeller())
    (out / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")
    return ScanResult(out)


def _measure(
    paths: Sequence[Path], settings: ScanSettings, out: Path, scratch: Path, clock: _Clock, labeller: Labeller
) -> ScanSummary:
    clock.start("read")
    sources = [open_scan(path, settings.units, settings.up) for path in paths]
    stated = sum(source.count or 0 for source in sources) or np.inf
    sample = take_sample(sources, scratch, lambda points: clock.reach(points / stated))
    has_intensity = any(file.shade for file in sample.files)

    clock.start("axis")
    axis = locate_tunnel(sample.xyz, ", ".join(path.name for path in paths), settings.reverse, settings.up)
    rounding_m = rounding_across(sample.xyz, axis, sources)

    clock.start("unroll")
    slabs = spill(sample.files, axis, scratch, lambda points: clock.reach(points / sample.points))
    sections = fit_sections(slabs)
    frame = Frame(axis, Grid(sections.radius_m), sources[0].to_input)
    wall_map = WallMap.of(frame)
    wall_map.write(out)
    edits = on_wall(settings.joints, wall_map)
    outside = sample.points - sample.invalid - int(slabs.counts.sum())
    spacing_mm = 1000 * np.sqrt(2 * np.pi * sections.radius_m / np.median(slabs.counts[slabs.counts > 0]))

    clock.start("label")
    wall = _draw_wall(slabs, sections, frame.grid, labeller, has_intensity, out, clock)

    clock.start("rings")
    found = FoundRings([], np.empty(0, POCKET))
    if sections.is_circular and rounding_m is None:
        found = find_rings(wall, sections, axis.length_m, settings.design, edits)
    clock.start("segments")
    lined, design = find_segments(found, wall, settings.design, edits) if found.rings else ([], None)
    clock.start("joints")
    placed = place_all_joints(lined, slabs, wall, edits)
    rings = [own.ring for own, _ in placed]

    clock.start("steps")
    write_readings(out, measure_rings(placed, found.pockets, wall), frame)

    clock.start("views")
    write_table(out, "sections", [section_table(sections, frame)])
    write_table(out, "rings", [ring_table(placed, design, frame)] if rings else [])
    write_table(out, "joints", [joint_table(placed, frame.grid)])
    write_table(
        out,
        "pockets",
        [pd.DataFrame(found.pockets).assign(angle_deg=np.degrees(found.pockets["angle"]))] if rings else [],
    )
    write_cloud(out, wall, sections, rings, frame)
    clock.stop()

    if rings:
        unmeasured = notes.ring_gaps(rings, axis.length_m)
    else:
        unmeasured = [notes.no_rings(sections, spacing_mm) if rounding_m is None else notes.rounded(rounding_m)]
    return ScanSummary(
        points=sample.points,
        points_left_out=sample.invalid + outside,
        length_m=axis.length_m,
        radius_m=sections.radius_m if sections.is_circular else None,
        spacing_mm=spacing_mm,
        has_intensity=has_intensity,
        simulated=any(source.simulated for source in sources),
        design=design,
        design_inferred=design is not None and design.name == INFERRED,
        labeller=labeller.name,
        notes=(*unmeasured, *notes.left_out(sample.points, sample.invalid, outside)),
        seconds=clock.seconds,
    )


def _draw_wall(
    slabs: Slabs, sections: Sections, grid: Grid, labeller: Labeller, has_intensity: bool, out: Path, clock: _Clock
) -> Wall:
    cells = list(in_parallel(lambda slab: flat_cells(slabs, slab, sections, grid), range(len(slabs))))
    noise_mm = _usual([own.noise_mm for own in cells], USUAL_NOISE_MM)
    (out / "wall").mkdir()

    def draw(slab: int) -> float:
        planes = draw_slab(slabs, slab, wall_level(cells, slab, sections, grid, noise_mm), labeller, grid)
        write_wall_tile(out / "wall", slab, planes, sections, grid, has_intensity)
        return shade_scatter(planes)

    scatters = []
    for scatter in in_parallel(draw, range(len(slabs))):
        scatters.append(scatter)
        clock.reach(len(scatters) / len(slabs))
    shade_noise = max(_usual(scatters, USUAL_SHADE_NOISE), 0.002) if has_intensity else 0.0
    return Wall(slabs.folder, grid, len(slabs), noise_mm, shade_noise)


def _usual(values: list[float], otherwise: float) -> float:
    known = [value for value in values if np.isfinite(value)]
    return float(np.median(known)) if known else otherwise
