"""How much each place in a band of the wall looks like a joint crossing it: a groove, a bare step or a dark line.

Flanks are compared within thin strands first, and only then summed along a line. Summing first would turn a stain or
a tilt into a step wherever a shadow hides more of one flank than of the other.
"""

import numba
import numpy as np
from scipy.ndimage import maximum_filter1d

FLANK = 5
"""Pixels on each side that a place is compared with."""
EDGE_WEIGHT, STEP, TONE_CHANGE, LINE_WEIGHT, GROOVE, DARK_LINE = range(6)
"""Planes of contrasts. Each is multiplied by the weight before it, so that they add up along a line."""
KINDS = (STEP, GROOVE, TONE_CHANGE, DARK_LINE)
# A sign counts half at this many standard deviations, and hardly more however strong it is: a joint is told from a
# bracket by its length, not by its depth. Stains make changes of tone common, so those must be stronger.
HALF_SURE = (3.0, 3.0, 6.0, 3.0)
# Even with endless points, a cast face is this uneven in millimetres and a clean one in shade.
LEAST_UNEVENNESS = (0.08, 0.08, 0.002, 0.002)
# A place with less than this share of its band's usual points is not in view.
LEAST_VIEW = 0.15
POCKET_PAIR = 0.7
"""What a pair of pockets counts for at its midpoint."""

f32 = np.float32


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def contrasts(strands: np.ndarray) -> np.ndarray:
    """(n, 6, places), from (n, 3, places): each place's count of points, and the sums of their depths and shades."""
    places, reach = strands.shape[2], FLANK + 1
    found = np.zeros((len(strands), 6, places), np.float32)
    # Sums of FLANK pixels from each place on, and of the three pixels round each.
    flank, core = np.zeros((3, places), np.float32), np.zeros((3, places), np.float32)
    for n in range(len(strands)):
        for k in range(3):
            line, flanks, cores = strands[n, k], flank[k], core[k]
            for at in range(places - FLANK + 1):
                total = f32(0)
                for near in range(FLANK):
                    total += line[at + near]
                flanks[at] = total
            for at in range(places - 2):
                cores[at + 1] = line[at + 1] + f32(0.5) * (line[at] + line[at + 2])
        out = found[n]
        for start in range(places - 2 * reach):
            at = start + reach
            before, after = max(flank[0, start + 1], f32(1e-9)), max(flank[0, at + 1], f32(1e-9))
            weight = before * after / (before + after)
            out[EDGE_WEIGHT, at] = weight
            out[STEP, at] = weight * (flank[1, at + 1] / after - flank[1, start + 1] / before)
            out[TONE_CHANGE, at] = weight * (flank[2, at + 1] / after - flank[2, start + 1] / before)
        for start in range(places - 2 * reach):
            at = start + reach
            before, after = max(flank[0, start], f32(1e-9)), max(flank[0, at + 2], f32(1e-9))
            middle = max(core[0, at], f32(1e-9))
            weight = f32(1) / (f32(0.8) / middle + f32(0.25) / before + f32(0.25) / after)
            out[LINE_WEIGHT, at] = weight
            depth = f32(0.5) * (flank[1, start] / before + flank[1, at + 2] / after)
            shade = f32(0.5) * (flank[2, start] / before + flank[2, at + 2] / after)
            out[GROOVE, at] = weight * (core[1, at] / middle - depth)
            out[DARK_LINE, at] = weight * (shade - core[2, at] / middle)
    return found


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def joint_signs(sums: np.ndarray, noise_mm: float, shade_noise: float, stride: int) -> np.ndarray:
    """From 0 to 1 for each band and place, or -1 where it is not in view. `sums` is (bands, 6, places) of `contrasts`.

    Each kind of contrast is judged against the band's own unevenness, which every `stride`-th place gives.
    """
    bands, _, places = sums.shape
    signs = np.empty((bands, places), np.float32)
    size, variance, doubt = np.empty(places, np.float32), np.empty(places, np.float32), np.empty(places, np.float32)
    for band in range(bands):
        edge = sums[band, EDGE_WEIGHT]
        some = np.flatnonzero(edge[::stride] > 0.9) * stride
        if len(some) < 8:
            signs[band] = -1
            continue
        least = max(f32(0.9), f32(LEAST_VIEW) * _middle(edge[some]))
        doubt[:] = 1
        for k in range(4 if shade_noise > 0 else 2):
            kind, noise = KINDS[k], f32(noise_mm if k < 2 else shade_noise)
            is_line = kind > LINE_WEIGHT
            weights, own, beside = sums[band, LINE_WEIGHT * is_line], sums[band, kind], sums[band, kind % 3]
            for at in range(places):
                weight = max(weights[at], f32(1e-3))
                size[at], variance[at] = own[at] / weight, noise * noise / weight
            usual = _middle(size[some])
            unevenness = (f32(1.48) * _middle(np.abs(size[some] - usual))) ** 2 - _middle(variance[some])
            for at in range(places):
                change = size[at] - usual
                if is_line:
                    # Half of a step would pass for a line beside it.
                    change = max(change - f32(0.5) * abs(beside[at]) / max(edge[at], f32(1e-3)), f32(0))
                size[at] = change * change if edge[at] > least and weights[at] > f32(0.3) else f32(0)
            _weigh(size, variance, max(unevenness, f32(LEAST_UNEVENNESS[k] ** 2)), f32(HALF_SURE[k] ** 2), doubt)
        for at in range(places):
            signs[band, at] = 1 - doubt[at] if edge[at] > least else -1
    return signs


@numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=True)
def _weigh(size: np.ndarray, variance: np.ndarray, unevenness: f32, half_sure: f32, doubt: np.ndarray) -> None:
    """Lessen the doubt that there is a joint, by one kind's squared contrasts."""
    for start in range(len(size) - 2 * FLANK):
        at, peak = start + FLANK, f32(1e-12)
        for near in range(2 * FLANK + 1):
            peak = max(peak, size[start + near])
        sure = size[at] / (size[at] + half_sure * (variance[at] + unevenness))
        # A strong step is sure over the whole width of both flanks; only its middle is the joint.
        share = size[at] / peak
        doubt[at] *= f32(1) - sure * share * share


@numba.njit(cache=True, nogil=True)
def _middle(values: np.ndarray) -> float:
    return np.partition(values, len(values) // 2)[len(values) // 2]


def line_strength(sums: np.ndarray, noise_mm: float, shade_noise: float) -> np.ndarray:
    """Squared standard deviations of all four kinds together, without a ceiling. `sums` is (6, ...) of `contrasts`."""
    by_depth, by_shade = (
        np.square(sums[edge]) / (sums[EDGE_WEIGHT] + 1) + np.square(np.maximum(sums[line], 0)) / (sums[LINE_WEIGHT] + 1)
        for edge, line in ((STEP, GROOVE), (TONE_CHANGE, DARK_LINE))
    )
    return by_depth / noise_mm**2 + (by_shade / shade_noise**2 if shade_noise else 0)


def peaks(values: np.ndarray, least: float, apart: float) -> np.ndarray:
    """The places, highest first, that reach `least` and top all others within `apart`."""
    # SciPy's find_peaks would add a second to every start, for the modules that it imports.
    tilted = values - 1e-9 * np.arange(len(values))
    places = np.flatnonzero((tilted == maximum_filter1d(tilted, 2 * round(apart) - 1)) & (values >= least))
    return places[np.argsort(-values[places], kind="stable")]


def add_pairs(signs: np.ndarray, bands: np.ndarray, places: np.ndarray) -> None:
    """Count pairs of pockets whose midpoints are at `places`, in pixels, though the joint between them be hidden."""
    near = np.clip(places.astype(int)[:, None] + np.arange(-3, 4), 0, signs.shape[1] - 1)
    sign = POCKET_PAIR * np.exp(-np.square((near + 0.5 - places[:, None]) / 2) / 2)
    np.maximum.at(signs, (bands[:, None], near), sign)
