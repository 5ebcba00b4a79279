"""A whole bag, in however many files: its topics, and the messages of those that are wanted."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml
from backports import zstd
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from pipelines.errors import InputError
from pipelines.store.digests import Stamp
from pipelines.video.bags.files import METADATA, parts_of, storage_suffix
from pipelines.video.bags.storage import DAMAGE, Listing, Message, Topic, open_storage
from pipelines.video.bags.unpacking import MOST_BLOCK_BYTES

# A self-driving car's software records about a thousand.
MOST_TOPICS = 5000
TOPICS_NAMED = 12
# A sensor's own stamp is nearer the truth than the recorder's, unless its clock is another one.
SAME_CLOCK_NS = 5 * 10**9
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_typestore = cache(get_typestore)


@dataclass(frozen=True)
class Reading:
    """A message and when it was measured. `value` is None where it is damaged."""

    topic: Topic
    time_ns: int
    value: Any


@dataclass(frozen=True)
class Bag:
    """`end_ns` is the stated end, where there is one. It is not `whole` where any part of it is cut or missing."""

    path: Path
    parts: tuple[Path, ...]
    counts: dict[Topic, int]
    start_ns: int
    end_ns: int
    whole: bool

    @classmethod
    def open(cls, path: Path) -> "Bag":
        listings, reason = {}, "it holds no message"
        for part in (parts := parts_of(path)):
            try:
                listings[part] = _listing(part, Stamp.of(part))
            except DAMAGE as fault:
                reason = "".join(filter(str.isprintable, str(fault)[:80])).rstrip(".")
        counts = sum((Counter(listing.counts) for listing in listings.values()), Counter[Topic]())
        if not counts:
            raise InputError(
                f"{path.name} cannot be read as a ROS bag ({reason}): it is empty, cut short or another kind of file. "
                "Copy it again."
            )
        if len(counts) > MOST_TOPICS:
            raise InputError(
                f"{path.name} has {len(counts):,} topics, and the limit is {MOST_TOPICS:,}. "
                "Filter it down to the camera and the odometry."
            )
        stated_parts, stated_end_ns = _stated(path)
        whole = len(listings) >= max(len(parts), stated_parts) and all(own.whole for own in listings.values())
        start_ns, end_ns = min(own.start_ns for own in listings.values()), max(own.end_ns for own in listings.values())
        return cls(
            path, tuple(listings), dict(counts), start_ns, end_ns if whole else max(end_ns, stated_end_ns), whole
        )

    def messages(self, topics: Collection[Topic]) -> Iterator[Message | None]:
        """In order, with None wherever a file cannot be read further."""
        for part in self.parts:
            try:
                with open_storage(part) as storage:
                    yield from storage.messages(topics)
            except DAMAGE:
                yield None

    def read(self, message: Message) -> Reading:
        # The standard definitions, not the bag's: old bags have none, and the library would compile them as code.
        content, kind = message.content, message.topic.type
        try:
            if storage_suffix(self.parts[0]) == ".bag":
                value: Any = _typestore(Stores.ROS1_NOETIC).deserialize_ros1(content, kind)
            else:
                if content[:4] == _ZSTD_MAGIC:
                    content = zstd.ZstdDecompressor().decompress(content, MOST_BLOCK_BYTES)
                value = _typestore(Stores.ROS2_HUMBLE).deserialize_cdr(content, kind)
        except (SerdeError, *DAMAGE):
            return Reading(message.topic, message.time_ns, None)
        stamp_ns = value.header.stamp.sec * 10**9 + value.header.stamp.nanosec
        trusted = stamp_ns and abs(stamp_ns - message.time_ns) < SAME_CLOCK_NS
        return Reading(message.topic, stamp_ns if trusted else message.time_ns, value)


def listed(names: Sequence[str]) -> str:
    """Topics for a message, which stays one short printable line whatever they are called."""
    shown = ("".join(filter(str.isprintable, name[:120])) for name in names[:TOPICS_NAMED])
    return ", ".join(shown) + f" and {len(names) - TOPICS_NAMED:,} more" * (len(names) > TOPICS_NAMED)


@lru_cache(maxsize=256)
def _listing(part: Path, stamp: Stamp) -> Listing:
    """Remembered, since listing a cut file means reading all of it, and each stage asks."""
    with open_storage(part) as storage:
        return storage.listing()


def _stated(path: Path) -> tuple[int, int]:
    """The number of files and the end, as a ROS 2 folder's metadata has them. No path in it is followed."""
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError, ValueError, RecursionError):
        facts = yaml.safe_load((path / METADATA).read_bytes())["rosbag2_bagfile_information"]
        end_ns = int(facts["starting_time"]["nanoseconds_since_epoch"]) + int(facts["duration"]["nanoseconds"])
        return len(facts["relative_file_paths"]), end_ns
    return 0, 0
