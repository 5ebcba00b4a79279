"""One hazard's recent places in the picture, and whether a new sighting is that hazard."""

from collections import defaultdict, deque
from dataclasses import dataclass
from statistics import median

from pipelines.video.boxes import MARGIN_OF_PICTURE, Box, together
from pipelines.video.scenes import Graded, Hazard

# How long a fire's full size is remembered while it burns in separate tongues.
REMEMBERED_S = 5.0
# Speed and present size are taken over this long, which evens out flicker.
LATELY_S = 1.0
# Things speed up in the picture as the robot nears them, so a hazard is looked for this many times as far as it is due.
LEAD = 2.0


@dataclass(frozen=True, slots=True)
class Sighting:
    """The patches of one class in one place. `hazard` is the best of them, and `box` and `pixels` hold them all."""

    time_s: float
    hazard: Hazard
    box: Box
    pixels: int
    picture_px: int

    @property
    def merit(self) -> tuple[int, float]:
        return _merit(self.hazard)

    @property
    def is_faint(self) -> bool:
        return self.hazard.seen.faint

    def joined(self, other: "Sighting") -> "Sighting":
        """It keeps its own place, so that two things which drift apart become two in the end."""
        best = max(self.hazard, other.hazard, key=_merit)
        return Sighting(self.time_s, best, self.box, self.pixels + other.pixels, self.picture_px)


def sightings_in(graded: Graded) -> dict[str, list[Sighting]]:
    """By class."""
    by_kind, found = defaultdict(list), defaultdict(list)
    for hazard in graded.hazards:
        by_kind[hazard.seen.kind].append(hazard)
    picture_px = max(graded.frame.size or (0,))
    for kind, hazards in by_kind.items():
        for group in together((Box(*hazard.seen.box) for hazard in hazards), picture_px):
            own = [hazards[member] for member in group]
            box, pixels = Box.around(it.seen.box for it in own), sum(it.seen.pixels for it in own)
            found[kind].append(Sighting(graded.frame.time_s, max(own, key=_merit), box, pixels, picture_px))
    return dict(found)


class Trail:
    def __init__(self, *sightings: Sighting) -> None:
        self._recent = deque(sightings)

    @property
    def last(self) -> Sighting:
        return self._recent[-1]

    @property
    def pixels(self) -> float:
        """Its usual area of late."""
        return median(sighting.pixels for sighting in self._lately())

    @property
    def most_pixels(self) -> int:
        return max(sighting.pixels for sighting in self._recent)

    def add(self, sighting: Sighting) -> None:
        self._recent.append(sighting)
        while len(self._recent) > 2 and self._recent[0].time_s < sighting.time_s - REMEMBERED_S:
            self._recent.popleft()

    def miss_px(self, sighting: Sighting) -> float | None:
        """How far a sighting, later or earlier, is from where this hazard is due then. None if it is out of reach."""
        last, after_s = self.last, sighting.time_s - self.last.time_s
        right, down = (speed * after_s for speed in self._speed())
        reach = last.box.widened(last.picture_px)
        swept = Box.around((reach, reach.moved(LEAD * right, LEAD * down)))
        if not swept.touches(sighting.box.widened(sighting.picture_px)):
            return None
        return last.box.moved(right, down).distance(sighting.box)

    def has_tongue(self, sighting: Sighting) -> bool:
        """Whether a sighting in its last frame lies within a size that it has recently had in one piece."""
        both, slack_px = Box.around((self.last.box, sighting.box)), MARGIN_OF_PICTURE * sighting.picture_px
        return any(
            both.width <= former.box.width + slack_px and both.height <= former.box.height + slack_px
            for former in self._recent
        )

    def join(self, tongue: Sighting) -> None:
        self._recent[-1] = self.last.joined(tongue)

    def _lately(self) -> list[Sighting]:
        from_s = self.last.time_s - LATELY_S
        return [sighting for sighting in self._recent if sighting.time_s >= from_s]

    def _speed(self) -> tuple[float, float]:
        """In pixels a second, right and down."""
        if len(self._recent) < 2:
            return 0.0, 0.0
        lately, last = self._lately(), self.last
        first = lately[0] if len(lately) > 1 else self._recent[-2]
        right, down = first.box.shift_to(last.box, last.picture_px)
        took_s = last.time_s - first.time_s
        return (right / took_s, down / took_s) if took_s > 0 else (0.0, 0.0)


def _merit(hazard: Hazard) -> tuple[int, float]:
    """The best evidence is the gravest, and then the largest and surest."""
    return hazard.level.rank, hazard.seen.pixels * hazard.seen.score
