"""COCO and LabelMe files, drawn as label maps."""

import json
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco_mask

from models.classes import PictureClass
from pipelines.errors import InputError
from pipelines.training.pictures.example import IGNORED, Example, Loader, mark_box, paired

_LABELS = {kind.name.lower(): int(kind) for kind in PictureClass} | {"ignore": IGNORED}
_COMMON_ALIASES = {"person": "worker", "fire": "flame", "cone": "road_cone", "gauge": "pressure_gauge"}

_Shape = tuple[int, dict[str, Any]]
"""A label, and the annotation that says where."""


def read_annotations(file: Path, aliases: Mapping[str, str]) -> list[Loader]:
    """The pictures that a JSON file labels: none if it is neither COCO nor LabelMe."""
    with _reading(file):
        document = json.loads(file.read_text(encoding="utf-8-sig"))
        if isinstance(document, dict) and "annotations" in document:
            return _coco(file, document, aliases)
        if isinstance(document, dict) and "shapes" in document:
            shapes = [(_label(shape["label"], aliases, file), shape) for shape in document["shapes"]]
            picture = _find_picture(file, document["imagePath"])
            return [partial(_draw_labelme, file, picture, (document["imageHeight"], document["imageWidth"]), shapes)]
    return []


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TypeError, LookupError, AttributeError, cv2.error) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else str(error).strip()
        raise InputError(f"{file} is not valid COCO or LabelMe ({fault}). Export it again.") from error


def _label(name: str, aliases: Mapping[str, str], file: Path) -> int:
    plain = re.sub(r"[\s-]+", "_", aliases.get(name, name).strip().lower()).strip("_")
    label = _LABELS.get(_COMMON_ALIASES.get(plain, plain))
    if label is None:
        raise InputError(
            f"{file} uses the label '{name}', which is no class. Add --alias '{name}=CLASS', "
            f"where CLASS is one of: {', '.join(_LABELS)}."
        )
    return label


def _find_picture(file: Path, name: str) -> Path:
    relative = Path(PureWindowsPath(name).as_posix())
    # The last is COCO's own layout: annotations/instances_val2017.json beside val2017/.
    above = file.absolute().parent.parent
    for folder in (file.parent, file.parent / "images", above / "images", above / file.stem.rpartition("_")[2]):
        for path in (folder / relative, folder / relative.name):
            if path.is_file():
                return path
    raise InputError(f"{file} labels {name}, which was not found. Put it beside that file, or in images/.")


def _coco(file: Path, document: dict[str, Any], aliases: Mapping[str, str]) -> list[Loader]:
    names = {category["id"]: category["name"] for category in document["categories"]}
    shapes: dict[int, list[_Shape]] = defaultdict(list)
    # The largest first, so that a small object in front of it stays visible.
    for annotation in sorted(document["annotations"], key=lambda annotation: -annotation.get("area", 0)):
        shapes[annotation["image_id"]].append((_label(names[annotation["category_id"]], aliases, file), annotation))
    return [
        partial(
            _draw_coco, file, _find_picture(file, row["file_name"]), (row["height"], row["width"]), shapes[row["id"]]
        )
        for row in document["images"]
    ]


def _draw_coco(file: Path, picture: Path, size: tuple[int, int], shapes: list[_Shape]) -> Example:
    with _reading(file):
        labels = np.zeros(size, np.uint8)
        for label, annotation in shapes:
            outline = annotation.get("segmentation")
            if label == PictureClass.BACKGROUND:
                continue
            if isinstance(outline, dict):
                runs = outline if isinstance(outline["counts"], str) else coco_mask.frPyObjects(outline, *size)
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    labels[coco_mask.decode(runs) > 0] = label
            elif outline:
                for polygon in outline:
                    _fill(labels, polygon, label)
            else:
                x, y, width, height = annotation["bbox"]
                _box(labels, (x, y, x + width, y + height), label)
    return paired(picture, labels, file)


def _draw_labelme(file: Path, picture: Path, size: tuple[int, int], shapes: list[_Shape]) -> Example:
    with _reading(file):
        labels = np.zeros(size, np.uint8)
        for label, shape in shapes:
            points, form = shape["points"], shape.get("shape_type") or "polygon"
            if form == "polygon":
                _fill(labels, points, label)
            elif form == "rectangle":
                (x0, y0), (x1, y1) = np.min(points, axis=0), np.max(points, axis=0)
                _box(labels, (x0, y0, x1, y1), label)
            elif form == "circle":
                centre = (round(points[0][0]), round(points[0][1]))
                cv2.circle(labels, centre, round(math.dist(*points)), (label,), cv2.FILLED)
            else:
                raise InputError(f"{file} holds a shape of type '{form}'. Use polygons, rectangles and circles.")
    return paired(picture, labels, file)


def _fill(labels: np.ndarray, points: list[Any], label: int) -> None:
    cv2.fillPoly(labels, [np.round(np.reshape(points, (-1, 2))).astype(np.int32)], (label,))


def _box(labels: np.ndarray, box: tuple[float, float, float, float], label: int) -> None:
    if label in (IGNORED, PictureClass.BACKGROUND):
        cv2.rectangle(labels, (round(box[0]), round(box[1])), (round(box[2]), round(box[3])), (label,), cv2.FILLED)
    else:
        mark_box(labels, box, label)
