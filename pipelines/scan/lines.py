"""How much each place in a band of the wall looks like a joint crossing it: a groove, a bare step or a dark line."""

import numba
import numpy as np

FLANK = 5
"""Pixels on each side that a place is compared with."""
# A sign counts half at this many standard deviations, and hardly more however strong it is: a joint is told from a
# bracket by its length, not by its depth. Stains make changes of tone common, so those must be stronger.
HALF_SURE = np.array([3.0, 3.0, 3.0, 6.0])
STEP, GROOVE, DARK_LINE, TONE_CHANGE = range(4)
# Even with endless points, a cast face is this uneven in millimetres and a clean one in shade.
LEAST_UNEVENNESS = np.array([0.08, 0.08, 0.002, 0.002])
POCKET_PAIR = 0.7
"""What a pair of pockets counts for at its midpoint."""


@numba.njit(cache=True, nogil=True, error_model="numpy")
def joint_signs(sums: np.ndarray, noise_mm: float, shade_noise: float, stride: int) -> np.ndarray:
    """From 0 to 1 for each band and place, or -1 where either flank is hidden.

    `sums` is (bands, 3, places): the count of points, and the sums of their depths and shades, along each line.
    Unevenness is judged from every `stride`-th place.
    """
    bands, _, places = sums.shape
    signs = np.full((bands, places), -1, np.float32)
    response, variance = np.empty((4, places), np.float32), np.empty((4, places), np.float32)
    for band in range(bands):
        _respond(sums[band], noise_mm, shade_noise, response, variance)
        for kind in range(4 if shade_noise > 0 else 2):
            _weigh(response[kind], variance[kind], kind, stride, signs[band])
    return signs


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _respond(sums: np.ndarray, noise_mm: float, shade_noise: float, response: np.ndarray, variance: np.ndarray) -> None:
    """Each kind's size at each place, and its variance from noise alone: -1 where it cannot be seen."""
    places = sums.shape[1]
    total = np.zeros((3, places + 1))
    for k in range(3):
        for at in range(places):
            total[k, at + 1] = total[k, at] + sums[k, at]
    response[:], variance[:] = 0, -1
    for at in range(FLANK + 1, places - FLANK - 1):
        for k in (1, 2):
            noise = noise_mm if k == 1 else shade_noise
            before, after = total[0, at] - total[0, at - FLANK], total[0, at + 1 + FLANK] - total[0, at + 1]
            if min(before, after) < max(2.0, 0.2 * max(before, after)):
                break
            kind = STEP if k == 1 else TONE_CHANGE
            low, high = total[k, at] - total[k, at - FLANK], total[k, at + 1 + FLANK] - total[k, at + 1]
            response[kind, at] = high / after - low / before
            variance[kind, at] = noise * noise * (1 / before + 1 / after)

            middle = sums[0, at] + 0.5 * (sums[0, at - 1] + sums[0, at + 1])
            before, after = total[0, at - 1] - total[0, at - 1 - FLANK], total[0, at + 2 + FLANK] - total[0, at + 2]
            if min(middle, before, after) < 0.5:
                continue
            centre = (sums[k, at] + 0.5 * (sums[k, at - 1] + sums[k, at + 1])) / middle
            low = (total[k, at - 1] - total[k, at - 1 - FLANK]) / before
            high = (total[k, at + 2 + FLANK] - total[k, at + 2]) / after
            # Against the nearer flank, so that a step does not pass for a line beside itself.
            kind = GROOVE if k == 1 else DARK_LINE
            response[kind, at] = centre - max(low, high) if k == 1 else min(low, high) - centre
            variance[kind, at] = noise * noise * (0.8 / middle + 0.35 / before + 0.35 / after)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _weigh(response: np.ndarray, variance: np.ndarray, kind: int, stride: int, signs: np.ndarray) -> None:
    """Raise `signs` by one kind's evidence, judged against how uneven the rest of the band is."""
    some = np.flatnonzero(variance[::stride] >= 0) * stride
    if len(some) < 8:
        return
    usual = _middle(response[some])
    unevenness = (1.48 * _middle(np.abs(response[some] - usual))) ** 2 - _middle(variance[some])
    unevenness = max(unevenness, LEAST_UNEVENNESS[kind] ** 2)
    size = np.zeros(len(response), np.float32)
    for at in range(len(response)):
        change = response[at] - usual
        if variance[at] >= 0 and (change > 0 or kind in (STEP, TONE_CHANGE)):
            size[at] = change * change
    for at in range(FLANK + 1, len(response) - FLANK - 1):
        if variance[at] >= 0:
            peak = np.float32(1e-12)
            for near in range(at - FLANK, at + FLANK + 1):
                peak = max(peak, size[near])
            sure = size[at] / (size[at] + HALF_SURE[kind] ** 2 * (variance[at] + unevenness))
            # A strong step is sure over the whole width of both flanks; only its middle is the joint.
            sign = sure * (size[at] / peak) ** 2
            signs[at] = 1 - (1 - max(signs[at], 0)) * (1 - sign)


@numba.njit(cache=True, nogil=True)
def _middle(values: np.ndarray) -> float:
    return np.sort(values)[len(values) // 2]


def add_pairs(signs: np.ndarray, bands: np.ndarray, places: np.ndarray) -> None:
    """Count pairs of pockets whose midpoints are at `places`, in pixels, though the joint between them be hidden."""
    near = np.clip(places.astype(int)[:, None] + np.arange(-3, 4), 0, signs.shape[1] - 1)
    sign = POCKET_PAIR * np.exp(-np.square((near + 0.5 - places[:, None]) / 2) / 2)
    np.maximum.at(signs, (bands[:, None], near), sign)
