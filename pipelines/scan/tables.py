"""Writing what was measured as the tables that `result` describes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pipelines.scan.axis import Axis
from pipelines.scan.designs import RingDesign
from pipelines.scan.grid import Grid
from pipelines.scan.joints import Lined
from pipelines.scan.march import LEAST_SEEN
from pipelines.scan.measure import Measured
from pipelines.scan.result import COLUMNS
from pipelines.scan.ring import Edge
from pipelines.scan.robust import wrap
from pipelines.scan.sections import Sections
from pipelines.scan.steps import stacked

EVIDENCE_SCHEMA = pa.schema(
    {"reading": pa.int32(), "across_mm": pa.float32(), "offset_mm": pa.float32(), "used": pa.bool_()}
)
VERTEX_EVERY_DEG = 2
TYPES = {
    **dict.fromkeys(("kind", "design", "reason"), pa.string()),
    **dict.fromkeys(("ring", "reading", "joint"), pa.int64()),
    **dict.fromkeys(("partial", "seen"), pa.bool_()),
}
# Pages read one part of a long table, and this many rings are quick to read.
RINGS_PER_PART = 100


@dataclass(frozen=True)
class Frame:
    """From the unrolled wall back to the input's own coordinates."""

    axis: Axis
    grid: Grid
    to_input: Callable[[np.ndarray], np.ndarray]

    def xyz(self, along_m: np.ndarray, angle: np.ndarray, radius_m: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip("xyz", self.to_input(self.axis.place(along_m, angle, radius_m)).T, strict=True))


def write_table(folder: Path, name: str, parts: Iterable[pd.DataFrame]) -> None:
    """A row group for each part, and the right columns and types even where there are no rows."""
    schema = pa.schema({column: TYPES.get(column, pa.float64()) for column in COLUMNS[name]})
    with pq.ParquetWriter(folder / f"{name}.parquet", schema) as writer:
        for part in parts:
            writer.write(pa.table([pa.array(part[field.name]).cast(field.type) for field in schema], schema=schema))


def write_readings(folder: Path, measured: Iterable[Measured], frame: Frame) -> None:
    (folder / "evidence").mkdir()

    def parts() -> Iterator[pd.DataFrame]:
        first, joints = 0, iter(measured)
        while some := list(islice(joints, 2 * RINGS_PER_PART)):
            table, counts = stacked([joint.readings for joint in some]), [len(it.readings["angle"]) for it in some]
            place = frame.xyz(table["along_m"], table["angle"], frame.grid.radius_m + table["depth_mm"] / 1000)
            _write_evidence(folder / "evidence" / f"{first}.parquet", some, first)
            yield pd.DataFrame(table | place).assign(
                kind=np.repeat([joint.kind for joint in some], counts),
                ring=np.repeat([joint.ring for joint in some], counts),
                reading=first + np.arange(sum(counts)),
                angle_deg=np.degrees(table["angle"]),
            )
            first += sum(counts)

    write_table(folder, "readings", parts())


def _write_evidence(path: Path, measured: list[Measured], first: int) -> None:
    with pq.ParquetWriter(path, EVIDENCE_SCHEMA, use_dictionary=["reading"]) as writer:
        for joint in measured:
            readings, points = joint.readings, joint.evidence
            offset = points["depth_mm"] - readings["depth_mm"].astype(np.float32)[points["spot"]]
            used = points["used"] & np.isfinite(readings["step_mm"])[points["spot"]]
            writer.write(pa.table([first + points["spot"], points["across_mm"], offset, used], schema=EVIDENCE_SCHEMA))
            first += len(readings["step_mm"])


def section_table(sections: Sections, frame: Frame) -> pd.DataFrame:
    """Width and height are those of the open space: from the track bed to the crown."""
    # A sliver at the end holds too little to be a section.
    count = max(int(frame.axis.length_m + 0.75), 1)
    along = (np.arange(count) + np.minimum(np.arange(count) + 1, frame.axis.length_m)) / 2
    middle, size, radius = np.zeros((count, 2)), np.full((count, 2), np.nan), np.full(count, np.nan)
    for k, outline in enumerate(sections.outlines[:count]):
        if outline.seen >= LEAST_SEEN:
            size[k] = np.diff(outline.box, axis=0)[0]
        if sections.circular[k] and outline.ellipse is not None:
            middle[k], radius[k] = outline.middle, outline.ellipse[0]
    columns = {"along_m": along, "radius_m": radius, "width_m": size[:, 0], "height_m": size[:, 1]}
    return pd.DataFrame(columns | frame.xyz(along, np.arctan2(*middle.T), np.hypot(*middle.T)))


def ring_table(rings: Sequence[tuple[Lined, Edge]], design: RingDesign | None, frame: Frame) -> pd.DataFrame:
    """Diameters and ovality are those of the ellipse that best fits the ring's face."""
    start, found, ellipses = zip(
        *((edge.face.along_m, own.ring, own.shell.ellipse) for own, edge in rings), strict=True
    )
    end = np.array([start[k + 1] if ring.high.is_joint else ring.high.along_m for k, ring in enumerate(found)])
    partial = np.array([not (ring.low.is_joint and ring.high.is_joint) for ring in found])
    seen = np.array([ring.low.seen and ring.high.seen for ring in found])
    key = np.array([ring.key_angle for ring in found], float)
    size, up, right, tall, askew = np.array([np.full(5, np.nan) if own is None else own for own in ellipses]).T / 1000
    radius, (up, right) = frame.grid.radius_m + size, np.nan_to_num([up, right])
    nominal_m = design.diameter_m if design else 2 * frame.grid.radius_m
    middle = (start + end) / 2
    columns = {
        "ring": np.arange(len(rings)),
        "along_m": middle,
        "start_m": start,
        "end_m": end,
        "width_m": np.where(seen, end - start, np.nan),
        "partial": partial,
        "design": np.where(np.isfinite(key), design.name if design else "", ""),
        "key_angle_deg": np.degrees(key),
        "horizontal_diameter_m": 2 * (radius - tall),
        "vertical_diameter_m": 2 * (radius + tall),
        "ovality_permille": 4000 * np.hypot(tall, askew) / nominal_m,
    }
    return pd.DataFrame(columns | frame.xyz(middle, np.arctan2(right, up), np.hypot(right, up)))


def joint_table(rings: Sequence[tuple[Lined, Edge]], grid: Grid) -> Iterator[pd.DataFrame]:
    for first in range(0, len(rings), RINGS_PER_PART):
        yield _joint_lines(rings, range(first, min(first + RINGS_PER_PART, len(rings))), grid)


def _joint_lines(rings: Sequence[tuple[Lined, Edge]], numbers: range, grid: Grid) -> pd.DataFrame:
    angles = np.radians(np.arange(-179, 180, VERTEX_EVERY_DEG))
    columns = grid.column(angles)
    lines = [np.empty((5, 0))]
    for k in numbers:
        own, edge = rings[k]
        ring = own.ring
        if ring.low.is_joint:
            lines.append(np.array(np.broadcast_arrays(k, 0, edge.along_m[columns], angles, edge.placed[columns])))
        for seam in sorted((seam for seam in ring.seams if seam.number), key=lambda seam: seam.number):
            along = np.array([face.at(np.array(seam.angle)) for face in (ring.low, ring.high)])
            angle = wrap(seam.angle + seam.lean * (along - ring.middle_m) / grid.radius_m)
            lines.append(np.array(np.broadcast_arrays(k, seam.number, along, angle, seam.seen)))
    number, joint, along, angle, seen = np.concatenate(lines, axis=1)
    place = {"along_m": along, "angle_deg": np.degrees(angle), "seen": seen}
    return pd.DataFrame({"kind": np.where(joint, "intra", "inter"), "ring": number, "joint": joint} | place)
