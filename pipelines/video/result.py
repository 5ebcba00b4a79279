"""The files that the stages for footage leave in their folders. Importing this loads no decoder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pipelines.video.positions import Log, Odometry

# Parts of the cache keys: raise one whenever the same input and weights would give other files.
PLAYBACK_VERSION = 1
HAZARDS_VERSION = 2

PICTURE_FILE = "picture.jpg"
PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
VIDEO_SUFFIXES = frozenset(
    {".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ts", ".webm", ".wmv"}
)


class VideoSummary(BaseModel):
    """`width` and `height` are the upright picture's. `duration_s` could be read, and `missing_s` after it not."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    codec: str
    width: int
    height: int
    duration_s: float
    missing_s: float
    simulated: bool
    transcoded: bool
    playable: str
    notes: tuple[str, ...]
    odometry_topic: str | None = None
    odometry_log: Log = ()


@dataclass(frozen=True)
class Playback:
    folder: Path

    def summary(self) -> VideoSummary:
        return VideoSummary.model_validate_json((self.folder / "summary.json").read_bytes())

    def file(self) -> Path:
        """An upright MP4 or WebM that browsers play, starting at 0 s."""
        return self.folder / self.summary().playable


class Analysis(BaseModel):
    """How the frames beside it were made. `model` is the segmenter's version."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str
    fps: float

    @classmethod
    def read(cls, folder: Path) -> "Analysis":
        return cls.model_validate_json((folder / "analysis.json").read_bytes())

    def write(self, folder: Path) -> None:
        (folder / "analysis.json").write_text(self.model_dump_json(), encoding="utf-8")


@dataclass(frozen=True)
class Source:
    """One input's footage. `number` is its position in the inputs, `folder` holds its frames, and `media` shows it."""

    number: int
    name: str
    kind: Literal["video", "picture", "live"]
    folder: Path
    media: Path
    model: str
    fps: float
    read_s: float = 0.0
    missing_s: float = 0.0
    simulated: bool = False
    running: bool = False
    codec: str | None = None
    notes: tuple[str, ...] = ()
    odometry: Odometry | None = None
    described: bool = False

    @property
    def duration_s(self) -> float:
        return self.read_s + self.missing_s
