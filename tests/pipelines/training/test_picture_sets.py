import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_mask

from models.classes import PictureClass
from pipelines.errors import InputError
from pipelines.training.pictures.example import IGNORED, MAYBE
from pipelines.training.pictures.sets import open_set

TRUTH = np.zeros((30, 40), np.uint8)
TRUTH[5:16, 10:21] = PictureClass.FLAME
SQUARE = [[10, 5], [20, 5], [20, 15], [10, 15]]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "images").mkdir()
    Image.new("RGB", (40, 30), (200, 100, 0)).save(tmp_path / "images" / "隧道.png")
    return tmp_path


def masks(folder, labels=TRUTH, palette=False):
    (folder / "masks").mkdir()
    mask = Image.fromarray(labels)
    if palette:
        mask.putpalette(list(range(255, 0, -1)))
    mask.save(folder / "masks" / "隧道.png")


def coco(folder, name="Fire", file_name="隧道.png", **annotation):
    document = {
        "images": [{"id": 7, "file_name": file_name, "width": 40, "height": 30}],
        "categories": [{"id": 3, "name": name}, {"id": 4, "name": "never used"}],
        "annotations": [{"image_id": 7, "category_id": 3, **annotation}],
    }
    (folder / "coco.json").write_text(json.dumps(document))


def labelme(folder, points=SQUARE, form="polygon"):
    shapes = [{"label": "flame", "points": points, "shape_type": form}]
    document = {"imagePath": "images\\隧道.png", "imageWidth": 40, "imageHeight": 30, "shapes": shapes}
    (folder / "one.json").write_text(json.dumps(document))


def packed_runs():
    runs = coco_mask.encode(np.asfortranarray(TRUTH > 0, np.uint8))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


@pytest.mark.parametrize(
    "write",
    [
        masks,
        lambda folder: masks(folder, palette=True),
        lambda folder: coco(folder, segmentation=[np.ravel(SQUARE).tolist()]),
        lambda folder: coco(folder, segmentation=packed_runs()),
        lambda folder: coco(folder, segmentation={"size": [30, 40], "counts": [305, *[11, 19] * 10, 11, 584]}),
        labelme,
    ],
    ids=["grey", "palette", "polygon", "packed runs", "plain runs", "labelme"],
)
def test_every_format_gives_the_same_example(folder, write):
    write(folder)

    (load,) = open_set(folder)

    assert np.array_equal(load().labels, TRUTH)
    assert load().picture[0, 0].tolist() == [200, 100, 0]


@pytest.mark.parametrize(
    "write", [lambda f: coco(f, bbox=[10, 5, 20, 20]), lambda f: labelme(f, [[30, 25], [10, 5]], "rectangle")]
)
def test_a_box_is_sure_only_in_its_middle(folder, write):
    write(folder)

    labels = open_set(folder)[0]().labels

    assert [labels[15, 20], labels[6, 11], labels[2, 2]] == [PictureClass.FLAME, MAYBE + PictureClass.FLAME, 0]


@pytest.mark.parametrize(
    ("alias", "label"), [("Road cone", PictureClass.ROAD_CONE), ("ignore", IGNORED), ("background", 0)]
)
def test_an_alias_renames_a_label(folder, alias, label):
    coco(folder, name="pylon", segmentation=packed_runs())

    assert open_set(folder / "coco.json", {"pylon": alias})[0]().labels[10, 15] == label


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda f: None, "holds no labelled pictures"),
        (lambda f: (f / "masks").mkdir(), "隧道.png has no mask"),
        (lambda f: masks(f, TRUTH * 9), "隧道.png holds the value 45"),
        (lambda f: masks(f, TRUTH[:20]), "labels a picture of 40 x 20"),
        (lambda f: masks(f, np.dstack([TRUTH] * 3)), "one class id a pixel"),
        (lambda f: (masks(f), (f / "images" / "隧道.png").write_bytes(b"")), "隧道.png cannot be read"),
        (lambda f: (masks(f), (f / "masks" / "隧道.png").write_bytes(b"text")), "隧道.png does not decode"),
        (lambda f: coco(f, name="pylon"), "--alias 'pylon=CLASS'"),
        (lambda f: coco(f, file_name="gone.jpg"), "gone.jpg, which was not found"),
        (lambda f: coco(f), "coco.json is not valid.*'bbox' is missing"),
        (lambda f: (f / "cut.json").write_text('{"shapes": ['), "cut.json is not valid"),
        (lambda f: labelme(f, form="point"), "one.json holds a shape of type 'point'"),
    ],
)
def test_a_fault_names_its_file(folder, write, message):
    write(folder)

    with pytest.raises(InputError, match=message):
        open_set(folder)[0]()
