"""Things that stand or lie on the floor, each in its own frame."""

import math

from pipelines.simulate.corridor import motifs
from pipelines.simulate.corridor.parts import BALL, BOX, CYLINDER, Paint, Parts, Rng, paint, pick, turned


def box(parts: Parts, rng: Rng) -> None:
    """One cardboard box, or a stack."""
    base, size = 0.0, rng.uniform(0.15, 0.32)
    for _ in range(pick(rng, 1, 1, 1, 2, 2, 3)):
        card = paint(
            rng, "card card card card card card white", "black brown red blue", pick(rng, 0, *motifs.LABELS), 0
        )
        x, y, z = (size * rng.uniform(0.65, 1.15) for _ in range(3))
        axes, tape = turned(rng.uniform(-0.8, 0.8)), paint(rng, "card brown white", gloss=0.6)
        parts.box((0, base + y, 0), (x, y, z), card._replace(grime=0.07), axes)
        parts.box((0, base + 1.7 * y, 0), (0.025, 0.3 * y + 0.003, z + 0.003), tape, axes)
        base, size = base + 2 * y, size * rng.uniform(0.7, 0.95)
    if rng.random() < 0.25:
        for side in (-1, 1):
            flap = turned(0, 0, side * rng.uniform(0.3, 1.1))
            parts.box((side * x * 1.1, base + 0.04, 0), (x / 2, 0.004, z * 0.9), card._replace(motif=0), flap)


def rat(parts: Parts, rng: Rng) -> None:
    """Side on, with its nose to the right or the left."""
    k, way, rear = rng.uniform(0.11, 0.19), pick(rng, -1, 1), pick(rng, 0, 0, 0.1, 0.5)
    fur, skin = paint(rng, "brown brown grey black white", gloss=0.05, grime=0.3), paint(rng, "skin")

    def at(x: float, y: float, z: float = 0.0) -> tuple[float, float, float]:
        return way * k * x, k * y, k * z

    parts.ball(at(-0.3, 0.5), (0.68 * k, 0.48 * k, 0.44 * k), fur)
    parts.ball(at(0.25, 0.46 + rear / 2), (0.6 * k, 0.38 * k, 0.35 * k), fur)
    parts.ball(at(0.8, 0.52 + rear), 0.27 * k, fur)
    parts.rod(at(0.85, 0.52 + rear), at(1.35, 0.38 + rear), 0.25 * k, fur, taper=0.2)
    parts.ball(at(1.35, 0.38 + rear), 0.06 * k, skin)
    for side in (-1, 1):
        parts.ball(at(0.7, 0.82 + rear, 0.2 * side), (0.12 * k, 0.15 * k, 0.06 * k), skin)
        parts.ball(at(1.0, 0.57 + rear, 0.17 * side), 0.05 * k, Paint((0.005, 0.005, 0.005), gloss=1.0))
        for x in (-0.45, 0.45):
            parts.rod(at(x, 0.25, 0.25 * side), at(x + 0.2, 0.02, 0.3 * side), 0.06 * k, skin)
    curl, lift = rng.uniform(-0.25, 0.25), rng.uniform(0, 0.04)
    tail = [at(-0.9 - 0.35 * i, 0.06 + 0.3 / (1 + i * i) + lift * i * i, curl * i * i / 2) for i in range(5)]
    parts.chain(tail, 0.06 * k, skin)


def shovel(parts: Parts, rng: Rng) -> None:
    """Leaning, or lying on the floor."""
    lean, length, wide = rng.uniform(-0.5, 0.5), rng.uniform(1.0, 1.4), rng.uniform(0.1, 0.15)
    way = (math.sin(lean), math.cos(lean) * 0.96, math.cos(lean) * 0.28) if rng.random() < 0.8 else (0.8, 0.1, 0.6)

    def at(along: float, out: float = 0.0) -> tuple[float, float, float]:
        return way[0] * (along - 0.4) + way[1] * out, 0.03 + way[1] * along - way[0] * out, way[2] * along

    blade, shaft = (
        paint(rng, "grey grey black brown red blue green", gloss=0.6),
        paint(rng, "card card brown yellow red"),
    )
    parts.rod(at(0.34), at(0.12), wide, blade, shape=BOX, depth=0.1)
    parts.rod(at(0.12), at(0), wide, blade, pick(rng, 0.2, 0.4, 1.0), BOX, 0.1)
    parts.rod(at(0.25), at(0.48), 0.028, blade)
    parts.rod(at(0.4), at(length), rng.uniform(0.018, 0.026), shaft)
    if rng.random() < 0.7:
        parts.chain([at(length), at(length + 0.13, 0.07), at(length + 0.13, -0.07), at(length)], 0.016, blade)


def road_cone(parts: Parts, rng: Rng) -> None:
    height, bands = rng.uniform(0.45, 0.85), pick(rng, motifs.ONE_BAND, motifs.TWO_BANDS, motifs.TWO_BANDS, 0)
    body = paint(rng, "orange orange orange red red red yellow", "white white white white yellow", bands, 0.3, 0.08)
    radius = height * rng.uniform(0.17, 0.25)
    parts.rod((0, 0.03, 0), (0, height, 0), radius, body, rng.uniform(0.12, 0.25), pick(rng, *[CYLINDER] * 4, BOX))
    base = pick(rng, body._replace(motif=0), paint(rng, "black"))
    parts.box((0, 0.02, 0), (radius * 1.35, 0.02, radius * 1.35), base, turned(rng.uniform(0, 1.5)))


def warning_post(parts: Parts, rng: Rng) -> None:
    height, radius = rng.uniform(0.65, 1.2), rng.uniform(0.038, 0.07)
    colours = pick(rng, ("red", "white"), ("orange", "white"), ("yellow", "black"), ("red", "yellow"))
    body = paint(rng, colours[0], colours[1], pick(rng, motifs.BANDS, motifs.BANDS, motifs.TWO_BANDS), 0.3, 0.08)
    parts.rod((0, 0, 0), (0, height, 0), radius, body)
    parts.ball((0, height, 0), radius * pick(rng, 1.0, 1.0, 1.25), body._replace(motif=0))
    foot = pick(rng, body._replace(motif=0), paint(rng, "black"))
    parts.rod((0, 0, 0), (0, 0.07, 0), radius * rng.uniform(1.6, 3), foot, 0.6)


def construction_fence(parts: Parts, rng: Rng) -> None:
    """Bars, striped boards, a solid panel or a folding lattice."""
    half, height, style = rng.uniform(0.45, 0.8), rng.uniform(0.85, 1.25), rng.integers(4)
    main, second = pick(rng, ("yellow", "black"), ("red", "white"), ("orange", "white"), ("blue", "white"))
    frame, stripes = paint(rng, f"{main} {main} grey"), paint(rng, main, second, motifs.CHEVRONS)
    for x in (-half, half):
        parts.rod((x, 0, 0), (x, height, 0), 0.028, frame)
        parts.box((x, 0.025, 0), (0.04, 0.025, 0.2), frame)
    if style == 0:
        for y in (0.18, height - 0.02):
            parts.rod((-half, y, 0), (half, y, 0), 0.025, frame)
        for k in range(-3, 4):
            parts.rod((half * k / 4, 0.18, 0), (half * k / 4, height, 0), 0.016, frame)
        parts.box((0, height * 0.62, -0.03), (half * rng.uniform(0.5, 1), 0.13, 0.008), stripes)
    elif style == 1:
        for share in pick(rng, (0.45, 0.88), (0.28, 0.58, 0.88)):
            parts.box((0, height * share, -0.03), (half + 0.08, rng.uniform(0.08, 0.11), 0.012), stripes)
    elif style == 2:
        parts.box(
            (0, height * 0.47, 0), (half, height * 0.35, 0.03), paint(rng, main, second, pick(rng, *motifs.LABELS))
        )
        parts.box((0, height * 0.9, 0), (half, height * 0.09, 0.03), stripes)
    else:
        slat = stripes._replace(motif=motifs.BANDS)
        for k in range(-2, 2):
            for low, high in ((k, k + 1), (k + 1, k)):
                parts.rod((half * low / 2, 0.1, 0), (half * high / 2, height, 0), 0.028, slat, shape=BOX, depth=0.3)


def debris(parts: Parts, rng: Rng) -> None:
    """A heap of rubble, planks and rubbish."""
    spread, stone = rng.uniform(0.22, 0.5), pick(rng, "concrete grey", "concrete brown", "grey brown black red white")
    for _ in range(int(rng.integers(12, 26))):
        x, z, a, b, c, d, e = rng.uniform(-1, 1, 7).tolist()
        half, y = (0.09 + 0.05 * a, 0.05 + 0.025 * b, 0.08 + 0.04 * c), 0.03 + 0.5 * spread * max(1 - x * x - z * z, 0)
        chunk = paint(rng, stone, gloss=0.02, grime=0.35)
        parts.add(
            pick(rng, BOX, BOX, BALL), (x * spread, y, z * spread), half, chunk, turned(3 * d, e, a), 0.7 + 0.3 * b
        )
    parts.ball((0, 0, 0), (spread, 0.45 * spread, spread), paint(rng, stone, gloss=0, grime=0.5))
    for _ in range(int(rng.integers(0, 4))):
        x, z = rng.uniform(-1.2, 1.2, 2) * spread
        parts.rod((x, 0.02, -spread), (z, spread * 0.7, spread), 0.04, paint(rng, "card brown"), shape=BOX, depth=0.3)


def extinguisher(parts: Parts, rng: Rng, x: float = 0.0, y: float = 0.0, z: float = 0.0) -> None:
    radius, height = rng.uniform(0.07, 0.1), rng.uniform(0.36, 0.52)
    red, black = paint(rng, "red", gloss=0.6, grime=0.06), paint(rng, "black")
    label = paint(rng, "white white yellow", "black red", pick(rng, *motifs.LABELS))
    parts.rod((x, y, z), (x, y + height, z), radius, red)
    parts.ball((x, y + height, z), radius, red)
    parts.rod((x, y + 0.35 * height, z - 0.02), (x, y + 0.75 * height, z - 0.02), radius * 0.87, label)
    top = y + height + radius + 0.05
    parts.rod((x, top - 0.07, z), (x, top, z), 0.022, paint(rng, "grey yellow", gloss=0.8))
    parts.rod((x - 0.02, top, z), (x + 0.11, top + 0.04, z), 0.014, pick(rng, red, black))
    parts.chain([(x, top - 0.03, z), (x - radius - 0.03, top - 0.1, z), (x - radius - 0.02, y + 0.12, z)], 0.014, black)


def fire_equipment(parts: Parts, rng: Rng) -> None:
    """Extinguishers, their cabinet, or a hydrant."""
    style, red = rng.random(), paint(rng, "red", gloss=0.4)
    if style < 0.6:
        for x in pick(rng, (0.0,), (0.0,), (-0.13, 0.13)):
            extinguisher(parts, rng, x)
    elif style < 0.8:
        x, y = rng.uniform(0.2, 0.3), rng.uniform(0.28, 0.42)
        parts.box((0, y + 0.05, 0), (x, y, 0.11), paint(rng, "red", "white yellow", pick(rng, *motifs.LABELS), 0.4))
        parts.box((0, 2 * y + 0.06, 0), (x + 0.015, 0.02, 0.125), red)
    else:
        height = rng.uniform(0.55, 0.8)
        parts.rod((0, 0, 0), (0, height, 0), 0.085, red)
        parts.ball((0, height, 0), 0.095, red)
        parts.rod((0, height, 0), (0, height + 0.14, 0), 0.025, red)
        parts.rod((-0.17, height * 0.72, 0), (0.17, height * 0.72, 0), 0.05, red)
        parts.rod((0, height * 0.6, 0), (0, height * 0.6, -0.14), 0.06, paint(rng, "grey red", gloss=0.7))
        for y in (0.02, height - 0.04):
            parts.rod((0, y, 0), (0, y + 0.03, 0), 0.125, red)


def ladder(parts: Parts, rng: Rng, height_m: float = 2.3, z: float = 0.0) -> None:
    metal = paint(rng, "grey white yellow card", gloss=0.5)
    for x in (-0.23, 0.23):
        parts.rod((x, 0, z), (x, height_m, z), 0.022, metal, shape=BOX)
    for k in range(1, int(height_m / 0.3) + 1):
        parts.chain([(-0.23, 0.3 * k, z), (0.23, 0.3 * k, z)], 0.016, metal)


def decoy(parts: Parts, rng: Rng) -> None:
    """Things of no class that share a colour or an outline with one."""
    style, warm = rng.integers(7), paint(rng, "orange orange red yellow", gloss=0.4, grime=rng.uniform(0.05, 0.4))
    if style == 0:  # a riser
        x, radius = rng.uniform(-0.1, 0.1), rng.uniform(0.03, 0.11)
        parts.rod((x, 0, 0), (x, 5, 0), radius, pick(rng, warm, warm, paint(rng, "grey blue white")))
        parts.rod((x, 1.0, 0), (x, 1.05, 0), radius * 1.6, warm)
    elif style == 1:  # a drum
        drum = pick(rng, warm, paint(rng, "blue black grey green", gloss=0.4))
        parts.rod((0, 0, 0), (0, 0.85, 0), 0.27, drum)
        for y in (0.27, 0.56, 0.84):
            parts.rod((0, y, 0), (0, y + 0.025, 0), 0.283, drum)
    elif style == 2:  # a tall locker or vent
        height = rng.uniform(0.75, 1.0)
        body = paint(rng, "grey green blue orange brown", "black", pick(rng, 0, motifs.LOUVRES))
        parts.box((0, height, 0), (rng.uniform(0.18, 0.3), height, 0.2), body)
    elif style in (3, 4):  # a warm work lamp
        height, size = rng.uniform(0.3, 2.0), rng.uniform(0.04, 0.12)
        parts.rod((0, 0, 0.03), (0, height, 0.03), 0.014, paint(rng, "black grey"))
        glow = Paint((1.0, rng.uniform(0.15, 0.8), rng.uniform(0.02, 0.25)), glow=rng.uniform(1.5, 12), grime=0.0)
        parts.add(pick(rng, BALL, BALL, BOX), (0, height, 0), (size * rng.uniform(0.7, 1.6), size, 0.04), glow)
    elif style == 5:  # a coil of hose
        radius = rng.uniform(0.2, 0.35)
        coil = [(radius * math.cos(0.6 * k), 0.03 + 0.005 * k, radius * math.sin(0.6 * k)) for k in range(28)]
        parts.chain(coil, 0.025, warm)
    else:
        ladder(parts, rng)
