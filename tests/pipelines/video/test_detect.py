from types import SimpleNamespace

import numpy as np
import pytest

from models.classes import PictureClass
from pipelines.video.detect import Shot, detect


@pytest.mark.parametrize(("level", "kinds"), [(0, []), (10, []), (220, ["flame"])])
def test_a_flame_in_a_black_picture_must_give_light(level, kinds):
    labels, picture = np.zeros((120, 160), np.uint8), np.zeros((240, 320, 3), np.uint8)
    labels[50:60, 70:80], picture[100:120, 140:160, 0] = PictureClass.FLAME, level
    segmenter = SimpleNamespace(predict=lambda _: {"labels": labels, "scores": np.full_like(labels, 255)})

    frame = detect(segmenter, Shot(0, picture, (640, 480)))

    assert [seen.kind for seen in frame.objects] == kinds
    assert bool(frame.unknown) != bool(kinds)


@pytest.mark.parametrize(
    ("kind", "score", "faint"),
    [(PictureClass.FLAME, 205, True), (PictureClass.FLAME, 230, False), (PictureClass.WORKER, 205, False)],
)
def test_a_doubtful_flame_is_marked_faint(kind, score, faint):
    labels, picture = np.zeros((120, 160), np.uint8), np.zeros((240, 320, 3), np.uint8)
    labels[:60, :80], picture[:120, :160] = kind, 220
    segmenter = SimpleNamespace(predict=lambda _: {"labels": labels, "scores": np.full_like(labels, score)})

    assert [seen.faint for seen in detect(segmenter, Shot(0, picture, (640, 480))).objects] == [faint]
