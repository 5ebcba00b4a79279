"""Scoring enhancement against bright pictures of the same scenes, beside two plain methods."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from skimage.metrics import structural_similarity

from pipelines.errors import InputError
from pipelines.training.pictures.degrade import expose
from pipelines.training.pictures.example import picture_files
from pipelines.video.pictures import read_picture

Method = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Quality:
    """Means over the pairs."""

    psnr_db: float
    ssim: float
    mae: float
    """In levels, of 255."""


def gamma(picture: np.ndarray) -> np.ndarray:
    return expose(picture, 1.0, 1 / 2.2)


def clahe(picture: np.ndarray) -> np.ndarray:
    """Contrast-limited equalisation of lightness, with the customary limit of 2 on 8 x 8 tiles."""
    lab = cv2.cvtColor(picture, cv2.COLOR_RGB2LAB)
    lab[..., 0] = cv2.createCLAHE(2.0, (8, 8)).apply(lab[..., 0])
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


BASELINES: dict[str, Method] = {"none": np.copy, "gamma 2.2": gamma, "CLAHE": clahe}

_SSIM_WINDOW = 7


def score_enhancement(methods: Mapping[str, Method], dark_folder: Path, bright_folder: Path) -> dict[str, Quality]:
    """Each method's figures on the pictures of `dark_folder`, against those of the same name in `bright_folder`."""
    files = picture_files(dark_folder)
    if not files:
        raise InputError(f"{dark_folder} holds no pictures. Give a folder of JPEG or PNG files.")
    rows: dict[str, list[tuple[float, float, float]]] = {name: [] for name in methods}
    for file in files:
        partner = bright_folder / file.relative_to(dark_folder)
        dark, bright = read_picture(file), read_picture(partner)
        if dark.shape != bright.shape or min(dark.shape[:2]) < _SSIM_WINDOW:
            raise InputError(f"{file} and {partner} differ in size, or are tiny. Give two exposures of one view.")
        for name, method in methods.items():
            result = method(dark)
            ssim = structural_similarity(result, bright, win_size=_SSIM_WINDOW, channel_axis=2)
            rows[name].append((cv2.PSNR(result, bright), ssim, float(cv2.absdiff(result, bright).mean())))
    return {name: Quality(*np.mean(values, axis=0).tolist()) for name, values in rows.items()}
