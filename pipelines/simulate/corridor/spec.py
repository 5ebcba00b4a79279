"""Everything that decides a simulated run."""

import math
from dataclasses import dataclass
from enum import StrEnum

from models.classes import PictureClass
from pipelines.errors import InputError


class Cabin(StrEnum):
    COMPREHENSIVE = "comprehensive"
    POWER_COMMUNICATION = "power_communication"
    HIGH_VOLTAGE = "high_voltage"
    WATER_SERVICE = "water_service"
    SEGMENTED_TUNNEL = "segmented_tunnel"


class Space(StrEnum):
    STRAIGHT = "straight"
    CURVED = "curved"
    RAMP = "ramp"
    PARTITIONED = "partitioned"


class Lighting(StrEnum):
    BRIGHT = "bright"
    DIM = "dim"
    DARK = "dark"


class Activity(StrEnum):
    STANDING = "standing"
    WALKING = "walking"
    CLIMBING = "climbing"
    EXTINGUISHING = "extinguishing"


@dataclass(frozen=True)
class Item:
    """Something in the corridor. One of class `BACKGROUND` is a decoy, which only resembles a class."""

    kind: PictureClass
    chainage_m: float
    across: float = 0.6
    """From -1 at the aisle's left edge to 1 at its right, looking towards rising chainage."""
    seed: int = 0
    """Decides its shape, size and colours."""
    start_s: float = -math.inf
    end_s: float = math.inf
    activity: Activity = Activity.STANDING
    """Of a worker. One who walks is at `chainage_m` at `start_s`, or at 0 s if always there."""
    turn_deg: float = 0.0
    """Clockwise from above. At 0 it faces the oncoming robot."""


@dataclass(frozen=True)
class Camera:
    height_m: float = 1.1
    field_deg: float = 75.0
    """From the picture's left edge to its right."""
    across: float = 0.0
    yaw_deg: float = 0.0
    pitch_deg: float = -6.0
    roll_deg: float = 0.0


@dataclass(frozen=True)
class RunSpec:
    seed: int
    """Decides the corridor's size, colours, fittings and lamps, and the sensor."""
    cabin: Cabin
    space: Space
    lighting: Lighting
    seconds: float
    speed_m_per_s: float
    direction: int = 1
    """1 towards rising chainage, -1 towards falling."""
    start_chainage_m: float = 0.0
    camera: Camera = Camera()
    hazards: tuple[Item, ...] = ()
    props: tuple[Item, ...] = ()

    def __post_init__(self) -> None:
        if not (0 < self.seconds < math.inf and 0 <= self.speed_m_per_s < math.inf and self.direction in (1, -1)):
            raise InputError("A run needs a positive duration, a speed of 0 or more, and a direction of 1 or -1.")

    @property
    def length_m(self) -> float:
        return self.speed_m_per_s * self.seconds

    def chainage_at(self, time_s: float) -> float:
        """Where the robot's camera is, in metres."""
        return self.start_chainage_m + self.direction * self.speed_m_per_s * time_s
