"""A video's positions, corrected by moments at which someone knows where the camera was."""

import numpy as np

from pipelines.video.positions import LEAST_MOVE_M, Placement


def pinned(placement: Placement, pins: dict[float, float], duration_s: float) -> Placement:
    """A log through `pins`, which are chainages by time.

    A log's own stops and turns are kept, and its error is shared out over the distance between pins. Without a log the
    camera keeps a steady speed between pins, and beyond them the stated speed, or else that between the nearest two.
    """
    times_s, chainages_m = np.array(sorted(pins.items())).T
    if placement.log:
        return _shifted(np.array(placement.log).T, times_s, chainages_m)
    speeds = np.diff(chainages_m) / np.diff(times_s)
    stated = placement.speed_m_per_s
    if stated is None and not len(speeds):
        return placement
    first, last = (
        speeds[end] if stated is None else stated if not len(speeds) else np.copysign(stated, speeds[end])
        for end in (0, -1)
    )
    end_s = max(duration_s, times_s[-1])
    ends = {0.0: chainages_m[0] - first * times_s[0], end_s: chainages_m[-1] + last * (end_s - times_s[-1])}
    return Placement(log=tuple((float(time_s), float(at_m)) for time_s, at_m in sorted((ends | pins).items())))


def _shifted(log: np.ndarray, times_s: np.ndarray, chainages_m: np.ndarray) -> Placement:
    rows_s = np.union1d(log[0], times_s[(times_s >= log[0, 0]) & (times_s <= log[0, -1])])
    logged_m = np.interp(rows_s, *log)
    at_pins_m = np.interp(times_s, rows_s, logged_m)
    # Odometry counts up whichever way the robot was set down.
    against = np.ptp(at_pins_m) > LEAST_MOVE_M and np.cov(at_pins_m, chainages_m)[0, 1] < 0
    sign = -1 if against else 1
    # The trace of time keeps apart two pins that were set during one stop.
    driven_m = np.cumsum(np.abs(np.diff(logged_m, prepend=logged_m[0]))) + 1e-6 * rows_s
    error_m = np.interp(driven_m, np.interp(times_s, rows_s, driven_m), chainages_m - sign * at_pins_m)
    return Placement(log=tuple(zip(rows_s.tolist(), (sign * logged_m + error_m).tolist(), strict=True)))
