"""The files that preparing a video for playback leaves in a folder. Importing this loads no decoder."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict

VERSION = 1
"""Part of the cache key: raise it whenever the same input would give other files."""

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mts", ".ts", ".webm"})


class VideoSummary(BaseModel):
    """`width` and `height` are the upright picture's. `duration_s` is what could be read, and `notes` say if less."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    codec: str
    width: int
    height: int
    duration_s: float
    transcoded: bool
    playable: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Playback:
    folder: Path

    def summary(self) -> VideoSummary:
        return VideoSummary.model_validate_json((self.folder / "summary.json").read_bytes())

    def file(self) -> Path:
        """An upright MP4 or WebM that browsers play, starting at 0 s."""
        return self.folder / self.summary().playable
