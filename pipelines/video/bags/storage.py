"""One file of a bag as topics and serialised messages.

rosbags reads a file through the index at its end. One that was cut short, or whose recorder was killed, has none, and
is read from its start as far as it goes.
"""

import os
import shutil
import sqlite3
import struct
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from backports import zstd
from rosbags import rosbag1, rosbag2
from rosbags.rosbag1 import reader as ros1
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.typesys.msg import normalize_msgtype

from pipelines.errors import InputError
from pipelines.video.bags import unpacking
from pipelines.video.bags.files import PACKED, storage_suffix

# What the readers and their decompressors raise on damaged content.
DAMAGE = (
    rosbag1.ReaderError,
    rosbag2.ReaderError,
    sqlite3.DatabaseError,
    zstd.ZstdError,
    struct.error,
    AssertionError,
    EOFError,
    LookupError,
    MemoryError,
    OSError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)
_ROS1_MAGIC, _MCAP_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"


class Topic(NamedTuple):
    name: str
    type: str


class Message(NamedTuple):
    """`time_ns` is when the recorder received it."""

    topic: Topic
    time_ns: int
    content: bytes


@dataclass(frozen=True)
class Listing:
    """What a file holds. It is not `whole` where its end is lost."""

    counts: dict[Topic, int]
    start_ns: int
    end_ns: int
    whole: bool


@dataclass(frozen=True)
class Storage:
    """`messages` of some topics come in order, and raise one of DAMAGE where they cannot go on."""

    listing: Callable[[], Listing]
    messages: Callable[[Collection[Topic]], Iterator[Message]]


@contextmanager
def open_storage(path: Path) -> Iterator[Storage]:
    """Raises one of DAMAGE for a file that is no bag."""
    opener = {".bag": _ros1, ".mcap": _mcap, ".db3": _sqlite}[storage_suffix(path) or ""]
    with ExitStack() as stack:
        plain = path
        if path.suffix.lower() == PACKED:
            plain = Path(stack.enter_context(TemporaryDirectory()), "unpacked")
            with zstd.open(path) as source, plain.open("wb") as target, suppress(EOFError):
                shutil.copyfileobj(source, target)
        try:
            yield opener(plain, stack)
        except unpacking.OversizedError:
            raise InputError(
                f"{path.name} holds a packed block of more than {unpacking.MOST_BLOCK_BYTES >> 20} MiB, which is the "
                "limit. Write the bag again with smaller chunks, or without compression."
            ) from None


def _indexed(reader: rosbag1.Reader | McapReader, read: Callable, start_ns: int, end_ns: int, whole: bool) -> Storage:
    topics = {link.id: Topic(link.topic, link.msgtype) for link in reader.connections}
    counts = dict.fromkeys(topics.values(), 0)
    for link in reader.connections:
        counts[topics[link.id]] += link.msgcount

    def messages(wanted: Collection[Topic]) -> Iterator[Message]:
        # Asked for no connection, the readers give every one.
        if links := [link for link in reader.connections if topics[link.id] in wanted]:
            yield from (Message(topics[link.id], time_ns, content) for link, time_ns, content in read(links))

    return Storage(partial(Listing, counts, start_ns, end_ns, whole), messages)


def _counted(stamps: Iterator[tuple[Topic, int]], whole: bool) -> Listing:
    counts: dict[Topic, int] = {}
    start_ns, end_ns = 2**63, 0
    try:
        for topic, time_ns in stamps:
            counts[topic] = counts.get(topic, 0) + 1
            start_ns, end_ns = min(start_ns, time_ns), max(end_ns, time_ns)
    except DAMAGE:
        whole = False
    return Listing(counts, start_ns, end_ns, whole)


def _check_magic(file: BinaryIO, magic: bytes) -> None:
    if file.read(len(magic)) != magic:
        raise ValueError("it does not begin as a bag does")


def _ros1(path: Path, stack: ExitStack) -> Storage:
    file = stack.enter_context(path.open("rb"))
    _check_magic(file, _ROS1_MAGIC)
    with suppress(*DAMAGE):
        reader = stack.enter_context(rosbag1.Reader(path))
        return _indexed(reader, reader.messages, reader.start_time, reader.end_time, whole=True)

    def every() -> Iterator[Message]:
        file.seek(len(_ROS1_MAGIC))
        return _ros1_records(file, path.stat().st_size, {})

    return Storage(
        lambda: _counted(((message.topic, message.time_ns) for message in every()), whole=False),
        lambda wanted: (message for message in every() if message.topic in wanted),
    )


def _ros1_records(file: BinaryIO, end: int, topics: dict[int, Topic]) -> Iterator[Message]:
    while file.tell() < end:
        header, size = ros1.Header.read(file), ros1.read_uint32(file)
        kind = header.get_uint8("op")
        if kind == ros1.RecordType.CHUNK:
            # The records of a plain chunk simply follow, so that even the one that was being written is read.
            if (compression := header.get_string("compression")) != "none":
                chunk = ros1.decompressors[compression](ros1.read_bytes(file, size))
                yield from _ros1_records(BytesIO(chunk), len(chunk), topics)
        elif kind == ros1.RecordType.CONNECTION:
            name = ros1.Header.read(BytesIO(struct.pack("<I", size) + ros1.read_bytes(file, size))).get_string("type")
            topics[header.get_uint32("conn")] = Topic(header.get_string("topic"), normalize_msgtype(name))
        elif kind == ros1.RecordType.MSGDATA:
            yield Message(topics[header.get_uint32("conn")], header.get_time("time"), ros1.read_bytes(file, size))
        else:
            file.seek(size, os.SEEK_CUR)


def _mcap(path: Path, stack: ExitStack) -> Storage:
    file, reader = stack.enter_context(path.open("rb")), McapReader(path)
    _check_magic(file, _MCAP_MAGIC)
    with suppress(*DAMAGE):
        reader.open()
        stack.callback(reader.close)
        return _indexed(reader, reader.messages, reader.metadata.start_time, reader.metadata.end_time, whole=True)
    reader = McapReader(path)
    reader.bio, reader.data_start, reader.data_end = file, len(_MCAP_MAGIC), path.stat().st_size
    with suppress(*DAMAGE):
        reader.meta_scan()  # it keeps the channels that it met before the cut
    unlisted = _indexed(reader, reader.messages_scan, 0, 0, whole=False)
    every = partial(unlisted.messages, unlisted.listing().counts)
    return Storage(lambda: _counted(((it.topic, it.time_ns) for it in every()), whole=False), unlisted.messages)


def _sqlite(path: Path, stack: ExitStack) -> Storage:
    """Not through rosbags, which reads neither a cut database nor a path with ?, # or % in it."""
    database = stack.enter_context(closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)))
    # With this, SQLite opens a file that is shorter than its header says. Nothing is written.
    database.execute("PRAGMA writable_schema = ON")
    if {"topics", "messages"} - {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE rootpage")}:
        raise ValueError("it has no table of messages")
    topics = {row[0]: Topic(str(row[1]), str(row[2])) for row in database.execute("SELECT id, name, type FROM topics")}
    with path.open("rb") as file:
        page_bytes, pages = struct.unpack(">16xH10xI", file.read(32))
    log = path.with_name(f"{path.name}-wal")  # holds the last messages of a recorder that was killed
    whole = path.stat().st_size >= page_bytes * pages and not (log.exists() and log.stat().st_size)

    def listing() -> Listing:
        rows = database.execute("SELECT topic_id, timestamp FROM messages NOT INDEXED")
        return _counted(((topics[topic], time_ns) for topic, time_ns in rows), whole)

    def messages(wanted: Collection[Topic]) -> Iterator[Message]:
        ids = [number for number, topic in topics.items() if topic in wanted]
        marks = ",".join("?" * len(ids))
        rows = database.execute(f"SELECT topic_id, timestamp, data FROM messages WHERE topic_id IN ({marks})", ids)
        return (Message(topics[topic], time_ns, content) for topic, time_ns, content in rows)

    return Storage(listing, messages)
