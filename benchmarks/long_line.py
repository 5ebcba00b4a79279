"""Stores a line of any length for `pages.py`, by repeating the demo's analysed rings and frames along it.

Rings, readings, joints, sections and frames are all there. The cloud and the points behind readings would fill tens of
gigabytes, so they are stored only in the `detailed` repeats, where `pages.py` looks.
"""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines import samples, worker
from pipelines.chainage import Anchor
from pipelines.change.matching import SameRing
from pipelines.change.stated import state_same_ring
from pipelines.request import Options, Request
from pipelines.scan import result as scan_result
from pipelines.scan.result import CLOUD_PART_M, ScanResult
from pipelines.scan.stage import SCAN_STAGE
from pipelines.scan.tables import EVIDENCE_SCHEMA, write_table
from pipelines.scan.views import CLOUD_SCHEMA
from pipelines.store import cache, inspections
from pipelines.store.cache import Stage
from pipelines.store.inspections import Input, Result
from pipelines.store.workspace import Workspace
from pipelines.synopsis import synopsis_of
from pipelines.video.frames import FRAMES_FILE, as_line, read_frames
from pipelines.video.positions import Placement
from pipelines.video.result import HAZARDS_VERSION, PLAYBACK_VERSION
from pipelines.video.scenes import HAZARDS
from pipelines.video.stages import HAZARDS_STAGE, PLAYBACK_STAGE

LINE = "Long line"
# Whole rings of the demo's scan, the moved segment among them.
FIRST_RINGS, RINGS_IN_REPEAT = {"first": 3, "second": 1}, 22
# The demo's seepage and fire show in one repeat of its run in so many.
HAZARDS_EVERY = 10
SPEED_M_PER_S = 1.0
# Row groups about as large as the analysis writes them.
REPEATS_IN_GROUP = {"rings": 10_000, "pockets": 10_000, "readings": 1, "joints": 4}
ALONG = ("along_m", "start_m", "end_m", "x")


@dataclass(frozen=True)
class Pattern:
    """The demo's stored results."""

    scans: dict[str, ScanResult]
    playback: Path
    hazards: Path

    @classmethod
    def of(cls, workspace: Workspace) -> "Pattern":
        samples.queue_samples(workspace)
        while worker.run_next(workspace):
            pass
        stages = {record.name: record.stages for record in inspections.newest_first(workspace)}
        surveys = {key: samples.SAMPLES[f"{key}-survey"].name for key in ("first", "second")}
        scans = {key: ScanResult(stages[name][SCAN_STAGE, None].folder(workspace)) for key, name in surveys.items()}
        run = stages[samples.SAMPLES["robot-run"].name]
        return cls(scans, *(run[name, 0].folder(workspace) for name in (PLAYBACK_STAGE, HAZARDS_STAGE)))

    def span_m(self, survey: str) -> tuple[float, float]:
        starts_m = self.scans[survey].table("rings")["start_m"]
        return starts_m[FIRST_RINGS[survey]], starts_m[FIRST_RINGS[survey] + RINGS_IN_REPEAT]

    @cached_property
    def repeat_m(self) -> float:
        start_m, end_m = self.span_m("second")
        return end_m - start_m


def store_line(workspace: Workspace, pattern: Pattern, repeats: int, pieces: int, one_scan: bool) -> None:
    """`pieces` inspections over `repeats` repeats: each with a scan and a video, or one scan and the videos.

    The first stretch has an earlier survey besides.
    """
    runs = pieces - one_scan
    run_m = repeats * pattern.repeat_m / runs
    each = repeats if one_scan else repeats // pieces
    scan = _stage(workspace, SCAN_STAGE, scan_result.VERSION, 0, partial(_scan, pattern, "second", each))
    earlier = _stage(
        workspace, SCAN_STAGE, scan_result.VERSION, -1, partial(_scan, pattern, "first", repeats // pieces)
    )
    _save(workspace, "Earlier survey", 0, 1, [earlier], date(2026, 1, 1))
    footage = [
        _stage(workspace, PLAYBACK_STAGE, PLAYBACK_VERSION, 0, partial(_playback, pattern, run_m / SPEED_M_PER_S)),
        _stage(workspace, HAZARDS_STAGE, HAZARDS_VERSION, 0, partial(_frames, pattern, run_m / SPEED_M_PER_S)),
    ]
    if one_scan:
        _save(workspace, "Whole survey", 0, 1, [scan])
    # The first is stored last, which puts its fire, where the cloud is, first among the worst places.
    for piece in reversed(range(runs)):
        stages = [_copy(workspace, stage, piece + 1) for stage in [scan] * (not one_scan) + footage]
        _save(workspace, f"Stretch {piece + 1}", piece * run_m, 1 + piece * each * RINGS_IN_REPEAT, stages)


def match_surveys(workspace: Workspace) -> None:
    """Rings that repeat fit anywhere, so say which is which."""
    records = inspections.newest_first(workspace)
    at_start = [it for it in records if it.anchor.first_ring == 1 and (SCAN_STAGE, None) in it.stages]
    before, after = (synopsis_of(workspace, it) for it in sorted(at_start, key=lambda it: it.when))
    state_same_ring(before, after, SameRing(5, 5, False))


def detailed(repeats: int) -> list[int]:
    """Two each at the start, the middle and the end."""
    return sorted({first + step for first in (0, repeats // 2, repeats - 2) for step in (0, 1)} & set(range(repeats)))


def _stage(workspace: Workspace, name: str, version: int, number: int, make: Callable[[Path], object]) -> Stage:
    cache.build(workspace, stage := Stage.of(name, version, [str(number)]), make)
    return stage


def _copy(workspace: Workspace, stage: Stage, number: int) -> Stage:
    """Its own folder, so that nothing kept in memory for one inspection serves another."""
    copy = Stage.of(stage.name, stage.version, [str(number)])
    shutil.copytree(stage.folder(workspace), copy.folder(workspace), copy_function=os.link)
    return copy


def _save(
    workspace: Workspace, name: str, start_m: float, first_ring: int, stages: list[Stage], day: date = date(2026, 6, 1)
) -> str:
    kinds = ["scan"] * (stages[0].name == SCAN_STAGE) + ["video"] * (stages[-1].name == HAZARDS_STAGE)
    inputs = [Input(workspace.root / f"{name}.{kind}", kind, f"{name} {kind}", 0) for kind in kinds]
    results = [Result(it, None if it.name == SCAN_STAGE else len(inputs) - 1, 0.0, False) for it in stages]
    placements = (Placement(chainage_m=start_m, speed_m_per_s=SPEED_M_PER_S),) * ("video" in kinds)
    options = Options(anchor=Anchor(start_m, first_ring), placements=placements, surveyed_on=day)
    request = Request(files=tuple(item.path for item in inputs), name=name, line=LINE, options=options)
    with workspace.writing() as database:
        return inspections.save(workspace, database, request, inputs, results)


def _scan(pattern: Pattern, survey: str, repeats: int, out: Path) -> None:
    scan, (start_m, end_m), length_m = pattern.scans[survey], pattern.span_m(survey), repeats * pattern.repeat_m
    first_ring = FIRST_RINGS[survey]

    def cut(table: pd.DataFrame) -> pd.DataFrame:
        if "ring" in table and "label" not in table:
            return table[table["ring"].between(first_ring, first_ring + RINGS_IN_REPEAT - 1)]
        return table[table["along_m"].between(start_m, end_m, inclusive="left")]

    readings = cut(scan.table("readings"))

    def moved(table: pd.DataFrame, repeat: np.ndarray | int) -> pd.DataFrame:
        by = dict.fromkeys(ALONG, repeat * pattern.repeat_m - start_m)
        by |= {
            "ring": repeat * RINGS_IN_REPEAT - first_ring,
            "reading": repeat * len(readings) - readings["reading"].min(),
        }
        return table.assign(
            **{name: (table[name] + by[name]).astype(table[name].dtype) for name in by if name in table}
        )

    for name, group in REPEATS_IN_GROUP.items():
        own = cut(scan.table(name))
        groups = (np.arange(first, min(first + group, repeats)) for first in range(0, repeats, group))
        write_table(out, name, (moved(pd.concat([own] * len(it)), np.repeat(it, len(own))) for it in groups))
    sections, metres = scan.table("sections"), np.arange(int(length_m))
    write_table(out, "sections", [sections.iloc[1 + metres % 20].assign(along_m=metres + 0.5, x=metres + 0.5)])
    (out / "wall").mkdir()
    for metre in range(int(length_m) + 1):
        os.link(scan.folder / "wall" / f"{1 + metre % 20}.parquet", out / "wall" / f"{metre}.parquet")
    cloud = cut(scan.cloud(start_m, end_m))
    cloud = pd.concat(moved(cloud, repeat) for repeat in detailed(repeats))
    metres = {
        part: [own for _, own in it.groupby(it["along_m"] // 1)]
        for part, it in cloud.groupby(cloud["along_m"] // CLOUD_PART_M)
    }
    _write_parts(out / "cloud", CLOUD_SCHEMA, range(int(length_m // CLOUD_PART_M) + 1), metres)
    points = scan.table("evidence").merge(readings[["reading", "ring", "joint"]])
    joints = [own for _, own in points.groupby(["ring", "joint"], sort=False)]
    evidence = {repeat * len(readings): [moved(own, repeat) for own in joints] for repeat in detailed(repeats)}
    _write_parts(out / "evidence", EVIDENCE_SCHEMA, range(0, repeats * len(readings), len(readings)), evidence)
    summary = scan.summary()
    summary = summary.model_copy(
        update={"length_m": length_m, "points": round(summary.points * length_m / summary.length_m)}
    )
    (out / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")


def _write_parts(folder: Path, schema: pa.Schema, names: range, filled: dict[int, list[pd.DataFrame]]) -> None:
    folder.mkdir()
    for name in names:
        with pq.ParquetWriter(folder / f"{name}.parquet", schema) as writer:
            for piece in filled.get(name, ()):
                writer.write(pa.Table.from_pandas(piece, schema, preserve_index=False))


def _playback(pattern: Pattern, duration_s: float, out: Path) -> None:
    """The video itself stays short: a frame past its end is its last."""
    summary = json.loads((pattern.playback / "summary.json").read_bytes())
    os.link(pattern.playback / summary["playable"], out / summary["playable"])
    (out / "summary.json").write_text(json.dumps(summary | {"duration_s": duration_s}), encoding="utf-8")


def _frames(pattern: Pattern, duration_s: float, out: Path) -> None:
    frames = read_frames(pattern.hazards)
    step_s = frames[1].time_s - frames[0].time_s
    with (out / FRAMES_FILE).open("wb") as file:
        for number in range(int(duration_s / step_s)):
            repeat, place = divmod(number, len(frames))
            frame = frames[place]
            objects = tuple(it for it in frame.objects if it.kind not in HAZARDS or repeat % HAZARDS_EVERY == 0)
            file.write(as_line(replace(frame, time_s=round(number * step_s, 3), objects=objects)))
    os.link(pattern.hazards / "analysis.json", out / "analysis.json")
