import numpy as np
import pytest

from models.classes import PictureClass
from pipelines.training.pictures import crops
from pipelines.training.pictures.degrade import add_lamps, degrade
from pipelines.training.pictures.example import IGNORED, Example, mark_box
from pipelines.training.pictures.paste import paste
from pipelines.training.pictures.pool import Pool, Source


def scene(kind=PictureClass.BACKGROUND, size=(480, 640)):
    """A blue picture, with a red object of `kind`."""
    picture, labels = np.full((*size, 3), (0, 0, 90), np.uint8), np.zeros(size, np.uint8)
    if kind:
        picture[100:200, 300:350], labels[100:200, 300:350] = (200, 0, 0), kind
    return Example(picture, labels)


def draw(example):
    return Pool([Source([lambda: example], 1)]).draw(np.random.default_rng(0))


def test_labels_stay_on_their_object(monkeypatch):
    monkeypatch.setattr(crops, "degrade", lambda picture, rng, lightly: picture)
    pool = Pool([Source([lambda: scene(PictureClass.WORKER, (960, 1280))], 1, simulated=True)])

    made = [crops.random_crop(pool, np.random.default_rng(seed), 128, 512 * 384) for seed in range(30)]

    red = np.array([crop.picture[..., 0] > 100 for crop in made])
    labelled = np.array([crop.labels == PictureClass.WORKER for crop in made])
    assert (red & labelled).sum() / (red | labelled).sum() > 0.95
    assert labelled.any(axis=(1, 2)).mean() > 0.6


@pytest.mark.parametrize("size", [(480, 640), (1, 1), (9, 3000)])
def test_crops_repeat_with_their_seed_and_leave_the_set_untouched(size):
    backdrop, flame = scene(size=size), scene(PictureClass.FLAME)
    pool = Pool([Source([lambda: backdrop], 3, backdrop=True), Source([lambda: flame], 1)])

    for seed in range(30):
        first, second = (crops.random_crop(pool, np.random.default_rng(seed), 64, 512 * 384) for _ in range(2))
        assert np.array_equal(first.picture, second.picture)
        assert set(np.unique(first.labels)) <= {0, 5, 133, IGNORED}
    assert np.array_equal(backdrop.picture, scene(size=size).picture)


def test_sources_are_drawn_by_weight_and_not_by_size():
    heavy, light = Source([scene], 3), Source([scene] * 5, 1)
    pool, rng = Pool([heavy, light]), np.random.default_rng(0)

    assert np.mean([pool.draw(rng).source is heavy for _ in range(1000)]) == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize("decoy", [False, True])
def test_a_paste_is_labelled_unless_it_is_a_decoy(decoy):
    donor, target = draw(scene(PictureClass.BOX)), scene(size=(256, 256))
    filling = np.full((9, 9, 3), (200, 0, 0), np.uint8) if decoy else None

    paste(target, donor.example, donor.patches[0], np.random.default_rng(0), filling)

    assert target.picture[..., 0].any()
    assert target.labels.any() != decoy
    assert target.picture[target.labels > 0][:, 0].all()


def test_a_flame_stays_bright_in_a_dark_place():
    donor, target = (
        draw(scene(PictureClass.FLAME)),
        Example(np.zeros((256, 256, 3), np.uint8), np.zeros((256, 256), np.uint8)),
    )

    paste(target, donor.example, donor.patches[0], np.random.default_rng(0))

    assert np.median(target.picture[target.labels == PictureClass.FLAME][:, 0]) >= 180


def test_an_object_known_only_by_its_box_is_never_cut_out():
    example = scene()
    mark_box(example.labels, (100, 100, 160, 260), PictureClass.WORKER)

    assert [patch.outlined for patch in draw(example).patches] == [False]


def test_lamps_keep_off_objects():
    black, labels = np.zeros((64, 64, 3), np.uint8), np.zeros((64, 64), np.uint8)

    assert add_lamps(black, labels, np.random.default_rng(0)).max() > 200
    assert not add_lamps(black, labels + 1, np.random.default_rng(0)).any()


def test_degrading_spans_dark_to_bright():
    grey = np.full((32, 32, 3), 120, np.uint8)

    levels = [degrade(grey, np.random.default_rng(seed)).mean() for seed in range(100)]

    assert min(levels) < 20
    assert max(levels) > 140
