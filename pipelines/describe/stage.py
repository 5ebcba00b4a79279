"""The last step of a run: reports for an inspection that is already stored, so that its hazards wait for none."""

import time

from pipelines.describe.ask import ask, unanswered
from pipelines.inspection import limits_for
from pipelines.sources import footage_numbers, source_of
from pipelines.store import cache, inspections
from pipelines.store.cache import Stage
from pipelines.store.inspections import Record, Result
from pipelines.store.workspace import Workspace
from pipelines.video.footage import Footage
from pipelines.video.frames import read_frames
from pipelines.work import Progress
from serving.language.reply import Describer

REPORTS_STAGE = "reports"
REPORTS_VERSION = 1


def write_reports(workspace: Workspace, record: Record, describer: Describer, progress: Progress) -> None:
    """Asks only what `describer` has not answered yet, for all the inputs together, so that pictures share batches."""
    started_s, limits, questions = time.perf_counter(), limits_for(workspace, record), []
    for number in footage_numbers(record):
        source = source_of(workspace, record, number)
        footage = Footage.of(source, read_frames(source.folder), record.placements[number], limits)
        usable_s = (graded.frame.time_s for graded in footage.reported_frames if not graded.frame.unknown)
        questions += unanswered(source, usable_s, describer.model)
    with workspace.faults():
        ask(describer, questions, progress)
    # Answers are kept one by one, in journals. The stage holds no file, and only accounts for the time.
    stage = Stage.of(REPORTS_STAGE, REPORTS_VERSION, [], weights=describer.model)
    cache.build(workspace, stage, lambda _: None)
    inspections.add_result(workspace, record.id, Result(stage, None, time.perf_counter() - started_s, not questions))
