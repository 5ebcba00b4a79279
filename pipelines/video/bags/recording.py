"""One camera of a bag as a recording."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from av.video.frame import VideoFrame

from pipelines.errors import InputError
from pipelines.video.bags.bag import Bag, listed
from pipelines.video.bags.images import encoding_of, picture_of
from pipelines.video.bags.odometry import travel_log
from pipelines.video.bags.storage import Topic
from pipelines.video.bags.topics import choose_odometry
from pipelines.video.positions import Log
from pipelines.video.read import next_time_s

# Bounds on the frame rate that is judged from a topic's count.
SLOWEST, FASTEST = 1, 240
# No camera pauses this long within a run: a robot without a clock battery has just been told the date.
LONGEST_PAUSE_S = 6 * 3600


@dataclass
class BagRecording:
    """`codec`, `start_ns`, `last_s` and `stated_duration_s` are known once `timed_frames` has given a frame."""

    bag: Bag
    topic: Topic
    codec: str = ""
    damaged_packets: int = 0
    start_ns: int | None = None
    last_s: float = 0.0

    @classmethod
    def open(cls, path: Path, camera: str) -> "BagRecording":
        bag = Bag.open(path)
        return cls(bag, next(topic for topic in bag.counts if topic.name == camera))

    @property
    def rate(self) -> Fraction:
        span_s = max((self.bag.end_ns - self.bag.start_ns) / 1e9, 1 / FASTEST)
        return Fraction(min(max((self.bag.counts[self.topic] - 1) / span_s, SLOWEST), FASTEST)).limit_denominator(100)

    @property
    def stated_duration_s(self) -> float | None:
        """To the bag's end, which a camera that failed does not reach."""
        stated_s = (self.bag.end_ns - (self.bag.start_ns if self.start_ns is None else self.start_ns)) / 1e9
        return stated_s if 0 < stated_s < self.last_s + LONGEST_PAUSE_S else None

    def timed_frames(self, wanted: Callable[[float], bool] = lambda _: True) -> Iterator[tuple[float, VideoFrame]]:
        """Rising seconds from the first frame. What does not decode is counted and passed over."""
        period_s = float(1 / self.rate)
        for message in self.bag.messages([self.topic]):
            reading = self.bag.read(message) if message else None
            if reading is None or reading.value is None:
                self.damaged_packets += 1
                continue
            time_s = 0.0
            if self.start_ns is not None:
                time_s = self._checked(next_time_s(self.last_s, (reading.time_ns - self.start_ns) / 1e9, period_s))
                if not wanted(time_s):
                    continue
            picture = picture_of(reading.value, self.bag.path.name)
            if picture is None:
                self.damaged_packets += 1
                continue
            if self.start_ns is None:
                self.start_ns, self.codec = reading.time_ns, encoding_of(reading.value)
                if not wanted(time_s):
                    continue
            yield time_s, VideoFrame.from_ndarray(picture, format="rgb24")

    def travel(self, names: Sequence[str]) -> tuple[str | None, Log, int]:
        """After the frames: the odometry's topic, its log, and the number of jumps in it."""
        topic = choose_odometry(self.bag, names)
        log, jumps = travel_log(self.bag, topic, self.start_ns or 0, self.last_s) if topic else ((), 0)
        return listed([topic.name]) if topic and log else None, log, jumps

    def _checked(self, time_s: float) -> float:
        if time_s - self.last_s > LONGEST_PAUSE_S:
            raise InputError(
                f"{self.bag.path.name}: its clock jumps by {(time_s - self.last_s) / 3600:,.0f} hours, "
                f"{self.last_s:.1f} s in. Split the bag there, and give the parts."
            )
        self.last_s = time_s
        return time_s
