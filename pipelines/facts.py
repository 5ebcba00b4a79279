"""What a synopsis says of an inspection: its extent, its findings, its hazards and what was watched."""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel, ConfigDict

from pipelines import spans
from pipelines.grading import KINDS, Status
from pipelines.inspection import GradedScan, Inspection
from pipelines.limits import Limits
from pipelines.reports.footage import event_words, footage_extent, footage_finding, hazard_words
from pipelines.reports.summary import scan_finding
from pipelines.sources import source_of
from pipelines.store.inspections import Record
from pipelines.store.live import alarms_of
from pipelines.store.workspace import Workspace
from pipelines.video.footage import Footage
from pipelines.video.scenes import Level, worst


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class ScanFacts(_Value):
    """`places` exceed tolerance. `seen` are the stretches whose sections were measured, `measured_m` long in all."""

    start_m: float
    end_m: float
    assumed: bool
    simulated: bool
    rings: int
    places: int
    counts: dict[str, dict[str, int]]
    seen: tuple[tuple[float, float], ...]
    measured_m: float
    finding: str
    status: Status

    @property
    def readings(self) -> int:
        return sum(sum(self.counts[kind].values()) for kind in KINDS)

    @property
    def measured(self) -> int:
        return self.readings - sum(self.counts[kind][Status.NOT_MEASURED] for kind in KINDS)


class FootageFacts(_Value):
    finding: str
    level: Level
    extent: tuple[str, ...]
    duration_s: float = 0.0
    analysed_s: float = 0.0
    running: bool = False


class Hazard(_Value):
    """An event in input `number`. It lies from `from_m` to `to_m`, most likely at `chainage_m`, if that is known."""

    id: str
    number: int
    kind: str
    level: Level
    side: str
    what: str
    chainage_m: float | None
    from_m: float | None
    to_m: float | None
    best_s: float
    start_s: float
    end_s: float


class Watched(_Value):
    """A stretch that input `number` had in view, or passed with no usable picture."""

    number: int
    from_m: float
    to_m: float
    usable: bool


class Facts(_Value):
    simulated: bool = False
    notes: tuple[str, ...] = ()
    outdated: bool = False
    scan: ScanFacts | None = None
    footage: FootageFacts | None = None
    hazards: tuple[Hazard, ...] = ()
    watched: tuple[Watched, ...] = ()


def facts_of(inspection: Inspection) -> Facts:
    everything = inspection.footage
    footage = FootageFacts(
        finding=footage_finding(everything),
        level=worst(item.level for item in everything),
        extent=tuple(footage_extent(everything)),
        duration_s=sum(item.source.duration_s for item in everything),
        analysed_s=sum(item.analysed_s for item in everything),
    )
    return Facts(
        simulated=inspection.simulated,
        notes=tuple(inspection.notes),
        outdated=inspection.outdated,
        scan=_scan_facts(inspection.scan) if inspection.scan else None,
        footage=footage if everything else None,
        hazards=tuple(hazard for item in everything for hazard in _hazards(item)),
        watched=tuple(stretch for item in everything for stretch in _watched(item, inspection.limits)),
    )


def live_facts(workspace: Workspace, record: Record) -> Facts:
    """From its alarms alone: its frames grow without limit, and what it has covered is known when it ends."""
    # Oldest first, so that an event's latest alarm, which is its highest, stands for it.
    alarms = {alarm.event: alarm for _, alarm in sorted(alarms_of(workspace, record.id).items())}
    hazards = tuple(
        Hazard(
            id=alarm.event,
            number=0,
            kind=alarm.kind,
            level=Level(alarm.level),
            side=alarm.side,
            what=hazard_words(alarm.kind, alarm.side, alarm.near),
            chainage_m=None if alarm.from_m is None or alarm.to_m is None else (alarm.from_m + alarm.to_m) / 2,
            from_m=alarm.from_m,
            to_m=alarm.to_m,
            best_s=alarm.time_s,
            start_s=alarm.time_s,
            end_s=alarm.time_s,
        )
        for alarm in alarms.values()
    )
    level = worst([Level.UNKNOWN, *(hazard.level for hazard in hazards)])
    finding = f"Live now: {len(hazards):,} hazard{'s' * (len(hazards) != 1)} so far"
    footage = FootageFacts(finding=finding, level=level, extent=("live now",), running=True)
    return Facts(simulated=source_of(workspace, record, 0).simulated, footage=footage, hazards=hazards)


def views_m(footage: Footage, limits: Limits) -> np.ndarray:
    """The stretch that each frame looks at: ahead, or to both sides where it is not known which way that is."""
    camera_m = footage.chainages_m
    if footage.route is None:
        return np.column_stack([camera_m, camera_m])
    rows = np.searchsorted(footage.route.times_s, footage.times_s).clip(max=len(footage.route.times_s) - 1)
    heading, view_m = footage.route.headings[rows], limits.camera_view_m
    return np.column_stack([camera_m - view_m * (heading <= 0), camera_m + view_m * (heading >= 0)])


def _scan_facts(scan: GradedScan) -> ScanFacts:
    start_m = scan.anchor.origin_m
    end_m = start_m + scan.summary.length_m
    # Section k is metre k of the scan.
    metres = start_m + np.floor(scan.sections.loc[scan.sections["width_m"].notna(), "along_m"].to_numpy(float))
    seen = spans.merged(np.column_stack([metres, np.minimum(metres + 1, end_m)]), slack_m=0.01)
    return ScanFacts(
        start_m=start_m,
        end_m=end_m,
        assumed=scan.anchor.start_chainage_m is None,
        simulated=scan.summary.simulated,
        rings=len(scan.rings),
        places=len(scan.events),
        counts=scan.tally.counts,
        seen=tuple(map(tuple, seen.tolist())),
        measured_m=spans.length_m(seen),
        finding=scan_finding(scan),
        status=Status.EXCEEDS if len(scan.events) else Status.OK if scan.has_steps else Status.NOT_MEASURED,
    )


def _is_placed(footage: Footage) -> bool:
    """An assumed chainage is none to lay beside another inspection's."""
    return footage.route is not None and not footage.route.assumed


def _hazards(footage: Footage) -> Iterator[Hazard]:
    for placed in footage.events:
        event, place = placed.event, placed.place if _is_placed(footage) else None
        yield Hazard(
            id=placed.id,
            number=footage.source.number,
            kind=event.kind,
            level=event.level,
            side=event.best.hazard.seen.side,
            what=event_words(placed)[0],
            chainage_m=place.chainage_m if place else None,
            from_m=place.from_m if place else None,
            to_m=place.to_m if place else None,
            best_s=event.best.time_s,
            start_s=event.start_s,
            end_s=event.end_s,
        )


def _watched(footage: Footage, limits: Limits) -> Iterator[Watched]:
    if footage.route is None or not _is_placed(footage):
        return
    usable = np.array([not graded.frame.unknown for graded in footage.frames], bool)
    passed = [np.sort(footage.route.at([gap.start_s, gap.end_s])) for gap in footage.gaps]
    for stretches, seen in ((views_m(footage, limits)[usable], True), (passed, False)):
        for from_m, to_m in spans.merged(stretches).tolist():
            yield Watched(number=footage.source.number, from_m=from_m, to_m=to_m, usable=seen)
