"""A stored inspection as users see it: anchored, and graded against today's limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from pipelines.along import AlongTable
from pipelines.chainage import Anchor
from pipelines.errors import TunnelscopeError
from pipelines.grading import KINDS, Status, Tally, grade_readings, worst_first
from pipelines.limits import Limits
from pipelines.rejections import REJECTED, without_rejected
from pipelines.scan import result as scan_result
from pipelines.scan.centre_line import CentreLine
from pipelines.scan.result import ScanResult, ScanSummary
from pipelines.scan.stage import SCAN_STAGE
from pipelines.sources import footage_numbers, source_of
from pipelines.store.cache import is_cached
from pipelines.store.corrections import Rejection, standing
from pipelines.store.inspections import Record
from pipelines.store.workspace import Workspace
from pipelines.video.footage import Footage
from pipelines.video.frames import read_frames
from pipelines.video.result import HAZARDS_VERSION
from pipelines.video.stages import HAZARDS_STAGE
from serving.catalogue import SEGMENTER

# However a ring's face leans, its readings lie within this of it.
FACE_REACH_M = 0.5
# Graded together, so that memory does not grow with a scan's length.
RINGS_AT_ONCE = 2000


class ResultsUnavailableError(TunnelscopeError):
    """An inspection's cached results are gone or unreadable. Analysing it again brings them back."""


@dataclass(frozen=True)
class Coverage:
    """How many readings of one kind there are, and how many of them have a value."""

    readings: int
    measured: int

    @property
    def share(self) -> float | None:
        return self.measured / self.readings if self.readings else None


@dataclass(frozen=True, eq=False)
class GradedScan:
    """The tables of `ScanResult` with `chainage_m` added, `ring` as users number it, and the columns of `grading`.

    Each is read when it is first asked for. `known` is a tally kept from before, which spares reading every reading.
    """

    result: ScanResult
    summary: ScanSummary
    anchor: Anchor
    limits: Limits
    rejections: tuple[Rejection, ...] = ()
    known: Tally | None = None

    @classmethod
    def read(
        cls,
        result: ScanResult,
        anchor: Anchor,
        limits: Limits,
        rejections: Sequence[Rejection] = (),
        tally: Tally | None = None,
    ) -> "GradedScan":
        return cls(result, result.summary(), anchor, limits, tuple(rejections), tally)

    @cached_property
    def tally(self) -> Tally:
        if self.known:
            return self.known
        rings = _anchored(self.result.table("rings"), self.anchor)
        parts = [rings.iloc[first : first + RINGS_AT_ONCE] for first in range(0, len(rings), RINGS_AT_ONCE)]
        if len(parts) <= 1:
            return Tally.of(rings, self.readings, self.limits)
        return Tally.joined([Tally.of(part, self._readings_in(part), self.limits) for part in parts])

    @property
    def rings(self) -> pd.DataFrame:
        return self.tally.rings

    @property
    def events(self) -> pd.DataFrame:
        return self.tally.events

    @cached_property
    def sections(self) -> pd.DataFrame:
        return _anchored(self.result.table("sections"), self.anchor)

    @cached_property
    def readings(self) -> pd.DataFrame:
        """All of them, which in a long scan are millions."""
        return self._graded(self.result.table("readings"))

    def readings_between(self, start_m: float, end_m: float) -> pd.DataFrame:
        """Between two values of `along_m`."""
        return self._graded(self._readings_along.between(start_m, end_m))

    def readings_of(self, ring: int) -> pd.DataFrame:
        """Worst first."""
        return worst_first(self._readings_in(self.rings[self.rings["ring"] == ring]))

    def coverage(self, kind: str) -> Coverage:
        counts = self.tally.counts[kind]
        return Coverage(sum(counts.values()), sum(counts.values()) - counts[Status.NOT_MEASURED])

    def largest_step(self, kind: str) -> pd.Series | None:
        """The reading, or None where none of this kind was measured."""
        own = self.tally.largest[self.tally.largest["kind"] == kind]
        return own.iloc[0] if len(own) else None

    def reasons(self) -> dict[str, int]:
        """How many readings are missing for each reason, commonest first."""
        return self.tally.reasons

    def joints(self) -> pd.DataFrame:
        return _anchored(self.result.table("joints"), self.anchor)

    def joints_between(self, start_m: float, end_m: float) -> pd.DataFrame:
        """The vertices between two values of `along_m`."""
        return _anchored(self._joints_along.between(start_m, end_m), self.anchor)

    def cloud(self, start_m: float, end_m: float) -> pd.DataFrame:
        """Between two values of `along_m`. `ring` is missing for points in none."""
        cloud = self.result.cloud(start_m, end_m)
        return _anchored(cloud.assign(ring=cloud["ring"].astype("Int64").mask(cloud["ring"] < 0)), self.anchor)

    @property
    def has_steps(self) -> bool:
        return any(self.coverage(kind).measured for kind in KINDS)

    def _readings_in(self, rings: pd.DataFrame) -> pd.DataFrame:
        near = self.readings_between(rings["start_m"].min() - FACE_REACH_M, rings["end_m"].max() + FACE_REACH_M)
        return near[near["ring"].isin(rings["ring"])]

    @cached_property
    def _readings_along(self) -> AlongTable:
        return AlongTable(self.result.folder / "readings.parquet")

    @cached_property
    def _joints_along(self) -> AlongTable:
        return AlongTable(self.result.folder / "joints.parquet")

    def _graded(self, readings: pd.DataFrame) -> pd.DataFrame:
        if self.rejections:
            readings = without_rejected(readings, self.rejections, CentreLine.read(self.result.folder))
        return grade_readings(_anchored(readings, self.anchor), self.limits)


@dataclass(frozen=True, eq=False)
class Inspection:
    """`notes` are plain sentences on what is assumed, missing or not analysed; users should see each one."""

    record: Record
    limits: Limits
    scan: GradedScan | None
    footage: tuple[Footage, ...]

    @property
    def simulated(self) -> bool:
        """Whether any part of it is."""
        return (self.scan is not None and self.scan.summary.simulated) or any(f.source.simulated for f in self.footage)

    @property
    def outdated(self) -> bool:
        """Whether analysing it again could give another result."""
        versions = {SCAN_STAGE: scan_result.VERSION, HAZARDS_STAGE: HAZARDS_VERSION}
        stages = (result.stage for result in self.record.results)
        models = {footage.source.model for footage in self.footage if footage.source.kind != "live"}
        return any(stage.version != versions.get(stage.name, stage.version) for stage in stages) or any(
            model != SEGMENTER.version() for model in models
        )

    def ring_at(self, chainage_m: float) -> int | None:
        """None outside the scan's rings, and where its chainage is only assumed, and so is not the footage's."""
        placed = {footage.source.number for footage in self.footage if footage.route}
        by_rings = bool(placed) and placed <= set(self.record.pinned)
        if self.scan is None or (self.record.anchor.start_chainage_m is None and not by_rings):
            return None
        rings, along_m = self.scan.rings, chainage_m - self.scan.anchor.origin_m
        holding = rings.loc[(rings["start_m"] <= along_m) & (along_m < rings["end_m"]), "ring"]
        return int(holding.iloc[0]) if len(holding) else None

    @property
    def notes(self) -> list[str]:
        return self.general_notes + [f"{item.source.name}: {note}" for item in self.footage for note in item.notes]

    @property
    def general_notes(self) -> list[str]:
        """Those that are not about one piece of footage."""
        notes = [*self.record.options.left_out, *(self.scan.summary.notes if self.scan else ())]
        if self.record.awaits_measuring:
            notes.append("Corrections have been made that these results do not show yet. Measure the scan again.")
        if edits := len(self.record.options.scan.joints):
            notes.append(f"Joints moved, added or removed by hand: {edits:,}.")
        if self.scan and (rejected := self.scan.reasons().get(REJECTED)):
            notes.append(f"Readings rejected by hand: {rejected:,}. They count as not measured.")
        if self.outdated:
            notes.append(
                "Another version of Tunnelscope or its weights made this. Analyse it again for today's result."
            )
        if self.scan and self.record.anchor.start_chainage_m is None:
            notes.append("Chainage is assumed: it starts at K0+000.0 at the scan's lower end.")
        if self.scan and len(self.scan.rings) and self.record.anchor.first_ring is None:
            notes.append("Ring numbers are assumed: they start at 1 at the scan's lower end.")
        return notes


def limits_for(workspace: Workspace, record: Record) -> Limits:
    return record.options.limits or workspace.limits()


def read_inspection(workspace: Workspace, record: Record, limits: Limits, tally: Tally | None = None) -> Inspection:
    """With the scan's `tally` from an earlier reading, its files are neither checked nor read whole."""
    stages = [result.stage for result in record.results if not (tally and result.stage.name == SCAN_STAGE)]
    if not all(is_cached(workspace, stage, quick=True) for stage in stages):
        raise ResultsUnavailableError("The stored results are missing or damaged. Analyse the inspection again.")
    try:
        scan = None
        if stage := record.stages.get((SCAN_STAGE, None)):
            rejections = standing(record.corrections, Rejection)
            scan = GradedScan.read(ScanResult(stage.folder(workspace)), record.anchor, limits, rejections, tally)
            _ = scan.tally  # a table that cannot be read is found here, and not by a page
        sources = (source_of(workspace, record, number) for number in footage_numbers(record))
        footage = tuple(Footage.of(it, read_frames(it.folder), record.placements[it.number], limits) for it in sources)
    except (OSError, KeyError, ValueError) as fault:
        if record.inputs[0].kind == "live":
            raise TunnelscopeError(
                f"The live run in {record.inputs[0].path} cannot be read. Restore that folder from a backup."
            ) from fault
        raise ResultsUnavailableError(
            "The stored results cannot be read by this version of Tunnelscope. Analyse the inspection again."
        ) from fault
    return Inspection(record, limits, scan, footage)


def _anchored(table: pd.DataFrame, anchor: Anchor) -> pd.DataFrame:
    table = table.assign(chainage_m=table["along_m"].astype(float) + anchor.origin_m)
    if "ring" in table:
        # Stored as a narrow integer, which a real ring number may overflow.
        ring = table["ring"].astype("Int64") if table["ring"].hasnans else table["ring"].astype("int64")
        table["ring"] = ring + anchor.origin_ring
    return table
