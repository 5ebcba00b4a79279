"""Sightings grouped into events, so that one fire is one alarm, a second is another, and one odd frame is none.

Recordings and live runs share this, a frame at a time, so a stored run regrades to the alarms that it raised.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter, itemgetter

from pipelines.limits import Limits
from pipelines.video.boxes import Box
from pipelines.video.scenes import ALARM_LEVELS, Graded, Level, worst
from pipelines.video.trails import Sighting, Trail, sightings_in

# A hazard must be in this share of the frames since it first showed. Flames flicker, and so does detection.
LEAST_SHARE = 0.5
# Unusable frames do not end an event, since a fire can wash the picture out. But after this long the robot may be
# somewhere else, and what it then sees deserves an alarm of its own.
LONGEST_BLIND_S = 60.0
# So that 0.3 - 0.1 counts as 0.2.
ROUNDING_S = 1e-6
# A place on an event's path is at most this many times the hazard's area, or it would take in its neighbours.
LOOSEST_PLACE = 4.0

_MERIT = attrgetter("merit")


@dataclass(frozen=True)
class Event:
    """One hazard, from its first sighting to its last. Leaving the picture does not mean that it cleared.

    `path` has a place in the picture from each time on, which every sighting until the next touches. `further` is true
    of one that began before the last of its class had ended.
    """

    kind: str
    level: Level
    start_s: float
    end_s: float
    frames: int
    best: Sighting
    path: tuple[tuple[float, Box], ...]
    further: bool = False

    @classmethod
    def of(cls, level: Level, first: Sighting, *others: Sighting) -> "Event":
        time_s = first.time_s
        return cls(first.hazard.seen.kind, level, time_s, time_s, 1, first, ((time_s, first.box),)).seen(*others)

    def seen(self, *sightings: Sighting) -> "Event":
        path = self.path
        for sighting in sightings:
            place = path[-1][1]
            if not place.touches(sighting.box) or place.area > LOOSEST_PLACE * sighting.box.area:
                path += ((sighting.time_s, sighting.box),)
        end_s, best = sightings[-1].time_s if sightings else self.end_s, max((self.best, *sightings), key=_MERIT)
        return replace(self, end_s=end_s, frames=self.frames + len(sightings), best=best, path=path)


class _Streak:
    """The latest frames, back to the first sighting that is still followed by enough others."""

    def __init__(self) -> None:
        self._frames: deque[Sighting | None] = deque()

    @property
    def sightings(self) -> list[Sighting]:
        return [item for item in self._frames if item]

    def confirm(self, sighting: Sighting | None, limits: Limits) -> list[Sighting]:
        """Add a usable frame. Returns the sightings once they have lasted, in two frames or more, and starts afresh."""
        frames = self._frames
        frames.append(sighting)
        while frames and (frames[0] is None or frames.count(None) > (1 - LEAST_SHARE) * len(frames)):
            frames.popleft()
        seen = self.sightings
        lasting_s = max(limits.confirm_s, limits.confirm_faint_s * all(it.is_faint for it in seen))
        if len(seen) < 2 or seen[-1].time_s - seen[0].time_s < lasting_s - ROUNDING_S:
            return []
        frames.clear()
        return seen


class _Streaks:
    """A level has to last as a hazard does, or one false worker would make a puddle a high alarm."""

    def __init__(self) -> None:
        self._by_level = {level: _Streak() for level in ALARM_LEVELS}

    @property
    def sightings(self) -> list[Sighting]:
        return self._by_level[Level.LOW].sightings

    def confirm(self, sighting: Sighting | None, above: Level, limits: Limits) -> tuple[Level, list[Sighting]]:
        """The highest level that has now lasted, or else `above`, and the sightings behind the lowest."""
        reached, sightings = above, list[Sighting]()
        for level, streak in self._by_level.items():
            reaching = sighting if sighting and sighting.hazard.level.rank >= level.rank else None
            if level.rank > above.rank and (lasted := streak.confirm(reaching, limits)):
                reached, sightings = level, sightings or lasted
        return reached, sightings


@dataclass(eq=False)
class Followed:
    """An event that has not ended. `unseen_s` counts usable footage only."""

    event: Event
    trail: Trail
    streaks: _Streaks
    unseen_s: float = 0.0


class Tracker:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._ended: list[Event] = []
        self._open: list[Followed] = []
        # By class, what no open event accounts for. Place has no say here, so a hazard is confirmed however it moves.
        self._new: dict[str, _Streaks] = defaultdict(_Streaks)
        self._previous_s = 0.0
        self.is_unsure = False
        """Whether the last frame holds a hazard that is in no event yet."""

    def events(self) -> list[Event]:
        """Earliest first. No two of one class start in the same frame."""
        return sorted([*self._ended, *(it.event for it in self._open)], key=attrgetter("start_s", "kind"))

    def in_view(self) -> list[Followed]:
        """Those seen in the last frame."""
        return [it for it in self._open if it.event.end_s == self._previous_s]

    def feed(self, graded: Graded) -> list[Event]:
        """Returns the events that this frame opens, or raises to a higher level."""
        time_s, usable = graded.frame.time_s, not graded.frame.unknown
        levels, left = {it: it.event.level for it in self._open}, sightings_in(graded)
        found = dict(pair for kind, sightings in left.items() for pair in self._claim(kind, sightings))
        for followed in list(self._open):
            self._follow(followed, found.get(followed), time_s, usable)
        self._previous_s = time_s
        for kind in sorted({*self._new, *left}) if usable else []:
            self._confirm_new(kind, left.get(kind, []))
        self.is_unsure = any(left.values())
        return [it.event for it in self._open if it.event.level != levels.get(it)]

    def _claim(self, kind: str, left: list[Sighting]) -> Iterator[tuple[Followed, Sighting]]:
        """Takes from `left` a sighting for each open event that has one in reach, nearest first, and its tongues."""
        pairs = ((it.trail.miss_px(seen), it, seen) for it in self._open if it.event.kind == kind for seen in left)
        claimed: list[Followed] = []
        for _, followed, sighting in sorted((pair for pair in pairs if pair[0] is not None), key=itemgetter(0)):
            if followed not in claimed and sighting in left:
                followed.trail.add(sighting)
                claimed.append(followed)
                left.remove(sighting)
        for followed in claimed:
            for tongue in list(filter(followed.trail.has_tongue, left)):
                followed.trail.join(tongue)
                left.remove(tongue)
            yield followed, followed.trail.last

    def _follow(self, followed: Followed, sighting: Sighting | None, time_s: float, usable: bool) -> None:
        event, limits = followed.event.seen(sighting) if sighting else followed.event, self._limits
        followed.unseen_s = 0 if sighting else followed.unseen_s + (time_s - self._previous_s) * usable
        if followed.unseen_s > limits.event_gap_s or time_s - event.end_s > max(LONGEST_BLIND_S, limits.event_gap_s):
            self._open.remove(followed)
            self._ended.append(event)
        elif usable:
            level, _ = followed.streaks.confirm(sighting, event.level, limits)
            followed.event = event if level == event.level else replace(event, level=level)

    def _confirm_new(self, kind: str, left: list[Sighting]) -> None:
        """One at a time. Takes its sighting from `left` once that has an event."""
        streaks = self._new[kind]
        same = _nearest(Trail(*streaks.sightings), left) if streaks.sightings else None
        clear = [it for it in left if not it.is_faint]
        if clear and same not in clear and all(it.is_faint for it in streaks.sightings):
            # A fire does not wait behind a lamp that is still in doubt.
            streaks, same = _Streaks(), None
            self._new[kind] = streaks
        sighting = same or max(clear or left, key=_MERIT, default=None)
        level, lasted = streaks.confirm(sighting, Level.NONE, self._limits)
        if not (lasted and sighting):
            return
        del self._new[kind]
        left.remove(sighting)
        trail, alike = Trail(*lasted), [it for it in self._open if it.event.kind == kind]
        # A sudden turn takes a hazard out of reach. It is known again by coming, on the move, from where it was lost.
        # What stands still in a new place is new, though a lamp may have dropped out of sight at the same moment.
        lost = {it.trail.last: it for it in alike if it.event.end_s < lasted[0].time_s}
        if former := _nearest(trail, lost):
            moved = lost[former]
            moved.event = replace(moved.event.seen(*lasted), level=worst((moved.event.level, level)))
            moved.trail, moved.unseen_s = trail, 0
        else:
            self._open.append(Followed(replace(Event.of(level, *lasted), further=bool(alike)), trail, streaks))


def track(frames: Iterable[Graded], limits: Limits) -> list[Event]:
    tracker = Tracker(limits)
    for graded in frames:
        tracker.feed(graded)
    return tracker.events()


def events_in_picture(graded: Graded) -> list[Event]:
    """A still picture has no second frame to confirm it, and is judged whole: each class of hazard is an event."""
    best = (max(sightings, key=_MERIT) for _, sightings in sorted(sightings_in(graded).items()))
    return [Event.of(sighting.hazard.level, sighting) for sighting in best]


def event_id(event: Event, number: int) -> str:
    """Of input `number`. It stays the same for as long as the event starts at the same frame."""
    return f"{event.kind}-{number + 1}-{round(1000 * event.start_s)}"


def _nearest(trail: Trail, sightings: Iterable[Sighting]) -> Sighting | None:
    misses = ((miss_px, it) for it in sightings if (miss_px := trail.miss_px(it)) is not None)
    return min(misses, key=itemgetter(0), default=(0, None))[1]
