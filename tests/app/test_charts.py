import json
from math import nan

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from app.dashboard.charts import along, change, cloud, joint, strip, wall
from app.dashboard.charts.figure import Figure
from app.dashboard.selection import Selection
from app.dashboard.views.widgets import distinct
from pipelines.change.comparison import Comparison
from pipelines.change.trends import steps_through_time
from pipelines.grading import grade_readings, grade_rings
from pipelines.limits import default_limits
from pipelines.line import lines
from pipelines.scan.result import WallPicture
from tests.builders import joined, readings, rings
from tests.lines import survey
from tests.surveys import lining, three_years

LIMITS = default_limits()


def checked(figure):
    """By Plotly, which refuses any name or value that it does not know."""
    return go.Figure(figure.data, figure.layout).data


def named(figure, name):
    return [trace for trace in checked(figure) if trace.name == name]


def test_plotly_knows_every_name_and_value_in_the_other_charts(workspace):
    comparison = Comparison.of(*three_years(workspace)[-2:])
    scan, pairs = comparison.after.inspection().scan, comparison.steps.pairs
    pair = pairs.loc[pairs["change_mm"].idxmax()]
    own = comparison.steps.with_earlier(scan.readings_of(pair["ring"]))
    picture = WallPicture(np.arange(3.0), np.arange(4.0), *np.full((2, 3, 4), nan))
    unrolled = wall.unrolled(picture, 0, 30)
    wall.add_readings(unrolled, own, Selection(scan.rings.iloc[0], own, own.iloc[0]), 0)
    for figure in (
        unrolled,
        along.shape_by_ring(scan.rings, LIMITS, pair["ring"]),
        along.sections(scan.sections, 1),
        joint.narrowed(joint.round_the_ring(own, own.iloc[0], LIMITS, "Before")),
        change.along(pairs.drop_duplicates("ring"), pair),
        change.round_the_ring(pairs[pairs["ring"] == pair["ring"]], own, pair),
        change.through_time(steps_through_time([comparison], pair["ring"]).head(2), 10, 0.8),
    ):
        assert len(checked(figure)) == len(json.loads(figure.to_json()["data"]))


def test_options_that_read_alike_can_each_be_chosen():
    assert distinct({"a": "scan", "b": "run", "c": "scan"}) == {"a": "scan", "b": "run", "c": "scan (2)"}


def test_an_unmeasured_ring_is_not_drawn_as_a_small_step_and_a_thinly_measured_one_is_hollow():
    joints = (readings([1, 2], ring=1), readings([nan, nan], ring=2), readings([1, nan, nan], ring=3))
    table = grade_rings(rings(4).assign(chainage_m=0.0), grade_readings(joined(*joints), LIMITS), LIMITS)
    figure = along.steps_by_ring(table, LIMITS, 1)
    unknown, (solid, hollow) = named(figure, "Not measured")[0], named(figure, "Within tolerance")
    assert (list(unknown.x), list(solid.x), list(hollow.x)) == ([0, 2], [1], [3])
    assert max(unknown.y) < 0
    assert hollow.marker.color == "white"


def test_a_long_scan_is_thinned_without_losing_its_worst_step_or_its_gap(workspace):
    built = lining(1500, lift_mm=0.6).moved((777, 1, -13.0))
    (line,) = lines([long := survey(workspace, "Long", built, rings=range(1500), hidden=(1200,))])
    figure = along.steps_by_ring(long.tally.rings, LIMITS, 100)
    assert max(len(trace.x) for trace in checked(figure) if trace.mode == "markers") <= 2 * along.MOST_POINTS
    assert [list(trace.x) for trace in named(figure, "Exceeds tolerance")] == [[877]]
    assert list(named(figure, "Not measured")[-1].x) == [1300]

    (track,) = line.tracks
    (steps,) = (lane for lane in strip.strip(track, strip.extent_m(track), {})["lanes"] if lane["name"] == "Steps")
    assert len(steps["bars"]) <= strip.MOST_BARS
    assert [goal_m for *_, style, goal_m, _ in steps["bars"] if style == "exceeds"] == [1933.0]
    assert steps["marks"][0]["place"] == {"at": "1933.00"}
    assert steps["gaps"][1:-1] == [[2440.0, 2441.2]]


def test_the_fitted_walls_meet_the_joint_a_step_apart():
    fits = {"before_level_mm": 1.0, "before_slope": 0.01, "after_level_mm": 5.0, "after_slope": -0.02}
    reading = grade_readings(readings([4]).assign(**fits), LIMITS).iloc[0]
    points = pd.DataFrame({"across_mm": [-100, 0, 100], "offset_mm": [0, 20, 3], "used": [True, False, True]})
    before, after = named(joint.evidence(points, reading, ("A", "B")), "Fitted wall")
    assert np.interp([-100, 0], before.x[::-1], before.y[::-1]) == pytest.approx([0, 1])
    assert np.interp([0, 100], after.x, after.y) == pytest.approx([5, 3])


def test_an_inferred_stretch_of_joint_is_dotted_and_no_line_joins_two_joints():
    joints = pd.DataFrame(
        {
            "kind": "inter",
            "joint": 0,
            "ring": [1, 1, 1, 2, 2],
            "chainage_m": 1.0,
            "angle_deg": [0.0, 10, 20, 30, 40],
            "seen": [True, True, False, True, True],
        }
    )
    figure = Figure()
    wall.add_joints(figure, joints)
    seen, inferred = checked(figure)
    assert list(seen.x) == pytest.approx([0, 10, nan, 30, 40, nan], nan_ok=True)
    assert list(inferred.x) == pytest.approx([10, 20, nan], nan_ok=True)
    assert (seen.line.dash, inferred.line.dash) == (None, "dot")


@pytest.mark.parametrize("colour_by", ["Ring", "Segment", "Offset"])
def test_millimetres_survive_map_coordinates_in_3d(colour_by):
    along_m = np.arange(5) / 1000
    points = pd.DataFrame({"along_m": along_m, "x": 38_500_000 + along_m, "y": 4e6, "z": 0.0, "label": 0})
    (trace,) = checked(cloud.cloud(points.assign(ring=1, segment=1, offset_mm=0.0), colour_by, 1, "z"))
    assert np.diff(np.sort(trace.x)) == pytest.approx([0.001] * 4, abs=1e-6)
