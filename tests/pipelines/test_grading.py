from math import nan

import pytest

from pipelines.grading import grade_readings, grade_rings, step_events
from pipelines.limits import default_limits
from tests.builders import joined, readings, rings

LIMITS = default_limits()


@pytest.mark.parametrize(
    ("kind", "step_mm", "sigma_mm", "status"),
    [
        ("inter", 0, 0.1, "ok"),
        ("inter", 12, 0.1, "ok"),
        ("inter", -12.1, 0.1, "near_limit"),
        ("inter", 15, 0.1, "near_limit"),
        ("inter", 15.004, 0.1, "near_limit"),
        ("inter", -15.01, 0.1, "exceeds"),
        ("intra", 10.1, 0.1, "exceeds"),
        ("intra", 5, 3, "near_limit"),
        ("intra", nan, 0.1, "not_measured"),
        ("intra", 1, nan, "not_measured"),
    ],
)
def test_status(kind, step_mm, sigma_mm, status):
    assert grade_readings(readings([step_mm], kind, sigma_mm=sigma_mm), LIMITS)["status"].tolist() == [status]


def test_a_ring_takes_its_worst_reading_and_an_unmeasured_one_is_not_fine():
    graded = grade_readings(joined(readings([2, -16, nan, 14], ring=1), readings([nan, nan], ring=2)), LIMITS)
    table = grade_rings(rings(3, ovality_permille=[nan, 3, 30]), graded, LIMITS)
    assert table["inter_status"].tolist() == ["not_measured", "exceeds", "not_measured"]
    assert table["inter_step_mm"].tolist() == pytest.approx([nan, -16, nan], nan_ok=True)
    assert table["inter_measured_share"].tolist() == [0, 0.75, 0]
    assert set(table["intra_status"]) == {"not_measured"}
    assert table["ovality_status"].tolist() == ["not_measured", "ok", "exceeds"]


@pytest.mark.parametrize(
    ("steps_mm", "angles_deg", "expected"),
    [
        ([1, 16, 18, 17, 1], None, [(18, 5, 15, 3)]),
        ([16, nan, 14, 17], None, [(17, 0, 15, 2)]),
        ([16, 1, 17], None, [(17, 10, 10, 1), (16, 0, 0, 1)]),
        ([16, -17], [-90, 90], [(-17, 90, 90, 1), (16, -90, -90, 1)]),
        ([16, 1, 17, 18], [-175, 0, 175, 180], [(18, 175, -175, 3)]),
        ([16] * 72, range(-175, 181, 5), [(16, -175, 180, 72)]),
        ([1, nan, 14], None, []),
        ([], None, []),
    ],
    ids=["run", "bridged", "parted", "far apart", "across the invert", "whole ring", "none over", "no readings"],
)
def test_neighbouring_readings_make_one_event(steps_mm, angles_deg, expected):
    events = step_events(grade_readings(readings(steps_mm, angles_deg=angles_deg), LIMITS))
    columns = ["step_mm", "from_angle_deg", "to_angle_deg", "readings"]
    assert list(events[columns].itertuples(index=False, name=None)) == expected


def test_each_joint_has_its_own_events_worst_first():
    joints = (readings([16], ring=1), readings([16.5], ring=2), readings([11, 1, 21], "intra", ring=2, joint=3))
    events = step_events(grade_readings(joined(*joints), LIMITS))
    found = list(events[["kind", "ring", "level"]].itertuples(index=False, name=None))
    assert found == [("intra", 2, "high"), ("inter", 2, "medium"), ("inter", 1, "medium")]
