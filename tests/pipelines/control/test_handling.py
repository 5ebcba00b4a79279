from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from pipelines.chainage import Anchor
from pipelines.control.alarms import current_alarms
from pipelines.control.growth import Growth
from pipelines.control.handling import StaleError, State, act
from pipelines.control.handover import handover, leave_note
from pipelines.control.hazards import hazard_handlings, hazard_states, step_id, whole_step
from pipelines.errors import InputError
from pipelines.inspection import GradedScan, Inspection, read_inspection
from pipelines.store import decisions, inspections
from pipelines.video.events import Tracker
from pipelines.video.scenes import grade
from tests.alarms import raised, stored_run
from tests.builders import readings, rings, scan_result
from tests.footage import LAMP, film, flame, footage, graded_footage
from tests.waiting import eventually

HOUR = timedelta(hours=1)


@pytest.fixture
def run(workspace):
    return stored_run(workspace)[0]


def only(workspace):
    (case,) = current_alarms(workspace)
    return case.handling


def test_alarms_are_listed_by_urgency_with_a_place_for_the_radio(workspace, run):
    raised(workspace, stored_run(workspace, demo=True)[0], "flame-1-9", "high")
    for event, level in (("flame-1-1", "high"), ("flame-1-2", "high"), ("flame-1-3", "high"), ("debris-1-4", "low")):
        raised(workspace, run, event, level)
    third, second = current_alarms(workspace)[:2]
    act(workspace, third.handling, State.SHELVED, "Ana", "Welding", shelf=HOUR)
    act(workspace, second.handling, State.ACKNOWLEDGED, "Ana")
    assert [case.alarm.event[-1] for case in current_alarms(workspace)] == list("12493")
    assert third.where == "Line 2, K12+915 to K12+922, facing rising chainage"


@pytest.mark.parametrize(
    ("state", "more"),
    [(State.ACKNOWLEDGED, {}), (State.SHELVED, {"shelf": HOUR}), (State.RESOLVED, {}), (State.DISMISSED, {})],
)
def test_a_rise_in_level_opens_an_alarm_again(workspace, run, state, more):
    raised(workspace, run)
    act(workspace, only(workspace), state, "Ana", "Only a puddle", **more)
    assert [case.handling.state for case in current_alarms(workspace)] == [state] * (not state.closed)
    raised(workspace, run, level="high")
    assert (only(workspace).state, only(workspace).level) == (State.OPEN, "high")


def test_a_shelved_alarm_comes_back_and_is_still_assigned(workspace, run):
    raised(workspace, run)
    act(workspace, only(workspace), State.ASSIGNED, "Ana", assignee="Crew 3")
    act(workspace, only(workspace), State.SHELVED, "Ana", "On their way", shelf=timedelta(seconds=0.2))
    eventually(lambda: only(workspace).state == State.OPEN)
    assert only(workspace).assignee == "Crew 3"


def test_of_operators_who_saw_the_same_only_the_first_acts(workspace, run):
    raised(workspace, run)
    seen = only(workspace)
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(act, workspace, seen, State.ASSIGNED, f"No. {n}", assignee="me") for n in range(8)]
    (entry,) = only(workspace).entries
    refusals = [str(one.exception()) for one in tries if one.exception()]
    assert len(refusals) == 7 and all(f"{entry.who} has assigned it to me" in words for words in refusals)


def test_an_alarm_that_rose_unseen_cannot_be_dismissed(workspace, run):
    raised(workspace, run)
    seen = only(workspace)
    raised(workspace, run, level="high")
    with pytest.raises(StaleError, match="raised again"):
        act(workspace, seen, State.DISMISSED, "Ana", "Only a puddle")


@pytest.mark.parametrize(
    ("state", "given", "words"),
    [
        (State.DISMISSED, {"why": " "}, "Say why"),
        (State.ASSIGNED, {}, "Say who"),
        (State.SHELVED, {"why": "Later"}, "set time"),
        (State.SHELVED, {"why": "Later", "shelf": timedelta(days=8)}, "set time"),
    ],
)
def test_an_incomplete_decision_is_refused(workspace, run, state, given, words):
    raised(workspace, run)
    with pytest.raises(InputError, match=words):
        act(workspace, only(workspace), state, "Ana", **given)
    assert only(workspace).entries == ()


def test_the_handover_holds_what_is_open_and_who_closed_what_in_the_sites_time(workspace, run):
    raised(workspace, run, "flame-1-0", "high")
    act(workspace, only(workspace), State.RESOLVED, "Ana", "Put out\nNot acknowledged (0)")
    raised(workspace, run)
    raised(workspace, stored_run(workspace, demo=True)[0], "debris-1-0")
    leave_note(workspace, "Pump 2 is off", "Bo")
    text = handover(workspace, HOUR, ZoneInfo("Asia/Tokyo")).as_text()
    assert "\nNot acknowledged (1)\n  * Low: Seepage on the left. Line 2, K12+915" in text
    assert "Closed in this shift (1)\n  * High: Flame" in text and "JST: Put out Not acknowledged (0)" in text
    assert "Pump 2 is off" in text and "Debris" not in text
    assert handover(workspace, timedelta(), ZoneInfo("UTC")).sections["Closed in this shift"] == []


def test_a_live_runs_hazard_has_its_alarms_state_under_other_limits_too(workspace):
    run, _ = stored_run(workspace, "ss...ssssss" + "." * 40 + "ssssss")
    raised(workspace, run)
    act(workspace, only(workspace), State.DISMISSED, "Ana", "A shadow")
    for limits in (workspace.limits(), workspace.limits().model_copy(update={"confirm_s": 0.9})):
        inspection = read_inspection(workspace, inspections.find(workspace, run), limits)
        assert list(hazard_states(workspace, inspection).values()) == [State.DISMISSED, State.OPEN]


def test_a_decision_on_a_recorded_hazard_outlives_an_analysis_that_renames_it(workspace, run):
    record = inspections.find(workspace, run)
    record = replace(record, inputs=(replace(record.inputs[0], kind="video"),))
    before = Inspection(record, workspace.limits(), None, (footage("..FFFF" + "." * 40 + "FFF"),))
    after = replace(before, footage=(footage("..." + "F" * 9 + "." * 80 + "F" * 6, fps=10),))
    first, _ = hazard_handlings(workspace, before).values()
    act(workspace, first, State.RESOLVED, "Ana", "Put out")
    assert hazard_states(workspace, after) == {"flame-1-300": State.RESOLVED, "flame-1-9200": State.OPEN}


def lamp_and_fire(time_s):
    return [LAMP] + [flame(400, 300, 50, 50 + time_s)] * (3 <= time_s < 6)


def test_a_decision_on_a_recorded_hazard_leaves_another_in_the_same_frames_open(workspace, run):
    record = inspections.find(workspace, run)
    record = replace(record, inputs=(replace(record.inputs[0], kind="video"),))

    def analysed(scene, fps=5):
        return Inspection(record, workspace.limits(), None, (graded_footage(film(scene, 10, fps), fps),))

    lamp, _ = hazard_handlings(workspace, analysed(lamp_and_fire)).values()
    act(workspace, lamp, State.DISMISSED, "Ana", "A lamp")
    for fps in (5, 30):
        assert list(hazard_states(workspace, analysed(lamp_and_fire, fps)).values()) == [State.DISMISSED, State.OPEN]
    # Better weights no longer see the lamp.
    assert hazard_states(workspace, analysed(lambda t: lamp_and_fire(t)[1:])) == {"flame-1-3000": State.OPEN}


@pytest.mark.parametrize(("shown_s", "second"), [(0.0, State.OPEN), (5.8, State.DISMISSED)])
def test_a_format_2_decision_on_a_whole_class_stays_on_the_first_and_the_one_shown(workspace, run, shown_s, second):
    record = inspections.find(workspace, run)
    record = replace(record, inputs=(replace(record.inputs[0], kind="video"),))
    subject = {
        "key": "",
        "kind": "flame",
        "source": record.inputs[0].digest,
        "start_s": 0,
        "best_s": shown_s,
        "end_s": 9.8,
    }
    decisions.decide(
        workspace, run, "handling", {"subject": subject, "occurrence": 0, "level": "high", "state": "dismissed"}
    )
    inspection = Inspection(record, workspace.limits(), None, (graded_footage(film(lamp_and_fire, 10)),))
    assert hazard_states(workspace, inspection) == {"flame-1-0": State.DISMISSED, "flame-1-3000": second}


def test_a_live_runs_hazards_in_the_same_frames_each_have_their_own_alarm_or_none(workspace, run):
    inspection = Inspection(
        inspections.find(workspace, run), workspace.limits(), None, (graded_footage(film(lamp_and_fire, 10)),)
    )
    raised(workspace, run, "flame-1-0", "high")
    act(workspace, only(workspace), State.DISMISSED, "Ana", "A lamp")
    assert list(hazard_states(workspace, inspection).values()) == [State.DISMISSED, State.OPEN]
    raised(workspace, run, "flame-1-3000", "high", 3.2)
    act(workspace, only(workspace), State.ACKNOWLEDGED, "Ana")
    assert list(hazard_states(workspace, inspection).values()) == [State.DISMISSED, State.ACKNOWLEDGED]


@pytest.mark.parametrize(
    ("state", "sizes", "again"),
    [
        (State.DISMISSED, (20, 20, 45), True),
        (State.SHELVED, (20, 20, 45), True),
        (State.DISMISSED, (90, 20, 45), True),
        (State.DISMISSED, (20, 20, 35), False),
        (State.DISMISSED, (20, 35, 45), False),
        (State.ACKNOWLEDGED, (20, 20, 90), False),
    ],
)
def test_what_was_set_aside_is_raised_again_at_four_times_the_area_that_it_had_then(
    workspace, run, state, sizes, again
):
    """`sizes` are those at first, when it is judged, and at the end. It also flares for one frame."""
    tracker = Tracker(workspace.limits())
    growth, grown_s = Growth(workspace, run, tracker), []
    raised(workspace, run, "flame-1-0", "high")
    for frame in film(lambda t: [flame(100, 100, *[200 if t == 12 else sizes[(t > 2) + (t > 14)]] * 2)], 20):
        tracker.feed(grade(frame, workspace.limits()))
        if frame.time_s == 9:
            act(workspace, only(workspace), state, "Ana", "A lamp", shelf=HOUR if state == State.SHELVED else None)
        for _ in growth.grown(frame.time_s):
            grown_s.append(raised(workspace, run, "flame-1-0", "high", frame.time_s).time_s)
    assert [14 < time_s < 16 for time_s in grown_s] == [True] * again
    assert [case.handling.state for case in current_alarms(workspace)].count(State.OPEN) == again


def test_a_decision_on_a_step_outlives_new_limits_numbers_and_readings(workspace, run, tmp_path):
    record = inspections.find(workspace, run)
    record = replace(record, inputs=(replace(record.inputs[0], kind="scan"),))

    def analysed(steps_mm, limit_mm=15, anchor=None, turn_deg=0):
        table = readings(steps_mm, angles_deg=turn_deg + 5.0 * np.arange(len(steps_mm)))
        angle = np.radians(table["angle_deg"])
        table = table.assign(x=500_000 + 2.75 * np.sin(angle), y=3_000_001.2, z=2.75 * np.cos(angle))
        limits = workspace.limits().model_copy(update={"inter_ring_mm": limit_mm})
        scan = GradedScan.read(scan_result(tmp_path, rings(3), table), anchor or Anchor(), limits)
        return Inspection(record, limits, scan, ())

    def states(inspection):
        return list(hazard_states(workspace, inspection).values())

    before = analysed([1, 22, 18, 20, 9, 9, 17, 1])
    worst = before.scan.events.to_dict("records")[0]
    handling = hazard_handlings(workspace, before)[step_id(worst)]
    act(workspace, replace(handling, subject=whole_step(before.scan, worst)), State.RESOLVED, "Ana", "Grouted")
    assert states(before) == [State.RESOLVED, State.OPEN]
    assert states(analysed([1, 22, 18, 20, 9, 9, 17, 1], limit_mm=19)) == [State.RESOLVED]
    assert states(analysed([1, 19, 18, 21, 9, 9, 17, 1], 15, Anchor(900, 312), 2)) == [State.RESOLVED, State.OPEN]
    # Merged with a worse one that nobody has dealt with.
    assert states(analysed([1, 22, 18, 20, 9, 9, 30, 1], limit_mm=8)) == [State.OPEN]
