"""Sightings grouped into events, so that one fire is one alarm and one odd frame is none.

Recordings and live runs share this, a frame at a time, so a stored run regrades to the alarms that it raised.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pipelines.limits import Limits
from pipelines.video.scenes import ALARM_LEVELS, Graded, Hazard, Level, worst

# A hazard must be in this share of the frames since it first showed. Flames flicker, and so does detection.
LEAST_SHARE = 0.5
# Unusable frames do not end an event, since a fire can wash the picture out. But after this long the robot may be
# somewhere else, and what it then sees deserves an alarm of its own.
LONGEST_BLIND_S = 60.0
# So that 0.3 - 0.1 counts as 0.2.
ROUNDING_S = 1e-6


@dataclass(frozen=True, slots=True)
class Sighting:
    time_s: float
    hazard: Hazard

    @property
    def merit(self) -> tuple[int, float]:
        """The best evidence is the gravest, and then the largest and surest."""
        return self.hazard.level.rank, self.hazard.seen.pixels * self.hazard.seen.score


@dataclass(frozen=True)
class Event:
    """One class of hazard, from its first sighting to its last. Leaving the picture does not mean that it cleared."""

    kind: str
    level: Level
    start_s: float
    end_s: float
    frames: int
    best: Sighting

    @classmethod
    def of(cls, level: Level, sightings: list[Sighting]) -> "Event":
        best = max(sightings, key=lambda sighting: sighting.merit)
        return cls(best.hazard.seen.kind, level, sightings[0].time_s, sightings[-1].time_s, len(sightings), best)


class _Streak:
    """The latest frames, back to the first sighting that is still followed by enough others."""

    def __init__(self) -> None:
        self._frames: deque[Sighting | None] = deque()

    def confirm(self, sighting: Sighting | None, lasting_s: float) -> list[Sighting]:
        """Add a usable frame. Returns the sightings once they have lasted, in two frames or more, and starts afresh."""
        frames = self._frames
        frames.append(sighting)
        while frames and (frames[0] is None or frames.count(None) > (1 - LEAST_SHARE) * len(frames)):
            frames.popleft()
        seen = [item for item in frames if item]
        if len(seen) < 2 or seen[-1].time_s - seen[0].time_s < lasting_s - ROUNDING_S:
            return []
        frames.clear()
        return seen


class Tracker:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._ended: list[Event] = []
        self._open: dict[str, Event] = {}
        self._unseen_s: dict[str, float] = {}
        self._streaks: dict[str, dict[Level, _Streak]] = defaultdict(lambda: defaultdict(_Streak))
        self._previous_s = 0.0

    def events(self) -> list[Event]:
        """Earliest first."""
        return sorted([*self._ended, *self._open.values()], key=lambda event: (event.start_s, event.kind))

    def is_open(self, kind: str) -> bool:
        return kind in self._open

    def feed(self, graded: Graded) -> list[Event]:
        """Returns the events that this frame opens, or raises to a higher level."""
        time_s, usable = graded.frame.time_s, not graded.frame.unknown
        sightings = _best_by_kind(graded)
        for kind, event in list(self._open.items()):
            if sighting := sightings.get(kind):
                best = max(event.best, sighting, key=lambda item: item.merit)
                self._open[kind] = replace(event, end_s=time_s, frames=event.frames + 1, best=best)
                self._unseen_s[kind] = 0
                continue
            self._unseen_s[kind] += (time_s - self._previous_s) * usable
            if self._unseen_s[kind] > self._limits.event_gap_s or time_s - event.end_s > self._longest_gap_s:
                self._ended.append(self._open.pop(kind))
                del self._streaks[kind]
        self._previous_s = time_s
        kinds = sorted({*self._streaks, *sightings}) if usable else []
        return [raised for kind in kinds if (raised := self._raise(kind, sightings.get(kind)))]

    @property
    def _longest_gap_s(self) -> float:
        return max(LONGEST_BLIND_S, self._limits.event_gap_s)

    def _raise(self, kind: str, sighting: Sighting | None) -> Event | None:
        """A level has to last as a hazard does, or one false worker would make a puddle a high alarm."""
        before = event = self._open.get(kind)
        for level in ALARM_LEVELS:
            if event and event.level.rank >= level.rank:
                continue
            reaching = sighting if sighting and sighting.hazard.level.rank >= level.rank else None
            if lasted := self._streaks[kind][level].confirm(reaching, self._limits.confirm_s):
                event = replace(event, level=worst((event.level, level))) if event else Event.of(level, lasted)
        if event is None or event is before:
            return None
        self._open[kind], self._unseen_s[kind] = event, 0
        return event


def track(frames: Iterable[Graded], limits: Limits) -> list[Event]:
    tracker = Tracker(limits)
    for graded in frames:
        tracker.feed(graded)
    return tracker.events()


def events_in_picture(graded: Graded) -> list[Event]:
    """A still picture has no second frame to confirm it, so each class of hazard in it is an event."""
    return [Event.of(sighting.hazard.level, [sighting]) for _, sighting in sorted(_best_by_kind(graded).items())]


def _best_by_kind(graded: Graded) -> dict[str, Sighting]:
    sightings = (Sighting(graded.frame.time_s, hazard) for hazard in graded.hazards)
    return {sighting.hazard.seen.kind: sighting for sighting in sorted(sightings, key=lambda item: item.merit)}
