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
