"""Everything that decides a simulated tunnel and its scan, and how a seed draws it."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar, get_args, get_origin

import numpy as np

from pipelines.errors import InputError
from pipelines.scan.designs import RingDesign, find_design, shipped_designs

Section = Literal["circular", "horseshoe", "quasi_rectangular"]
Scanner = Literal["trolley", "tripod"]
KeyLayout = Literal["staggered", "irregular", "in_line", "anywhere"]
KeyDirection = Literal["forward", "backward", "mixed"]
Groove = Literal["square", "chamfered", "bare", "line"]
Pockets = Literal["both", "one", "none"]
Intensity = Literal["reflectance", "raw", "decibel", "signed", "byte", "none"]

T = TypeVar("T")

# Every eighth seed has no segments, and those take the three sections in turn.
UNSEGMENTED_EVERY = 8
# What differs from one survey of a tunnel to the next.
BY_SURVEY = ("sensor", "trolley", "tripod", "people")
RANGES = {
    "length_m": (1.0, 20_000.0),
    "spacing_mm": (1.0, 200.0),
    "noise_mm": (0.0, 20.0),
    "clutter": (0.0, 3.0),
    "pitch_variation": (0.0, 0.2),
    "bed_share": (0.1, 0.35),
    "curvature_per_m": (-0.01, 0.01),
}


@dataclass(frozen=True)
class TunnelSpec:
    """A tunnel and its survey. `seed` decides whatever the other fields leave open. Shares run from 0 to 1."""

    seed: int
    length_m: float

    section: Section
    segmented: bool
    design: RingDesign
    """Its diameter also sizes a tunnel that is not circular or has no segments."""
    origin_m: tuple[float, float, float]
    """The axis where the scan starts."""
    heading_deg: float
    """Clockwise from +y."""
    curvature_per_m: float
    """At its tightest; positive turns right."""
    gradient: float

    key_layout: KeyLayout
    key_direction: KeyDirection
    """Where the key's wide face points; `forward` is towards rising chainage."""
    pitch_variation: float
    """Ring widths stray from the design's by up to this share."""
    face_tilt_mm: float
    """How far a ring's face typically leans from square to the axis, at the wall."""
    ovality_permille: float
    ring_shift_mm: float
    """Standard deviation of ring centres about the axis, each way."""
    segment_step_mm: float
    """The median intra-ring step that lifted and rotated segments give."""
    defect_share: float
    """Rings that are shifted, and rings with a segment lifted, by a further 10 to 18 mm."""
    misfit_mm: float
    """Standard deviation of a segment's place along and round the tunnel."""
    waviness_mm: float
    roughness_mm: float
    """Takes the place of `waviness_mm` on a lining without segments."""

    inter_groove: Groove
    """`bare` shows only as a step; `line` adds a faint dark line."""
    inter_groove_width_mm: float
    inter_groove_depth_mm: float
    intra_groove: Groove
    intra_groove_width_mm: float
    intra_groove_depth_mm: float
    hidden_joint: bool
    """A steel band covers one inter-ring joint in about every ten."""
    pockets: Pockets
    """On which sides of a joint."""
    grouted_share: float

    bed_share: float
    """Of the ring, hidden by the track bed."""
    clutter: float
    """1 is an ordinary metro tunnel; 0 leaves the track bed alone."""
    people: int
    """In every 50 m, starting within the first 10 m."""
    stains: float

    scanner: Scanner
    spacing_mm: float
    """Trolley: between profiles, whose points are up to 1.5 times closer. Tripod: on the wall beside the station."""
    noise_mm: float
    """Standard deviation of range, square on."""
    mixed_share: float
    """Of the returns at an edge, those that land between its two surfaces."""
    stray_share: float
    intensity: Intensity

    survey: int = 0
    """Another number is another visit to the same tunnel: other noise, scanner set-up and people."""
    skipped_m: tuple[float, float] = (0.0, 0.0)
    """Left unscanned at the start and at the far end. The truth still counts rings and metres from the start."""
    backwards: bool = False
    """Recorded from the far end."""
    moved: tuple[tuple[int, int, float], ...] = ()
    """Whole segments that have moved since they were built: ring and segment as in the truth, and mm outwards."""
    varied: bool = False
    """Fittings, pockets and track are drawn from far wider ranges than a usual metro's, to train and test labels."""

    def __post_init__(self) -> None:
        # A truth file gives lists.
        object.__setattr__(self, "skipped_m", tuple(self.skipped_m))
        object.__setattr__(self, "moved", tuple(map(tuple, self.moved)))
        for field in fields(self):
            value = getattr(self, field.name)
            if get_origin(field.type) is Literal and value not in get_args(field.type):
                raise InputError(f"{field.name} cannot be {value!r}. Choose from {', '.join(get_args(field.type))}.")
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise InputError(f"{name} cannot be {getattr(self, name):g}. Give a value from {low:g} to {high:g}.")
        if self.design.diameter_m < 3:
            raise InputError(f"The design {self.design.name} is too small for a track. Give a diameter of 3 m or more.")
        if min(self.skipped_m) < 0 or self.length_m - sum(self.skipped_m) < 1:
            raise InputError(f"skipped_m cannot be {self.skipped_m}. Leave at least 1 m of the tunnel to scan.")

    @property
    def span_m(self) -> tuple[float, float]:
        """The part that is scanned."""
        return float(self.skipped_m[0]), float(self.length_m - self.skipped_m[1])

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that one part of a scene never disturbs another."""
        return _stream(self.seed, f"{purpose} {self.survey}" if self.survey and purpose in BY_SURVEY else purpose)


def random_spec(seed: int, **overrides: Any) -> TunnelSpec:
    """The tunnel of this seed. Any 24 consecutive seeds cover every variation.

    An override replaces one field and leaves the other draws alone. `design` may be a name or a file, and `groove` sets
    both kinds of joint. `section="horseshoe"` also means no segments, unless `segmented` is given.
    """
    if seed < 0:
        raise InputError(f"The seed cannot be {seed}. Give a whole number from 0 up.")
    if isinstance(overrides.get("design"), str):
        overrides["design"] = find_design(overrides["design"])
    if "groove" in overrides:
        groove = overrides.pop("groove")
        overrides = {"inter_groove": groove, "intra_groove": groove} | overrides
    if overrides.get("section") == "horseshoe":
        overrides.setdefault("segmented", False)
    spec = replace(_draw(seed), **overrides)
    if "spacing_mm" in overrides:
        return spec
    return replace(spec, spacing_mm=_spacing_mm(seed, spec.scanner))


def _stream(seed: int, purpose: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def _deal(seed: int, purpose: str, deck: Sequence[T]) -> T:
    """Deal from a deck that is reshuffled when spent, skipping the seeds without segments.

    24 seeds hold 21 such turns, hence one whole pass through any deck of up to 11 cards.
    """
    shuffle, card = divmod(seed - seed // UNSEGMENTED_EVERY, len(deck))
    return deck[_stream(shuffle, purpose).permutation(len(deck))[card]]


def _spacing_mm(seed: int, scanner: Scanner) -> float:
    typical = (4.6, 6.0)  # about 0.8 M points a metre in a 5.5 m tunnel
    band = _deal(seed, "spacing", [(3.0, 4.6), typical, typical, typical, typical, (6.0, 8.0), (8.0, 10.0)])
    return round(_stream(seed, "spacing_mm").uniform(*(band if scanner == "trolley" else (6.5, 7.5))), 2)


def _random_design(rng: np.random.Generator, diameters_m: tuple[float, float]) -> RingDesign:
    diameter_m = round(rng.uniform(*diameters_m), 2)
    count = int(np.clip(round(2.6 + 0.66 * diameter_m + rng.uniform(-0.8, 0.8)), 5, 10))
    width_m = round(float(np.clip(0.6 + 0.125 * diameter_m + rng.uniform(-0.25, 0.3), 1.0, 2.0)), 2)
    key_deg = 360 / count * (rng.uniform(0.25, 0.5) if rng.random() < 0.8 else rng.uniform(0.6, 0.9))
    beside_key_deg = (360 - key_deg) / (count - 1) * rng.uniform(0.92, 1.05)
    standard_deg = (360 - key_deg - 2 * beside_key_deg) / (count - 3)
    angles = (key_deg, beside_key_deg, *[standard_deg] * (count - 3), beside_key_deg)
    taper_deg = min(float(np.degrees(rng.uniform(0.08, 0.35) * width_m / (diameter_m / 2))), 0.6 * key_deg)
    name = f"random-{diameter_m:g}x{width_m:g}"
    return RingDesign(name, diameter_m, width_m, tuple(round(angle, 3) for angle in angles), round(taper_deg, 2))


def _draw(seed: int) -> TunnelSpec:
    rng = _stream(seed, "spec")

    def between(low: float, high: float) -> float:
        return float(rng.uniform(low, high))

    def deal(purpose: str, *deck: Any) -> Any:
        return _deal(seed, purpose, deck)

    def sign() -> float:
        return float(rng.choice([-1, 1]))

    segmented = seed % UNSEGMENTED_EVERY != UNSEGMENTED_EVERY - 1
    design = deal("design", *shipped_designs(), (3.5, 5.0), (5.0, 7.0), (7.0, 9.0), (9.0, 11.0))
    if not isinstance(design, RingDesign):
        design = _random_design(_stream(seed, "ring design"), design)
    inter_groove = deal("inter groove", "square", "square", "chamfered", "chamfered", "bare", "line")
    intensity = deal("intensity", "reflectance", "reflectance", "raw", "raw", "decibel", "signed", "byte", "none")
    # Some well-built linings have so little step that the dark line is all there is to see.
    unevenness = 0.3 if rng.random() < 0.5 and inter_groove == "line" and intensity != "none" else 1.0
    on_map = deal("map", 0.0, 1.0, 1.0)
    return TunnelSpec(
        seed=seed,
        length_m=12.0,
        section="circular" if segmented else get_args(Section)[seed // UNSEGMENTED_EVERY % 3],
        segmented=segmented,
        design=design,
        origin_m=(on_map * between(2e5, 8e5), on_map * between(2e6, 6e6), between(-40, 60)),
        heading_deg=between(0, 360),
        curvature_per_m=sign() * between(0.7, 1) * deal("curve", 0, 0, 1 / 1500, 1 / 600, 1 / 250),
        gradient=sign() * between(0.5, 1) * deal("gradient", 0, 0.005, 0.02, 0.04),
        key_layout=deal("key layout", *get_args(KeyLayout)),
        key_direction=deal("key direction", "forward", "forward", "backward", "backward", "mixed"),
        pitch_variation=between(0.7, 1) * deal("pitch", 0.002, 0.002, 0.01, 0.04, 0.09),
        face_tilt_mm=between(0.5, 1) * deal("tilt", 2, 8, 24),
        ovality_permille=between(0.5, 1) * deal("ovality", 2, 6, 14),
        ring_shift_mm=unevenness * between(0.7, 2.5),
        segment_step_mm=unevenness * between(0.7, 1) * deal("steps", 3, 6, 8.5),
        defect_share=deal("defects", 0.0, 0.08, 0.15),
        misfit_mm=between(0.2, 1.5),
        waviness_mm=between(0.05, 0.3),
        roughness_mm=float(np.exp(between(np.log(0.5), np.log(10)))),
        inter_groove=inter_groove,
        inter_groove_width_mm=between(8, 24),
        inter_groove_depth_mm=between(6, 25),
        intra_groove=deal("intra groove", *["square"] * 3, *["chamfered"] * 3, "bare", "line"),
        intra_groove_width_mm=between(9, 22),
        intra_groove_depth_mm=between(10, 28),
        hidden_joint=deal("hidden joint", True, False, False, False, False, False),
        pockets=deal("pockets", "both", "both", "both", "one", "one"),
        grouted_share=deal("grout", 0.0, 0.0, 0.0, 0.15, 0.5, 1.0),
        bed_share=between(0.2, 0.28),
        clutter=between(0.6, 1.4),
        people=deal("people", 0, 0, 1, 2),
        stains=between(0.1, 1),
        scanner=deal("scanner", "trolley", "trolley", "trolley", "tripod"),
        spacing_mm=_spacing_mm(seed, "trolley"),
        noise_mm=between(0.3, 1.2),
        mixed_share=between(0.1, 0.7),
        stray_share=10 ** between(-5, -3.3),
        intensity=intensity,
    )
