"""Devices that are mounted above the floor, each centred on the origin of its own frame."""

from pipelines.simulate.corridor import motifs
from pipelines.simulate.corridor.parts import BOX, CYLINDER, Paint, Parts, Rng, paint, pick, shade, turned


def pressure_gauge(parts: Parts, rng: Rng) -> None:
    radius, case = rng.uniform(0.08, 0.16), paint(rng, "grey grey black white yellow blue", gloss=0.8)
    dial = paint(rng, "white", "black", pick(rng, *motifs.DIALS), 0.3, 0.04)
    parts.rod((0, 0, 0.03), (0, 0, -0.03), radius, case)
    parts.rod((0, 0, 0), (0, 0, -0.034), radius * rng.uniform(0.8, 0.92), dial)
    parts.rod((0, -radius - 0.07, 0), (0, -radius + 0.01, 0), 0.02, paint(rng, "yellow grey card", gloss=0.8))


def gas_detector(parts: Parts, rng: Rng) -> None:
    """A housing with a display, a sensor head below it and often a beacon."""
    k, body = rng.uniform(0.075, 0.12), paint(rng, "blue blue yellow orange grey white red", gloss=0.4)
    steel = paint(rng, "grey", gloss=0.8)
    if rng.random() < 0.55:
        parts.rod((0, 0, 0.05), (0, 0, -0.05), k, body)
        parts.rod((-1.45 * k, 0.2 * k, 0), (1.45 * k, 0.2 * k, 0), 0.28 * k, steel)
    else:
        parts.box((0, 0, 0), (0.9 * k, 1.15 * k, 0.05), body)
    display = Paint((0.01, 0.015, 0.01), shade(rng, "red green lime blue"), pick(rng, *motifs.LABELS), 0.6, 0.7, 0.0)
    parts.box((0, 0.15 * k, -0.05), (0.62 * k, 0.42 * k, 0.006), display)
    parts.rod((0, -0.9 * k, 0), (0, -2.0 * k, 0), 0.36 * k, steel)
    if rng.random() < 0.65:
        beacon = paint(rng, "red red orange", gloss=0.7)._replace(glow=pick(rng, 0.0, 0.5))
        parts.rod((0.3 * k, 0.9 * k, 0), (0.3 * k, 1.8 * k, 0), 0.33 * k, beacon, 0.8)


def camera(parts: Parts, rng: Rng) -> None:
    """A bullet or a dome."""
    k, shell = rng.uniform(0.055, 0.09), paint(rng, "white white white grey", gloss=0.4, grime=0.06)
    glass = Paint((0.008, 0.008, 0.012), gloss=1.0)
    if rng.random() < 0.65:
        x, y, z = (2.2 * k * part for part in turned(pick(rng, -1, 1) * rng.uniform(0.4, 1.1), 0.3)[6:])
        shape = pick(rng, CYLINDER, BOX)
        parts.rod((x, y, z), (-x, -y, -z), k, shell, shape=shape)
        parts.rod((0, 0, 0), (-1.04 * x, -1.04 * y, -1.04 * z), 0.8 * k, glass)
        parts.rod((x, y + k, z), (-1.25 * x, k - 1.25 * y, -1.25 * z), 1.1 * k, shell, shape=BOX, depth=0.2)
        parts.chain([(0, 0, 0), (0.3 * x, -2.2 * k, 0.3 * z), (0, -2.4 * k, 0.12)], 0.3 * k, shell)
    else:
        parts.rod((0, 0, 0), (0, 1.9 * k, 0), 1.6 * k, shell, rng.uniform(0.5, 1.0))
        parts.ball((0, 0, 0), 1.35 * k, glass)
        parts.chain([(0, 1.9 * k, 0), (0, 2.8 * k, 0), (0, 2.8 * k, 0.12)], 0.35 * k, shell)


def distribution_box(parts: Parts, rng: Rng) -> None:
    """A steel cabinet with a door, a danger sign, pilot lamps and conduits."""
    x, y, z = rng.uniform(0.17, 0.32), rng.uniform(0.22, 0.42), rng.uniform(0.07, 0.12)
    steel, dark = paint(rng, "grey grey white white concrete", gloss=0.4, grime=0.07), paint(rng, "black")
    parts.box((0, 0, 0), (x, y, z), steel)
    parts.box((0, 0, -z), (x - 0.015, y - 0.015, 0.003), dark)
    parts.box((0, 0, -z), (x - 0.025, y - 0.025, 0.008), steel)
    parts.box((0.75 * x, -0.1 * y, -z), (0.012, 0.045, 0.022), dark)
    if rng.random() < 0.85:
        sign = paint(rng, "yellow", "black", motifs.DANGER)
        parts.box((0, rng.uniform(-0.4, 0.1) * y, -z), (0.3 * x, 0.3 * x, 0.011), sign)
    for k in range(int(rng.integers(0, 5))):
        pilot = Paint(shade(rng, "red green yellow"), glow=pick(rng, 0.0, 1.2))
        parts.ball((x * (0.33 * k - 0.5), 0.62 * y, -z - 0.01), 0.018, pilot)
    parts.label = 0
    for k in range(int(rng.integers(1, 4))):
        parts.chain([(0.07 * k - 0.07, -y, 0), (0.07 * k - 0.07, -2.0, 0)], 0.014, dark)


def safety_indicator(parts: Parts, rng: Rng) -> None:
    """An exit sign, usually lit."""
    x, green, white = rng.uniform(0.16, 0.28), shade(rng, "green"), shade(rng, "white")
    y = x * rng.uniform(0.38, 0.6)
    ground, ink = pick(rng, (green, white), (green, white), ((0.01, 0.02, 0.01), (0.05, 0.9, 0.2)), (white, green))
    parts.box((0, 0, 0), (x + 0.015, y + 0.015, 0.02), paint(rng, "white grey black"))
    glow = pick(rng, 0.0, rng.uniform(0.15, 0.6), rng.uniform(0.4, 1.2))
    parts.box((0, 0, 0), (x, y, 0.024), Paint(ground, ink, pick(rng, *motifs.EXITS), 0.3, glow, 0.02))
