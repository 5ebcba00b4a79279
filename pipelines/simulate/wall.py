"""The lining's surface: its radius, class and brightness at any place. Rays and truth both rest on these functions.

A place on the wall is s and an angle in [-pi, pi], with that angle's sine and cosine where the caller has them.
Rings and segments are rows and columns of `Lining.segments`.
"""

import math

import numpy as np

from models.classes import PointClass
from pipelines.simulate.alignment import MARGIN_M, STATION_M
from pipelines.simulate.compiled import FAR, compiled
from pipelines.simulate.lining import TEXTURE_SIZE, JointShape, Lining
from pipelines.simulate.pockets import FILL_M
from pipelines.simulate.section import OUTLINE_STEPS

TURN = 2 * math.pi
LINING, JOINT = int(PointClass.LINING), int(PointClass.JOINT)
# Segments never misfit by more than this, so only places this near a face need the ring beyond it.
NEAR_FACE_M = 0.03
# Above this height over the plain surface a ray can meet no groove, pocket or grout.
RELIEF_M = 0.0005 - FILL_M[0]
# How far a ray may move sideways between looks, in a groove and in a pocket.
GROOVE_STRIDE_M = 0.001
POCKET_STRIDE_M = 0.006
WAVE_CELLS_PER_M = 20.0
POCKET_DRAFT_M = 0.012
BOLT_RADIUS_M = 0.022


@compiled
def texture_at(texture: np.ndarray, x: float, y: float) -> float:
    column, row = math.floor(x), math.floor(y)
    x, y, last = x - column, y - row, TEXTURE_SIZE - 1
    near = texture[row & last, column & last] * (1 - x) + texture[row & last, (column + 1) & last] * x
    far = texture[(row + 1) & last, column & last] * (1 - x) + texture[(row + 1) & last, (column + 1) & last] * x
    return near + (far - near) * y


@compiled
def outline_at(lining: Lining, angle: float) -> tuple[float, float]:
    """The drawn radius, and its change per radian."""
    if lining.circular:
        return lining.radius, 0.0
    place = (angle + math.pi) * (OUTLINE_STEPS / TURN)
    k = min(max(int(place), 0), OUTLINE_STEPS - 1)
    rise = lining.outline[k + 1] - lining.outline[k]
    return lining.outline[k] + rise * (place - k), rise * (OUTLINE_STEPS / TURN)


@compiled
def segment_at(lining: Lining, ring: int, s: float, angle: float) -> tuple[int, float, float]:
    """The segment, the angle from the key's middle, and the distance round the wall to its nearer joint."""
    record, last = lining.rings[ring], lining.segments.shape[1] - 1
    share = (s - record["start"]) / record["width"] - 0.5
    before = lining.segments[ring, last]["edge"] + lining.segments[ring, last]["skew"] * share - TURN
    turned = angle - record["key_angle"]
    turned -= TURN * math.floor((turned - before) * (1 / TURN))
    segment = 0
    after = lining.segments[ring, 0]["edge"] + lining.segments[ring, 0]["skew"] * share
    while turned >= after and segment < last:
        segment += 1
        before, after = after, lining.segments[ring, segment]["edge"] + lining.segments[ring, segment]["skew"] * share
    return segment, turned, min(turned - before, after - turned) * lining.radius


@compiled
def face_at(lining: Lining, ring: int, sin: float, cos: float) -> float:
    record = lining.rings[ring]
    return record["start"] + record["lean_sin"] * sin + record["lean_cos"] * cos


@compiled
def joint_at(lining: Lining, ring: int, angle: float, sin: float, cos: float) -> float:
    """s on the centre line of the joint at a ring's lower face: midway between the two segments that meet there."""
    face = face_at(lining, ring, sin, cos)
    below, above = segment_at(lining, ring - 1, face, angle)[0], segment_at(lining, ring, face, angle)[0]
    return face + (lining.segments[ring - 1, below]["misfit"] + lining.segments[ring, above]["misfit"]) / 2


@compiled
def ring_at(lining: Lining, s: float, angle: float, sin: float, cos: float) -> tuple[int, float]:
    """The ring, and the distance to its nearer joint (a lower bound, away from joints)."""
    station = min(max(int((s + MARGIN_M) * (1 / STATION_M)), 0), len(lining.ring_at_station) - 1)
    ring = lining.ring_at_station[station]
    if s - lining.rings[ring]["start"] > lining.rings[ring]["width"] / 2:
        ring += 1
    past = s - face_at(lining, ring, sin, cos)
    if abs(past) < NEAR_FACE_M:
        past = s - joint_at(lining, ring, angle, sin, cos)
        return (ring if past >= 0 else ring - 1), abs(past)
    return (ring if past >= 0 else ring - 1), abs(past) - NEAR_FACE_M / 4


@compiled
def segment_offset(lining: Lining, ring: int, segment: int, s: float, turned: float, sin: float, cos: float) -> float:
    """How far a segment's plain surface lies outside the outline. It extends smoothly past the segment's edges."""
    whole, own = lining.rings[ring], lining.segments[ring, segment]
    x = s - whole["start"] - whole["width"] / 2
    offset = (whole["shift_u"] + x * (whole["yaw_u"] + x * whole["bow_u"])) * sin
    offset += (whole["shift_v"] + x * whole["yaw_v"]) * cos
    offset += whole["oval_cos"] * (cos * cos - sin * sin) + whole["oval_sin"] * 2 * sin * cos
    offset += own["lift"] + own["roll"] * (turned - own["middle"]) + own["pitch"] * x
    row, column = turned * lining.radius * WAVE_CELLS_PER_M, x * WAVE_CELLS_PER_M + own["grain"]
    return offset + lining.waviness * texture_at(lining.texture, column, row)


@compiled
def cast_offset(lining: Lining, s: float, angle: float) -> float:
    """The same for a lining without segments: long swells, and bumps on them."""
    row = angle * (TEXTURE_SIZE / TURN)
    swell, bumps = texture_at(lining.texture, s * 4, row), texture_at(lining.texture, s * 31 + 99, 2 * row)
    return lining.waviness * (0.75 * swell + 0.25 * bumps)


@compiled
def _groove(shape: JointShape, off_centre: float) -> tuple[float, float]:
    """Depth and tone within a joint."""
    if shape.depth == 0:
        return 0.0, 1 + (shape.tone - 1) * (1 - (off_centre / shape.half_width) ** 2)
    if off_centre <= shape.floor_half_width:
        return shape.depth, shape.tone
    share = (shape.half_width - off_centre) / (shape.half_width - shape.floor_half_width)
    return shape.depth * share, 1 + (shape.tone - 1) * share


@compiled
def _pocket_depth(lining: Lining, index: int, along: float, arc: float) -> float:
    """Depth at a place measured from the pocket's middle, or `FAR` outside it."""
    pocket = lining.pockets[index]
    if pocket["toward_s"] == 0 and pocket["toward_arc"] == 0:
        inside = pocket["half_s"] - math.sqrt(along * along + arc * arc)
        share = min(inside / POCKET_DRAFT_M * 3, 1.0)
    else:
        lengthwise = pocket["toward_s"] != 0
        half_long = pocket["half_s"] if lengthwise else pocket["half_arc"]
        half_wide = pocket["half_arc"] if lengthwise else pocket["half_s"]
        from_wide_end = half_long - along * pocket["toward_s"] - arc * pocket["toward_arc"]
        aside, back = abs(arc if lengthwise else along), from_wide_end / (2 * half_long)
        inside = min(half_wide * (1 - pocket["narrowing"] * back) - aside, from_wide_end)
        share = min(inside / POCKET_DRAFT_M, 1.0, 1.5 * (1 - back) + 0.05)
        if aside < BOLT_RADIUS_M and from_wide_end < 2.5 * BOLT_RADIUS_M:
            share = min(share, 0.4)
    if inside <= 0:
        return FAR
    return pocket["fill"] if pocket["grouted"] else pocket["depth"] * (1.0 if pocket["boxy"] else share)


@compiled
def probe(
    lining: Lining, s: float, angle: float, sin: float, cos: float, out: float, per_s: float, per_arc: float
) -> tuple[float, float, int, int, int, float]:
    """Look at the wall from a point of a ray that is `out` beyond the outline.

    The ray travels `per_s` for each metre along the tunnel and `per_arc` for each metre round it. Returns the wall's
    offset from the outline, how far the ray may go before that can jump, and the class, ring, segment and tone.
    """
    if not lining.segmented:
        return cast_offset(lining, s, angle), 0.1 * min(per_s, per_arc), LINING, -1, -1, 1.0
    ring, off_inter = ring_at(lining, s, angle, sin, cos)
    segment, turned, off_intra = segment_at(lining, ring, s, angle)
    own = lining.segments[ring, segment]
    offset = segment_offset(lining, ring, segment, s, turned, sin, cos)
    # The key's joints run askew, so moving along the tunnel nears them too.
    per_intra = min(per_arc, 4 * per_s) * 0.7
    free = min(
        max(off_inter - lining.inter.half_width, GROOVE_STRIDE_M) * per_s,
        max(off_intra - lining.intra.half_width, GROOVE_STRIDE_M) * per_intra,
    )
    if offset - out > RELIEF_M:
        return offset, free, LINING, ring, segment, own["tone"]
    if off_inter < lining.inter.half_width or off_intra < lining.intra.half_width:
        depth, tone = 0.0, 1.0
        if off_inter < lining.inter.half_width:
            depth, tone = _groove(lining.inter, off_inter)
        if off_intra < lining.intra.half_width:
            other_depth, other_tone = _groove(lining.intra, off_intra)
            depth, tone = max(depth, other_depth), min(tone, other_tone)
        return offset + depth, free, JOINT, ring, segment, own["tone"] * tone
    for index in range(own["first_pocket"], own["end_pocket"]):
        pocket = lining.pockets[index]
        along, arc = s - pocket["s"], (turned - pocket["angle"]) * lining.radius
        if max(abs(along) - pocket["half_s"], abs(arc) - pocket["half_arc"]) < 0:
            depth = _pocket_depth(lining, index, along, arc)
            if depth < FAR:
                free = POCKET_STRIDE_M * min(per_s, per_arc)
                label = LINING if pocket["grouted"] else pocket["label"]
                return offset + depth, free, label, ring, segment, own["tone"] * pocket["tone"]
    return offset, free, LINING, ring, segment, own["tone"]


@compiled
def weathering(lining: Lining, s: float, angle: float, cos: float) -> float:
    """The share of light that dust, damp patches and streaks running down the wall leave."""
    row = angle * (TEXTURE_SIZE / TURN)
    patch = texture_at(lining.texture, s * 5.3 + 31, row + 77)
    streak = texture_at(lining.texture, s * 70, abs(row) * 0.2 + 13 * (angle > 0))
    mottle = texture_at(lining.texture, s * 170, row * 11)
    damp = min(max(2 * (patch + 0.25 * mottle - 1.5), 0.0), 1.0)
    run = min(max(streak + 0.5 * patch - 1.6, 0.0), 1.0)
    return (1 - lining.stains * (0.5 * max(damp, run) + 0.1 * (1 - cos))) * (1 + 0.03 * mottle + 0.03 * patch)


def plain_offset_m(lining: Lining, s: np.ndarray, angle: np.ndarray) -> np.ndarray:
    """The wall's offset from the outline, leaving out grooves and pockets. The arguments broadcast."""
    s, angle = np.broadcast_arrays(s, np.pi - (np.pi - angle) % TURN)
    offset = np.empty(s.size)
    _fill_plain_offsets(lining, s.astype(float).ravel(), angle.astype(float).ravel(), offset)
    return offset.reshape(s.shape)


@compiled
def _fill_plain_offsets(lining: Lining, s: np.ndarray, angle: np.ndarray, offset: np.ndarray) -> None:
    for i in range(len(s)):
        offset[i] = probe(lining, s[i], angle[i], math.sin(angle[i]), math.cos(angle[i]), -FAR, 1.0, 1.0)[0]
