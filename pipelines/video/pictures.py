"""Still pictures: reading them as they arrive, and writing them for a browser."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pipelines.errors import InputError

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
# What sensors put in a 16-bit file. The fewest bits that hold the brightest pixel are taken as its depth.
SENSOR_BITS = (8, 10, 12, 14, 16)
JPEG_QUALITY = 88


def read_picture(path: Path) -> np.ndarray:
    """The upright uint8 RGB picture. Deeper ones are scaled, and transparency is dropped."""
    try:
        # Pillow first: OpenCV fills what is missing from a cut file with grey, and has a far higher limit on size.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            image.load()
        picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except Image.DecompressionBombError as fault:
        raise InputError(f"{path.name} has too many pixels to be read. Save it at under 170 megapixels.") from fault
    except (OSError, SyntaxError, ValueError, cv2.error):
        picture = None
    if picture is None:
        raise InputError(
            f"{path.name} cannot be read as a picture: it is empty, cut short or another kind of file. "
            "Copy it again, or save it as JPEG or PNG."
        )
    return cv2.cvtColor(_eight_bit(picture), cv2.COLOR_BGR2RGB)


def as_jpeg(picture: np.ndarray) -> bytes:
    _, content = cv2.imencode(
        ".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
    )
    return content.tobytes()


def _eight_bit(picture: np.ndarray) -> np.ndarray:
    if picture.dtype == np.uint8:
        return picture
    levels = np.nan_to_num(picture.astype(np.float32), posinf=0).clip(min=0)
    brightest = float(levels.max())
    whites = [2**bits - 1 for bits in SENSOR_BITS] if picture.dtype.kind in "iu" else [1]
    return cv2.convertScaleAbs(levels, alpha=255 / next((white for white in whites if white >= brightest), brightest))
