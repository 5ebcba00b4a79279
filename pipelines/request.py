"""What a user asks for. These are stored as JSON, so a new field needs a default and none may be renamed."""

from datetime import date, datetime
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from pipelines.chainage import Anchor
from pipelines.limits import Limits
from pipelines.scan.settings import ScanSettings
from pipelines.video.positions import Placement


class Options(BaseModel):
    """`limits` None grades against the workspace's. `placements` has one for all the videos, or one for each.

    `topics` are the cameras and the odometry to take from bags. `left_out` is not asked for: it is filled in with plain
    sentences on the files that were passed over.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    scan: ScanSettings = ScanSettings()
    anchor: Anchor = Anchor()
    limits: Limits | None = None
    fps: float = 5.0
    placements: tuple[Placement, ...] = ()
    describe: bool = True
    surveyed_on: date | None = None
    track: str = ""
    topics: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    stated_at: datetime | None = None
    """When a person gave these options. Analysing again keeps it, so that their later decisions still win."""
    stated_scan: ScanSettings | None = None
    """`scan` as it was given, before the inspection's corrections."""
    within: tuple[Path, ...] | None = None
    """For paths typed into the dashboard, the folders that it could read. They must still lie there at each run."""


class Request(BaseModel):
    """One inspection to make. Without a name it takes its first file's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    files: tuple[Path, ...]
    name: str = ""
    line: str = ""
    options: Options = Options()

    @property
    def title(self) -> str:
        return self.name.strip() or self.files[0].stem
