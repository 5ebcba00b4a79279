"""ROS image messages as RGB pictures."""

import re
from io import BytesIO
from typing import Any

import cv2
import numpy as np

from pipelines.video.pictures import decode_picture, eight_bit

RAW, COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"

# Each encoding's channels, and its conversion. OpenCV names a Bayer pattern by its second row, and ROS by its first.
_CHANNELS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"{name}{8 * size}": (size, *rest) for name, rest in _CHANNELS.items() for size in (1, 2)},
    # What cv_bridge writes for an OpenCV picture when it is told no encoding.
    "8uc1": (1, *_CHANNELS["mono"]),
    "8uc3": (1, *_CHANNELS["bgr"]),
    "8uc4": (1, *_CHANNELS["bgra"]),
    **dict.fromkeys(("yuv422", "uyvy"), (1, 2, cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (1, 2, cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": (1, 1, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (1, 1, cv2.COLOR_YUV2RGB_NV21),
}
"""Bytes a value, channels and conversion, by lower-case name."""
_DEPTH = re.compile(r"16[us]c1|32[fs]c1|64fc1|compresseddepth", re.IGNORECASE)


def encoding_of(image: Any) -> str:
    text = image.encoding if image.__msgtype__ == RAW else image.format
    return "".join(filter(str.isprintable, text[:60])).strip() or "an unnamed encoding"


def is_depth(image: Any) -> bool:
    """Distances, in which the segmenter would find nothing and so call a tunnel clear."""
    return _DEPTH.search(encoding_of(image)) is not None


def picture_of(image: Any, name: str) -> np.ndarray | None:
    """uint8 RGB, or None for a message that is damaged or in an unknown encoding."""
    try:
        return _raw(image) if image.__msgtype__ == RAW else _compressed(image, name)
    except (KeyError, ValueError, cv2.error):
        return None


def _raw(image: Any) -> np.ndarray:
    encoding = image.encoding.lower()
    size, channels, conversion = _ENCODINGS[encoding]
    # Half as many rows again hold the colour.
    rows = image.height * 3 // 2 if encoding.startswith("nv") else image.height
    row_bytes = image.width * channels * size
    # Rows may be padded. Some drivers leave `step` at 0, or give it in pixels.
    step = max(image.step, row_bytes)
    if not 0 < rows * step <= len(image.data):
        raise ValueError("its size does not fit its data")
    stored = np.ascontiguousarray(image.data[: rows * step].reshape(rows, step)[:, :row_bytes])
    values = stored.view(f"{'>' if image.is_bigendian else '<'}u{size}").astype(f"=u{size}", copy=False)
    picture = eight_bit(values.reshape(rows, image.width, channels))
    return picture if conversion is None else cv2.cvtColor(picture, conversion)


def _compressed(image: Any, name: str) -> np.ndarray | None:
    picture = decode_picture(BytesIO(image.data.tobytes()), name)
    original, _, how = image.format.lower().partition(";")
    if picture is not None and original.startswith("bayer_"):
        return cv2.cvtColor(picture[..., 0], _CHANNELS[original.rstrip("0123456789 ")][1] or 0)
    # image_transport then handed RGB to an encoder that expects BGR.
    return picture[..., ::-1].copy() if picture is not None and "compressed rgb" in how else picture
