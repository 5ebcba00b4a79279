"""The cached stages of an inspection's videos and pictures."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pipelines.input_names import camera_of
from pipelines.predictors import predictor
from pipelines.request import Options
from pipelines.store.cache import Stage
from pipelines.store.inspections import Input, Record
from pipelines.video.positions import Odometry
from pipelines.video.result import HAZARDS_VERSION, PLAYBACK_VERSION, Analysis, VideoSummary
from pipelines.work import Progress, Work
from serving.catalogue import SEGMENTER
from serving.folder import ServerFolder

PLAYBACK_STAGE = "playback"
HAZARDS_STAGE = "hazards"


def footage_work(inputs: Sequence[Input], options: Options, server: ServerFolder | None) -> list[Work]:
    plan = []
    for position, item in enumerate(inputs):
        if item.kind == "video":
            stage = Stage.of(PLAYBACK_STAGE, PLAYBACK_VERSION, [item.digest])
            plan.append(Work(stage, position, [item.path], partial(_prepare, item.path)))
        if item.kind != "scan":
            # Limits and positions are in no key: they are applied on reading.
            analysis = Analysis(model=SEGMENTER.version(), fps=options.fps if item.kind == "video" else 0)
            stage = Stage.of(HAZARDS_STAGE, HAZARDS_VERSION, [item.digest], analysis.fps, analysis.model)
            plan.append(Work(stage, position, [item.path], partial(_detect, item, analysis, server)))
    return plan


def odometry_of(record: Record, summary: VideoSummary) -> Odometry | None:
    if summary.odometry_topic is None:
        return None
    alone = len({item.path for item in record.inputs if camera_of(item.digest)}) == 1
    lower_end_m, reverse = record.anchor.start_chainage_m, record.options.scan.reverse
    return Odometry(summary.odometry_topic, summary.odometry_log, lower_end_m, reverse, alone)


# The decoder and the analysis are imported on use: they take seconds to load, and a cached run needs neither.


def _prepare(path: Path, out: Path, progress: Progress) -> None:
    from pipelines.video.playback import prepare_playback

    prepare_playback(path, out, progress)


def _detect(item: Input, analysis: Analysis, server: ServerFolder | None, out: Path, progress: Progress) -> None:
    progress(0, f"Looking for hazards in {item.path.name}")
    from pipelines.video.analyse import analyse_picture, analyse_video

    if item.kind == "video":
        analyse_video(item.path, analysis.fps, predictor(SEGMENTER, server), out, progress)
    else:
        analyse_picture(item.path, predictor(SEGMENTER, server), out)
    analysis.write(out)
