"""From a sample of a survey to its axis, pointing the right way and starting at 0, or to the reason it has none."""

from dataclasses import replace

import numpy as np

from pipelines.errors import InputError, NotATunnelError
from pipelines.scan.axis import Axis
from pipelines.scan.lying import misplaced_floor
from pipelines.scan.march import OVERRUN, STRIDE_M, find_axis
from pipelines.scan.read import ScanSource
from pipelines.scan.sample import one_per_voxel, rounding_m
from pipelines.scan.settings import UpAxis

# Steeper than any tunnel that is driven through, and than an escalator's 30 degrees.
STEEPEST = np.sin(np.radians(50))
OTHER_UNITS = {"mm": ("millimetres", 0.001), "cm": ("centimetres", 0.01), "ft": ("feet", 0.3048)}
# Files stored to the millimetre still average out to good steps; coarser ones do not reliably.
COARSEST_ROUNDING_M = 0.0025
# Rounded this coarsely, a tunnel may no longer look like one.
SHAPELESS_ROUNDING_M = 0.1
# A range within this much of the outermost sampled point takes in the points that the sample skipped.
END_MARGIN_M = 0.006


def locate_tunnel(xyz: np.ndarray, names: str, reverse: bool, up: UpAxis | None = None, points: int = 0) -> Axis:
    """The axis for a sample in recording order. It starts at the end recorded first, or with `reverse` at the other."""
    axis = find_axis(xyz)
    if axis is None:
        raise NotATunnelError(f"{names}: {_why_no_tunnel(xyz)}" + f" Points read: {points:,}." * bool(points))
    if reason := _why_not_upright(xyz, axis, up):
        raise InputError(f"{names}: {reason}")
    along = axis.unroll(xyz)[0]
    along = along[np.isfinite(along)]
    tenth = len(along) // 10 + 1
    if (along[:tenth].mean() > along[-tenth:].mean()) != reverse:
        axis, along = axis.reversed(), axis.length_m - along
    # The axis overruns its last section by more than the wall can, so anything out there is stray.
    slack = (OVERRUN - 1.5) * STRIDE_M
    along = np.sort(along[(along > slack) & (along < axis.length_m - slack)])
    start, end = along[2] - END_MARGIN_M, along[-3] + END_MARGIN_M
    return replace(axis, first_m=-float(start), length_m=float(end - start))


def rounding_across(xyz: np.ndarray, axis: Axis, sources: list[ScanSource]) -> float | None:
    """The step in metres to which coordinates were rounded across the tunnel, if too coarse to measure with.

    Profiles evenly spaced along an axis that follows x or y look rounded too, and lose nothing by it.
    """
    seen = rounding_m(xyz)
    # Among few points the gaps between values are wide without any rounding.
    seen[seen < 20 * np.ptp(xyz, axis=0) / len(xyz)] = 0
    ahead = np.median(np.abs(axis.frames[:, 1]), axis=0)
    step = max(float(seen[ahead < 0.999].max()), *(source.grid_m for source in sources))
    return step if step > COARSEST_ROUNDING_M else None


def _why_not_upright(xyz: np.ndarray, axis: Axis, up: UpAxis | None) -> str | None:
    """Every angle would be a quarter or half a turn off. `--up z` is the user's word that the tunnel is as it looks."""
    other = "z" if up == "y" else "y"
    if np.abs(axis.frames[:, 1, 2]).mean() > STEEPEST:
        return f"the tunnel stands on end, so {other} is probably up. If so, give --up {other}."
    if up == "z" or (floor := misplaced_floor(xyz, axis)) is None:
        return None
    as_it_is = "" if up else " If z is up all the same, give --up z."
    # Turning a y-up cloud takes a floor at -z to +y.
    if floor[1] * (1 if up == "y" else -1) > 0.7:
        return f"the tunnel lies on its side, so {other} is probably up. If so, give --up {other}.{as_it_is}"
    lies = "is upside down" if floor[2] > 0.7 else "lies on its side"
    return f"the tunnel {lies}. Turn it so that z is up, and export it again.{as_it_is}"


def _why_no_tunnel(xyz: np.ndarray) -> str:
    for option, (name, metres) in OTHER_UNITS.items():
        if find_axis(one_per_voxel(xyz * metres)):
            return f"the cloud is a tunnel only if its coordinates are in {name}. If they are, give --units {option}."
    level = np.median(xyz, axis=0)
    if (
        len(xyz) > 1
        and abs(level[0]) <= 180
        and abs(level[1]) <= 180
        and np.ptp(xyz[:, :2], axis=0).max() < 0.2 < np.ptp(xyz[:, 2])
    ):
        return "x and y look like degrees. Export the scan in a projected coordinate system, in metres."
    if not xyz[:, 2].any():
        return "no tunnel was found in this cloud, whose points have no z. Export it again with its heights."
    step = rounding_m(xyz).max()
    if len(xyz) > 1000 and SHAPELESS_ROUNDING_M < step < 10:
        return (
            f"no tunnel was found, and the coordinates move in steps of {step:.2g} m. If they were rounded, as 32-bit "
            "floats are at map magnitude, export the scan again in double precision or with a local origin."
        )
    return (
        "no tunnel was found in this cloud. It needs at least 2 m of a tunnel from 1.5 to 17 m across, "
        "with its walls and crown. Check that this is the right file."
    )
