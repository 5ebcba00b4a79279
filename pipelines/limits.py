"""The limits that measurements are graded against, and their TOML file."""

import tomllib
from functools import cache
from pathlib import Path

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from pipelines.errors import InputError
from pipelines.typed import read_toml


class Limits(BaseModel):
    """`limits.toml` says what each one means."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, strict=True)

    inter_ring_mm: float = Field(gt=0)
    intra_ring_mm: float = Field(gt=0)
    near_limit_share: float = Field(gt=0, le=1)
    ovality_permille: float = Field(gt=0)
    worker_high_m: float = Field(ge=0)
    worker_medium_m: float = Field(ge=0)
    flammable_medium_m: float = Field(ge=0)
    confirm_s: float = Field(ge=0)
    confirm_faint_s: float = Field(ge=0)
    event_gap_s: float = Field(gt=0)
    camera_view_m: float = Field(gt=0)

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: object) -> object:
        """So that limits stored before a key was added still read."""
        return _defaults() | given if isinstance(given, dict) else given

    def step_mm(self, kind: str) -> float:
        return {"inter": self.inter_ring_mm, "intra": self.intra_ring_mm}[kind]

    def as_toml(self) -> str:
        return tomli_w.dumps(self.model_dump())


@cache
def _defaults() -> dict[str, float]:
    return tomllib.loads(Path(__file__).with_name("limits.toml").read_text(encoding="utf-8"))


def default_limits() -> Limits:
    return Limits.model_validate({})


def read_limits(path: Path) -> Limits:
    """A user's file. Keys that it leaves out keep their defaults."""
    try:
        return Limits.model_validate(read_toml(path))
    except ValidationError as fault:
        reason = "; ".join(f"{error['loc'][0]}: {error['msg'].lower()}" for error in fault.errors())
    except (OSError, ValueError) as fault:
        reason = str(fault)
    raise InputError(
        f"{path.name} does not hold usable limits ({reason}). "
        f"Write it as UTF-8 TOML with any of the keys {', '.join(Limits.model_fields)}."
    )
