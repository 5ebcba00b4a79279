"""The tunnel's section as drawn: a convex outline round the axis."""

import numpy as np

from pipelines.simulate.spec import TunnelSpec

OUTLINE_STEPS = 2048
OUTLINE_ANGLES = np.linspace(-np.pi, np.pi, OUTLINE_STEPS + 1)


def build_outline(spec: TunnelSpec) -> np.ndarray:
    """The radius in metres at each of `OUTLINE_ANGLES`, which run clockwise from the crown."""
    rng = spec.rng("section")
    radius_m = spec.design.diameter_m / 2
    across, up = np.abs(np.sin(OUTLINE_ANGLES)), np.cos(OUTLINE_ANGLES)
    if spec.section == "circular":
        return np.full(OUTLINE_STEPS + 1, radius_m)
    if spec.section == "horseshoe":
        # An arch on side walls that curve in a little or stand nearly straight.
        height = np.where(up > 0, rng.uniform(0.85, 1.15), rng.uniform(1.05, 1.3))
        power = np.where(up > 0, 2.0, rng.uniform(2.6, 6.0))
        width = 1.0
    else:
        height, power = np.full_like(up, rng.uniform(0.85, 1.0)), np.full_like(up, rng.uniform(2.8, 5.0))
        width = rng.uniform(1.0, 1.55)
    return radius_m * ((across / width) ** power + (np.abs(up) / height) ** power) ** (-1 / power)


def outline_radius_m(outline: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
    return np.interp(wrap(angle), OUTLINE_ANGLES, outline)


def wrap(angle: np.ndarray | float) -> np.ndarray:
    """Radians into (-pi, pi]."""
    return np.pi - (np.pi - np.asarray(angle)) % (2 * np.pi)
