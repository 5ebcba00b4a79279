"""What every fitting needs to know to find its place: the wall, the floor and the track."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pipelines.simulate.alignment import MARGIN_M
from pipelines.simulate.lining import Lining
from pipelines.simulate.section import OUTLINE_ANGLES, outline_radius_m
from pipelines.simulate.solids import places
from pipelines.simulate.spec import TunnelSpec
from pipelines.simulate.wall import plain_offset_m


@dataclass(frozen=True)
class Site:
    """Metres and radians, in the tunnel's frame."""

    spec: TunnelSpec
    lining: Lining
    floor_v: float
    track_u: float
    walkway_side: int
    """1 on the right, -1 on the left."""

    def every(self, pitch_m: float, phase: float) -> np.ndarray:
        """Places along the whole scene at a pitch, the first of them `phase` pitches before its start."""
        return np.arange(-MARGIN_M - phase * pitch_m, self.spec.length_m + MARGIN_M + pitch_m, pitch_m)

    def drawn(self, s: ArrayLike, angle: ArrayLike, clear_m: ArrayLike) -> np.ndarray:
        """(n, 3) places that are `clear_m` inside the wall as drawn."""
        angle = np.asarray(angle)
        radius = outline_radius_m(self.lining.outline, angle) - np.asarray(clear_m)
        return places(s, radius * np.sin(angle), radius * np.cos(angle))

    def built(self, s: ArrayLike, angle: ArrayLike, clear_m: ArrayLike) -> np.ndarray:
        """The same inside the wall as built, for things fixed flat to it."""
        return self.drawn(s, angle, np.asarray(clear_m) - plain_offset_m(self.lining, np.asarray(s), np.asarray(angle)))

    def normal(self, angle: ArrayLike) -> np.ndarray:
        """The direction in which the wall faces outwards, as an angle like any other."""
        tangent = self.drawn(0, np.asarray(angle) + 0.01, 0) - self.drawn(0, np.asarray(angle) - 0.01, 0)
        return np.arctan2(-tangent[:, 2], tangent[:, 1])

    def angle_at(self, v: float) -> float:
        """Where the right-hand wall is at this height."""
        right = OUTLINE_ANGLES >= 0
        heights = (self.lining.outline * np.cos(OUTLINE_ANGLES))[right]
        return float(np.interp(-v, np.maximum.accumulate(-heights), OUTLINE_ANGLES[right]))

    def half_width_at(self, v: float) -> float:
        return float(self.drawn(0, self.angle_at(v), 0)[0, 1])


def survey_site(spec: TunnelSpec, lining: Lining) -> Site:
    rng = spec.rng("site")
    bed_angle = np.pi * (1 - spec.bed_share)
    floor_v = float(outline_radius_m(lining.outline, bed_angle) * np.cos(bed_angle))
    side = int(rng.choice([-1, 1]))
    # A wide tunnel has its track to one side.
    spare_m = max(float(outline_radius_m(lining.outline, bed_angle) * np.sin(bed_angle)) - 2.2, 0.0)
    return Site(spec, lining, floor_v, -side * (rng.uniform(0, 0.12) + spare_m * rng.uniform(0, 0.9)), side)
