import shutil

import pandas as pd
import pytest

from pipelines.chainage import Anchor
from pipelines.errors import InputError
from pipelines.inspection import GradedScan, ResultsUnavailableError, read_inspection
from pipelines.limits import default_limits
from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.scan.settings import ScanSettings
from pipelines.sources import source_of
from pipelines.store import digests, inspections
from tests.builders import readings, rings, scan_result, snapshot, write_video
from tests.surveys import lining, surveyed


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "run.mp4")


def analysed(workspace, *files, name="", **options):
    return inspections.find(
        workspace, run_inspection(workspace, Request(files=files, name=name, options=Options(**options)))
    )


def test_a_scan_graded_in_stretches_equals_one_graded_whole(tmp_path, monkeypatch):
    built = lining().moved((6, 1, -13.0), (7, 3, 17.0), (15, 2, 22.0))
    whole = surveyed(tmp_path, built, hidden=(9,)).tally
    monkeypatch.setattr("pipelines.inspection.RINGS_AT_ONCE", 7)
    parts = surveyed(tmp_path, built, hidden=(9,)).tally
    assert len(whole.events) > 3
    assert (parts.counts, parts.reasons) == (whole.counts, whole.reasons)
    for name in ("rings", "events", "largest"):
        pd.testing.assert_frame_equal(getattr(parts, name), getattr(whole, name))


def test_the_anchor_is_applied_on_reading(tmp_path):
    result = scan_result(tmp_path / "scan", rings(3), readings([16], ring=2))
    scan = GradedScan.read(result, Anchor(12_000, 40_000), default_limits())
    assert scan.rings["ring"].tolist() == [40_000, 40_001, 40_002]
    assert scan.rings["chainage_m"].tolist() == pytest.approx([12_000.6, 12_001.8, 12_003])
    assert scan.events[["ring", "chainage_m"]].to_numpy().tolist() == [[40_002, pytest.approx(12_002.4)]]


def test_the_same_content_and_name_is_the_same_inspection(workspace, video, tmp_path):
    first = analysed(workspace, video, name="A")
    moved = analysed(workspace, video.rename(tmp_path / "moved.mp4"), name="A")
    other = analysed(workspace, tmp_path / "moved.mp4", name="B")
    assert first.id == moved.id != other.id
    assert moved.inputs[0].path.name == "moved.mp4"
    assert [record.results[0].from_cache for record in (first, moved, other)] == [False, True, True]


def test_a_file_is_read_for_its_digest_once_and_again_when_it_changes(workspace, video, monkeypatch):
    read = []
    real = digests.digest_of_file
    monkeypatch.setattr(digests, "digest_of_file", lambda path, *rest: read.append(path) or real(path, *rest))
    analysed(workspace, video)
    analysed(workspace, video)
    assert read == [video]
    write_video(video, size=(64, 48))
    assert not analysed(workspace, video).results[0].from_cache


def test_a_file_that_changes_while_it_is_read_is_not_cached(workspace, video):
    def still_copying(_, message):
        if "playable" in message:
            with video.open("ab") as file:
                file.write(b"\0")

    with pytest.raises(InputError, match=r"run\.mp4 changed while it was read"):
        run_inspection(workspace, Request(files=(video,)), still_copying)
    assert snapshot(workspace.root) == {}


def test_a_copy_of_another_input_is_refused(workspace, video, tmp_path):
    with pytest.raises(InputError, match=r"copy\.mp4 is a copy of run\.mp4"):
        analysed(workspace, video, shutil.copy(video, tmp_path / "copy.mp4"))


def test_an_anchor_set_by_a_person_outlasts_analysis(workspace, video):
    inspections.set_anchor(workspace, analysed(workspace, video, anchor=Anchor(1, 1)), Anchor(500, 7))
    assert inspections.newest_first(workspace)[0].anchor == Anchor(500, 7)
    assert analysed(workspace, video).anchor == Anchor(500, 7)
    assert analysed(workspace, video, anchor=Anchor(first_ring=9)).anchor == Anchor(500, 9)
    assert analysed(workspace, video, scan=ScanSettings(reverse=True)).anchor == Anchor()


def test_lost_results_are_said_to_be_lost_and_can_be_made_again(workspace, video):
    record = analysed(workspace, video)
    source_of(workspace, record, 0).media.write_bytes(b"")
    with pytest.raises(ResultsUnavailableError):
        read_inspection(workspace, record, default_limits())
    again = inspections.find(workspace, run_inspection(workspace, record.request()))
    assert again.id == record.id
    assert read_inspection(workspace, again, default_limits()).footage[0].usable_frames == 5
