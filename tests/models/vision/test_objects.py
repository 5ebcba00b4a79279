import subprocess
import sys

import numpy as np
import pytest

from models.classes import PictureClass
from models.vision.objects import find_objects

FLAME, WORKER = PictureClass.FLAME, PictureClass.WORKER


def objects(*patches):
    labels, scores = np.zeros((240, 320), np.uint8), np.full((240, 320), 255, np.uint8)
    for kind, (x0, y0, x1, y1), score in patches:
        labels[y0:y1, x0:x1], scores[y0:y1, x0:x1] = kind, score
    return find_objects(labels, scores, (640, 480))


def test_objects_come_best_first_in_the_pictures_own_pixels():
    first, second = objects((WORKER, (10, 20, 40, 120), 240), (FLAME, (290, 200, 320, 240), 255))

    assert (first.kind, first.box, first.score, first.pixels) == (FLAME, (580, 400, 640, 480), 1.0, 4800)
    assert (second.kind, second.box, second.score) == (WORKER, (20, 40, 80, 240), pytest.approx(240 / 255))


@pytest.mark.parametrize(
    ("patches", "count"),
    [
        pytest.param([], 0, id="nothing"),
        pytest.param([(FLAME, (10, 10, 12, 12), 255)], 0, id="a speck"),
        pytest.param([(FLAME, (10, 10, 60, 60), 110)], 0, id="doubtful"),
        pytest.param([(WORKER, (10, 10, 40, 50), 255), (WORKER, (10, 54, 40, 99), 255)], 1, id="behind a rail"),
        pytest.param([(WORKER, (10, 10, 40, 99), 255), (WORKER, (70, 10, 99, 99), 255)], 2, id="apart"),
        pytest.param([(WORKER, (10, 10, 40, 99), 255), (FLAME, (40, 10, 99, 99), 255)], 2, id="touching classes"),
    ],
)
def test_what_counts_as_an_object(patches, count):
    assert len(objects(*patches)) == count


def test_the_rule_needs_no_torch():
    script = "import sys, models.vision.objects; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    ("kind", "level", "lamp_px", "count"),
    [
        pytest.param(FLAME, 120, 100, 0, id="brown rock beside a headlamp's glare"),
        pytest.param(FLAME, 200, 100, 1, id="a flame beside it"),
        pytest.param(FLAME, 60, 0, 1, id="a dim flame that is the brightest thing"),
        pytest.param(FLAME, 60, 20, 1, id="a dim flame and a burnt-in clock"),
        pytest.param(WORKER, 20, 100, 1, id="a worker in the shade"),
    ],
)
def test_a_flame_must_glow(kind, level, lamp_px, count):
    labels, picture = np.zeros((240, 320), np.uint8), np.full((360, 480, 3), 15, np.uint8)
    labels[200:240, 280:320], picture[300:, 420:] = kind, (level, level // 2, 0)
    picture[:lamp_px, :lamp_px] = 255

    assert len(find_objects(labels, np.full_like(labels, 255), (1920, 1440), picture)) == count
