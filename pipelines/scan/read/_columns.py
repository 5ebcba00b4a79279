"""Which columns hold x, y, z and intensity: by their names or, where there are none, by their values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.errors import InputError
from pipelines.scan.read._faults import in_degrees
from pipelines.scan.read._source import DEGREES, METRES_PER_UNIT, Triple

# Best first, so that a file with both `z` and `height` gives its z.
_AXIS_NAMES = (
    ("x", "easting", "east", "e", "rechtswert", "longitude", "lon", "long", "lng"),
    ("y", "northing", "north", "n", "hochwert", "latitude", "lat"),
    ("z", "elevation", "elev", "height", "h", "altitude", "alt", "rl", "level", "höhe", "高程"),
)
_INTENSITY_NAMES = (
    *("intensity", "intensities", "reflectance", "reflectivity", "amplitude", "remission", "强度", "反射强度"),
    # CloudCompare calls an unnamed fourth column "Scalar field".
    *("intens", "int", "i", "field"),
)
_DEGREE_NAMES = {"longitude", "lon", "long", "lng", "latitude", "lat"}
_FILLER_WORDS = {"scalar", "point", "pos", "position", "coord", "coordinate", "cartesian", "raw", "value"}
_UNIT_WORDS: dict[str, float] = {
    **{name.replace("-", ""): metres for name, metres in METRES_PER_UNIT.items()},
    **dict.fromkeys(("metre", "metres", "meter", "meters"), 1.0),
    **dict.fromkeys(("millimetre", "millimetres", "millimeter", "millimeters"), 0.001),
    **dict.fromkeys(("feet", "foot"), METRES_PER_UNIT["ft"]),
    "ftus": METRES_PER_UNIT["us-ft"],
    **dict.fromkeys(("deg", "degrees"), DEGREES),
}
# Class ids stay below this, and a colour channel of any lit scene passes it.
_MAX_LABEL = 31
# Normals are often written with two or three decimals.
_NORMAL_TOLERANCE = 0.02


@dataclass(frozen=True)
class Columns:
    """Positions counted from 0. `units` is metres per unit of x, y and z: 0.0 for degrees, None where not stated.

    A flat cloud has no column for z, which is then 0.
    """

    xyz: tuple[int, ...]
    intensity: int | None
    units: tuple[float | None, ...] = (None, None, None)

    def unit_m(self, path: Path) -> Triple:
        if DEGREES in self.units:
            raise in_degrees(path)
        shared = next(filter(None, self.units), 1.0)
        x, y, z = (unit or shared for unit in self.units)
        return x, y, z


def by_name(names: Sequence[str], may_be_flat: bool = False) -> Columns | None:
    """None unless all of x, y and z are named or, where it `may_be_flat`, x and y."""
    keys = [_name_and_unit(name) for name in names]
    bare = [name for name, _ in keys]
    xyz = tuple(column for aliases in _AXIS_NAMES if (column := _find(bare, aliases)) is not None)
    if len(xyz) < 3:
        is_flat = may_be_flat and len(xyz) == 2 and _find(bare, _AXIS_NAMES[2]) is None
        return Columns(xyz, _find(bare, _INTENSITY_NAMES)) if is_flat else None
    return Columns(xyz, _find(bare, _INTENSITY_NAMES), tuple(keys[column][1] for column in xyz))


def named_axes(names: Sequence[str]) -> int:
    """How many of x, y and z the names hold."""
    bare = [_name_and_unit(name)[0] for name in names]
    return sum(_find(bare, aliases) is not None for aliases in _AXIS_NAMES)


def stated_unit(word: str) -> float | None:
    """Metres per unit for a cell such as `[mm]`."""
    return _UNIT_WORDS.get(re.sub(r"\W", "", word.lower()))


def by_value(path: Path, sample: NDArray[np.float64], numeric: Sequence[int]) -> Columns:
    """Roles for unnamed columns, from rows (n, columns) taken across the file. `numeric` lists three or more."""
    values = sample[:, numeric]
    complete = np.isfinite(values).all(axis=1)
    values = values[complete & values[:, :3].any(axis=1)]
    if len(values) == 0:
        return Columns(tuple(numeric[:3]), numeric[3] if len(numeric) > 3 else None)
    first = int(len(numeric) > 3 and _starts_with_point_number(path, values))
    intensity = _intensity_among(values[:, first + 3 :])
    return Columns(tuple(numeric[first : first + 3]), None if intensity is None else numeric[first + 3 + intensity])


def _name_and_unit(name: str) -> tuple[str, float | None]:
    name = re.sub(r"us[\s_-]*(survey[\s_-]*)?(ft|feet|foot)", "usft", name.lower().replace("坐标", ""))
    outside = re.findall(r"[^\W_]+", re.sub(r"[(\[].*?[)\]]", " ", name))
    bare = "".join(word for word in outside if word not in _FILLER_WORDS and word not in _UNIT_WORDS)
    units = [_UNIT_WORDS[word] for word in re.findall(r"[^\W_]+", name) if word in _UNIT_WORDS]
    return bare.removeprefix("cartesian"), DEGREES if bare in _DEGREE_NAMES else next(iter(units), None)


def _find(names: list[str], aliases: Sequence[str]) -> int | None:
    return next((names.index(alias) for alias in aliases if alias in names), None)


def _whole(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Per column, whether it holds whole numbers only."""
    return np.asarray((values == np.round(values)).all(axis=0))


def _starts_with_point_number(path: Path, values: NDArray[np.float64]) -> bool:
    whole, first = _whole(values[:, :4]), values[:, 0]
    if not whole[0] or len(values) < 2:
        return False
    counts_up = np.median(np.diff(first)) == 1
    if whole[1:].any():
        # Whole millimetres, or x y z and a whole intensity: only plain counting marks a point number here.
        return bool(counts_up and len(np.unique(first)) > 0.9 * len(first))
    if counts_up or len(np.unique(first)) == len(first):
        return True
    raise InputError(
        f"{path.name}: the first column holds only whole numbers, such as {first[0]:.0f}, and could be either x or a "
        "scan or ring number. Add a first line that names the columns, such as 'ring x y z' or 'x y z intensity'."
    )


def _intensity_among(extras: NDArray[np.float64]) -> int | None:
    """The first column that belongs to neither a colour nor a normal.

    Colour is never used as intensity: it comes from a camera beside the scanner, and its edges miss the joints.
    """
    column = 0
    while column < extras.shape[1]:
        triple, shifted = extras[:, column : column + 3], extras[:, column + 1 : column + 4]
        # In `i r g b` and `r g b i` both triples may pass for colour; the true channels follow each other closely.
        if not _is_normal(triple) and (_is_normal(shifted) or _colour_spread(triple) >= _colour_spread(shifted)):
            return column
        column += 3
    return None


def _is_normal(triple: NDArray[np.float64]) -> bool:
    return triple.shape[1] == 3 and bool(np.mean(abs(np.linalg.norm(triple, axis=1) - 1) < _NORMAL_TOLERANCE) > 0.9)


def _colour_spread(triple: NDArray[np.float64]) -> float:
    """The mean difference between three channels, as a share of their peak; infinite where they cannot be a colour."""
    if triple.shape[1] < 3 or triple.min() < 0:
        return np.inf
    whole, peak = _whole(triple), triple.max(axis=0)
    integers = whole.all() and peak.max() <= 0xFFFF
    fractions = not whole.any() and peak.max() <= 1
    label_follows = whole[1] and peak[1] <= _MAX_LABEL < max(peak[0], peak[2]) / 2
    if label_follows or not (integers or fractions):
        return np.inf
    return float(np.ptp(triple, axis=1).mean() / (peak.max() or 1.0))
