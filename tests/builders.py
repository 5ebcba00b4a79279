"""Small inputs for tests."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd

from pipelines.scan.designs import shipped_designs
from pipelines.scan.result import COLUMNS, ScanResult, ScanSummary

RING_WIDTH_M = 1.2
# For `random_spec(1, **METRO)`: six plain rings, with steps over tolerance.
METRO = {
    **{"scanner": "trolley", "intensity": "reflectance", "noise_mm": 0.5, "spacing_mm": 7.0, "length_m": 7.0},
    **{"design": "5.5x1.2-key22.5", "key_layout": "staggered", "groove": "square", "pockets": "both"},
    **{"grouted_share": 0.0, "hidden_joint": False, "clutter": 1.0, "people": 0},
    **{"ring_shift_mm": 1.5, "segment_step_mm": 2.5, "ovality_permille": 5.0, "defect_share": 0.5},
}


def write_video(path, codec="libx264", size=(96, 64), pixels="yuv420p", rotation=0, times_s=None, options=None):
    """A grey picture whose top left quarter, as stored, is red. Ten frames in a second unless `times_s` is given."""
    width, height = size
    with av.open(str(path), "w", container_options=options or {}) as container:
        stream = container.add_stream(codec, rate=10, options={"x265-params": "log-level=none"})
        stream.width, stream.height, stream.pix_fmt = width, height, pixels
        stream.codec_context.time_base = Fraction(1, 10)
        if rotation:
            stream.set_display_rotation(rotation)
        rng = np.random.default_rng(0)
        for time_s in np.arange(10) / 10 if times_s is None else times_s:
            picture = rng.integers(100, 140, (height, width, 3), np.uint8)
            picture[: height // 2, : width // 2] = (255, 0, 0)
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = round(time_s * 10), Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def readings(steps_mm: Sequence[float], kind="inter", ring=1, joint=0, angles_deg=None, sigma_mm=0.1) -> pd.DataFrame:
    """One joint's readings, 5 degrees apart from the crown. NaN is one that was not measured."""
    steps = np.array(steps_mm, float)
    table = pd.DataFrame(
        {
            "reading": np.arange(len(steps)),
            "kind": kind,
            "ring": ring,
            "joint": joint,
            "along_m": ring * RING_WIDTH_M,
            "angle_deg": 5.0 * np.arange(len(steps)) if angles_deg is None else np.array(angles_deg, float),
            "step_mm": steps,
            "sigma_mm": np.where(np.isnan(steps), np.nan, sigma_mm),
            "reason": np.where(np.isnan(steps), "hidden", ""),
        }
    )
    return table.reindex(columns=list(COLUMNS["readings"]))


def joined(*joints: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat(joints, ignore_index=True)
    return table.assign(reading=table.index)


def rings(count: int, **columns) -> pd.DataFrame:
    start_m = RING_WIDTH_M * np.arange(count)
    table = pd.DataFrame({"ring": np.arange(count, dtype=np.int16), "start_m": start_m, "partial": False})
    table = table.assign(end_m=start_m + RING_WIDTH_M, along_m=start_m + RING_WIDTH_M / 2, **columns)
    return table.reindex(columns=list(COLUMNS["rings"]))


def scan_result(folder: Path, ring_table: pd.DataFrame, reading_table: pd.DataFrame) -> ScanResult:
    """The tables of a measured scan, for what reads them. It has no cloud, wall or evidence."""
    folder.mkdir(exist_ok=True)
    length_m = RING_WIDTH_M * max(len(ring_table), 1)
    sections = pd.DataFrame({"along_m": np.arange(0.5, length_m), "width_m": 5.5, "height_m": 4.7})
    sections.reindex(columns=list(COLUMNS["sections"])).to_parquet(folder / "sections.parquet")
    ring_table.to_parquet(folder / "rings.parquet")
    reading_table.to_parquet(folder / "readings.parquet")
    summary = ScanSummary(
        points=1000,
        points_left_out=0,
        length_m=length_m,
        radius_m=2.75,
        spacing_mm=5,
        has_intensity=False,
        simulated=True,
        design=shipped_designs()[0] if len(ring_table) else None,
        design_inferred=False,
        labeller="geometry",
        notes=(),
        seconds={},
    )
    (folder / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")
    return ScanResult(folder)


def snapshot(folder: Path) -> dict[str, bytes]:
    """Every file under a folder, to show that nothing changed."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
