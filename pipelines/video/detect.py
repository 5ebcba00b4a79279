"""From a picture to the objects in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.classes import PictureClass
from models.vision.objects import PictureObject, find_objects
from pipelines.video.frames import Frame, Seen
from pipelines.video.usable import unusable
from serving.catalogue import Predictor

# Twice what the segmenter looks at. More would only cost time in conversion and transfer.
LONGEST_SIDE_PX = 1280
# An outline may stray this far from its mask, in label cells: too little to see, and a tenth of the points.
OUTLINE_TOLERANCE_CELLS = 1.0
# Of 255. Any flame is brighter than this somewhere, and a dark sensor's noise is not.
DIMMEST_FLAME = 32


@dataclass(frozen=True, eq=False)
class Shot:
    """An upright uint8 RGB picture, perhaps reduced. `size` is its width and height as taken."""

    time_s: float
    picture: np.ndarray
    size: tuple[int, int]


def reduced(size: tuple[int, int], longest_px: int = LONGEST_SIDE_PX) -> tuple[int, int]:
    scale = min(1, longest_px / max(size))
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def detect(segmenter: Predictor, shot: Shot) -> Frame:
    maps = segmenter.predict({"picture": shot.picture})
    found = find_objects(maps["labels"], maps["scores"], shot.size, shot.picture)
    time_s, reason = round(shot.time_s, 4), unusable(shot.picture)
    # A flame may be the only light there is, or be what washes the picture out.
    if reason and not any(item.kind == PictureClass.FLAME and _gives_light(item, shot) for item in found):
        return Frame(time_s, shot.size, unknown=reason)
    return Frame(time_s, shot.size, tuple(_seen(item, maps["labels"], shot.size) for item in found))


def _gives_light(item: PictureObject, shot: Shot) -> bool:
    return bool(shot.picture[item.window(shot.picture, shot.size)].max(initial=0) >= DIMMEST_FLAME)


def _seen(item: PictureObject, labels: np.ndarray, size: tuple[int, int]) -> Seen:
    cell_px = np.divide(size, labels.shape[::-1])
    rows, columns = item.window(labels, size)
    left, top, mask = columns.start, rows.start, labels[rows, columns] == item.kind
    # As the corridor paper decides it: by the half of the picture that holds more of the object's pixels.
    on_left = np.count_nonzero(mask[:, : max(labels.shape[1] // 2 - left, 0)])
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    corners = (cv2.approxPolyDP(contour, OUTLINE_TOLERANCE_CELLS, closed=True)[:, 0] for contour in contours)
    rings = (np.round((ring + np.array([left, top]) + 0.5) * cell_px).astype(int) for ring in corners if len(ring) > 2)
    x0, y0, x1, y1 = (round(edge, 1) for edge in item.box)
    return Seen(
        kind=item.kind.name.lower(),
        side="left" if 2 * on_left > np.count_nonzero(mask) else "right",
        box=(x0, y0, x1, y1),
        score=round(item.score, 3),
        pixels=item.pixels,
        outline="".join(f"M{' '.join(map(str, ring.ravel().tolist()))}Z" for ring in rings),
        faint=item.is_faint,
    )
