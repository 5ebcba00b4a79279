"""What a rendered frame shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

from models.classes import PictureClass
from pipelines.simulate.corridor.items import Posed
from pipelines.simulate.corridor.shading import CLASS_COUNT
from pipelines.simulate.corridor.spec import Activity, Cabin, Lighting, Space
from pipelines.simulate.solids import Vector


@dataclass(frozen=True)
class SeenObject:
    kind: PictureClass
    side: Literal["left", "right"]
    """The half of the picture that holds more of its pixels."""
    box: tuple[int, int, int, int]
    """x0, y0, x1, y1 of what is visible; x1 and y1 lie just outside it."""
    pixels: int
    distance_m: float
    """From the camera, over the floor."""
    chainage_m: float
    offset_m: float
    """Right of the centre line, looking towards rising chainage."""
    activity: Activity | None
    """None unless it is a worker, as is `faces_camera`."""
    faces_camera: bool | None


@dataclass(frozen=True)
class FrameTruth:
    cabin: Cabin
    space: Space
    lighting: Lighting
    objects: tuple[SeenObject, ...]
    """Everything with a labelled pixel, nearest first."""

    @property
    def activities(self) -> tuple[Activity, ...]:
        return tuple(seen.activity for seen in self.objects if seen.activity)


@dataclass(frozen=True, eq=False)
class RenderedFrame:
    picture: np.ndarray
    """(h, w, 3) uint8 RGB."""
    labels: np.ndarray
    """(h, w) uint8 `PictureClass`."""
    bright: np.ndarray
    """The same view as `picture`, evenly lit and clean."""
    truth: FrameTruth
    time_s: float
    chainage_m: float


def seen_objects(owner: np.ndarray, posed: Sequence[Posed], eye: Vector) -> tuple[SeenObject, ...]:
    """`owner` is (h, w): an index into `posed`, times `CLASS_COUNT`, plus the class."""
    objects = []
    for key, window in enumerate(ndimage.find_objects(owner), start=1):
        index, label = divmod(key, CLASS_COUNT)
        if window is None or label == PictureClass.BACKGROUND:
            continue
        (rows, columns), item, (u, _, s) = window, posed[index].item, posed[index].foot
        mask = owner[window] == key
        pixels, left = int(mask.sum()), int(mask[:, : max(owner.shape[1] // 2 - columns.start, 0)].sum())
        is_worker = label == PictureClass.WORKER
        objects.append(
            SeenObject(
                kind=PictureClass(label),
                side="left" if 2 * left > pixels else "right",
                box=(columns.start, rows.start, columns.stop, rows.stop),
                pixels=pixels,
                distance_m=math.hypot(u - eye[0], s - eye[2]),
                chainage_m=s,
                offset_m=u,
                activity=item.activity if is_worker else None,
                faces_camera=math.cos(math.radians(item.turn_deg)) > 0 if is_worker else None,
            )
        )
    return tuple(sorted(objects, key=lambda seen: seen.distance_m))
