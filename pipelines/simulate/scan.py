"""Scan a scene: what a real instrument makes of each ray's hit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from models.classes import PointClass
from pipelines.simulate.alignment import to_map
from pipelines.simulate.compiled import compiled
from pipelines.simulate.raycast import cast_rays
from pipelines.simulate.scanners import set_up_scanner
from pipelines.simulate.scene import build_scene
from pipelines.simulate.spec import Intensity, TunnelSpec
from pipelines.simulate.truth import Truth, describe_scene

# Small enough for a chunk's arrays to stay in the processor's cache.
CHUNK_RAYS = 1 << 16
# Neighbouring returns further apart than this in range, beyond what their slant explains, straddle an edge.
EDGE_M = 0.008
# A beam is a few millimetres wide, and two echoes far apart are told apart.
LONGEST_MIX_M = 0.6
ATTACHMENT = int(PointClass.ATTACHMENT)
NORMAL_QUANTILES = ndtri((np.arange(4096) + 0.5) / 4096)


@dataclass(frozen=True)
class SimulatedScan:
    """Points in recording order, as parallel arrays. Each chunk of a scan carries the truth of the whole."""

    xyz: np.ndarray
    """(n, 3) float64 map coordinates in metres."""
    intensity: np.ndarray | None
    """float32, in the units of `TunnelSpec.intensity`."""
    label: np.ndarray
    """A `PointClass`. Grouted pockets are lining, and returns from nothing are attachments."""
    ring: np.ndarray
    """From 0 at the start; -1 on the bed, on fittings and where there are no segments."""
    segment: np.ndarray
    """1 is the key, then clockwise; 0 where `ring` is -1."""
    stray: np.ndarray
    """True for mixed pixels and stray returns, which lie on no surface."""
    truth: Truth


class Sensor(NamedTuple):
    key: np.uint64
    noise_m: float
    mixed_share: float
    stray_share: float
    step: float
    """Radians between neighbouring rays, at most."""
    gloss: float
    """How little the echo weakens with slant: 0 is a matt surface, 1 not at all."""
    speckle: float


def simulate_scan(spec: TunnelSpec) -> SimulatedScan:
    """The whole scan in memory, at about 35 bytes a point."""
    chunks = list(scan_chunks(describe_scene(build_scene(spec))))

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(chunk, name) for chunk in chunks])

    intensity = None if spec.intensity == "none" else joined("intensity")
    label, ring, segment, stray = map(joined, ("label", "ring", "segment", "stray"))
    return SimulatedScan(joined("xyz"), intensity, label, ring, segment, stray, chunks[0].truth)


def simulate_chunks(spec: TunnelSpec, chunk_rays: int = CHUNK_RAYS) -> Iterator[SimulatedScan]:
    """The same points as `simulate_scan`, whatever the chunk size, in bounded memory."""
    return scan_chunks(describe_scene(build_scene(spec)), chunk_rays)


def scan_chunks(
    truth: Truth, chunk_rays: int = CHUNK_RAYS, progress: Callable[[float], None] = lambda share: None
) -> Iterator[SimulatedScan]:
    """Scan a scene that is already built, calling `progress` with the share done."""
    scene, spec = truth.scene, truth.spec
    scanner, rng = set_up_scanner(scene.site), spec.rng("sensor")
    sensor = Sensor(
        key=np.uint64(rng.integers(1 << 62)),
        noise_m=spec.noise_mm / 1000,
        mixed_share=float(spec.mixed_share),
        stray_share=float(spec.stray_share),
        step=spec.spacing_mm / 1000 / scene.lining.radius,
        gloss=rng.uniform(0.15, 0.8),
        speckle=rng.uniform(0.01, 0.05),
    )
    gain, falloff = rng.uniform(0.6, 1.2), rng.uniform(0.5, 2.0)
    for start in range(0, scanner.ray_count, chunk_rays):
        # One ray more, for the first to mix with.
        rays = scanner.rays(max(start - 1, 0), min(start + chunk_rays, scanner.ray_count))
        hits = cast_rays(scene, rays.origins, rays.directions)
        size = len(hits)
        place, echo, distance = np.empty((size, 3)), np.empty(size, np.float32), np.empty(size, np.float32)
        label, ring, segment, stray = (np.empty(size, kind) for kind in (np.uint8, np.int16, np.uint8, np.bool_))
        out = (place, echo, distance, label, ring, segment, stray)
        count = _sense(sensor, NORMAL_QUANTILES, rays.number, start, rays.span_m, hits, *out)
        nearness = np.minimum(0.6 * scene.lining.radius / distance[:count], 1.3)
        intensity = _intensity(spec.intensity, echo[:count] * gain, nearness, falloff)
        xyz = to_map(scene.alignment, place[:count])
        yield SimulatedScan(xyz, intensity, label[:count], ring[:count], segment[:count], stray[:count], truth)
        progress(min((start + chunk_rays) / scanner.ray_count, 1.0))


def _intensity(meaning: Intensity, echo: np.ndarray, nearness: np.ndarray, falloff: float) -> np.ndarray | None:
    """reflectance 0..1; raw 0..65535, fading with range; decibel -40..0; signed -2048..2047; byte 0..255."""
    if meaning == "none":
        return None
    if meaning in ("raw", "signed"):
        echo = echo * nearness**falloff
    echo = np.clip(echo, 1e-4, 1)
    if meaning == "raw":
        return np.rint(echo * 65535)
    if meaning == "signed":
        return np.rint(np.sqrt(echo) * 4095 - 2048)
    if meaning == "byte":
        return np.rint(echo ** (1 / 2.2) * 255)
    return 10 * np.log10(echo) if meaning == "decibel" else echo


@compiled
def _scramble(value: np.uint64) -> np.uint64:
    """SplitMix64. Chance that depends on a ray's number alone is the same however the scan is cut into chunks."""
    value = value * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@compiled
def _bits(value: np.uint64, first: int, count: int) -> int:
    return np.int64(value >> np.uint64(first)) & ((1 << count) - 1)  # type: ignore[return-value]


@compiled
def _sense(
    sensor: Sensor,
    normal: np.ndarray,
    number: np.ndarray,
    start: int,
    span_m: np.ndarray,
    hits: np.ndarray,
    place: np.ndarray,
    echo: np.ndarray,
    distance: np.ndarray,
    label: np.ndarray,
    ring: np.ndarray,
    segment: np.ndarray,
    stray: np.ndarray,
) -> int:
    """Fill the arrays after `hits` with the returns that are kept, and count them."""
    count = 0
    for i in range(len(hits)):
        hit, row = hits[i], min(i, len(span_m) - 1)
        if number[i] < start or hit["range"] == 0 or not span_m[row, 0] <= hit["place"][0] <= span_m[row, 1]:
            continue
        luck = _scramble(sensor.key + np.uint64(number[i]))
        chance, share = _bits(luck, 24, 28) / (1 << 28), _bits(luck, 52, 12) / 4096
        facing = max(hit["facing"], 0.1)
        strength = hit["albedo"] * (sensor.gloss + (1 - sensor.gloss) * facing)
        # Slanted and dark surfaces return less light, and so a noisier range.
        error = sensor.noise_m * normal[_bits(luck, 0, 12)] * min(math.sqrt(0.4 / (hit["albedo"] * facing + 0.01)), 3.0)
        source, stray[count] = hit, False
        if i > 0 and number[i - 1] == number[i] - 1 and chance < sensor.mixed_share:
            jump = hits[i - 1]["range"] - hit["range"]
            slant = 2 * sensor.step * hit["range"] * math.sqrt(1 - facing * facing) / facing
            if EDGE_M + slant < abs(jump) < LONGEST_MIX_M:
                error += share * jump
                source, stray[count] = (hits[i - 1] if share > 0.5 else hit), True
                strength *= 0.75
        label[count], ring[count], segment[count] = source["label"], source["ring"], source["segment"]
        if chance > 1 - sensor.stray_share:
            # Mostly dust in the beam; sometimes a second bounce, which lands behind the wall.
            error = hit["range"] * (1.1 * share - 0.95)
            label[count], ring[count], segment[count], stray[count] = ATTACHMENT, -1, 0, True
            strength *= 0.3
        for axis in range(3):
            place[count, axis] = hit["place"][axis] + error * hit["way"][axis]
        echo[count] = strength * (1 + sensor.speckle * normal[_bits(luck, 12, 12)])
        distance[count] = max(hit["range"] + error, 0.1)
        count += 1
    return count
