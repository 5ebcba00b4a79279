"""What a user can tell the scan analysis. Any change here means measuring again."""

from dataclasses import dataclass
from typing import Literal

from pipelines.scan.designs import RingDesign

Units = Literal["m", "cm", "mm", "ft", "us-ft"]
UpAxis = Literal["z", "y"]


@dataclass(frozen=True)
class ScanSettings:
    """`units` None takes them from the file, else metres. `design` None chooses a shipped one or infers it."""

    reverse: bool = False
    design: RingDesign | None = None
    units: Units | None = None
    up: UpAxis = "z"
