"""How each status looks. Colour is kept for what is abnormal, and a shape and a word always go with it."""

from dataclasses import dataclass

from pipelines.grading import Status
from pipelines.video.scenes import Level

INK = "#1c2733"
QUIET = "#566473"
FAINT = "#aab4c0"
GRID = "#e9ecf0"
CHOSEN = "#1f4e79"
CHOSEN_FILL = "rgba(31, 78, 121, 0.13)"


@dataclass(frozen=True)
class StatusLook:
    label: str
    sign: str
    colour: str
    symbol: str
    size_px: int

    def __str__(self) -> str:
        return f"{self.sign} {self.label}"


# Amber and red differ in lightness too, which every kind of colour vision sees.
STATUS: dict[str, StatusLook] = {
    Status.OK: StatusLook("Within tolerance", "●", QUIET, "circle", 6),
    Status.NEAR_LIMIT: StatusLook("Near limit", "▲", "#e69f00", "triangle-up", 10),
    Status.EXCEEDS: StatusLook("Exceeds tolerance", "◆", "#b3261e", "diamond", 10),
    Status.NOT_MEASURED: StatusLook("Not measured", "✕", "#8793a1", "x-thin", 6),
}


@dataclass(frozen=True)
class LevelLook:
    """`style` is a class in style.css, shared with the status of the same weight."""

    label: str
    sign: str
    style: str

    def __str__(self) -> str:
        return f"{self.sign} {self.label}"


LEVEL = {
    Level.NONE: LevelLook("None detected", "○", Status.OK),
    Level.LOW: LevelLook("Low", "■", "low"),
    Level.MEDIUM: LevelLook("Medium", "▲", Status.NEAR_LIMIT),
    Level.HIGH: LevelLook("High", "◆", Status.EXCEEDS),
    Level.UNKNOWN: LevelLook("Unknown", "✕", Status.NOT_MEASURED),
}

KIND = {"inter": "Inter-ring", "intra": "Intra-ring"}
