import csv
import io
import json
from datetime import UTC, datetime
from math import nan

import pytest

from pipelines.chainage import Anchor
from pipelines.inspection import GradedScan, Inspection
from pipelines.limits import default_limits
from pipelines.reports.export import output_files
from pipelines.reports.tables import COLUMNS
from pipelines.request import Options
from pipelines.store.inspections import Record
from tests.builders import readings, rings, scan_result


def exported(folder, ring_table, reading_table):
    scan = GradedScan.read(scan_result(folder, ring_table, reading_table), Anchor(), default_limits())
    record = Record("id", "Name", "", Options(), Anchor(), datetime.now(UTC), (), ())
    return output_files(Inspection(record, default_limits(), scan, ()))


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_without_rings_the_tables_are_headers_and_nothing_is_called_fine(tmp_path):
    files = exported(tmp_path, rings(0), readings([]))
    for name in ("rings", "dislocations", "hazards"):
        assert files[f"{name}.csv"] == ",".join(COLUMNS[name]) + "\n"
    summary = json.loads(files["summary.json"])
    assert summary["finding"] == "No steps measured"
    assert summary["coverage"]["scan"]["inter"] == {"readings": 0, "measured": 0, "share": None}


def test_unknown_is_empty_with_a_reason_and_numbers_stay_numbers(tmp_path):
    table = readings([-16.123, nan]).assign(x=38_500_123.456_78)
    files = exported(tmp_path, rings(2), table)
    found = [(row["step_mm"], row["status"], row["reason"], row["x"]) for row in rows(files["dislocations.csv"])]
    assert found == [("-16.12", "exceeds", "", "38500123.4568"), ("", "not_measured", "hidden", "38500123.4568")]
    (hazard,) = rows(files["hazards.csv"])
    assert (hazard["class"], hazard["ring"], hazard["state"], hazard["start_s"]) == ("inter_ring_step", "2", "open", "")


@pytest.mark.parametrize("name", ["=SUM(1,2)", "+1", "-1", "@a", "\t=1", " =1"])
def test_a_name_is_never_a_formula(tmp_path, name):
    (ring,) = rows(exported(tmp_path, rings(1, design=name), readings([]))["rings.csv"])
    assert ring["design"] == f"'{name}"
