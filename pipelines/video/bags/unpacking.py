"""A bag's packed blocks, unpacked under a cap on memory. Importing this makes rosbags unpack them so."""

import bz2
from collections.abc import Callable
from functools import partial
from io import BufferedIOBase, BytesIO

import lz4.frame
from backports import zstd
from rosbags.rosbag1.reader import decompressors
from rosbags.rosbag2.storage_mcap import DECOMPRESSORS

# Above an 8K frame of 16-bit colour. A recorder closes a block at about a megabyte, or after one message.
MOST_BLOCK_BYTES = 256 << 20


class OversizedError(Exception):
    """Not damage, to be passed over: the frames in such a block may be all that there are."""


def unpack(opener: Callable[..., BufferedIOBase], packed: bytes, *_: object) -> bytes:
    with opener(BytesIO(packed)) as file:
        content = file.read(MOST_BLOCK_BYTES + 1)
    if len(content) > MOST_BLOCK_BYTES:
        raise OversizedError
    return content


# Its own take no limit, and a kilobyte of bzip2 can hold gigabytes.
decompressors.update(bz2=partial(unpack, bz2.open), lz4=partial(unpack, lz4.frame.open))
DECOMPRESSORS.update(zstd=partial(unpack, zstd.open), lz4=partial(unpack, lz4.frame.open))
