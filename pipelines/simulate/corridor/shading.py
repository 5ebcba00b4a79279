"""Colour and light the surface that each pixel sees."""

import math
from typing import NamedTuple

import numpy as np

from models.classes import PictureClass
from pipelines.simulate.compiled import compiled
from pipelines.simulate.corridor.motifs import SIDE, motifs, noise, noise_at
from pipelines.simulate.corridor.parts import BALL, BOX, PIT, SHADOW, SHEET, STAIN, VAULT
from pipelines.simulate.corridor.raster import View, bend_at, rasterise
from pipelines.simulate.solids import Vector

CLASS_COUNT = len(PictureClass)
LAMP_REACH_M = 7.0
FADED_M = 26.0
FIRELIGHT = (1.0, 0.42, 0.11)


class Lights(NamedTuple):
    lamps: np.ndarray
    """(n, 3) places."""
    lamp_colour: Vector
    headlight: Vector
    beam: float
    """How sharply the headlight falls away from the middle of the picture."""
    ambient: float
    fires: np.ndarray
    """(n, 4): place and power."""


class Layers(NamedTuple):
    """A view before the sensor. Colours are (h, w, 3) linear float32."""

    lit: np.ndarray
    """What the lamps and the headlight show, which the exposure is set by."""
    glow: np.ndarray
    """Lamps, signs, flames and firelight, where 1 is white whatever the exposure."""
    bright: np.ndarray
    nearness: np.ndarray
    owner: np.ndarray
    """(h, w) int32: item * CLASS_COUNT + class."""


def shade_view(view: View, parts: np.ndarray, lights: Lights) -> Layers:
    """Draw `PART` records that are in the corridor's frame."""
    solid = parts["shape"] < SHADOW
    solids, patches = parts[solid], parts[~solid]
    nearness, seen = rasterise(view, solids)
    lit, glow, bright = np.zeros((3, *seen.shape, 3), np.float32)
    layers = Layers(lit, glow, bright, nearness, np.zeros_like(seen))
    _shade(view, solids, patches[np.argsort(patches["shape"], kind="stable")], lights, seen, motifs(), noise(), layers)
    return layers


@compiled
def _mix(a: Vector, b: Vector, share: float) -> Vector:
    return a[0] + share * (b[0] - a[0]), a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2])


@compiled
def _times(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


@compiled
def _triple(a: np.ndarray) -> Vector:
    return a[0], a[1], a[2]


@compiled
def _own(part: np.void, at: Vector) -> Vector:
    """A place in the part's own cube."""
    centre, axes, half = part["centre"], part["axes"], part["half"]
    u, v, s = at[0] - centre[0], at[1] - centre[1], at[2] - centre[2]
    return (
        (u * axes[0, 0] + v * axes[0, 1] + s * axes[0, 2]) / half[0],
        (u * axes[1, 0] + v * axes[1, 1] + s * axes[1, 2]) / half[1],
        (u * axes[2, 0] + v * axes[2, 1] + s * axes[2, 2]) / half[2],
    )


@compiled
def _surface(part: np.void, at: Vector) -> tuple[Vector, float, float]:
    """The unit normal, and where the place lies on the part's motif: right and up, from -1 to 1."""
    x, y, z = _own(part, at)
    shape, half, axes = part["shape"], part["half"], part["axes"]
    girth = 1 + (part["taper"] - 1) * (y + 1) / 2
    x, z = x / girth, z / girth
    if shape >= SHEET:
        normal, right, up = (2 * x * half[1] / half[0] if shape == VAULT else 0.0, 1.0, 0.0), x, z
    elif shape == BALL:
        normal, right, up = (x / half[0], y / half[1], z / half[2]), x, y
    elif abs(y) > 0.999:
        normal, right, up = (0.0, y, 0.0), x, z
    elif shape != BOX:
        normal, right, up = (x / half[0], (1 - part["taper"]) / (2 * half[1]), z / half[2]), x, y
    elif abs(x) > abs(z):
        normal, right, up = (x, 0.0, 0.0), z * x, y
    else:
        normal, right, up = (0.0, 0.0, z), -x * z, y
    x, y, z = _times(normal, 1 / math.sqrt(normal[0] ** 2 + normal[1] ** 2 + normal[2] ** 2 + 1e-12))
    u, v = x * axes[0, 0] + y * axes[1, 0] + z * axes[2, 0], x * axes[0, 1] + y * axes[1, 1] + z * axes[2, 1]
    return (u, v, x * axes[0, 2] + y * axes[1, 2] + z * axes[2, 2]), right, up


@compiled
def _within(patch: np.void, at: Vector, field: np.ndarray) -> float:
    """Positive inside a patch's outline, and about 1 in its middle. Its taper squares it and its grime frays it."""
    x, y, z = _own(patch, at)
    reach = math.sqrt(x * x + y * y + z * z)
    if reach > 1.6:
        return -1.0
    reach += patch["taper"] * (max(abs(x), abs(y), abs(z)) - reach)
    # Stretched upwards, so that water on a wall runs down in streaks.
    return 1 - reach + patch["grime"] * noise_at(field, 16 * x + 2.5 * y + patch["motif"], 16 * z + 1.5 * y)


@compiled
def _patched(
    patch: np.void, at: Vector, way: Vector, grain: float, field: np.ndarray, colour: Vector, gloss: float
) -> tuple[Vector, float, bool]:
    """The colour and gloss of a wall or floor under a patch, and whether the patch owns the place."""
    inside = _within(patch, at, field)
    if inside <= 0:
        return colour, gloss, False
    if patch["shape"] == SHADOW:
        return _times(colour, 1 - 0.7 * min(2 * inside, 1.0)), gloss, False
    tint = _triple(patch["colour"])
    if patch["shape"] == STAIN:
        return _mix(colour, _times(tint, 1 + 0.2 * grain), min(inside * 1.3, 0.75)), gloss, False
    if patch["shape"] == PIT:
        if inside < 0.09:
            return _times(colour, max(1.15 + 0.5 * grain, 0.1)), 0.0, True
        drop = patch["glow"] / max(-way[1], 0.05)
        below = _within(patch, (at[0] + way[0] * drop, at[1], at[2] + way[2] * drop), field)
        light = 0.45 + 0.5 * below if below > 0.09 else 0.04 + 0.25 * max(1 - 2.5 * inside, 0.0)
        return _times(_mix(colour, tint, 0.6), light * max(1 + 0.55 * grain, 0.1)), 0.0, True
    wet = (colour[0] * tint[0], colour[1] * tint[1], colour[2] * tint[2])
    sheen = noise_at(field, at[0] * 45 + at[1] * 4, at[2] * 14)
    return _mix(colour, _times(wet, 1 + 1.2 * max(sheen - 1.0, 0.0)), min(0.5 + inside * 6, 1.0)), patch["gloss"], True


@compiled
def _falling(lights: np.ndarray, row: int, at: Vector, normal: Vector, mirror: Vector) -> tuple[float, float]:
    """The diffuse and the mirrored light from one source of unit power."""
    u, v, s = lights[row, 0] - at[0], lights[row, 1] - at[1], lights[row, 2] - at[2]
    square = u * u + v * v + s * s + 1e-6
    if square > LAMP_REACH_M**2:
        return 0.0, 0.0
    per, power = 1 / math.sqrt(square), (1 - square / LAMP_REACH_M**2) / (square + 0.8)
    facing = max((u * normal[0] + v * normal[1] + s * normal[2]) * per, 0.0)
    glint = max((u * mirror[0] + v * mirror[1] + s * mirror[2]) * per, 0.0)
    return power * (0.15 + 0.85 * facing), power * glint**16


@compiled
def _shade(
    view: View,
    solids: np.ndarray,
    patches: np.ndarray,
    lights: Lights,
    seen: np.ndarray,
    sheets: np.ndarray,
    field: np.ndarray,
    layers: Layers,
) -> None:
    axes, eye = view.axes, view.eye
    for y in range(view.height):
        for x in range(view.width):
            if seen[y, x] < 0:
                continue
            part, depth = solids[seen[y, x]], 1 / np.float64(layers.nearness[y, x])
            p, q = (x - (view.width - 1) / 2) / view.focal_px, ((view.height - 1) / 2 - y) / view.focal_px
            ray = (
                p * axes[0, 0] + q * axes[1, 0] + axes[2, 0],
                p * axes[0, 1] + q * axes[1, 1] + axes[2, 1],
                p * axes[0, 2] + q * axes[1, 2] + axes[2, 2],
            )
            s = eye[2] + ray[2] * depth
            bend_u, bend_v = bend_at(view, s)
            at = (eye[0] + ray[0] * depth - bend_u, eye[1] + ray[1] * depth - bend_v, s)
            way = _times(ray, 1 / math.sqrt(1 + p * p + q * q))
            normal, right, up = _surface(part, at)
            facing = -(normal[0] * way[0] + normal[1] * way[1] + normal[2] * way[2])
            if facing < 0:
                normal, facing = _times(normal, -1.0), -facing

            colour, gloss, owner = _triple(part["colour"]), part["gloss"], part["item"] * CLASS_COUNT + part["label"]
            if part["motif"] > 0:
                column, line = min(max(1 + right, 0.0), 1.999) * SIDE / 2, min(max(1 - up, 0.0), 1.999) * SIDE / 2
                colour = _mix(colour, _triple(part["ink"]), sheets[int(part["motif"]), int(line), int(column)])
            across, along = (at[0], at[1]) if abs(normal[2]) > 0.7 else (at[0] + 0.6 * at[1], s)
            grain = noise_at(field, across * 130, along * 130) / (1 + 0.02 * depth * depth)
            blotch = noise_at(field, across * 11, along * 11)
            colour = _times(colour, max(1 + part["grime"] * (0.8 * blotch + 0.6 * grain), 0.15))
            if part["shape"] >= SHEET:
                for row in range(len(patches)):
                    patch = patches[row]
                    if abs(s - patch["centre"][2]) < 1.6 * max(patch["half"][0], patch["half"][2]):
                        colour, gloss, owned = _patched(patch, at, way, grain, field, colour, gloss)
                        if owned:
                            owner = patch["item"] * CLASS_COUNT + patch["label"]
            layers.owner[y, x] = int(owner)

            mirror = _mix(way, (way[0] + normal[0], way[1] + normal[1], way[2] + normal[2]), 2 * facing)
            lamp, lamp_glint, fire = 0.0, 0.0, 0.0
            for row in range(len(lights.lamps)):
                diffuse, glint = _falling(lights.lamps, row, at, normal, mirror)
                lamp, lamp_glint = lamp + diffuse, lamp_glint + glint
            for row in range(len(lights.fires)):
                diffuse, glint = _falling(lights.fires, row, at, normal, mirror)
                fire += lights.fires[row, 3] * (diffuse + 4 * gloss * glint)
            beam = 1 / ((1 + lights.beam * (p * p + q * q)) ** 2 * (depth * depth + 2.5))
            head, head_glint = beam * (0.25 + 0.75 * facing), beam * facing**24
            sparkle, fade = gloss * max(1 + 0.5 * grain, 0.0), max(1 - (depth / FADED_M) ** 2, 0.0)
            even = (0.5 + 0.4 * facing + 0.13 * normal[1]) * fade
            for k in range(3):
                light = lights.ambient * even + lamp * lights.lamp_colour[k] + head * lights.headlight[k]
                shine = sparkle * (lamp_glint * lights.lamp_colour[k] + 0.6 * head_glint * lights.headlight[k])
                layers.lit[y, x, k] = (colour[k] * light + shine) * fade
                layers.glow[y, x, k] = colour[k] * (part["glow"] + fire * FIRELIGHT[k]) * fade
                layers.bright[y, x, k] = colour[k] * (even + part["glow"] * fade)
