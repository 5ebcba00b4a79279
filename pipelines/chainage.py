"""Places along and round a tunnel, as people write them."""

import re
import unicodedata
from dataclasses import dataclass

from pipelines.errors import InputError

# Far above any tunnel's count, and safely inside every integer column.
LAST_RING = 10_000_000

_KILOMETRES = re.compile(r"(-?)[A-Z]{0,3}\s*(\d{1,5})\s*\+\s*(\d{1,3}(?:\.\d+)?)", re.IGNORECASE)
_METRES = re.compile(r"-?\d{1,8}(?:\.\d+)?")


@dataclass(frozen=True)
class Anchor:
    """Chainage and ring number at a scan's lower end. None means that nobody said, so they are assumed."""

    start_chainage_m: float | None = None
    first_ring: int | None = None

    @property
    def origin_m(self) -> float:
        return self.start_chainage_m or 0.0

    @property
    def origin_ring(self) -> int:
        return 1 if self.first_ring is None else self.first_ring


def parse_chainage(text: str) -> float:
    """Metres from `K12+345.6`, with any track prefix such as `ZDK`, or from plain metres."""
    text = unicodedata.normalize("NFKC", text).strip()  # a Chinese keyboard gives full-width signs
    if match := _KILOMETRES.fullmatch(text):
        sign, kilometres, metres = match.groups()
        return (-1 if sign else 1) * (1000 * int(kilometres) + float(metres))
    if _METRES.fullmatch(text):
        return float(text)
    raise InputError(f"{text!r} is not a chainage. Write it as K12+345.6, or in metres as 12345.6.")


def format_chainage(chainage_m: float, decimals: int = 1) -> str:
    # Round before splitting, or 999.96 would print as K0+1000.0.
    rounded_m = round(chainage_m, decimals)
    kilometres, metres = divmod(abs(rounded_m), 1000)
    return f"{'-' if rounded_m < 0 else ''}K{kilometres:.0f}+{metres:0{3 + bool(decimals) + decimals}.{decimals}f}"


def clock_position(angle_deg: float) -> str:
    """An angle clockwise from the crown as the hour hand shows it, to ten minutes (5 degrees)."""
    hours, minutes = divmod(round(angle_deg / 5) * 10 % 720, 60)
    return f"{hours or 12}:{minutes:02d}"
