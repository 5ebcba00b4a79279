"""Ring designs: the shipped ones, and those that users write."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

from pipelines.errors import InputError
from pipelines.typed import read_toml

# Drawings round each angle, so their sum may miss a full turn by a little.
CLOSURE_TOLERANCE_DEG = 0.5


@dataclass(frozen=True)
class RingDesign:
    """One ring as drawn. Angles are at mid-width, key first, then clockwise.

    `key_taper_deg` is the key's angle at its wide face less that at its narrow face, or None where unknown.
    """

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    name: str
    diameter_m: float
    width_m: float
    segment_angles_deg: tuple[float, ...]
    key_taper_deg: float | None = None

    def __post_init__(self) -> None:
        if not (1 <= self.diameter_m <= 25 and 0.3 <= self.width_m <= 4):
            raise ValueError("diameter_m must be from 1 to 25 and width_m from 0.3 to 4, in metres")
        if len(self.segment_angles_deg) < 3 or min(self.segment_angles_deg) <= 0:
            raise ValueError("segment_angles_deg needs at least three positive angles")
        if not abs(sum(self.segment_angles_deg) - 360) <= CLOSURE_TOLERANCE_DEG:
            raise ValueError(f"segment_angles_deg add up to {sum(self.segment_angles_deg):g}, not 360")
        if self.key_taper_deg is not None and not 0 <= self.key_taper_deg < 2 * self.segment_angles_deg[0]:
            raise ValueError("key_taper_deg must be from 0 to less than twice the key's angle")


@cache
def shipped_designs() -> tuple[RingDesign, ...]:
    tables = tomllib.loads(Path(__file__).with_name("designs.toml").read_text(encoding="utf-8"))["design"]
    return tuple(RingDesign(**table | {"segment_angles_deg": tuple(table["segment_angles_deg"])}) for table in tables)


def read_design(path: Path) -> RingDesign:
    """A user's TOML file: the keys at its top, or under one `[[design]]` as in the shipped file."""
    # Imported here, since the simulator uses the shipped designs on hosts that have no pydantic.
    from pydantic import TypeAdapter, ValidationError

    try:
        table = read_toml(path)
        match table:
            case {"design": [dict(inner)] | dict(inner)}:
                table = inner
            case {"design": list(several)}:
                raise ValueError(f"it holds {len(several)} designs, and must hold one")
        return TypeAdapter(RingDesign).validate_python(table | {"name": table.get("name") or path.stem})
    except ValidationError as fault:
        reason = "; ".join(": ".join([*map(str, error["loc"][:1]), error["msg"].lower()]) for error in fault.errors())
    except (OSError, ValueError) as fault:
        reason = str(fault)
    raise InputError(
        f"{path.name} is not a usable ring design ({reason}). Write it as UTF-8 TOML with the keys diameter_m, "
        "width_m, segment_angles_deg and, if you wish, name and key_taper_deg."
    )


def find_design(name_or_file: str) -> RingDesign:
    """A shipped design by its name, or the one design in a file."""
    by_name = {design.name: design for design in shipped_designs()}
    if name_or_file in by_name:
        return by_name[name_or_file]
    path = Path(name_or_file)
    if not path.is_file():
        raise InputError(
            f"{name_or_file} is neither a file nor a shipped ring design. Choose from {', '.join(by_name)}."
        )
    return read_design(path)
