import numpy as np
import pytest

from models.classes import PictureClass
from pipelines.training.metrics import Confusion
from pipelines.training.pictures.example import IGNORED, MAYBE, mark_box
from pipelines.training.pictures.scoring import Scores, Tally

FLAME = PictureClass.FLAME


def labels(box=None, value=FLAME):
    result = np.zeros((100, 100), np.uint8)
    if box:
        result[box[1] : box[3], box[0] : box[2]] = value
    return result


def boxed(box):
    result = labels()
    mark_box(result, box, FLAME)
    return result


def test_iou_leaves_out_unknown_labels_and_is_never_zero_for_an_absent_class():
    confusion = Confusion(3)

    confusion.add(np.array([0, 0, 1, 1, 1, IGNORED]), np.array([0, 1, 1, 1, 2, 1]))

    assert [confusion.iou(kind) for kind in range(3)] == [0.5, 0.5, None]
    assert confusion.mean_iou([0, 1]) == 0.5
    assert confusion.mean_iou([0, 1, 2]) is None


@pytest.mark.parametrize(
    ("truth", "predicted", "tally"),
    [
        pytest.param(labels((10, 10, 50, 50)), (15, 15, 55, 55), Tally(holding=1, found=1), id="on it"),
        pytest.param(labels((10, 10, 90, 90)), (20, 20, 35, 35), Tally(holding=1, found=1), id="part of it"),
        pytest.param(boxed((10, 10, 50, 50)), (10, 10, 50, 50), Tally(holding=1, found=1), id="its box"),
        pytest.param(labels((10, 10, 30, 30)), (60, 60, 90, 90), Tally(holding=1), id="elsewhere"),
        pytest.param(labels((10, 10, 30, 30)), (0, 0, 100, 100), Tally(holding=1), id="everywhere"),
        pytest.param(labels((10, 10, 30, 30)), None, Tally(holding=1), id="missed"),
        pytest.param(labels(), (10, 10, 30, 30), Tally(lacking=1, false=1), id="false"),
        pytest.param(labels(), None, Tally(lacking=1), id="rightly none"),
        pytest.param(labels((0, 0, 50, 50), IGNORED), (10, 10, 30, 30), Tally(lacking=1), id="ignored"),
        pytest.param(labels((0, 0, 50, 50), MAYBE + FLAME), (10, 10, 30, 30), Tally(), id="unknown"),
    ],
)
def test_how_a_picture_is_counted(truth, predicted, tally):
    scores = Scores()

    scores.add(truth, labels(predicted)[::2, ::2].copy(), np.full((50, 50), 255, np.uint8))

    assert scores.tallies[FLAME] == tally
