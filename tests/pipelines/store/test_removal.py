from datetime import date

import pytest

from pipelines import correcting, worker
from pipelines.errors import InputError
from pipelines.inspection import read_inspection
from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.store import decisions, inspections, jobs, removal
from pipelines.store.workspace import Workspace
from tests.builders import snapshot, write_video
from tests.kept import unpack_format_1


def analysed(workspace, file, name, line="", **options):
    request = Request(files=(file,), name=name, line=line, options=Options(describe=False, **options))
    return inspections.find(workspace, run_inspection(workspace, request))


def left(workspace):
    return [name for name in snapshot(workspace.root) if not name.endswith((".lock", ".sqlite", ".toml"))]


def test_deleting_frees_what_nothing_else_uses_and_never_the_users_file(workspace):
    # Even one that the user keeps inside the workspace.
    (workspace.root / "import").mkdir()
    video = write_video(workspace.root / "import" / "run.mp4")
    analysed(workspace, video, "A", fps=2)
    first, second = analysed(workspace, video, "A"), analysed(workspace, video, "B")
    waiting = correcting.measure_again(workspace, first)
    removal.delete(workspace, first, "Tester")
    assert set(workspace.root.glob("stages/*/*")) == {result.stage.folder(workspace) for result in second.results}
    assert (worker.run_next(workspace), jobs.find(workspace, waiting).state) == (False, jobs.State.DISMISSED)
    removal.delete(workspace, second, "Tester")
    assert left(workspace) == ["import/run.mp4"]
    with workspace.reading() as database:
        assert [made.who for made in decisions.history(database, first.id, removal.DELETED)] == ["Tester"]


def test_deleting_takes_uploads_recordings_and_alarms_with_it(workspace):
    workspace = Workspace.open(unpack_format_1(workspace.root))
    for record in inspections.newest_first(workspace):
        removal.delete(workspace, record, "Tester")
    assert (left(workspace), inspections.newest_first(workspace)) == ([], [])


def test_a_renamed_inspection_is_still_the_one_that_either_name_updates(workspace, tmp_path):
    video = write_video(tmp_path / "run.mp4")
    record, other = analysed(workspace, video, "A", "Line 1"), analysed(workspace, video, "Other")
    under_way = record.request()
    inspections.set_details(workspace, record, " B ", "Line 2", "Up", date(2026, 5, 1), "Tester")
    run_inspection(workspace, under_way.model_copy(update={"options": record.options}))
    for name in "AB":
        again = analysed(workspace, video, name)
        assert (again.id, again.name, again.line, again.track) == (record.id, "B", "Line 2", "Up")
        assert again.when == date(2026, 5, 1)
    for name in ("A", "B", " "):
        with pytest.raises(InputError):
            inspections.set_details(workspace, other, name, "", "", None, "Tester")


def test_a_pinned_video_stays_where_it_last_was_when_its_scan_is_deleted(workspace):
    workspace = Workspace.open(unpack_format_1(workspace.root))
    _, run, survey = (read_inspection(workspace, it, workspace.limits()) for it in inspections.newest_first(workspace))
    correcting.pin(workspace, run.record, run.footage[0], 1, (survey.record, 313), None, "Tester")
    correcting.mark(workspace, survey.record, survey.scan, survey.scan.rings["along_m"][1], None, 500, "Tester")
    removal.delete(workspace, survey.record, "Tester")
    assert inspections.find(workspace, run.record.id).placements[0].route(2).at([0, 1]) == pytest.approx([499.5, 500])
