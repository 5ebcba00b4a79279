"""Where each piece of an inspection's footage lies in the workspace, and what is known about it."""

from pipelines.store.inspections import Record
from pipelines.store.live import LiveRun
from pipelines.store.workspace import Workspace
from pipelines.video.frames import last_time_s
from pipelines.video.result import PICTURE_FILE, Analysis, Playback, Source
from pipelines.video.stages import HAZARDS_STAGE, PLAYBACK_STAGE, odometry_of


def footage_numbers(record: Record) -> list[int]:
    """Positions in the record's inputs."""
    return [number for number, item in enumerate(record.inputs) if item.kind != "scan"]


def source_of(workspace: Workspace, record: Record, number: int) -> Source:
    """Raises OSError, KeyError or ValueError if its files are gone or damaged."""
    item, name, described = record.inputs[number], record.names[number], record.options.describe
    if item.kind == "live":
        return _live(LiveRun(item.path), number)
    folder = record.stages[HAZARDS_STAGE, number].folder(workspace)
    analysis = Analysis.read(folder)
    if item.kind == "picture":
        return Source(number, name, "picture", folder, folder / PICTURE_FILE, analysis.model, 0, described=described)
    playback = Playback(record.stages[PLAYBACK_STAGE, number].folder(workspace))
    summary = playback.summary()
    return Source(
        number=number,
        name=name,
        kind="video",
        folder=folder,
        media=playback.file(),
        model=analysis.model,
        fps=analysis.fps,
        read_s=summary.duration_s,
        missing_s=summary.missing_s,
        simulated=summary.simulated,
        codec=summary.codec,
        notes=summary.notes,
        odometry=odometry_of(record, summary),
        described=described,
    )


def _live(run: LiveRun, number: int) -> Source:
    # Asked first: a run that ends in between has then already said so in its facts.
    running = run.is_running()
    facts = run.facts()
    return Source(
        number=number,
        name=facts.camera,
        kind="live",
        folder=run.folder,
        media=run.video,
        model=facts.model,
        fps=facts.fps,
        read_s=last_time_s(run.folder) + 1 / facts.fps,
        simulated=facts.simulated,
        running=running,
        notes=run.notes(),
        described=True,
    )
