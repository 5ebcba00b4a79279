"""Telling an inspection's inputs apart. A bag is one input for each of its cameras that is analysed."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

_BEFORE_TOPIC = "#"


def with_camera(digest: str, topic: str) -> str:
    """The digest of one camera in a bag: the bag's own, then the topic."""
    return f"{digest}{_BEFORE_TOPIC}{topic}"


def content_of(digest: str) -> str:
    return digest.partition(_BEFORE_TOPIC)[0]


def camera_of(digest: str) -> str | None:
    """None for an input that is no bag."""
    return digest.partition(_BEFORE_TOPIC)[2] or None


def input_names(paths: Sequence[Path], digests: Sequence[str]) -> tuple[str, ...]:
    """Each file's name, with its folder where another file has that name, and its camera where a bag has several."""
    inputs_of, files_named = Counter(paths), Counter(path.name for path in set(paths))
    return tuple(
        f"{path.parent.name}/" * (files_named[path.name] > 1)
        + path.name
        + f" {camera_of(digest)}" * (inputs_of[path] > 1)
        for path, digest in zip(paths, digests, strict=True)
    )
