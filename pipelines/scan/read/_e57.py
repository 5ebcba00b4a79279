"""ASTM E57: each station in batches, moved by its pose into the file's frame. The standard fixes the unit as metres.

This uses pye57's binding to libE57Format directly, because its helpers read a station whole.
"""

import struct
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pye57 import libe57
from scipy.spatial.transform import Rotation

from pipelines.errors import InputError
from pipelines.scan.read import _source
from pipelines.scan.read._faults import damaged, truncated
from pipelines.scan.read._source import PointChunk, Stored, mark_origin_invalid, storage_step

_KIND = "an E57 scan"
_CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
_SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
# Enough of a station's first points to know the magnitude of its coordinates.
_GRID_SAMPLES = 4096
# An angle's step is turned into a length at about the distance of a tunnel's wall.
_WALL_RANGE_M = 5.0

# The binding has no type information.
_Node: TypeAlias = Any


def inspect(path: Path) -> Stored:
    _check_length(path)
    with _opened(path) as image:
        stations = _stations(image)
        count = sum(station["points"].childCount() for station in stations)
        grid = max((_grid_m(path, image, station) for station in stations), default=0.0)
        # Intensity in some stations only would draw false edges where they meet.
        with_intensity = all(_prototype(station).isDefined("intensity") for station in stations)
    return Stored(partial(_batches, path, with_intensity), count, (grid, grid, grid))


def _check_length(path: Path) -> None:
    with path.open("rb") as file:
        signature, stated = struct.unpack("<8s8xQ", file.read(24).ljust(24, b"\0"))
    if signature != b"ASTM-E57":
        raise damaged(path, _KIND, "it does not begin with ASTM-E57")
    if (size := path.stat().st_size) < stated:
        # The point counts are at the end, in the part that is lost.
        raise InputError(
            f"{path.name}: the file is truncated: it states {stated:,} bytes and holds only {size:,}. "
            "Copy or export it again."
        )


@contextmanager
def _opened(path: Path) -> Iterator[_Node]:
    try:
        with closing(libe57.ImageFile(str(path), "r")) as image:
            yield image
    except (libe57.E57Exception, UnicodeError) as error:
        raise damaged(path, _KIND, error) from error


def _stations(image: _Node) -> list[_Node]:
    stations = image.root()["data3D"]
    return [stations[i] for i in range(len(stations)) if stations[i]["points"].childCount()]


def _prototype(station: _Node) -> _Node:
    return libe57.StructureNode(station["points"].prototype())


def _coordinates(path: Path, station: _Node) -> tuple[str, str, str]:
    for names in (_CARTESIAN, _SPHERICAL):
        if all(map(_prototype(station).isDefined, names)):
            return names
    raise damaged(path, _KIND, "a station has neither Cartesian nor spherical coordinates")


def _read(
    image: _Node, station: _Node, names: list[str], size: int
) -> Generator[dict[str, NDArray[np.float64]], None, None]:
    """The named fields, scaled, `size` points at a time. Each batch overwrites the one before."""
    size = min(size, station["points"].childCount())
    arrays = {name: np.empty(size) for name in names}
    buffers = libe57.VectorSourceDestBuffer()
    for name, array in arrays.items():
        buffers.append(libe57.SourceDestBuffer(image, name, array, size, True, True))
    with closing(station["points"].reader(buffers)) as reader:
        while found := reader.read():
            yield {name: array[:found] for name, array in arrays.items()}


def _grid_m(path: Path, image: _Node, station: _Node) -> float:
    """Taken before the pose: single precision near the scanner stays fine wherever the pose puts it."""
    names = _coordinates(path, station)
    with closing(_read(image, station, list(names), _GRID_SAMPLES)) as batches:
        sample = next(batches, dict.fromkeys(names, np.empty(0)))
    steps = []
    for name in names:
        field = _prototype(station)[name]
        if isinstance(field, libe57.ScaledIntegerNode):
            step = abs(field.scale())
        elif isinstance(field, libe57.FloatNode):
            single = field.precision() == libe57.FloatPrecision.E57_SINGLE
            step = storage_step(sample[name].astype(np.float32)) if single else 0.0
        else:
            step = 1.0
        steps.append(step * _WALL_RANGE_M if name in _SPHERICAL[1:] else step)
    return max(steps)


def _pose(path: Path, station: _Node) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A rotation matrix and a translation. Either part may be absent, and its members come in any order."""

    def part(name: str, members: str) -> NDArray[np.float64]:
        if not (station.isDefined("pose") and station["pose"].isDefined(name)):
            return np.zeros(len(members))
        nodes = [station["pose"][name][member] for member in members]
        return np.array(
            [n.scaledValue() if isinstance(n, libe57.ScaledIntegerNode) else n.value() for n in nodes], float
        )

    quaternion, translation = part("rotation", "xyzw"), part("translation", "xyz")
    if not np.isfinite([*quaternion, *translation]).all():
        raise damaged(path, _KIND, "a station's pose is not a number")
    return Rotation.from_quat(quaternion).as_matrix() if quaternion.any() else np.eye(3), translation


def _batches(path: Path, with_intensity: bool) -> Iterator[PointChunk]:
    with _opened(path) as image:
        for station in _stations(image):
            yield from _station_batches(path, image, station, with_intensity)


def _station_batches(path: Path, image: _Node, station: _Node, with_intensity: bool) -> Iterator[PointChunk]:
    names = _coordinates(path, station)
    state = "cartesianInvalidState" if names == _CARTESIAN else "sphericalInvalidState"
    extras = [state, "intensity", "isIntensityInvalid"] if with_intensity else [state]
    wanted = [*names, *filter(_prototype(station).isDefined, extras)]
    rotation, translation = _pose(path, station)
    stated, found = station["points"].childCount(), 0
    with closing(_read(image, station, wanted, _source.CHUNK_POINTS)) as batches:
        for fields in batches:
            a, b, c = (fields[name] for name in names)
            with np.errstate(invalid="ignore", over="ignore"):
                xyz = np.column_stack((a, b, c) if names == _CARTESIAN else _from_spherical(a, b, c))
                mark_origin_invalid(xyz)
                if state in fields:
                    xyz[fields[state] != 0] = np.nan
                xyz = xyz @ rotation.T + translation
                intensity = fields["intensity"].astype(np.float32) if with_intensity else None
            if intensity is not None and "isIntensityInvalid" in fields:
                intensity[fields["isIntensityInvalid"] != 0] = np.nan
            found += len(xyz)
            yield PointChunk(xyz, intensity)
    if found < stated:
        raise truncated(path, stated, found)


def _from_spherical(
    distance: NDArray[np.float64], azimuth: NDArray[np.float64], elevation: NDArray[np.float64]
) -> tuple[NDArray[np.float64], ...]:
    level = distance * np.cos(elevation)
    return level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)
