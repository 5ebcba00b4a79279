"""`compare` and `report` as they are typed."""

import json
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

from app.cli import tunnelscope as commands
from pipelines.simulate.files import write_scan
from pipelines.simulate.spec import random_spec
from pipelines.store import inspections
from tests.builders import METRO
from tests.surveys import HOSTILE, lining, stored, three_years


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)))


def test_two_scan_files_taken_in_opposite_directions_show_the_segment_that_moved(tmp_path, workspace):
    first = random_spec(1, **METRO | {"length_m": 9.0, "spacing_mm": 12.0, "defect_share": 0.0})
    second = replace(first, survey=1, backwards=True, skipped_m=(1.5, 0), moved=((4, 2, -1.5),))
    paths = [tmp_path / year / "scan.las" for year in ("2026", "2027")]
    truth = write_scan(first, paths[0])
    last_ring = len(truth.rings["ring"]) - 1
    write_scan(second, paths[1])
    done = run("compare", *paths, "--out", tmp_path / "out")
    assert done.exit_code == 0, done.output
    assert all(text in done.output for text in ("2026/scan", "simulated", "opposite directions", "mm inwards"))

    rings, changes, segments = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv") for name in ("rings", "changes", "segments")
    )
    assert len(rings) >= 6
    assert set(rings["ring"] + rings["before_ring"]) == {last_ring + 2}
    assert segments[["ring", "segment"]].to_numpy().tolist() == [[last_ring - 3, 6]]
    assert changes.query("verdict == 'changed'")["change_mm"].abs().between(1.1, 1.9).all()

    assert run("compare", *paths).output.splitlines()[:3] == done.output.splitlines()[:3]
    assert len(inspections.newest_first(workspace)) == 2


def test_stored_inspections_go_by_name_or_id_and_are_put_in_order_of_date(tmp_path, workspace):
    first, _, _ = three_years(workspace, HOSTILE)
    done = run("compare", HOSTILE, " second", first.record.id, "--out", tmp_path)
    assert done.output.startswith(f"From Second (surveyed 2025-01-01) to {HOSTILE} (surveyed 2026-01-01)")
    assert set(pd.read_csv(tmp_path / "trends.csv")["inspection"]) == {"First", "Second", f"'{HOSTILE}"}
    summary = json.loads((tmp_path / "comparison.json").read_text("utf-8"))
    assert (summary["counts"]["segments"], summary["false_rate_per_joint"], summary["simulated"]) == (2, 0.01, True)
    assert run("compare", HOSTILE).output.splitlines()[:3] == done.output.splitlines()[:3]


def test_an_ambiguous_match_fails_with_its_remedy_which_is_remembered(tmp_path, workspace):
    stored(workspace, "a", lining(lift_mm=0), 2024)
    stored(workspace, "b", lining(lift_mm=0), 2025, rings=range(4, 20))
    refused = run("compare", "a", "b", "--out", tmp_path)
    assert refused.exit_code == 1
    assert "ambiguous" in refused.output
    assert "--same-ring" in refused.output
    assert pd.read_csv(tmp_path / "changes.csv").empty
    assert "16 rings matched" in run("compare", "a", "b", "--same-ring", "106=106").output
    assert "16 rings matched" in run("compare", "a", "b").output
    assert run("compare", "a", "b", "--same-ring", "auto").exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["compare", "a", "nothing"], "nothing is neither a file nor a stored inspection. Choose from: b; a."),
        (["compare", "a", "a"], "cannot be compared with itself"),
        (["compare", "a"], "No earlier inspection"),
        (["compare", "a", "b", "--same-ring", "7"], "Write --same-ring 312=7"),
        (["compare", "a", "b", "--same-ring", "7=7"], "a has no whole ring 7"),
        (["compare", "a", "b", "--opposite"], "needs --same-ring"),
        (["report", "nothing"], "No inspection is named nothing"),
        (["report", "--line", "9"], "No line is named 9. Choose from: Line 2."),
    ],
)
def test_a_wrong_request_names_its_fault(workspace, arguments, said):
    for name in "ab":
        stored(workspace, name, lining(4))
    done = run(*arguments)
    assert (done.exit_code, said in done.output) == (1, True), done.output


def test_report_writes_all_three_forms_or_the_one_that_is_named(tmp_path, workspace):
    assert "holds no inspection" in run("report", "--out", tmp_path).output
    three_years(workspace)
    assert "Open findings: 6" in run("report", "--line", "line 2", "--out", tmp_path / "all").output
    assert {path.name for path in (tmp_path / "all").iterdir()} == {"report.pdf", "report.xlsx", "report.csv"}
    assert run("report", "First", "--out", tmp_path / "one.CSV").exit_code == 0
    assert set(pd.read_csv(tmp_path / "one.CSV")["inspection"]) == {"First"}
    assert "cannot be written" in run("report", "--out", tmp_path / "one.CSV" / "under.csv").output
