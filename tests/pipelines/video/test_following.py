"""One fire is one event however it burns or moves, and a second is another."""

import math
import random

import pytest

from pipelines.video.events import event_id
from tests.footage import LAMP, film, flame, graded_footage

pytestmark = pytest.mark.parametrize("fps", [5, 30])


def events(scene, seconds, fps):
    return [placed.event for placed in graded_footage(film(scene, seconds, fps), fps).events]


def flickering(time_s, x, y=300, size=50, missed=0.2):
    """A fire that changes by half its size from frame to frame, and is often missed. Nothing, out of the picture."""
    chance = random.Random(f"{time_s} {x}")
    if chance.random() < missed or not 0 <= x <= 640:
        return []
    return [flame(x + chance.uniform(-0.2, 0.2) * size, y, *(size * chance.uniform(0.5, 1.5) for _ in "xy"))]


def turn(time_s, start_s, seconds, speed):
    return speed * min(max(time_s - start_s, 0), seconds)


def tongues(time_s):
    """Whole, then two tongues at its ends for 3 s, then whole with a wisp above."""
    if 2 <= time_s % 6 < 5:
        return [flame(190, 300, 30, 60), flame(450, 300, 30, 40)]
    return [flame(320, 300, 300, 150)] + [flame(330, 170, 15, 15)] * (time_s > 5)


ONE_FIRE = {
    "flickering": lambda t: flickering(t, 320),
    "in tongues": tongues,
    "driven up to": lambda t: flickering(t, 320 - 500 / (13 - t), 240 + 400 / (13 - t), 200 / (13 - t)),
    "hidden on the way": lambda t: [] if 6 < t < 8.5 else flickering(t, 320 - 700 / (13 - t), 300, 200 / (13 - t)),
    "a sudden turn": lambda t: flickering(t, 600 - turn(t, 3, 0.8, 700), size=25, missed=0),
    "a turn with it blurred": lambda t: (
        [] if 3.4 < t < 4.1 else flickering(t, 600 - turn(t, 3, 2, 280), size=25, missed=0)
    ),
    "swept to and fro": lambda t: flickering(t, 320 + 280 * math.sin(1.5 * t), size=30),
    "turned from and back to": lambda t: flickering(t, 300 - turn(t, 2, 1, 500) + turn(t, 5, 1, 500), missed=0),
    "seen only in passing": lambda t: flickering(t, 640 - 800 * t, size=15, missed=0),
}


@pytest.mark.parametrize("name", ONE_FIRE)
def test_one_fire_is_one_event(name, fps):
    assert len(events(ONE_FIRE[name], 12, fps)) == 1


TWO_FIRES = {
    "beside a steady lamp": lambda t: [LAMP] + flickering(t, 400, missed=0) * (t >= 6),
    "near a steady lamp": lambda t: [LAMP] + flickering(t, 230, 100, missed=0) * (t >= 6),
    "beside a lamp that comes and goes": lambda t: (
        flickering(t, 100, 100, 20, 0.4) + flickering(t, 400, missed=0) * (t >= 6)
    ),
    "as the lamp drops out": lambda t: flickering(t, 250, 100, missed=0) if t >= 6 else [LAMP],
    "as the lamp drops out for a moment": lambda t: [LAMP] * (not 6 <= t < 7) + flickering(t, 400, missed=0) * (t >= 6),
    "as the first is passed": lambda t: (
        flickering(t, 320 - 500 / (7.5 - t)) if t < 6 else flickering(t, 340, 250, 20, 0)
    ),
}


@pytest.mark.parametrize("name", TWO_FIRES)
def test_a_second_fire_is_a_second_event_at_once(name, fps):
    first, second = events(TWO_FIRES[name], 12, fps)
    assert (first.start_s < 1, second.start_s, first.further, second.further) == (True, 6, False, True)
    assert second.frames == 6 * fps and second.best.box.x0 > 160 and first.best.box.x1 < 320


def test_two_fires_that_show_together_stay_two_through_a_turn(fps):
    def scene(t):
        return [flame(100 + turn(t, 3, 1.5, 150), 300, 40, 60), flame(350 + turn(t, 3, 1.5, 150), 280, 40, 59)]

    found = events(scene, 8, fps)
    assert [event.best.box.height for event in found] == [60, 59]
    assert len({event_id(event, 0) for event in found}) == 2
    assert all(event.end_s > 7.7 and event.frames > 7.5 * fps for event in found)


def test_one_odd_frame_elsewhere_is_no_second_event(fps):
    assert len(events(lambda t: [LAMP] + [flame(400, 300, 50, 50)] * (t in (2, 4)), 6, fps)) == 1
