"""Laser scans of any format as chunks of float64 metres, z up: the header first, then the points."""

from importlib import import_module
from pathlib import Path

from pipelines.errors import InputError
from pipelines.scan.read._faults import no_points, os_faults
from pipelines.scan.read._source import PointChunk, ScanSource, Stored
from pipelines.scan.settings import Units, UpAxis

__all__ = ["SCAN_SUFFIXES", "PointChunk", "ScanSource", "open_scan"]

# Back ends are named, not imported: their libraries take seconds to load and a run needs one.
_BACK_ENDS = {
    **dict.fromkeys((".las", ".laz"), "_las"),
    **dict.fromkeys((".txt", ".xyz", ".xyzi", ".xyzn", ".xyzrgb", ".csv", ".tsv", ".asc", ".pts"), "_text"),
    ".e57": "_e57",
    ".pcd": "_pcd",
    ".ply": "_ply",
    ".ptx": "_ptx",
}
SCAN_SUFFIXES: frozenset[str] = frozenset(_BACK_ENDS)


def open_scan(path: Path, units: Units | None = None, up: UpAxis | None = None) -> ScanSource:
    """Read a scan's header. `units` overrides the file's own; where neither says, they are metres."""
    back_end = _BACK_ENDS.get(path.suffix.lower())
    if back_end is None:
        known = ", ".join(sorted(SCAN_SUFFIXES))
        raise InputError(f"{path.name}: not a known kind of scan. Export it as one of {known}.")
    with os_faults(path):
        if path.stat().st_size == 0:
            raise InputError(f"{path.name}: the file is empty. Copy or export it again.")
        stored: Stored = import_module(f"{__name__}.{back_end}").inspect(path)
    if stored.count == 0:
        raise no_points(path)
    return ScanSource.of(path, stored, units, up or "z")
