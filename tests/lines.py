"""Stored inspections of a line, written as the analysis would write them."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from pipelines.chainage import Anchor
from pipelines.request import Options, Request
from pipelines.scan.result import VERSION
from pipelines.scan.stage import SCAN_STAGE
from pipelines.store import cache, inspections
from pipelines.store.inspections import Input, Result
from pipelines.synopsis import synopsis_of
from pipelines.video.frames import FRAMES_FILE, as_line
from pipelines.video.playback import prepare_playback
from pipelines.video.positions import Placement
from pipelines.video.result import HAZARDS_VERSION, PLAYBACK_VERSION, Analysis
from pipelines.video.stages import HAZARDS_STAGE, PLAYBACK_STAGE
from serving.catalogue import SEGMENTER
from tests.builders import RING_WIDTH_M, write_video
from tests.footage import frames
from tests.surveys import lining, write_survey

PLAIN = lining(lift_mm=0.6)
START_M = 1000.0


def survey(workspace, name, built=PLAIN, rings=range(20), hidden=(), anchored=True, year=2026, line="Line 2", track=""):
    """Ring n of the lining is ring 100 + n, and ring 0 starts at K1+000."""

    def write(folder):
        write_survey(folder, built, rings, hidden=hidden, noise=year)
        along_m = np.linspace(0, len(rings) * RING_WIDTH_M, 400, endpoint=False)
        cloud = {"along_m": along_m, "x": along_m, "y": np.sin(40 * along_m), "z": np.cos(40 * along_m)}
        cloud |= {"ring": (along_m // RING_WIDTH_M).astype(int), "segment": 1, "label": 0, "offset_mm": 0.0}
        pd.DataFrame(cloud).to_parquet(folder / "cloud.parquet")

    cache.build(workspace, stage := cache.Stage.of(SCAN_STAGE, VERSION, [name]), write)
    anchor = Anchor(START_M + rings[0] * RING_WIDTH_M, 100 + rings[0]) if anchored else Anchor()
    options = Options(anchor=anchor, surveyed_on=date(year, 1, 1), track=track)
    return _stored(workspace, name, line, options, "scan", [Result(stage, None, 0.0, False)])


def robot_run(workspace, name, pattern, start_m=START_M, speed=1.0, year=2026, line="Line 2", track=""):
    """One frame a second, as in `tests.footage.frames`."""

    def play(folder):
        with workspace.scratch() as scratch:
            prepare_playback(write_video(scratch / "run.mp4", times_s=np.arange(10 * len(pattern)) / 10), folder, print)

    def detect(folder):
        (folder / FRAMES_FILE).write_bytes(b"".join(map(as_line, frames(pattern, fps=1))))
        Analysis(model=SEGMENTER.version(), fps=1).write(folder)

    results = []
    for stage_name, version, make in (
        (PLAYBACK_STAGE, PLAYBACK_VERSION, play),
        (HAZARDS_STAGE, HAZARDS_VERSION, detect),
    ):
        cache.build(workspace, stage := cache.Stage.of(stage_name, version, [name]), make)
        results.append(Result(stage, 0, 0.0, False))
    placements = (Placement(chainage_m=start_m, speed_m_per_s=speed),) * (start_m is not None)
    options = Options(placements=placements, surveyed_on=date(year, 1, 1), track=track)
    return _stored(workspace, name, line, options, "video", results)


def _stored(workspace, name, line, options, kind, results):
    path = Path(f"/{results[0].stage.key}")
    with workspace.writing() as database:
        request = Request(files=(path,), name=name, line=line, options=options)
        own = inspections.save(workspace, database, request, [Input(path, kind, path.name, 1)], results)
    return synopsis_of(workspace, inspections.find(workspace, own))
