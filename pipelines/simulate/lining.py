"""The lining as built: where each ring and segment came to rest.

Lengths are metres and angles radians, clockwise from the crown. Offsets are positive outwards. Each table is drawn
row by row from a stream of its own, so a longer tunnel starts with the same rings.
"""

from typing import NamedTuple

import cv2
import numpy as np

from pipelines.errors import InputError
from pipelines.simulate.alignment import MARGIN_M, STATION_M, Alignment
from pipelines.simulate.pockets import POCKET, bolt_positions, build_pockets
from pipelines.simulate.section import build_outline, wrap
from pipelines.simulate.spec import Groove, TunnelSpec

# A ring's lower face is at start + lean_sin * sin(angle) + lean_cos * cos(angle). Its centre is off the axis by
# shift + yaw * x + bow * x^2, at x from mid-width: the bow keeps a ring straight on a curve.
RING = np.dtype(
    [
        (name, "f8")
        for name in (
            *("start", "width", "lean_sin", "lean_cos", "key_angle", "oval_cos", "oval_sin"),
            *("shift_u", "shift_v", "yaw_u", "yaw_v", "bow_u"),
        )
    ]
)
# edge is the segment's clockwise joint at mid-width, from the key's middle; skew is its change from face to face.
# The surface is off its ring's by lift + roll * (angle - middle) + pitch * x.
SEGMENT = np.dtype(
    [(name, "f8") for name in ("edge", "skew", "middle", "lift", "roll", "pitch", "misfit", "tone", "grain")]
    + [("first_pocket", "i8"), ("end_pocket", "i8")]
)
TEXTURE_SIZE = 256
# A joint without a groove is still labelled over this half width, as one would draw it on a scan.
BARE_HALF_WIDTH_M = 0.004
DEFECT_M = (0.010, 0.018)
# Bolts hold segments together, so steps have short tails: the largest seen is about four times the median.
TAIL_SIGMAS = 2.0


class JointShape(NamedTuple):
    half_width: float
    floor_half_width: float
    """Equal to `half_width` for a square groove, less for a chamfered one."""
    depth: float
    tone: float
    """Brightness at its middle, as a share of the wall's."""


class Lining(NamedTuple):
    outline: np.ndarray
    circular: bool
    segmented: bool
    radius: float
    """The design's; it turns angles into lengths on the wall."""
    reach: float
    """No part of the wall stands further inside the outline than this."""
    rings: np.ndarray
    """`RING` records. The last only closes the one before."""
    ring_at_station: np.ndarray
    first_ring: int
    """The row of `rings` in which the scan starts: ring 0 in the truth."""
    segments: np.ndarray
    """`SEGMENT` records, (rings, segments of a ring), key first."""
    pockets: np.ndarray
    inter: JointShape
    intra: JointShape
    texture: np.ndarray
    """Smooth noise that tiles, of unit variance, with bumps about 16 cells apart."""
    waviness: float
    stains: float


def build_lining(spec: TunnelSpec, alignment: Alignment) -> Lining:
    rng = spec.rng("lining")
    radius = spec.design.diameter_m / 2
    rings, first_ring = _build_rings(spec, alignment)
    segments = _build_segments(spec, len(rings))
    for ring, segment, outwards_mm in spec.moved:
        if not (0 <= ring < len(rings) - first_ring and 1 <= segment <= segments.shape[1]):
            raise InputError(f"This tunnel has no segment {segment} in ring {ring}. Move another.")
        segments["lift"][first_ring + ring, segment - 1] += outwards_mm / 1000
    pockets = build_pockets(spec, rings, segments) if spec.segmented else np.zeros(0, POCKET)
    # The pockets come sorted by segment.
    owner = pockets["ring"] * segments.shape[1] + pockets["segment"]
    bounds = np.searchsorted(owner, np.arange(segments.size + 1))
    segments["first_pocket"], segments["end_pocket"] = (b.reshape(segments.shape) for b in (bounds[:-1], bounds[1:]))

    noise = np.tile(rng.normal(size=(TEXTURE_SIZE, TEXTURE_SIZE)), (3, 3))
    texture = cv2.GaussianBlur(noise, (0, 0), 2.5)[TEXTURE_SIZE:-TEXTURE_SIZE, TEXTURE_SIZE:-TEXTURE_SIZE]
    texture = (texture / texture.std()).astype(np.float32)
    waviness = (spec.waviness_mm if spec.segmented else spec.roughness_mm) / 1000
    stations = np.arange(len(alignment.frames)) * STATION_M - MARGIN_M
    return Lining(
        outline=build_outline(spec),
        circular=spec.section == "circular",
        segmented=spec.segmented,
        radius=radius,
        reach=_reach(rings, segments) * spec.segmented + waviness * float(np.abs(texture).max()) + 0.004,
        rings=rings,
        ring_at_station=np.searchsorted(rings["start"], stations) - 1,
        first_ring=first_ring,
        segments=segments,
        pockets=pockets,
        inter=_joint_shape(spec.inter_groove, spec.inter_groove_width_mm, spec.inter_groove_depth_mm, rng),
        intra=_joint_shape(spec.intra_groove, spec.intra_groove_width_mm, spec.intra_groove_depth_mm, rng),
        texture=texture,
        waviness=waviness,
        stains=float(spec.stains),
    )


def _reach(rings: np.ndarray, segments: np.ndarray) -> float:
    half = rings["width"] / 2 + 0.1
    ring = np.hypot(rings["shift_u"], rings["shift_v"]) + np.hypot(rings["oval_cos"], rings["oval_sin"])
    ring += np.hypot(rings["yaw_u"], rings["yaw_v"]) * half + np.abs(rings["bow_u"]) * half**2
    half_angle = segments["edge"] - segments["middle"] + np.abs(segments["skew"]).max()
    own = np.abs(segments["roll"]) * half_angle + np.abs(segments["pitch"]) * half[:, None] - segments["lift"]
    return float((ring[:, None] + own).max())


def _joint_shape(groove: Groove, width_mm: float, depth_mm: float, rng: np.random.Generator) -> JointShape:
    floor_share, groove_tone, line_tone = rng.uniform(0.1, 0.4), rng.uniform(0.35, 0.85), rng.uniform(0.65, 0.85)
    half_width = width_mm / 2000
    if groove == "square":
        return JointShape(half_width, half_width, depth_mm / 1000, groove_tone)
    if groove == "chamfered":
        return JointShape(half_width, half_width * floor_share, depth_mm / 1000, groove_tone)
    return JointShape(BARE_HALF_WIDTH_M, BARE_HALF_WIDTH_M, 0.0, line_tone if groove == "line" else 1.0)


def _drift(noise: np.ndarray, memory: float) -> np.ndarray:
    """Make each row of unit noise resemble the last, keeping the variance."""
    drifted = noise.copy()
    for row in range(1, len(noise)):
        drifted[row] = memory * drifted[row - 1] + np.sqrt(1 - memory**2) * noise[row]
    return drifted


def _normal(spec: TunnelSpec, purpose: str, *shape: int) -> np.ndarray:
    return np.clip(spec.rng(purpose).normal(size=shape), -TAIL_SIGMAS, TAIL_SIGMAS)


def _build_rings(spec: TunnelSpec, alignment: Alignment) -> tuple[np.ndarray, int]:
    rng = spec.rng("rings")
    narrowest = spec.design.width_m * 0.8
    first = int(MARGIN_M / narrowest) + 3
    count = 2 * first + int(spec.length_m / narrowest) + 2
    rings = np.zeros(count, RING)
    pitch = np.clip(0.7 * _drift(_normal(spec, "pitch", count), 0.4), -1, 1)
    rings["width"] = spec.design.width_m * (1 + spec.pitch_variation * pitch)
    start = np.cumsum(rings["width"]) - rings["width"]
    rings["start"] = start - start[first] - rng.uniform(0.15, 0.85) * rings["width"][first]
    lean = _drift(_normal(spec, "lean", count, 2), 0.6) * spec.face_tilt_mm / 1000 / np.sqrt(2)
    rings["lean_sin"], rings["lean_cos"] = lean.T
    rings["key_angle"] = _key_angles(spec, count)

    # Rings mostly squat, by about as much as their neighbours. Diameters differ by four times this amplitude.
    oval = spec.ovality_permille / 1000 * spec.design.diameter_m / 4
    wander = _drift(_normal(spec, "oval", count, 2), 0.9) * 0.2
    squat_angle = rng.normal(0, 0.4)
    rings["oval_cos"] = oval * (wander[:, 0] - np.cos(squat_angle))
    rings["oval_sin"] = oval * (wander[:, 1] + np.sin(squat_angle))

    chance, direction, size = spec.rng("shifted rings").random((count, 3)).T
    defect = (chance < spec.defect_share) * np.interp(size, (0, 1), DEFECT_M)
    shift = _drift(_normal(spec, "shift", count, 4), 0.3) * spec.ring_shift_mm / 1000
    rings["shift_u"] = shift[:, 0] + defect * np.sin(2 * np.pi * direction)
    rings["shift_v"] = shift[:, 1] + defect * np.cos(2 * np.pi * direction)
    rings["yaw_u"], rings["yaw_v"] = shift[:, 2:].T * 0.5 / spec.design.width_m
    stations = np.arange(len(alignment.frames)) * STATION_M - MARGIN_M
    rings["bow_u"] = -np.interp(rings["start"], stations, alignment.bends_per_m[:, 0]) / 2
    return rings, first


def _key_angles(spec: TunnelSpec, count: int) -> np.ndarray:
    rng = spec.rng("keys")
    # A ring can only be turned by whole bolt positions.
    positions = bolt_positions(spec)
    position = 2 * np.pi / positions
    swing = position * rng.choice([1, 1, 2, 3])
    roll = rng.normal(0, 0.01) + 0.002 * _drift(_normal(spec, "roll", count), 0.8)
    in_line = position * rng.choice([0, 0, 0, 1, -1])
    side, choice = spec.rng("key places").random((count, 2)).T
    if spec.key_layout == "staggered":
        return roll + swing * (-1.0) ** np.arange(count)
    if spec.key_layout == "irregular":
        return roll + np.where(choice < 0.8, swing, swing + position) * (-1.0) ** np.cumsum(side < 0.7)
    if spec.key_layout == "in_line":
        return roll + in_line
    return wrap(roll + position * np.floor(choice * positions))


def _build_segments(spec: TunnelSpec, ring_count: int) -> np.ndarray:
    design, rng = spec.design, spec.rng("segments")
    angles = np.array(design.segment_angles_deg) * 2 * np.pi / sum(design.segment_angles_deg)
    count, radius = len(angles), design.diameter_m / 2
    segments = np.zeros((ring_count, count), SEGMENT)
    lift, roll, pitch, misfit, gap, tone = np.moveaxis(_normal(spec, "poses", ring_count, count, 6), -1, 0)
    edges = np.cumsum(angles) - angles[0] / 2
    segments["edge"] = edges + gap * spec.misfit_mm / 1000 / radius
    segments["middle"] = edges - angles / 2
    segments["misfit"] = misfit * spec.misfit_mm / 1000
    segments["tone"] = 1 + tone * rng.uniform(0.01, 0.08)
    segments["grain"] = spec.rng("grain").uniform(0, TEXTURE_SIZE, (ring_count, count))

    unknown_taper = angles[0] * rng.uniform(0.15, 0.4)
    taper = unknown_taper if design.key_taper_deg is None else np.radians(design.key_taper_deg)
    turned, chance, which, size, inwards = spec.rng("lifted segments").random((ring_count, 5)).T
    backward = turned < {"forward": 0.0, "backward": 1.0, "mixed": 0.5}[spec.key_direction]
    segments["skew"][:, 0] = np.where(backward, -taper, taper) / 2
    segments["skew"][:, -1] = -segments["skew"][:, 0]

    # Each end of a segment strays by `end`; the median difference of two such is about the same.
    end = spec.segment_step_mm / 1000 * 1.08
    segments["lift"] = 0.35 * end * lift
    segments["roll"] = 0.94 * end * roll / (angles.max() / 2)
    segments["pitch"] = 0.2 * end * pitch / design.width_m
    defect = (chance < spec.defect_share) * np.interp(size, (0, 1), DEFECT_M) * np.where(inwards < 0.7, -1, 1)
    segments["lift"][np.arange(ring_count), (which * count).astype(int)] += defect
    return segments
