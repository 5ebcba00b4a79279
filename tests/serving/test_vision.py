import cv2
import numpy as np
import pytest
import torch

from models.classes import PictureClass
from models.vision.objects import find_objects
from pipelines.simulate.corridor import HELD_OUT_SEEDS, random_frame
from pipelines.training.pictures.scoring import score_segmenter
from pipelines.training.pictures.sets import simulated_set
from serving import vision
from serving.vision import Enhancer, Segmenter


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


@pytest.fixture(scope="module")
def picture():
    return random_frame(HELD_OUT_SEEDS, (640, 480)).picture


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (480, 640), (1920, 1080)])
def test_any_size_is_taken(segmenter, shape):
    picture = np.random.default_rng(0).integers(0, 60, (*shape, 3), np.uint8)[:, ::-1]

    result = segmenter.predict({"picture": picture})

    assert result["labels"].shape == result["scores"].shape
    assert result["labels"].dtype == result["scores"].dtype == np.uint8
    assert result["labels"].max() < len(PictureClass)
    assert Enhancer().predict({"picture": picture})["picture"].shape == picture.shape


@pytest.mark.parametrize(
    "arrays",
    [
        {},
        {"picture": np.zeros((8, 8), np.uint8)},
        {"picture": np.zeros((8, 8, 4), np.uint8)},
        {"picture": np.zeros((0, 8, 3), np.uint8)},
        {"picture": np.zeros((8, 8, 3), np.float32)},
    ],
)
def test_bad_arrays_are_refused(segmenter, arrays):
    for predictor in (segmenter, Enhancer()):
        with pytest.raises(ValueError, match="'picture'"):
            predictor.predict(arrays)


@pytest.mark.parametrize("level", [0, 20, 128, 255])
def test_a_blank_picture_holds_no_object(segmenter, level):
    result = segmenter.predict({"picture": np.full((480, 640, 3), level, np.uint8)})

    assert find_objects(result["labels"], result["scores"], (640, 480)) == []


def test_a_larger_copy_gets_the_same_labels(segmenter, picture):
    small, large = (segmenter.predict({"picture": p}) for p in (picture, cv2.resize(picture, (2560, 1920))))

    assert (small["labels"] == large["labels"]).mean() > 0.98


def test_full_precision_agrees_with_the_fastest(segmenter, picture, monkeypatch):
    monkeypatch.setattr(vision, "fast_dtype", lambda device: torch.float32)

    fastest, full = (predictor.predict({"picture": picture}) for predictor in (segmenter, Segmenter()))

    assert (fastest["labels"] == full["labels"]).mean() > 0.995


def test_the_shipped_weights_find_flames_and_workers_in_held_out_corridors(segmenter):
    scores = score_segmenter(segmenter.predict, (load() for load in simulated_set(HELD_OUT_SEEDS, 30)))

    for kind in (PictureClass.FLAME, PictureClass.WORKER):
        tally = scores.tallies[kind]
        # A floor against broken weights: thirty frames are too few to measure recall.
        assert tally.found >= 0.85 * tally.holding > 0
        assert tally.false <= 1
        assert scores.confusion.iou(kind) > 0.7
