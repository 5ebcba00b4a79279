"""The files of `--labelled-cloud`: each scan again, point for point, with its labels as extra dimensions."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import chain
from pathlib import Path

import laspy
import numpy as np

from pipelines.errors import InputError
from pipelines.inspection import Inspection
from pipelines.scan.label.lookup import Lookup, looking_up
from pipelines.scan.read import PointChunk, ScanSource, open_scan
from pipelines.store.atomic import replacing

DIMENSIONS = {"label": "u1", "ring": "i4", "segment": "u1", "offset_mm": "f4"}
SCALE_M = 1e-4
LARGEST = np.iinfo(np.int32).max


def write_labelled_clouds(inspection: Inspection, folder: Path) -> list[Path]:
    if inspection.scan is None:
        return []
    settings, written = inspection.record.options.scan, []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with looking_up(inspection.scan.result.folder, folder) as lookup:
            inputs = [item.path for item in inspection.record.inputs if item.kind == "scan"]
            for number, path in enumerate(inputs, 1):
                target = folder / f"{path.stem}.labelled.laz"
                if target in written or target.absolute() in inputs:
                    target = folder / f"{path.stem}-{number}.labelled.laz"
                _write(open_scan(path, settings.units, settings.up), lookup, inspection.scan.anchor.origin_ring, target)
                written.append(target)
    except OSError as fault:
        raise InputError(f"The labelled cloud cannot be written to {folder}: {fault.strerror}.") from fault
    return written


def _write(source: ScanSource, lookup: Lookup, first_ring: int, target: Path) -> None:
    pairs = _with_fields(source)
    first = next(pairs)
    header = _header(source, first[0])
    with replacing(target) as draft, laspy.open(draft, "w", header=header, do_compress=True) as writer:
        for chunk, fields in chain([first], pairs):
            records = laspy.PackedPointRecord.zeros(len(chunk.xyz), header.point_format)
            whole = np.rint((source.to_input(chunk.xyz) - header.offsets) / header.scales).clip(-LARGEST, LARGEST)
            labels = lookup.labels(chunk.xyz)
            labels["ring"] = np.where(labels["ring"] < 0, min(-1, first_ring - 1), labels["ring"] + first_ring)
            for name, values in (fields | dict(zip("XYZ", whole.T, strict=True)) | labels).items():
                records.array[name] = values
            writer.write_points(records)
        if header.evlrs:
            writer.write_evlrs(header.evlrs)


def _is_las(source: ScanSource) -> bool:
    return source.path.suffix.lower() in (".las", ".laz")


def _with_fields(source: ScanSource) -> Iterator[tuple[PointChunk, dict[str, np.ndarray]]]:
    """Each chunk with its other fields: all of a LAS file's, and of any other its intensity."""
    if _is_las(source):
        with laspy.open(source.path) as reader:
            for chunk in source.chunks():
                array = reader.read_points(len(chunk.xyz)).array
                yield chunk, {name: array[name] for name in array.dtype.names}
        return
    span = None
    for chunk in source.chunks():
        if chunk.intensity is None:
            yield chunk, {}
            continue
        span = span or _intensity_span(chunk.intensity)
        yield (
            chunk,
            {"intensity": np.rint(np.interp(chunk.intensity, span, (0, 65535))), "input_intensity": chunk.intensity},
        )


def _intensity_span(values: np.ndarray) -> tuple[float, float]:
    """What is stretched over LAS's 16 bits. Whole numbers that fit are left as they are."""
    low, high = float(values.min()), float(values.max())
    return (0, 65535) if low >= 0 and high <= 65535 and (values % 1 == 0).all() else (low, high)


def _header(source: ScanSource, first: PointChunk) -> laspy.LasHeader:
    """With the input's coordinate system, in steps of 0.1 mm or finer from a nearby offset."""
    scales = 10 ** np.floor(np.log10(SCALE_M / np.array(source.unit_m)) + 1e-6)
    near = np.round(np.median(source.to_input(first.xyz), axis=0))
    extra = dict(DIMENSIONS)
    if _is_las(source):
        with laspy.open(source.path) as reader:
            header = deepcopy(reader.header)
        # An index to the input's own bytes would mislead.
        for records in filter(None, (header.vlrs, header.evlrs)):
            records[:] = [record for record in records if record.user_id not in ("copc", "laszip encoded")]
        header.version = max(header.version, laspy.header.Version(1, 2))
        header.remove_extra_dims([name for name in header.point_format.extra_dimension_names if name in extra])
        near = header.offsets + np.round((near - header.offsets) / header.scales) * header.scales
        scales = np.minimum(scales, np.abs(header.scales))
        if (np.abs([header.mins, header.maxs] - near) > LARGEST * scales).any():
            scales, near = header.scales, header.offsets
    else:
        header = laspy.LasHeader(version="1.4", point_format=6)
        extra |= {"input_intensity": "f4"} if first.intensity is not None else {}
    header.scales, header.offsets, header.generating_software = scales, near, "Tunnelscope"
    header.add_extra_dims([laspy.ExtraBytesParams(name, kind) for name, kind in extra.items()])
    return header
