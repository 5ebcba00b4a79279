"""What the networks are told about each node. All of it follows from coordinates and intensity."""

from dataclasses import dataclass

import numpy as np

from models.points.inputs import FEATURES
from pipelines.scan.label.nodes import HEIGHT, KEYS_PER_TILE, OUT, SPLIT, TONE, Nodes
from pipelines.scan.label.planes import (
    BY_ALONG,
    BY_ANGLE,
    FLAT,
    LEVEL,
    TILE_ROWS,
    TOLERANCE,
    known_median,
    round_median,
)

# Offsets are told finely up to about this size, and ever more coarsely beyond.
RELIEF_M, OFFSET_M = 0.003, 0.02
FLOOR_FROM = np.radians(160)


@dataclass(frozen=True)
class Described:
    """Node by node: unrolled `places_m`, `xyz_m` (right, along, up), offset from the section, `FEATURES`."""

    places_m: np.ndarray
    xyz_m: np.ndarray
    offset_m: np.ndarray
    features: np.ndarray

    def __len__(self) -> int:
        return len(self.places_m)

    def __getitem__(self, rows: np.ndarray) -> "Described":
        return Described(self.places_m[rows], self.xyz_m[rows], self.offset_m[rows], self.features[rows])

    def moved(self, along_m: float) -> "Described":
        shift = np.array([along_m, 0, 0], np.float32)
        return Described(self.places_m + shift, self.xyz_m + shift[[1, 0, 2]], self.offset_m, self.features)

    @classmethod
    def joined(cls, parts: list["Described"]) -> "Described":
        return cls(
            *map(np.concatenate, zip(*((p.places_m, p.xyz_m, p.offset_m, p.features) for p in parts), strict=True))
        )

    def offset_features(self) -> np.ndarray:
        """The dislocation paper's seven: coordinates from the block's middle, those scaled to 0..1, the offset."""
        low, high = self.xyz_m.min(axis=0), self.xyz_m.max(axis=0)
        scaled = (self.xyz_m - low) / np.maximum(high - low, 1e-3)
        return np.column_stack([self.xyz_m - (low + high) / 2, scaled, _eased(self.offset_m, OFFSET_M)])


def describe(nodes: Nodes, section_m: np.ndarray, has_intensity: bool) -> Described:
    planes, places = nodes.planes, nodes.places_m
    columns = planes.shape[1]
    row, column = np.divmod(nodes.tile, columns)
    plane = planes[row, column]
    flat = (nodes.keys % KEYS_PER_TILE == 0) & (plane[:, FLAT] > 0)
    radius, angle = places[:, OUT], nodes.mean[:, 1] * np.float32(2 * np.pi / (columns * SPLIT)) - np.float32(np.pi)
    right, up = radius * np.sin(angle), radius * np.cos(angle)
    ahead, aside = nodes.mean[:, 0] / SPLIT - row - 0.5, nodes.mean[:, 1] / SPLIT - column - 0.5

    def below(surface_m: np.ndarray) -> np.ndarray:
        rise = (np.roll(surface_m, -1, axis=1) - np.roll(surface_m, 1, axis=1)) / 2
        return radius - surface_m[row, column] - rise[row, column] * aside

    # A tunnel is an extrusion, so what a column's tiles share is its shape, and what they do not is a thing.
    along_level, along_rise = (
        known_median(np.where(planes[..., FLAT] > 0, planes[..., k], np.nan)) for k in (LEVEL, BY_ANGLE)
    )
    offset = below(section_m)
    spread, shade = nodes.spread + 0.01, nodes.mean[:, TONE] * has_intensity
    tile_shade = np.full(planes.shape[:2], np.nan, np.float32)
    tile_shade[row[flat], column[flat]] = shade[flat]
    near_shade = known_median(np.stack([np.roll(tile_shade, shift, axis=1) for shift in range(-3, 4)]))
    floor = _median(up[np.abs(angle) > FLOOR_FROM], -float(np.median(section_m)))
    values = {
        "flat": flat,
        "tile_is_flat": plane[:, FLAT],
        "fullness": np.log(nodes.count / _median(nodes.count[flat], 1)) / 3 + 1,
        "count": np.log(nodes.count) / 3 - 1,
        **{f"spread_{name}": spread[:, k] * np.where(flat, 1, 3) for k, name in enumerate(("along", "round", "out"))},
        "lean_along_round": nodes.lean[:, 0] / (spread[:, 0] * spread[:, 1]),
        "lean_along_out": nodes.lean[:, 1] / (spread[:, 0] * spread[:, 2]),
        "lean_round_out": nodes.lean[:, 2] / (spread[:, 1] * spread[:, 2]),
        "height": nodes.mean[:, HEIGHT] / 2,
        "spread_height": spread[:, HEIGHT] * 2,
        "over_tile": _eased(
            radius - plane[:, LEVEL] - plane[:, BY_ALONG] * ahead - plane[:, BY_ANGLE] * aside, RELIEF_M
        ),
        "over_column": _eased(radius - along_level[column] - along_rise[column] * aside, RELIEF_M),
        "over_ring": _eased(offset - round_median(planes, section_m)[row, column], RELIEF_M),
        "offset": _eased(offset, OFFSET_M),
        "offset_wide": np.clip(offset * 3, -3, 1),
        "tolerance": np.log(plane[:, TOLERANCE] / 0.004),
        "run": _run(nodes) * 2 - 1,
        "right": np.sin(angle),
        "up": np.cos(angle),
        "aside": np.abs(right) / 2,
        "over_floor": np.clip(up - floor, -0.5, 2),
        "near_floor": np.clip((up - floor) * 5, -1.5, 1.5),
        "size": np.full(len(nodes), np.median(section_m) / 2 - 1.5),
        "has_intensity": np.full(len(nodes), has_intensity),
        "shade": (shade - _median(shade[flat], 0)) / 2,
        "shade_near": np.tanh(shade - near_shade[row, column]),
        "spread_shade": nodes.spread[:, TONE] * has_intensity * 2,
    }
    features = np.nan_to_num(np.column_stack([values[name] for name in FEATURES]).astype(np.float32))
    return Described(places, np.column_stack([right, places[:, 0], up]), offset.astype(np.float32), features)


def _eased(metres: np.ndarray, unit_m: float) -> np.ndarray:
    return (np.arcsinh(metres / unit_m) / 2).astype(np.float32)


def _median(values: np.ndarray, otherwise: float) -> float:
    return float(np.median(values)) if len(values) else otherwise


def _run(nodes: Nodes) -> np.ndarray:
    """The share of the slab's length over which something stands at each node's place in the section."""
    row = np.minimum(nodes.mean[:, 0] // SPLIT, TILE_ROWS - 1).astype(np.int64)
    place = nodes.mean[:, 1].astype(np.int64) * 1024 + nodes.mean[:, OUT].astype(np.int64)
    places, own = np.unique(place, return_inverse=True)
    rows = np.zeros((len(places), TILE_ROWS), bool)
    rows[own, row] = True
    return rows.mean(axis=1)[own]
