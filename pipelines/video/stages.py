"""The cached stages of an inspection's videos, bags and pictures."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pipelines.input_names import camera_of
from pipelines.predictors import predictor
from pipelines.request import Options
from pipelines.store.cache import Stage, work_folder
from pipelines.store.inspections import Input, Record
from pipelines.video.bags.files import parts_of
from pipelines.video.frames import FRAMES_FILE
from pipelines.video.look_ahead import LookAhead
from pipelines.video.positions import Odometry
from pipelines.video.result import HAZARDS_VERSION, PLAYBACK_VERSION, Analysis, VideoSummary
from pipelines.work import Progress, Work
from serving.catalogue import SEGMENTER, Lane
from serving.folder import ServerFolder

PLAYBACK_STAGE = "playback"
HAZARDS_STAGE = "hazards"


def footage_work(inputs: Sequence[Input], options: Options, server: ServerFolder | None) -> list[Work]:
    plan = []
    paths = [item.path for item in inputs if item.kind == "picture"]
    pictures = LookAhead(paths, partial(_picture_files, server), SEGMENTER.workers(Lane.BATCH))
    for position, item in enumerate(inputs):
        if item.kind == "scan":
            continue
        camera = camera_of(item.digest)
        files = parts_of(item.path) if camera else [item.path]
        # Limits and positions are in no key: they are applied on reading.
        analysis = Analysis(model=SEGMENTER.version(), fps=options.fps if item.kind == "video" else 0)
        if item.kind == "video":
            # The topics may name a bag's odometry.
            stage = Stage.of(PLAYBACK_STAGE, PLAYBACK_VERSION, [item.digest], camera and sorted(options.topics))
            plan.append(Work(stage, position, files, partial(_prepare, item.path, camera, options.topics)))
            make = partial(_detect_in_video, item.path, camera, analysis, server)
        else:
            make = partial(_detect_in_picture, item.path, pictures, analysis, server)
        stage = Stage.of(HAZARDS_STAGE, HAZARDS_VERSION, [item.digest], analysis.fps, analysis.model)
        plan.append(Work(stage, position, files, make))
    return plan


def odometry_of(record: Record, summary: VideoSummary) -> Odometry | None:
    if summary.odometry_topic is None:
        return None
    alone = len({item.path for item in record.inputs if camera_of(item.digest)}) == 1
    lower_end_m, reverse = record.anchor.start_chainage_m, record.options.scan.reverse
    return Odometry(summary.odometry_topic, summary.odometry_log, lower_end_m, reverse, alone)


# The decoder and the analysis are imported on use: they take seconds to load, and a cached run needs neither.


def _prepare(path: Path, camera: str | None, topics: Sequence[str], out: Path, progress: Progress) -> None:
    from pipelines.video.playback import prepare_bag_playback, prepare_playback

    if camera:
        prepare_bag_playback(path, camera, topics, out, progress)
    else:
        prepare_playback(path, out, progress)


def _detect_in_video(
    path: Path, camera: str | None, analysis: Analysis, server: ServerFolder | None, out: Path, progress: Progress
) -> None:
    progress(0, f"Looking for hazards in {path.name}")
    from pipelines.video.analyse import analyse_video

    kept = work_folder(out)
    analyse_video(path, analysis.fps, predictor(SEGMENTER, server), kept, progress, camera)
    shutil.copyfile(kept / FRAMES_FILE, out / FRAMES_FILE)
    analysis.write(out)


def _detect_in_picture(
    path: Path,
    pictures: LookAhead[dict[str, bytes]],
    analysis: Analysis,
    server: ServerFolder | None,
    out: Path,
    progress: Progress,
) -> None:
    progress(0, f"Looking for hazards in {path.name}")
    predictor(SEGMENTER, server)  # loaded here, or each thread would load its own
    for name, content in pictures.take(path).items():
        (out / name).write_bytes(content)
    analysis.write(out)


def _picture_files(server: ServerFolder | None, path: Path) -> dict[str, bytes]:
    from pipelines.video.analyse import analyse_picture

    return analyse_picture(path, predictor(SEGMENTER, server))
