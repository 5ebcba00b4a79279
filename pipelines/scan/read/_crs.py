"""The units that a LAS file's coordinate system states.

laspy's `parse_crs` is not enough: it ignores GeoTIFF's unit keys, and takes a user-defined projection for degrees.
"""

from contextlib import suppress
from pathlib import Path

import laspy
import numpy as np
import pyproj
from pyproj.database import get_units_map
from pyproj.exceptions import CRSError

from pipelines.errors import InputError
from pipelines.scan.read._faults import in_degrees
from pipelines.scan.read._source import DEGREES, Triple

_MODEL, _GEOGRAPHIC, _PROJECTED, _LINEAR_UNIT, _VERTICAL, _VERTICAL_UNIT = 1024, 2048, 3072, 3076, 4096, 4099
_MODEL_GEOGRAPHIC = 2
# Outside this range a key is undefined or user-defined.
_EPSG_CODES = range(1024, 32767)

# Metres per horizontal and per vertical unit, where stated.
_Stated = tuple[float | None, float | None]


def unit_m(path: Path, header: laspy.LasHeader) -> Triple:
    """Metres per unit of x, y and z. Heights with no unit of their own share that of the plan."""
    texts = [vlr.string for vlr in header.vlrs.get("WktCoordinateSystemVlr") if vlr.string.strip("\0 '\"")]
    keys = {
        key.id: key.value_offset
        for vlr in header.vlrs.get("GeoKeyDirectoryVlr")
        for key in vlr.geo_keys
        if key.tiff_tag_location == 0
    }
    try:
        # A file may carry both forms; its header says which one counts.
        if texts and (header.global_encoding.wkt or not keys):
            horizontal, vertical = _of_system(pyproj.CRS.from_wkt(texts[0]))
        else:
            horizontal, vertical = _of_keys(keys)
    except CRSError as error:
        raise InputError(
            f"{path.name}: the file's coordinate system cannot be understood, so its units are unknown. "
            "Name them with --units m|cm|mm|ft|us-ft."
        ) from error
    # Some writers stamp WGS 84 on every file, so the claim is believed only where the coordinates could be degrees.
    if horizontal == DEGREES and (np.abs([header.mins[:2], header.maxs[:2]]) <= (360, 90)).all():
        raise in_degrees(path)
    horizontal = horizontal or 1.0
    return horizontal, horizontal, vertical or horizontal


def _of_system(system: pyproj.CRS) -> _Stated:
    if system.is_geographic:
        return DEGREES, None
    horizontal = vertical = None
    for axis in system.axis_info:
        if axis.direction in ("up", "down"):
            vertical = axis.unit_conversion_factor
        else:
            horizontal = axis.unit_conversion_factor
    return horizontal, vertical


def _of_keys(keys: dict[int, int]) -> _Stated:
    projected = keys.get(_PROJECTED, 0)
    model = keys.get(_MODEL) or (_MODEL_GEOGRAPHIC if keys.get(_GEOGRAPHIC) and _LINEAR_UNIT not in keys else None)
    if model == _MODEL_GEOGRAPHIC and not projected:
        return DEGREES, None
    units = {int(unit.code): unit.conv_factor for unit in get_units_map("EPSG", "linear").values()}
    horizontal, vertical = units.get(keys.get(_LINEAR_UNIT, 0)), units.get(keys.get(_VERTICAL_UNIT, 0))
    if horizontal is None and projected in _EPSG_CODES:
        horizontal = _of_system(pyproj.CRS.from_epsg(projected))[0]
    if vertical is None and keys.get(_VERTICAL, 0) in _EPSG_CODES:
        # GeoTIFF 1.0 put datum codes in this key, and those name no unit.
        with suppress(CRSError):
            system = pyproj.CRS.from_epsg(keys[_VERTICAL])
            vertical = _of_system(system)[1] if system.is_vertical else None
    return horizontal, vertical
