"""Finding labelled pictures: class-index PNG, COCO, LabelMe, or the simulator."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from models.classes import PictureClass
from pipelines.errors import InputError
from pipelines.training.pictures.annotations import read_annotations
from pipelines.training.pictures.example import IGNORED, MAYBE, Example, Loader, paired, picture_files

_VALID = np.isin(np.arange(256), [IGNORED, *PictureClass, *(MAYBE + kind for kind in PictureClass)])


def open_set(path: Path, aliases: Mapping[str, str] | None = None) -> list[Loader]:
    """The labelled pictures in a folder or a COCO file. `aliases` maps the annotations' names to class names."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a folder of labelled pictures, or a COCO file.")
    if (path / "masks").is_dir():
        loaders = _mask_set(path)
    else:
        files = [path] if path.is_file() else sorted(path.rglob("*.json"))
        loaders = [loader for file in files for loader in read_annotations(file, aliases or {})]
    if not loaders:
        raise InputError(
            f"{path} holds no labelled pictures. Give a folder with images/ and masks/, a COCO file, "
            "or a folder of LabelMe files."
        )
    return loaders


def simulated_set(first_seed: int, count: int) -> list[Loader]:
    """Rendered corridors at 640 x 480, one a seed."""
    return [partial(_render, seed) for seed in range(first_seed, first_seed + count)]


def _render(seed: int) -> Example:
    from pipelines.simulate.corridor import random_frame

    frame = random_frame(seed, size=(640, 480))
    return Example(frame.picture, frame.labels)


def _mask_set(folder: Path) -> list[Loader]:
    loaders: list[Loader] = []
    for picture in picture_files(folder / "images"):
        mask = folder / "masks" / picture.relative_to(folder / "images").with_suffix(".png")
        if not mask.is_file():
            raise InputError(f"{picture} has no mask. Add {mask}, all zeros if the picture holds no object.")
        loaders.append(partial(_with_mask, picture, mask))
    return loaders


def _with_mask(picture: Path, mask: Path) -> Example:
    try:
        # Pillow, unlike OpenCV, gives a palette picture's indices and not their colours.
        with Image.open(mask) as file:
            labels = np.asarray(file)
    except OSError as error:
        raise InputError(f"{mask} does not decode as a picture. Save it again as an 8-bit PNG.") from error
    if labels.ndim != 2 or labels.dtype != np.uint8:
        raise InputError(f"{mask} does not hold one class id a pixel. Save it as an 8-bit grey or palette PNG.")
    if (strange := labels[~_VALID[labels]]).size:
        raise InputError(
            f"{mask} holds the value {strange[0]}, which is no class. "
            f"Use 0 to {len(PictureClass) - 1}, and {IGNORED} for pixels to ignore."
        )
    return paired(picture, labels, mask)
