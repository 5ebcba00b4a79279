"""Where the camera was: from a start and a speed, from a position log, or from a bag's odometry."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ConfigDict

from pipelines.errors import InputError, unreadable
from pipelines.video.position_log import MOST_BYTES, log_rows

# A log is thinned to about this step. Between such rows a robot strays by centimetres at most.
LOG_STEP_S = 0.5
# Odometry jitters by less than this at a standstill, so only a longer move says which way the robot faces.
LEAST_MOVE_M = 0.3
# Faster than any inspection train: km/h or mm/s was meant.
FASTEST_M_PER_S = 100.0

Log = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Odometry:
    """A bag's own record of its travel: `log` is rows of time_s and metres along the tunnel from its start.

    `lower_end_m` and `reverse` are the inspection's. They say nothing of a bag that is not `alone` in it.
    """

    topic: str
    log: Log
    lower_end_m: float | None = None
    reverse: bool = False
    alone: bool = True

    def route(self, start_m: float | None) -> "Route | None":
        """From `start_m` at the first frame. Without one, the bag runs from the lower end, or in `reverse` to it."""
        if start_m is None and not self.alone:
            return None
        times_s, travelled_m = np.array(self.log, float).T
        chainages_m = (self.lower_end_m or 0) + (travelled_m.max() - travelled_m if self.reverse else travelled_m)
        if start_m is not None:
            chainages_m += start_m - np.interp(0, times_s, chainages_m)
        return Route(times_s, chainages_m, _headings(chainages_m), start_m is None and self.lower_end_m is None)


class Placement(BaseModel):
    """What a user said about one video. Stored as JSON, so a new field needs a default and none may be renamed.

    `chainage_m` is the camera's at the first frame, or at the last if `at_end`. A negative speed is towards falling
    chainage. `log` is rows of time_s and chainage_m, and is used in place of both. With neither a speed nor a log,
    a bag follows its odometry.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    chainage_m: float | None = None
    speed_m_per_s: float | None = None
    at_end: bool = False
    log: Log = ()

    def route(self, duration_s: float, odometry: Odometry | None = None) -> "Route | None":
        if self.log:
            times_s, chainages_m = np.array(self.log).T
            return Route(times_s, chainages_m, _headings(chainages_m))
        if odometry and self.speed_m_per_s is None:
            return odometry.route(self.chainage_m)
        if self.chainage_m is None or self.speed_m_per_s is None:
            return None
        start_m = self.chainage_m - self.at_end * self.speed_m_per_s * duration_s
        times_s = np.array([0, duration_s])
        return Route(times_s, start_m + self.speed_m_per_s * times_s, np.full(2, np.sign(self.speed_m_per_s)))

    def notes(self, odometry: Odometry | None) -> list[str]:
        """Plain sentences on where the chainage comes from, or why there is none."""
        if self.log:
            return []
        if self.speed_m_per_s is not None:
            return ["It has a speed but no start chainage, so it has no chainage."] * (self.chainage_m is None)
        if odometry is None:
            return ["It has a start chainage but no speed, so it has no chainage."] * (self.chainage_m is not None)
        if (route := odometry.route(self.chainage_m)) is None:
            return ["It has odometry, and is one of several bags, so it has no chainage until its own start is given."]
        assumed = " It is assumed to be K0+000.0 at the lower end." * route.assumed
        return [f"Chainage follows the odometry in {odometry.topic}.{assumed}"]


@dataclass(frozen=True)
class Place:
    """A hazard lies between `from_m` and `to_m`, rising; `chainage_m` is the likeliest spot."""

    chainage_m: float
    from_m: float
    to_m: float


@dataclass(frozen=True, eq=False)
class Route:
    """The camera's chainage, straight between rows. It faces the way it moves: +1, -1, or 0 if it never does.

    It is `assumed` where odometry gives the distances and nobody gave a start.
    """

    times_s: np.ndarray
    chainages_m: np.ndarray
    headings: np.ndarray
    assumed: bool = False

    @property
    def log(self) -> Log:
        return tuple(zip(self.times_s.tolist(), self.chainages_m.tolist(), strict=True))

    def at(self, times_s: Sequence[float] | np.ndarray) -> np.ndarray:
        """NaN outside the log."""
        return np.interp(times_s, self.times_s, self.chainages_m, left=np.nan, right=np.nan)

    def place(self, start_s: float, end_s: float, best_s: float, view_m: float) -> Place | None:
        """All that the camera had in view during an event. None unless the log covers it from start to end."""
        inside = self.times_s[(self.times_s > start_s) & (self.times_s < end_s)]
        times_s = np.array([best_s, start_s, end_s, *inside])
        camera_m = self.at(times_s)
        if np.isnan(camera_m).any():
            return None
        heading = self.headings[np.searchsorted(self.times_s, times_s)]
        behind_m, ahead_m = camera_m - view_m * (heading <= 0), camera_m + view_m * (heading >= 0)
        return Place(float(camera_m[0] + heading[0] * view_m / 2), float(behind_m.min()), float(ahead_m.max()))


def placements(
    logs: Sequence[Path], starts_m: Sequence[float], speeds: Sequence[float], lower_end_m: float | None, reverse: bool
) -> tuple[Placement, ...]:
    """From the command line's options. A video with no start of its own runs from the lower end, or to it."""
    if logs and (starts_m or speeds):
        raise InputError(f"{logs[0].name} already says where the camera was. Leave out --speed and --video-start.")
    if starts_m and not speeds:
        return tuple(Placement(chainage_m=start_m) for start_m in starts_m)
    if len({len(starts_m), len(speeds)} - {0, 1}) > 1:
        raise InputError(
            "--speed and --video-start do not pair up. Give each once for all the videos, or once for each."
        )
    pairs = zip(cycle(starts_m or [lower_end_m]), cycle(map(checked_speed, speeds)))
    return tuple(map(read_log, logs)) or tuple(
        Placement(chainage_m=start_m, speed_m_per_s=-abs(speed) if reverse else speed, at_end=reverse and not starts_m)
        for start_m, speed in islice(pairs, max(len(starts_m), len(speeds)))
    )


def checked_speed(speed_m_per_s: float) -> float:
    if not abs(speed_m_per_s) <= FASTEST_M_PER_S:
        raise InputError(f"{speed_m_per_s:g} is not a camera's speed. Give metres a second, up to {FASTEST_M_PER_S:g}.")
    return speed_m_per_s


def read_log(path: Path) -> Placement:
    try:
        with path.open("rb") as file:
            return parse_log(file.read(MOST_BYTES + 1), path.name)
    except OSError as fault:
        raise unreadable(path, fault) from fault


def parse_log(content: bytes, name: str) -> Placement:
    """CSV with the columns `time_s` and `chainage_m`, in any order and among others."""
    return Placement(log=thinned(log_rows(content, name)))


def thinned(rows: Sequence[tuple[float, float]]) -> Log:
    steps = np.floor(np.array(rows)[:, 0] / LOG_STEP_S)
    # The last row of a step is kept too where a pause in the log follows it.
    kept = (np.diff(steps, prepend=-np.inf) > 0) | (np.diff(steps, append=np.inf) > 1)
    return tuple(row for row, keep in zip(rows, kept, strict=True) if keep)


def _headings(chainages_m: np.ndarray) -> np.ndarray:
    """For each row, the direction of the move that it is part of, or else of the last one."""
    headings, since = np.zeros(len(chainages_m)), 0
    for row, chainage_m in enumerate(chainages_m):
        if abs(move_m := chainage_m - chainages_m[since]) >= LEAST_MOVE_M:
            headings[since + 1 if since else 0 : row + 1] = np.sign(move_m)
            since = row
    headings[since:] = headings[since]
    return headings
