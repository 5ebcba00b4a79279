"""Measure a scan: read, find the axis, unroll, label, find the joints, and read the steps."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from pipelines.cluster import Cluster
from pipelines.scan import notes
from pipelines.scan.clock import Clock
from pipelines.scan.crew import Crew
from pipelines.scan.drawing import draw_wall
from pipelines.scan.edits import on_wall
from pipelines.scan.grid import Grid
from pipelines.scan.inference import INFERRED
from pipelines.scan.label.labelling import judge_scan
from pipelines.scan.label.places import Lines
from pipelines.scan.label.stored import Guide
from pipelines.scan.label.verdicts import Networks
from pipelines.scan.lining import FoundRings, find_rings, find_segments, place_all_joints
from pipelines.scan.measure import measure_rings
from pipelines.scan.pockets import POCKET
from pipelines.scan.read import ScanSource, open_scan
from pipelines.scan.result import GEOMETRY, ScanResult, ScanSummary
from pipelines.scan.sections import fit_sections
from pipelines.scan.settings import ScanSettings
from pipelines.scan.slabs import Slabs
from pipelines.scan.tables import Frame, joint_table, ring_table, section_table, write_readings, write_table
from pipelines.scan.unrolled import Unrolled, unroll_scan
from pipelines.scan.views import VIEWS, write_points
from pipelines.scan.wall_map import WallMap
from pipelines.scan.workers import tuned_process
from pipelines.work import Progress
from serving.folder import ServerFolder

# The system's record of when it started wavers when its clock is set.
SAME_BOOT_S = 30


def measure_scan(
    paths: Sequence[Path],
    settings: ScanSettings,
    out: Path,
    progress: Progress = lambda share, text: None,
    *,
    work: Path | None = None,
    server: ServerFolder | None = None,
    cluster: Cluster | None = None,
    remarks: Sequence[str] = (),
) -> ScanResult:
    """Measure the files of one run into the empty folder `out`. Raises ModelError if a network gives no answer.

    `work` needs about 20 bytes a point, and a later run on the same input carries on from what is left in it.
    """
    sources = [open_scan(path, settings.units, settings.up) for path in paths]
    networks = None if settings.labels == GEOMETRY else Networks(None if cluster else server, settings.labels == "both")
    with ExitStack() as stack:
        work = _trusted(work) if work else Path(stack.enter_context(TemporaryDirectory(dir=out)))
        stack.enter_context(tuned_process())
        # Each takes a second to load, and reading leaves a core free. A fault shows when they are first needed.
        loader = stack.enter_context(ThreadPoolExecutor(1))
        loader.submit(import_module, "open3d")
        if networks and not cluster:
            loader.submit(networks.load)
        clock = Clock(progress)
        summary = _measure(sources, settings, out, Crew(work, cluster, clock.reach), clock, networks)
    summary = summary.model_copy(update={"notes": (*remarks, *summary.notes)})
    (out / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")
    return ScanResult(out)


def _trusted(work: Path) -> Path:
    """Work is not flushed to disk, so what is left from before a restart may be torn, and is dropped."""
    if work.exists() and work.stat().st_mtime < psutil.boot_time() + SAME_BOOT_S:
        shutil.rmtree(work)
    work.mkdir(exist_ok=True)
    return work


def _measure(
    sources: list[ScanSource], settings: ScanSettings, out: Path, crew: Crew, clock: Clock, networks: Networks | None
) -> ScanSummary:
    folder, views = crew.folder / "slabs", crew.folder / "views"

    def unroll() -> Unrolled:
        shutil.rmtree(folder, ignore_errors=True)
        for made in (folder, *(views / name for name in VIEWS)):
            made.mkdir(parents=True, exist_ok=True)
        return unroll_scan(sources, settings, folder, clock.start, clock.reach)

    scan = crew.once("unrolled", unroll)
    axis, slabs = scan.axis, Slabs(folder, scan.counts)

    clock.start("label")
    sections = fit_sections(slabs, crew.share(0, 0.05))
    frame = Frame(axis, Grid(sections.radius_m), sources[0].to_input)
    wall_map = WallMap.of(frame)
    edits = on_wall(settings.joints, wall_map)
    judged = judge_scan(slabs, sections, scan.has_intensity, networks, crew) if networks else None
    clock.start("wall")
    wall = draw_wall(slabs, sections, judged, scan.has_intensity, views, crew)

    clock.start("rings")
    found = FoundRings([], np.empty(0, POCKET))
    if sections.is_circular and scan.rounding_m is None:
        found = find_rings(wall, sections, axis.length_m, settings.design, edits, crew)
    clock.start("segments")
    lined, design = find_segments(found, wall, settings.design, edits, crew) if found.rings else ([], None)
    clock.start("joints")
    placed = place_all_joints(lined, slabs, wall, edits, crew)
    rings = [own.ring for own, _ in placed]

    clock.start("steps")
    write_readings(out, measure_rings(placed, found.pockets, wall, crew), frame)

    clock.start("views")
    write_points(views, slabs, sections, Lines.of(placed, settings.labels != "network"), frame, crew)
    shutil.copytree(views, out, dirs_exist_ok=True)
    wall_map.write(out)
    Guide(axis, sections).write(out)
    write_table(out, "sections", [section_table(sections, frame)])
    write_table(out, "rings", [ring_table(placed, design, frame)] if rings else [])
    write_table(out, "joints", joint_table(placed, frame.grid))
    pockets = pd.DataFrame(found.pockets).assign(angle_deg=np.degrees(found.pockets["angle"]))
    write_table(out, "pockets", [pockets] if rings else [])
    clock.stop()

    spacing_mm = 1000 * np.sqrt(2 * np.pi * sections.radius_m / np.median(slabs.counts[slabs.counts > 0]))
    if rings:
        unmeasured = notes.ring_gaps(rings, axis.length_m)
    else:
        unmeasured = [
            notes.no_rings(sections, spacing_mm) if scan.rounding_m is None else notes.rounded(scan.rounding_m)
        ]
    if networks and not judged:
        unmeasured.append(notes.TOO_SPARSE_TO_LABEL)
    return ScanSummary(
        points=scan.points,
        points_left_out=scan.invalid + scan.outside,
        length_m=axis.length_m,
        radius_m=sections.radius_m if sections.is_circular else None,
        spacing_mm=spacing_mm,
        has_intensity=scan.has_intensity,
        simulated=any(source.simulated for source in sources),
        design=design,
        design_inferred=design is not None and design.name == INFERRED,
        labeller=networks.name if networks and judged else GEOMETRY,
        notes=(*unmeasured, *notes.left_out(scan.points, scan.invalid, scan.outside)),
        seconds=clock.seconds,
    )
