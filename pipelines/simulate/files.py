"""Write a simulated scan as LAS or LAZ, with its truth beside it."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import laspy
import numpy as np

from pipelines.errors import InputError
from pipelines.scan.designs import RingDesign
from pipelines.simulate.scan import SimulatedScan, scan_chunks
from pipelines.simulate.scene import build_scene
from pipelines.simulate.spec import TunnelSpec
from pipelines.simulate.truth import Table, Truth, describe_scene

SYSTEM_IDENTIFIER = "SIMULATED"
SCALE_M = 1e-4
TRUTH_VERSION = 1
# LAS holds intensity as 16 bits without a sign: (add, then multiply by).
LAS_INTENSITY = {"reflectance": (0, 65535), "raw": (0, 1), "decibel": (40, 100), "signed": (2048, 1), "byte": (0, 1)}


def truth_path(scan_path: Path) -> Path:
    return scan_path.with_suffix(".truth.json")


def write_scan(spec: TunnelSpec, path: Path, progress: Callable[[float], None] = lambda share: None) -> Truth:
    """Write in bounded memory, calling `progress` with the share done. A failure leaves no scan behind.

    Classes go in `classification`, and rings and segments in the extra dimensions `true_ring` and `true_segment`.
    """
    if path.suffix.lower() not in (".las", ".laz"):
        raise InputError(f"{path.name} cannot hold a simulated scan. Give a name that ends in .las or .laz.")
    truth = describe_scene(build_scene(spec))
    header = laspy.LasHeader(version="1.4", point_format=0)
    header.add_extra_dims([laspy.ExtraBytesParams("true_ring", "i2"), laspy.ExtraBytesParams("true_segment", "u1")])
    header.system_identifier, header.generating_software = SYSTEM_IDENTIFIER, "Tunnelscope"
    header.scales, header.offsets = np.full(3, SCALE_M), np.round(spec.origin_m)
    unfinished = path.with_name(path.name + ".part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with laspy.open(unfinished, "w", header=header, do_compress=path.suffix.lower() == ".laz") as writer:
                for chunk in scan_chunks(truth, progress=progress):
                    writer.write_points(_records(chunk, header))
            _write_truth(truth, truth_path(path))
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
    except OSError as fault:
        raise InputError(f"{path} cannot be written: {fault.strerror}. Choose a writable folder with room.") from fault
    return truth


def read_truth(scan_path: Path) -> Truth:
    """The truth of a written scan, rebuilt from the spec saved beside it."""
    path = truth_path(scan_path)
    try:
        document = json.loads(path.read_text(encoding="utf-8"))
        if document["version"] != TRUTH_VERSION:
            raise ValueError("another version of the simulator wrote it")
        spec, design = document["spec"], document["spec"]["design"]
        design = RingDesign(**design | {"segment_angles_deg": tuple(design["segment_angles_deg"])})
        spec = TunnelSpec(**spec | {"design": design, "origin_m": tuple(spec["origin_m"])})
    except (OSError, ValueError, KeyError, TypeError) as fault:
        raise InputError(f"{path.name} is not a usable truth file: {fault}. Simulate the scan again.") from fault
    return describe_scene(build_scene(spec))


def _records(chunk: SimulatedScan, header: laspy.LasHeader) -> laspy.PackedPointRecord:
    records = laspy.PackedPointRecord.zeros(len(chunk.xyz), header.point_format)
    for axis, name in enumerate("XYZ"):
        records.array[name] = np.rint((chunk.xyz[:, axis] - header.offsets[axis]) / SCALE_M)
    if chunk.intensity is not None:
        add, multiply = LAS_INTENSITY[chunk.truth.spec.intensity]
        records.array["intensity"] = np.rint((chunk.intensity + add) * multiply)
    records["classification"], records["true_ring"], records["true_segment"] = chunk.label, chunk.ring, chunk.segment
    records["return_number"] = records["number_of_returns"] = np.ones(len(chunk.xyz), np.uint8)
    return records


def _write_truth(truth: Truth, path: Path) -> None:
    def plain(table: Table) -> dict[str, list[object]]:
        return {name: (c.round(5) if c.dtype.kind == "f" else c).tolist() for name, c in table.items()}

    tables = {"rings": truth.rings, "joints": truth.joint_lines(), "pockets": truth.pockets}
    document = {"version": TRUTH_VERSION, "spec": asdict(truth.spec)} | {name: plain(t) for name, t in tables.items()}
    path.write_text(json.dumps(document), encoding="utf-8")
