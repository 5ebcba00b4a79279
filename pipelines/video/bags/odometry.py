"""Distance along the tunnel from a robot's odometry."""

import numpy as np

from pipelines.video.bags.bag import Bag
from pipelines.video.bags.storage import Topic
from pipelines.video.positions import LEAST_MOVE_M, Log, thinned

# The tunnel's direction is that of the last few metres. A robot turns round within less, and a tunnel bends in more.
BEND_M = 5.0
# A move within 60 degrees of the tunnel's direction, or of its opposite, says which way the robot is going.
ALONG = 0.5
# Faster than this over more than a metre is a reset or a correction of the odometry, and no travel.
JUMP_M_PER_S, JUMP_M = 40.0, 1.0
# The camera and the odometry start and stop a moment apart. Within this, the robot is taken to keep its speed.
REACH_S = 1.0


def travel_log(bag: Bag, topic: Topic, start_ns: int, end_s: float) -> tuple[Log, int]:
    """Seconds from `start_ns` and metres from where the bag starts, and the number of jumps that were ignored.

    Metres rise in the direction in which it got farthest. Empty with fewer than two positions.
    """
    readings = (bag.read(message) for message in bag.messages([topic]) if message)
    places = ((it.time_ns, it.value.pose.pose.position) for it in readings if it.value)
    rows: np.ndarray = np.fromiter(
        (((at - start_ns) / 1e9, to.x, to.y, to.z) for at, to in places), np.dtype((float, 4))
    )
    rows = rows[np.isfinite(rows).all(axis=1)]
    rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
    if len(rows) < 2:
        return (), 0
    times_s, steps = rows[:, 0], np.diff(rows[:, 1:], axis=0, prepend=rows[:1, 1:])
    jumped = np.linalg.norm(steps, axis=1) > np.maximum(JUMP_M, JUMP_M_PER_S * np.diff(times_s, prepend=times_s[0]))
    along_m = along_tunnel(np.cumsum(np.where(jumped[:, None], 0, steps), axis=0))
    times_s, along_m = _reaching(times_s, along_m, end_s)
    along_m -= along_m[0]
    along_m *= 1 if along_m.max() >= -along_m.min() else -1
    return thinned(list(zip(times_s.round(4).tolist(), along_m.round(3).tolist(), strict=True))), int(jumped.sum())


def along_tunnel(positions: np.ndarray) -> np.ndarray:
    """Signed metres from the first of `positions` (n, 3): round bends, and back again when the robot returns.

    Summing every step would add up the jitter of a standstill, and count the way back as farther in.
    """
    along_m, direction = np.zeros(len(positions)), np.zeros(3)
    since, sign = 0, 1.0
    for row, position in enumerate(positions):
        move = position - positions[since]
        if (length_m := float(np.sqrt(move @ move))) < LEAST_MOVE_M:
            continue
        heading = move / length_m
        sign = np.sign(heading @ direction) if abs(heading @ direction) > ALONG else sign
        along_m[since + 1 : row + 1] = (
            along_m[since] + sign * (positions[since + 1 : row + 1] - positions[since]) @ heading
        )
        direction += min(length_m / BEND_M, 1) * (sign * heading - direction)
        direction /= np.linalg.norm(direction)
        since = row
    along_m[since:] = along_m[since] + (positions[since:] - positions[since]) @ direction
    return along_m


def _reaching(times_s: np.ndarray, along_m: np.ndarray, end_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Carried on to 0 and to `end_s`, where it falls short of them by a moment."""
    if 0 < times_s[0] <= REACH_S:
        before_m = 2 * along_m[0] - np.interp(2 * times_s[0], times_s, along_m)
        times_s, along_m = np.r_[0, times_s], np.r_[before_m, along_m]
    if 0 < end_s - times_s[-1] <= REACH_S:
        after_m = 2 * along_m[-1] - np.interp(2 * times_s[-1] - end_s, times_s, along_m)
        times_s, along_m = np.r_[times_s, end_s], np.r_[along_m, after_m]
    return times_s, along_m
