"""Still pictures: reading them as they arrive, and writing them for a browser."""

import warnings
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image

from pipelines.errors import InputError, unreadable

FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP")
# What sensors put in a 16-bit file. The fewest bits that hold the brightest pixel are taken as its depth.
SENSOR_BITS = (8, 10, 12, 14, 16)
JPEG_QUALITY = 88
# Above a medium-format camera's 150 million. Decoded, that is half a gigabyte.
MOST_PIXELS = 170_000_000

# Pillow remarks on odd metadata and large sizes. Set once, since pictures are read on several threads.
warnings.filterwarnings("ignore", module=r"PIL\.")


def read_picture(path: Path) -> np.ndarray:
    """The upright uint8 RGB picture. Deeper ones are scaled, and transparency is dropped."""
    with _opened(path) as file:
        picture = decode_picture(file, path.name)
    if picture is None:
        raise _no_picture(path)
    return picture


def check_picture(path: Path) -> None:
    """Refuses what `read_picture` would, in a fraction of its time."""
    with _opened(path) as file:
        if not _is_whole(file, path.name):
            raise _no_picture(path)


def decode_picture(file: BinaryIO, name: str) -> np.ndarray | None:
    """None unless it is a whole picture."""
    if not _is_whole(file, name):
        return None
    file.seek(0)
    try:
        picture = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        return None
    return None if picture is None else cv2.cvtColor(eight_bit(picture), cv2.COLOR_BGR2RGB)


def as_jpeg(picture: np.ndarray) -> bytes:
    _, content = cv2.imencode(
        ".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY)
    )
    return content.tobytes()


def eight_bit(picture: np.ndarray) -> np.ndarray:
    if picture.dtype == np.uint8:
        return picture
    levels = picture if picture.dtype == np.uint16 else np.nan_to_num(picture.astype(np.float32), posinf=0).clip(min=0)
    brightest = float(levels.max())
    whites = [2**bits - 1 for bits in SENSOR_BITS] if picture.dtype.kind in "iu" else [1]
    return cv2.convertScaleAbs(levels, alpha=255 / next((white for white in whites if white >= brightest), brightest))


def _is_whole(file: BinaryIO, name: str) -> bool:
    """By Pillow: OpenCV fills what is missing from a cut file with grey, and allocates whatever a header asks for."""
    too_large = InputError(
        f"{name} has too many pixels to be read. Save it at under {MOST_PIXELS // 10**6} megapixels."
    )
    try:
        with Image.open(file, formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            image.draft(None, (1, 1))  # a JPEG is then decoded at an eighth of its size
            image.load()
    except Image.DecompressionBombError as fault:
        raise too_large from fault
    except (OSError, SyntaxError, ValueError):
        return False
    return True


def _opened(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as fault:
        raise unreadable(path, fault) from fault


def _no_picture(path: Path) -> InputError:
    return InputError(
        f"{path.name} cannot be read as a picture: it is empty, cut short or another kind of file. "
        "Copy it again, or save it as JPEG or PNG."
    )
