"""Where a scanner's rays start and point. Rays are numbered in recording order, and any run can be had alone."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pipelines.simulate.compiled import compiled
from pipelines.simulate.site import Site

# A station sees the wall 6 m away at a tenth of the density beside it, and surveyors move on.
STATION_SPAN_M = 12.0
# A tripod cannot see its own feet.
LOWEST_ELEVATION = math.radians(-62)


class Rays(NamedTuple):
    number: np.ndarray
    origins: np.ndarray
    directions: np.ndarray
    span_m: np.ndarray
    """(n, 2), or (1, 2) for all: a return is kept if its s lies between these."""


class Scanner(Protocol):
    @property
    def ray_count(self) -> int: ...

    def rays(self, start: int, stop: int) -> Rays:
        """Those numbered from `start` up to `stop`. A scanner may skip numbers."""


class Trolley(NamedTuple):
    """A mirror that spins while the trolley rolls, so that the profiles form a helix."""

    start_m: float
    length_m: float
    backwards: bool
    u: float
    v: float
    profile_m: float
    rays_per_turn: float
    """Not whole, so that points do not line up from one profile to the next. Negative spins anticlockwise."""
    yaw: float
    pitch: float
    surge_m: float
    """The trolley runs ahead of and behind an even pace by this much."""
    run_up_m: float

    @property
    def ray_count(self) -> int:
        return int((self.length_m + 2 * self.run_up_m) / self.profile_m * abs(self.rays_per_turn))

    def rays(self, start: int, stop: int) -> Rays:
        origins, directions = np.empty((2, stop - start, 3))
        _fill_helix(self, start, origins, directions)
        return Rays(np.arange(start, stop), origins, directions, np.array([[0, self.length_m]]) + self.start_m)


@compiled
def _fill_helix(trolley: Trolley, start: int, origins: np.ndarray, directions: np.ndarray) -> None:
    for i in range(len(origins)):
        turns = (start + i) / trolley.rays_per_turn
        even = abs(turns) * trolley.profile_m
        wave = 2 * (even / 3 - math.floor(even / 3)) - 1
        angle = 2 * math.pi * (turns - math.floor(turns) - 0.5)
        sin, cos = math.sin(angle), math.cos(angle)
        ahead = trolley.yaw * sin + trolley.pitch * cos
        scale = 1 / math.sqrt(1 + ahead * ahead)
        gone = even - trolley.run_up_m + trolley.surge_m * 4 * wave * (1 - abs(wave))
        origins[i, 0] = trolley.start_m + (trolley.length_m - gone if trolley.backwards else gone)
        origins[i, 1], origins[i, 2] = trolley.u, trolley.v
        directions[i, 0], directions[i, 1], directions[i, 2] = ahead * scale, sin * scale, cos * scale


@dataclass(frozen=True)
class Tripod:
    """Stations that each sweep vertical fans round the compass, thinned towards the zenith as exported scans are."""

    stations: np.ndarray
    """(n, 3) places."""
    spans_m: np.ndarray
    elevations: np.ndarray
    azimuths: np.ndarray

    @property
    def ray_count(self) -> int:
        return len(self.stations) * len(self.azimuths) * len(self.elevations)

    def rays(self, start: int, stop: int) -> Rays:
        number = np.arange(start, stop)
        fan, row = np.divmod(number, len(self.elevations))
        level = np.cos(self.elevations)[row]
        stagger = row * 0.618034
        kept = np.floor((fan + 1) * level + stagger) > np.floor(fan * level + stagger)
        station, column = np.divmod(fan[kept], len(self.azimuths))
        level = level[kept]
        ahead, right = level * np.cos(self.azimuths)[column], level * np.sin(self.azimuths)[column]
        directions = np.column_stack([ahead, right, np.sin(self.elevations)[row[kept]]])
        return Rays(number[kept], self.stations.take(station, axis=0), directions, self.spans_m.take(station, axis=0))


def set_up_scanner(site: Site) -> Scanner:
    spec, radius = site.spec, site.lining.radius
    rng, step = spec.rng(spec.scanner), spec.spacing_mm / 1000 / radius
    start_m, end_m = spec.span_m
    if spec.scanner == "trolley":
        yaw, pitch = rng.normal(0, 0.012, 2)
        return Trolley(
            start_m=start_m,
            length_m=end_m - start_m,
            backwards=spec.backwards,
            u=site.track_u + rng.uniform(-0.3, 0.3),
            v=site.floor_v + min(rng.uniform(0.8, 1.7), 0.7 * radius),
            profile_m=spec.spacing_mm / 1000,
            rays_per_turn=float(2 * np.pi / step * rng.uniform(1.0, 1.5) * rng.choice([-1, 1])),
            yaw=yaw,
            pitch=pitch,
            surge_m=rng.uniform(0, 0.03),
            run_up_m=float(np.hypot(yaw, pitch) * 2 * site.lining.outline.max() + 0.03),
        )
    azimuths = rng.uniform(0, 2 * np.pi) + np.linspace(0, 2 * np.pi, round(2 * np.pi / step), endpoint=False)
    bounds = np.linspace(start_m, end_m, max(round((end_m - start_m) / STATION_SPAN_M), 1) + 1)
    along, aside, height = rng.uniform((0.45, -0.35, 1.3), (0.55, 0.35, 1.8), (len(bounds) - 1, 3)).T
    s, v = bounds[:-1] + along * np.diff(bounds), site.floor_v + np.minimum(height, 0.85 * radius)
    # Neighbouring stations overlap.
    spans_m = np.clip(np.column_stack([bounds[:-1] - 1, bounds[1:] + 1]), start_m, end_m)
    elevations = np.arange(LOWEST_ELEVATION, np.pi / 2, step)
    stations, order = np.column_stack([s, site.track_u + aside, v]), np.s_[:: -1 if spec.backwards else 1]
    return Tripod(stations[order], spans_m[order], elevations, azimuths)
