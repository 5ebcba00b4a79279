"""A recording, picture or live run as users see it: graded against today's limits, and placed along the tunnel."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pipelines.describe.correct import report_on
from pipelines.describe.journal import journal_size, read_journal
from pipelines.describe.moments import due_frames
from pipelines.describe.report import SceneReport
from pipelines.limits import Limits
from pipelines.video.events import Event, event_id, events_in_picture, track
from pipelines.video.frames import STAMP_SLACK_S, Frame, Unknown
from pipelines.video.positions import Place, Placement, Route
from pipelines.video.result import Source
from pipelines.video.scenes import Graded, Level, grade, worst

# A usable frame speaks for the time up to the next one, but for no more than two turns or this long.
LONGEST_HOLD_S = 2.0


@dataclass(frozen=True)
class Stretch:
    """Time in which every frame has one level; `unknown` gives the reason where that is unknown."""

    start_s: float
    end_s: float
    level: Level
    unknown: Unknown | None


@dataclass(frozen=True)
class PlacedEvent:
    id: str
    event: Event
    place: Place | None


@dataclass(frozen=True, eq=False)
class Footage:
    source: Source
    placement: Placement
    route: Route | None
    frames: tuple[Graded, ...]
    events: tuple[PlacedEvent, ...]
    stretches: tuple[Stretch, ...]
    _reports: dict[int, tuple[SceneReport, ...]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, source: Source, frames: Sequence[Frame], placement: Placement, limits: Limits) -> "Footage":
        graded = tuple(grade(frame, limits) for frame in frames)
        events = events_in_picture(graded[0]) if source.kind == "picture" else track(graded, limits)
        route = placement.route(source.duration_s, source.odometry)
        placed = tuple(place_event(event, source.number, route, limits) for event in events)
        return cls(source, placement, route, graded, placed, _stretches(graded, source))

    @cached_property
    def times_s(self) -> np.ndarray:
        return np.array([graded.frame.time_s for graded in self.frames])

    @cached_property
    def chainages_m(self) -> np.ndarray:
        """The camera's, at each frame. NaN where it is not known."""
        return self.route.at(self.times_s) if self.route else np.full(len(self.frames), np.nan)

    @cached_property
    def usable_frames(self) -> int:
        return sum(not graded.frame.unknown for graded in self.frames)

    @cached_property
    def reported_frames(self) -> list[Graded]:
        return due_frames(self.frames, (placed.event for placed in self.events)) if self.source.described else []

    @property
    def reports(self) -> tuple[SceneReport, ...]:
        """One for each of `reported_frames`. Answers arrive after the inspection is stored, and show at once."""
        size = journal_size(self.source.folder)
        if (reports := self._reports.get(size)) is None:
            said = read_journal(self.source.folder)
            reports = tuple(report_on(graded, said.get(graded.frame.time_s)) for graded in self.reported_frames)
            self._reports.clear()
            self._reports[size] = reports
        return reports

    def report_at(self, time_s: float) -> SceneReport | None:
        """The last one up to that moment."""
        reports = self.reports
        after = bisect_right(reports, time_s + STAMP_SLACK_S, key=lambda report: report.time_s)
        return reports[after - 1] if after else None

    @property
    def gaps(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch.unknown]

    @property
    def analysed_s(self) -> float:
        return sum(stretch.end_s - stretch.start_s for stretch in self.stretches if not stretch.unknown)

    @property
    def level(self) -> Level:
        """The worst event's. With none, it is `none` only if all of the footage was usable."""
        unseen = [Level.UNKNOWN] if self.gaps or not self.usable_frames else []
        return worst([*unseen, *(placed.event.level for placed in self.events)])

    @cached_property
    def brief_sightings(self) -> int:
        """Frames with a hazard that is in no event."""
        covered = {kind: np.zeros(len(self.frames), bool) for kind in {placed.event.kind for placed in self.events}}
        for event in (placed.event for placed in self.events):
            first, last = np.searchsorted(self.times_s, (event.start_s, event.end_s))
            covered[event.kind][first : last + 1] = True
        return sum(
            any(hazard.seen.kind not in covered or not covered[hazard.seen.kind][index] for hazard in graded.hazards)
            for index, graded in enumerate(self.frames)
        )

    @property
    def notes(self) -> list[str]:
        """Plain sentences on what is missing; users should see each one."""
        notes = list(self.source.notes)
        for reason in Unknown:
            if gaps := [gap for gap in self.gaps if gap.unknown == reason]:
                lasting = f" for {sum(gap.end_s - gap.start_s for gap in gaps):,.1f} s"
                notes.append(f"{reason.words}{lasting * (self.source.kind != 'picture')}. Hazards there are unknown.")
        if brief := self.brief_sightings:
            frames = "1 frame shows" if brief == 1 else f"{brief:,} frames show"
            notes.append(f"{frames} a hazard too briefly to make an event.")
        for fault, count in Counter(report.fault for report in self.reports if report.fault).items():
            reports = "1 scene report is" if count == 1 else f"{count:,} scene reports are"
            again = "The next start of `serve` or `watch`" if self.source.kind == "live" else "The next analysis"
            notes.append(f"{reports} from the masks alone. {fault} {again} tries again.")
        notes += self.placement.notes(self.source.odometry)
        if self.route and (outside := int(np.isnan(self.chainages_m).sum())):
            notes.append(f"The position log does not cover {outside:,} of its frames, which have no chainage.")
        return notes


def place_event(event: Event, number: int, route: Route | None, limits: Limits) -> PlacedEvent:
    place = route.place(event.start_s, event.end_s, event.best.time_s, limits.camera_view_m) if route else None
    return PlacedEvent(event_id(event, number), event, place)


def _stretches(frames: Sequence[Graded], source: Source) -> tuple[Stretch, ...]:
    """From 0 to the stated end, without holes."""
    if source.kind == "picture":
        return (Stretch(0, 0, frames[0].level, frames[0].frame.unknown),)
    stretches: list[Stretch] = []

    def extend(end_s: float, level: Level, unknown: Unknown | None) -> None:
        start_s = stretches[-1].end_s if stretches else 0.0
        if end_s > start_s:
            if stretches and (stretches[-1].level, stretches[-1].unknown) == (level, unknown):
                start_s = stretches.pop().start_s
            stretches.append(Stretch(start_s, end_s, level, unknown))

    hold_s = max(2 / source.fps, LONGEST_HOLD_S)
    times_s = [*(graded.frame.time_s for graded in frames), source.read_s]
    for graded, next_s in zip(frames, times_s[1:], strict=True):
        extend(graded.frame.time_s, Level.UNKNOWN, Unknown.NOT_ANALYSED)
        end_s = next_s if graded.frame.unknown else min(next_s, graded.frame.time_s + hold_s)
        extend(end_s, graded.level, graded.frame.unknown)
    extend(source.duration_s, Level.UNKNOWN, Unknown.NOT_ANALYSED)
    return tuple(stretches)
