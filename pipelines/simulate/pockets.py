"""Where a lining's bolt pockets and grout holes are, and which of them are filled."""

import numpy as np

from models.classes import PointClass
from pipelines.simulate.spec import TunnelSpec

# A pocket is a trapezoid whose wide, deep end faces its joint; (toward_s, toward_arc) is that unit direction. A grout
# hole is round. `angle` is from the key's middle. `fill` is the depth of the grout's face, which may stand proud.
# A boxy one has upright sides and a flat floor.
POCKET = np.dtype(
    [(name, "f8") for name in ("s", "angle", "half_s", "half_arc", "toward_s", "toward_arc", "narrowing", "depth")]
    + [("fill", "f8"), ("tone", "f8"), ("ring", "i8"), ("segment", "i8"), ("label", "i8"), ("grouted", "?")]
    + [("boxy", "?")],
    align=True,
)
FILL_M = (-0.002, 0.004)
# Concrete left between a pocket and anything else cast into the segment.
COVER_M = 0.03


def bolt_positions(spec: TunnelSpec) -> int:
    """How many bolts join two rings: as near one per key width as their usual spacing allows."""
    girth_m = np.pi * spec.design.diameter_m
    return round(float(np.clip(360 / spec.design.segment_angles_deg[0], girth_m / 1.7, girth_m / 0.9)))


def build_pockets(spec: TunnelSpec, rings: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """`POCKET` records for every ring, sorted by ring and segment."""
    if spec.pockets == "none":
        return np.zeros(0, POCKET)
    skew = segments["skew"][:, 0]
    moulds = {value: _mould(spec, value) for value in np.unique(skew)}
    pockets = np.concatenate([moulds[value] for value in skew])
    ring = np.repeat(np.arange(len(rings)), [len(moulds[value]) for value in skew])
    pockets["ring"] = ring
    width, sin, cos = rings["width"][ring], *(f(pockets["angle"] + rings["key_angle"][ring]) for f in (np.sin, np.cos))
    # A pocket keeps its place between the two faces, however they lean.
    share = pockets["s"] / spec.design.width_m + 0.5
    above = np.minimum(ring + 1, len(rings) - 1)
    lower, upper = (rings["lean_sin"][face] * sin + rings["lean_cos"][face] * cos for face in (ring, above))
    misfit = segments["misfit"][ring, pockets["segment"]]
    pockets["s"] = rings["start"][ring] + lower + share * (width + upper - lower) + misfit

    chance, fill, tone = spec.rng("grout").random((len(pockets), 3)).T
    rng = spec.rng("grout style")
    if rng.random() < 0.5:  # crews often fill the lower pockets only
        chance = np.arccos(-cos) / np.pi * 0.999
    pockets["grouted"] = chance < spec.grouted_share
    pockets["fill"] = np.interp(fill, (0, 1), FILL_M)
    pockets["tone"] = np.where(pockets["grouted"], rng.uniform(0.75, 1.2), rng.uniform(0.5, 0.95)) + 0.1 * (tone - 0.5)
    return pockets


def _mould(spec: TunnelSpec, key_skew: float) -> np.ndarray:
    """One ring's pockets, with `s` from mid-width."""
    rng = spec.rng("pockets")
    width, radius = spec.design.width_m, spec.design.diameter_m / 2
    angles = np.array(spec.design.segment_angles_deg) * 2 * np.pi / sum(spec.design.segment_angles_deg)
    edges = np.cumsum(angles) - angles[0] / 2
    skews = np.zeros(len(angles))
    skews[0], skews[-1] = key_skew, -key_skew
    half_long, half_wide = rng.uniform(0.065, 0.105), rng.uniform(0.055, 0.09)
    narrowing, depth = rng.uniform(0.1, 0.45), rng.uniform(0.07, 0.15)
    # Many linings have smaller pockets between rings than between segments.
    inter_scale = rng.choice([1.0, rng.uniform(0.55, 0.75)])
    inter_label = PointClass.BIG_BOLT_HOLE if inter_scale == 1 else PointClass.SMALL_BOLT_HOLE
    setback, hole = rng.uniform(0.06, 0.17), rng.uniform(0.022, 0.045)
    rows = (-0.27, 0.0, 0.27) if width >= 1.7 and rng.random() < 0.6 else (-0.2, 0.2)
    one_side = int(rng.choice([-1, 1]))
    sides = (-1, 1) if spec.pockets == "both" else (one_side,)
    placed: list[dict[str, float]] = []
    boxy = round_big = False
    if spec.varied:
        other = spec.rng("other pockets")
        boxy, round_big = other.random() < 0.5, other.random() < 0.1
        half_long, half_wide = half_long * other.uniform(0.8, 1.3), half_wide * other.uniform(0.8, 1.15)
        depth, hole = depth * other.uniform(0.3, 1.3), hole * other.uniform(0.7, 1.2)
        narrowing *= other.random() < 0.5
        half_long = half_wide if round_big else half_long

    def place(s: float, angle: float, half_s: float, half_arc: float, **shape: float) -> None:
        joints = edges + skews * s / width
        if round_big:
            shape |= {"toward_s": 0, "toward_arc": 0}
        off_joint = np.abs((angle - joints + np.pi) % (2 * np.pi) - np.pi).min() * radius
        if off_joint < half_arc + COVER_M:
            return
        angle = (angle - joints[-1]) % (2 * np.pi) + joints[-1] - 2 * np.pi
        for other in placed:
            apart_arc = abs(angle - other["angle"]) * radius - half_arc - other["half_arc"]
            if max(abs(s - other["s"]) - half_s - other["half_s"], apart_arc) < COVER_M:
                return
        segment = int(np.searchsorted(joints, angle))
        placed.append({"s": s, "angle": angle, "half_s": half_s, "half_arc": half_arc, "segment": segment, **shape})

    big = {"narrowing": narrowing, "depth": depth, "label": PointClass.BIG_BOLT_HOLE}
    for edge, skew in zip(edges, skews, strict=True):
        for index, row in enumerate(rows):
            # Diagonal bolts go in from alternate sides.
            for side in sides if len(sides) == 2 else (one_side * (-1) ** index,):
                angle = edge + skew * row + side * (setback + half_long) / radius
                place(row * width, angle, half_wide, half_long, toward_arc=-side, **big)
    inter = big | {"depth": depth * inter_scale, "label": inter_label}
    for angle in np.linspace(0, 2 * np.pi, bolt_positions(spec), endpoint=False):
        for side in sides:
            s = side * (width / 2 - setback - half_long * inter_scale)
            place(s, angle, half_long * inter_scale, half_wide * inter_scale, toward_s=side, **inter)
    for middle in edges - angles / 2:
        place(0.0, middle, hole, hole, depth=2 * hole, label=PointClass.SMALL_BOLT_HOLE)

    mould = np.zeros(len(placed), POCKET)
    mould["boxy"] = boxy
    for index, pocket in enumerate(sorted(placed, key=lambda pocket: pocket["segment"])):
        for name, value in pocket.items():
            mould[name][index] = value
    return mould
