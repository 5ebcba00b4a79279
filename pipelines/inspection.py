"""A stored inspection as users see it: anchored, and graded against today's limits."""

from dataclasses import dataclass

import pandas as pd

from pipelines.chainage import Anchor
from pipelines.errors import TunnelscopeError
from pipelines.grading import KINDS, Status, grade_readings, grade_rings, step_events, worst_first
from pipelines.limits import Limits
from pipelines.scan import result as scan_result
from pipelines.scan.result import ScanResult, ScanSummary
from pipelines.scan.stage import SCAN_STAGE
from pipelines.sources import footage_numbers, source_of
from pipelines.store.cache import is_cached
from pipelines.store.inspections import Record
from pipelines.store.workspace import Workspace
from pipelines.video.footage import Footage
from pipelines.video.frames import read_frames
from pipelines.video.result import HAZARDS_VERSION
from pipelines.video.stages import HAZARDS_STAGE
from serving.catalogue import SEGMENTER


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
    """The tables of `ScanResult` with `chainage_m` added, `ring` as users number it, and the columns of `grading`."""

    result: ScanResult
    summary: ScanSummary
    anchor: Anchor
    limits: Limits
    sections: pd.DataFrame
    rings: pd.DataFrame
    readings: pd.DataFrame
    events: pd.DataFrame

    @classmethod
    def read(cls, result: ScanResult, anchor: Anchor, limits: Limits) -> "GradedScan":
        sections, rings, readings = (
            _anchored(result.table(name), anchor) for name in ("sections", "rings", "readings")
        )
        readings = grade_readings(readings, limits)
        rings = grade_rings(rings, readings, limits)
        return cls(result, result.summary(), anchor, limits, sections, rings, readings, step_events(readings))

    def coverage(self, kind: str) -> Coverage:
        status = self.readings.loc[self.readings["kind"] == kind, "status"]
        return Coverage(len(status), int((status != Status.NOT_MEASURED).sum()))

    def largest_step(self, kind: str) -> pd.Series | None:
        """The reading, or None where none of this kind was measured."""
        size_mm = self.readings["step_mm"].abs().where(self.readings["kind"] == kind)
        return self.readings.iloc[int(size_mm.argmax())] if size_mm.notna().any() else None

    def readings_of(self, ring: int) -> pd.DataFrame:
        """Worst first."""
        return worst_first(self.readings[self.readings["ring"] == ring])

    def reasons(self) -> dict[str, int]:
        """How many readings are missing for each reason, commonest first."""
        counts = self.readings.loc[self.readings["status"] == Status.NOT_MEASURED, "reason"].value_counts()
        return {str(reason): int(count) for reason, count in counts.items() if count}

    def joints(self) -> pd.DataFrame:
        return _anchored(self.result.table("joints"), self.anchor)

    def cloud(self, start_m: float, end_m: float) -> pd.DataFrame:
        """Between two values of `along_m`. `ring` is missing for points in none."""
        cloud = self.result.cloud(start_m, end_m)
        return _anchored(cloud.assign(ring=cloud["ring"].astype("Int64").mask(cloud["ring"] < 0)), self.anchor)

    @property
    def has_steps(self) -> bool:
        return any(self.coverage(kind).measured for kind in KINDS)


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
        if self.scan is None or self.record.anchor.start_chainage_m is None:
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
        notes = list(self.scan.summary.notes) if self.scan else []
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


def read_inspection(workspace: Workspace, record: Record, limits: Limits) -> Inspection:
    if not all(is_cached(workspace, result.stage) for result in record.results):
        raise ResultsUnavailableError("The stored results are missing or damaged. Analyse the inspection again.")
    try:
        stage = record.stages.get((SCAN_STAGE, None))
        scan = GradedScan.read(ScanResult(stage.folder(workspace)), record.anchor, limits) if stage else None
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
