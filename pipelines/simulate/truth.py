"""What is really there: rings, joints, steps and pockets, exact at any place.

Rings count from 0 at the scan's start, and an inter-ring joint belongs to the ring above it. Intra-ring joint n is
clockwise of segment n, the key being 1. Angles are degrees clockwise from the crown, looking towards rising `along_m`.
A step is the higher ring's radius less the lower's, or the clockwise segment's less the other's, at the centre line.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pipelines.simulate.alignment import from_map, to_map
from pipelines.simulate.compiled import compiled
from pipelines.simulate.fittings import banded_rings
from pipelines.simulate.lining import Lining
from pipelines.simulate.scene import Scene
from pipelines.simulate.section import outline_radius_m, wrap
from pipelines.simulate.solids import places
from pipelines.simulate.spec import TunnelSpec
from pipelines.simulate.wall import TURN, face_at, joint_at, plain_offset_m, segment_at, segment_offset

Table = dict[str, np.ndarray]
"""Parallel columns; `pandas.DataFrame` takes one as it is."""


class JointPlaces(NamedTuple):
    """Places on joints' centre lines, midway between the two surfaces."""

    along_m: np.ndarray
    angle_deg: np.ndarray
    xyz: np.ndarray
    step_mm: np.ndarray


@dataclass(frozen=True)
class Truth:
    scene: Scene
    rings: Table
    """ring, along_m, start_m, end_m, x, y, z, width_m, partial, joint_hidden, key_angle_deg, horizontal_diameter_m,
    vertical_diameter_m, ovality_permille. Centre and diameters are of the ellipse that best fits the whole ring."""
    pockets: Table
    """ring, segment, label, grouted, along_m, angle_deg, x, y, z, length_m, width_m, depth_mm; hidden ones included."""

    @property
    def spec(self) -> TunnelSpec:
        return self.scene.spec

    def locate(self, xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """along_m, angle_deg and the distance in metres from the axis, of (n, 3) map coordinates."""
        s, u, v = from_map(self.scene.alignment, xyz).T
        return s, np.degrees(np.arctan2(u, v)), np.hypot(u, v)

    def inter_joint(self, ring: ArrayLike, angle_deg: ArrayLike) -> JointPlaces:
        """Places on the joints at these rings' lower faces. The arguments broadcast, and the result is flat."""
        ring, angle = (np.ravel(a) for a in np.broadcast_arrays(ring, wrap(np.radians(angle_deg))))
        found = np.empty((3, len(ring)))
        _fill_inter(self.scene.lining, self._rows(ring), angle.copy(), found)
        return self._places(found[0], angle, found[1], found[2])

    def intra_joint(self, ring: ArrayLike, joint: ArrayLike, along_m: ArrayLike) -> JointPlaces:
        """Places on intra-ring joints, which run askew beside the key. The arguments broadcast likewise."""
        ring, joint, s = (np.ravel(a) for a in np.broadcast_arrays(ring, joint, along_m))
        if np.any((joint < 1) | (joint > self.scene.lining.segments.shape[1])):
            raise ValueError("no such intra-ring joint")
        found = np.empty((3, len(ring)))
        _fill_intra(self.scene.lining, self._rows(ring), joint.astype(np.int64) - 1, s.astype(float), found)
        return self._places(s, wrap(found[0]), found[1], found[2])

    def joint_lines(self) -> Table:
        """kind, ring, joint, along_m, angle_deg, x, y, z, step_mm: every 2.5 degrees, or at five places in a ring."""
        count = self.scene.lining.segments.shape[1]
        ring, angle = (a.ravel() for a in np.meshgrid(self.rings["ring"][1:], np.arange(-71, 73) * 2.5, indexing="ij"))
        grid = np.meshgrid(self.rings["ring"], np.arange(count) + 1, np.linspace(0.1, 0.9, 5), indexing="ij")
        own, joint, share = (a.ravel() for a in grid)
        s = np.take(self.rings["start_m"], own.astype(int)) + share * np.take(self.rings["width_m"], own.astype(int))
        both = zip(self.inter_joint(ring, angle), self.intra_joint(own, joint, s), strict=True)
        along_m, angle_deg, xyz, step_mm = map(np.concatenate, both)
        table = {
            "kind": np.repeat(["inter", "intra"], [len(ring), len(own)]),
            "ring": np.concatenate([ring, own]),
            "joint": np.concatenate([np.zeros_like(ring), joint]),
            **{"along_m": along_m, "angle_deg": angle_deg, **_columns(xyz), "step_mm": step_mm},
        }
        start_m, end_m = self.spec.span_m
        return {name: column[(along_m >= start_m) & (along_m <= end_m)] for name, column in table.items()}

    def _rows(self, ring: np.ndarray) -> np.ndarray:
        rows = ring.astype(np.int64) + self.scene.lining.first_ring
        if len(rows) and (not self.spec.segmented or rows.min() < 1 or rows.max() >= len(self.scene.lining.rings)):
            raise ValueError("no such ring in this tunnel")
        return rows

    def _places(self, s: np.ndarray, angle: np.ndarray, before: np.ndarray, after: np.ndarray) -> JointPlaces:
        xyz = to_map(self.scene.alignment, self.scene.site.drawn(s, angle, -(before + after) / 2))
        return JointPlaces(s, np.degrees(angle), xyz, (after - before) * 1000)


def describe_scene(scene: Scene) -> Truth:
    return Truth(scene, _ring_table(scene), _pocket_table(scene))


def _columns(xyz: np.ndarray) -> Table:
    return dict(zip("xyz", xyz.T, strict=True))


def _ring_table(scene: Scene) -> Table:
    lining, spec = scene.lining, scene.spec
    rows = np.arange(lining.first_ring, np.searchsorted(lining.rings["start"], spec.length_m) if spec.segmented else 0)
    start, width = lining.rings["start"][rows], lining.rings["width"][rows]
    middle, angle = start + width / 2, np.radians(np.arange(-179.5, 180))
    waves = np.array([np.ones_like(angle), np.sin(angle), np.cos(angle), np.cos(2 * angle), np.sin(2 * angle)])
    grown, u, v, tall, skewed = np.linalg.pinv(waves.T) @ plain_offset_m(lining, middle[:, None], angle).T
    right, left, top, bottom = outline_radius_m(lining.outline, np.radians([90, -90, 0, 180]))
    return {
        "ring": rows - lining.first_ring,
        **{"along_m": middle, "start_m": start, "end_m": start + width},
        **_columns(to_map(scene.alignment, places(middle, u, v))),
        "width_m": width,
        "partial": (start < spec.span_m[0]) | (start + width > spec.span_m[1]),
        "joint_hidden": np.isin(rows, banded_rings(scene.site)),
        "key_angle_deg": np.degrees(wrap(lining.rings["key_angle"][rows])),
        "horizontal_diameter_m": right + left + 2 * (grown - tall),
        "vertical_diameter_m": top + bottom + 2 * (grown + tall),
        "ovality_permille": 4000 * np.hypot(tall, skewed) / spec.design.diameter_m,
    }


def _pocket_table(scene: Scene) -> Table:
    lining = scene.lining
    pockets = lining.pockets[(lining.pockets["s"] >= 0) & (lining.pockets["s"] <= scene.spec.length_m)]
    angle = wrap(pockets["angle"] + lining.rings["key_angle"][pockets["ring"]])
    return {
        **{"ring": pockets["ring"] - lining.first_ring, "segment": pockets["segment"] + 1},
        **{"label": pockets["label"], "grouted": pockets["grouted"]},
        **{"along_m": pockets["s"], "angle_deg": np.degrees(angle)},
        **_columns(to_map(scene.alignment, scene.site.built(pockets["s"], angle, 0))),
        **{"length_m": 2 * pockets["half_s"], "width_m": 2 * pockets["half_arc"]},
        "depth_mm": 1000 * np.where(pockets["grouted"], pockets["fill"], pockets["depth"]),
    }


@compiled
def _fill_inter(lining: Lining, rings: np.ndarray, angles: np.ndarray, found: np.ndarray) -> None:
    """Rows of `found`: s, then the offsets of the lower and the higher ring."""
    for i in range(len(rings)):
        sin, cos = math.sin(angles[i]), math.cos(angles[i])
        found[0, i] = joint_at(lining, rings[i], angles[i], sin, cos)
        for side in range(2):
            ring = rings[i] - 1 + side
            segment, turned, _ = segment_at(lining, ring, face_at(lining, rings[i], sin, cos), angles[i])
            found[1 + side, i] = segment_offset(lining, ring, segment, found[0, i], turned, sin, cos)


@compiled
def _fill_intra(lining: Lining, rings: np.ndarray, segments: np.ndarray, s: np.ndarray, found: np.ndarray) -> None:
    """Rows of `found`: the angle, then the offsets of the segment and of its clockwise neighbour."""
    for i in range(len(rings)):
        whole, own = lining.rings[rings[i]], lining.segments[rings[i], segments[i]]
        turned = own["edge"] + own["skew"] * ((s[i] - whole["start"]) / whole["width"] - 0.5)
        found[0, i] = turned + whole["key_angle"]
        sin, cos = math.sin(found[0, i]), math.cos(found[0, i])
        found[1, i] = segment_offset(lining, rings[i], segments[i], s[i], turned, sin, cos)
        after = (segments[i] + 1) % lining.segments.shape[1]
        found[2, i] = segment_offset(lining, rings[i], after, s[i], turned - TURN * (after == 0), sin, cos)
