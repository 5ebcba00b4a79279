"""Where things are in a picture: what lies together, and how it moves."""

import math
from collections.abc import Iterable
from typing import NamedTuple

# Two things are in one place if they touch once each is widened by this share of the picture's longer side, about 3
# degrees, or by this share of its own size. That spans a fire's tongues, and its flicker from frame to frame.
MARGIN_OF_PICTURE = 0.04
MARGIN_OF_SIZE = 1 / 3
# A shift of less than this share of the picture is flicker or shake, and says nothing of where a thing is going.
STILL_SHARE = 0.02


class Box(NamedTuple):
    """In the upright picture's pixels."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, boxes: Iterable[tuple[float, float, float, float]]) -> "Box":
        x0, y0, x1, y1 = zip(*boxes, strict=True)
        return cls(min(x0), min(y0), max(x1), max(y1))

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return self.width * self.height

    def touches(self, other: "Box") -> bool:
        return self.x0 <= other.x1 and other.x0 <= self.x1 and self.y0 <= other.y1 and other.y0 <= self.y1

    def distance(self, other: "Box") -> float:
        """Over all four edges, so that a change of size counts too."""
        return math.dist(self, other)

    def moved(self, right: float, down: float) -> "Box":
        return Box(self.x0 + right, self.y0 + down, self.x1 + right, self.y1 + down)

    def widened(self, picture_px: float) -> "Box":
        x, y = (max(MARGIN_OF_PICTURE * picture_px, MARGIN_OF_SIZE * size) for size in (self.width, self.height))
        return Box(self.x0 - x, self.y0 - y, self.x1 + x, self.y1 + y)

    def shift_to(self, later: "Box", picture_px: float) -> tuple[float, float]:
        """Right and down. Only what opposite edges share: a fire that flares or spreads has not moved."""
        x0, y0, x1, y1 = (after - before for before, after in zip(self, later, strict=True))
        right, down = (min(one, other, key=abs) * (one * other > 0) for one, other in ((x0, x1), (y0, y1)))
        return (right, down) if math.hypot(right, down) >= STILL_SHARE * picture_px else (0.0, 0.0)


def together(boxes: Iterable[Box], picture_px: float) -> list[list[int]]:
    """Their positions, in groups that lie in one place, directly or through each other."""
    reaches = [box.widened(picture_px) for box in boxes]
    groups: list[list[int]] = []
    for number, reach in enumerate(reaches):
        joined = [group for group in groups if any(reach.touches(reaches[member]) for member in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(member for group in joined for member in group), number])
    return groups
