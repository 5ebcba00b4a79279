"""Scenes, levels and events, from findings to what users are told."""

import json

import pytest

from pipelines.limits import default_limits
from pipelines.reports.footage import footage_finding
from pipelines.video.events import Tracker
from pipelines.video.frames import FRAMES_FILE, Frame, as_line, from_line, last_time_s, read_frames
from pipelines.video.scenes import grade
from tests.footage import FAINT, film, flame, footage, frames, graded_footage, seen, worker


def graded(*objects, **limits):
    return grade(Frame(0, (640, 480), objects), default_limits().model_copy(update=limits))


def test_the_scene_is_that_of_the_object_with_the_highest_priority():
    kinds = ["road_pit", "worker", "pressure_gauge", "box", "road_cone", "rat"]
    scenes = [graded(*map(seen, reversed(kinds[first:]))).scene for first in range(len(kinds))]
    assert scenes == ["hazardous", "personnel_work", "unmanned_device", "sundry_stockpile", "corridor_access", "none"]


@pytest.mark.parametrize(
    ("objects", "level"),
    [
        ([worker(0), seen("box")], "none"),
        ([seen("flame")], "high"),
        ([seen("flame"), worker(450)], "high"),
        ([seen("road_pit")], "low"),
        ([seen("road_pit"), worker(290)], "high"),
        ([seen("road_pit"), worker(310)], "medium"),
        ([seen("road_pit"), worker(510)], "low"),
        # The same gap in pixels is five times the distance beside a worker who is five times as far away.
        ([seen("road_pit"), seen("worker", (290, 306, 300, 340))], "low"),
        # Only head and shoulders are in view, which must not make them seem far away.
        ([seen("road_pit"), seen("worker", (290, 300, 340, 340))], "high"),
        ([seen("seepage"), seen("box", (250, 290, 300, 340))], "medium"),
        ([seen("debris"), seen("debris")], "low"),
    ],
)
def test_nearness_only_raises_a_level(objects, level):
    assert graded(*objects).level == level


def test_the_distances_are_editable_and_a_flame_stays_high():
    assert graded(seen("road_pit"), worker(510), worker_high_m=4).level == "high"
    assert graded(seen("flame"), worker(290), worker_high_m=0, worker_medium_m=0).level == "high"


@pytest.mark.parametrize(
    ("pattern", "events"),
    [
        ("....F....", []),
        ("F...F...F", []),
        ("..FF..", [("flame", "high", 0.4, 0.6)]),
        (".F.F.F..F", [("flame", "high", 0.2, 1.6)]),
        ("FF" + "." * 24 + "F", [("flame", "high", 0, 5.2)]),
        ("FF" + "." * 30 + "FF", [("flame", "high", 0, 0.2), ("flame", "high", 6.4, 6.6)]),
        ("FF" + "?" * 100 + "FF", [("flame", "high", 0, 20.6)]),
        ("FF" + "?" * 400 + "FF", [("flame", "high", 0, 0.2), ("flame", "high", 80.4, 80.6)]),
        ("..ffffffff..", []),
        ("f" * 11, [("flame", "high", 0, 2.0)]),
        ("ffF.", [("flame", "high", 0, 0.4)]),
        ("FF...f", [("flame", "high", 0, 1.0)]),
        ("sssSsss", [("seepage", "low", 0, 1.2)]),
        ("sssSSss", [("seepage", "high", 0, 1.2)]),
        ("ssFF", [("seepage", "low", 0, 0.2), ("flame", "high", 0.4, 0.6)]),
    ],
)
def test_one_fire_is_one_event_and_one_odd_frame_is_none(pattern, events):
    found = [placed.event for placed in footage(pattern).events]
    assert [(event.kind, event.level, event.start_s, event.end_s) for event in found] == events


def test_a_hazard_must_last_as_long_at_any_frame_rate():
    assert not footage("..FFF..", fps=30).events
    assert len(footage("..FFFFFF..", fps=30).events) == 1
    assert not footage("..FFFF..", confirm_s=1).events


def test_a_fire_does_not_wait_behind_a_faint_lamp():
    tracker, fire = Tracker(default_limits()), flame(500, 100, 10, 10)
    scene = film(lambda time_s: [FAINT, fire] if time_s >= 1 else [FAINT], 2)
    raised = [
        (f.time_s, e.start_s, e.best.hazard.seen) for f in scene for e in tracker.feed(grade(f, default_limits()))
    ]
    assert raised == [(1.2, 1.0, fire)]


def test_a_flame_stored_without_a_word_on_faintness_keeps_its_event():
    stored = {"kind": "flame", "side": "left", "box": [0, 0, 9, 9], "score": 0.7, "pixels": 50}
    lines = [json.dumps({"time_s": time_s, "size": [640, 480], "objects": [stored]}) for time_s in (0, 0.2)]
    assert len(graded_footage([from_line(line.encode()) for line in lines]).events) == 1


def test_an_event_is_announced_when_it_opens_and_when_it_rises():
    tracker = Tracker(default_limits())
    raised = [(f.time_s, e.level) for f in frames(".sssSSSsss") for e in tracker.feed(grade(f, default_limits()))]
    assert raised == [(0.4, "low"), (1.0, "high")]
    assert (tracker.events()[0].best.time_s, tracker.events()[0].best.hazard.near) == (0.8, "worker")


@pytest.mark.parametrize(
    ("pattern", "missing_s", "level", "gaps", "finding"),
    [
        (".....", 0, "none", [], "No hazard detected"),
        ("..F..", 0, "none", [], "No lasting hazard detected"),
        ("?????", 0, "unknown", [(0, 1, "black")], "Hazards unknown: no usable picture"),
        ("..??.", 0, "unknown", [(0.4, 0.8, "black")], "No hazard detected in the part that was analysed"),
        (".....", 9, "unknown", [(1, 10, "not_analysed")], "No hazard detected in the part that was analysed"),
        (
            "." + " " * 49 + ".",
            0,
            "unknown",
            [(2, 10, "not_analysed")],
            "No hazard detected in the part that was analysed",
        ),
        ("ss???", 0, "low", [(0.4, 1, "black")], "1 hazard, level low"),
    ],
)
def test_what_was_not_seen_is_never_clear(pattern, missing_s, level, gaps, finding):
    graded = footage(pattern, missing_s=missing_s)
    assert [(gap.start_s, gap.end_s, gap.unknown) for gap in graded.gaps] == gaps
    assert (graded.level, footage_finding([graded])) == (level, finding)
    assert bool(graded.notes) == (finding != "No hazard detected")


def test_a_line_torn_by_a_kill_costs_only_its_own_frame(tmp_path):
    written = frames(".F?S")
    (tmp_path / FRAMES_FILE).write_bytes(b"".join(map(as_line, written))[:-20] + bytes(100))
    assert read_frames(tmp_path) == written[:-1]
    assert last_time_s(tmp_path) == written[-2].time_s
