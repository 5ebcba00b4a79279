"""From the unrolled wall to a lining: its pockets, its rings, their segments' faces and their joints."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.scan.chain import Face, chain_faces
from pipelines.scan.crew import Crew
from pipelines.scan.designs import RingDesign
from pipelines.scan.edits import WallEdit, edited_rings, edited_seams, held_to_edits
from pipelines.scan.faces import face_candidates
from pipelines.scan.inference import choose_design
from pipelines.scan.joints import Lined, place_joints
from pipelines.scan.pockets import between, blank_pockets, find_pockets
from pipelines.scan.ring import Edge, Ring, piece_map
from pipelines.scan.seams import seam_candidates
from pipelines.scan.sections import Sections
from pipelines.scan.slabs import Slabs
from pipelines.scan.surfaces import fit_shell
from pipelines.scan.template import lay_out
from pipelines.scan.wall import Wall

STRETCH_M = 6
# Holds the far pocket of a pair, and a leaning joint, beyond each end of a stretch.
OVERLAP_M = 0.7
# A cross passage or a niche interrupts the circle for no longer than this.
LONGEST_OPENING_M = 5


@dataclass(frozen=True)
class FoundRings:
    """Rings in order, each touching the next unless its `high` face is a cut."""

    rings: list[Ring]
    pockets: np.ndarray


def find_rings(
    wall: Wall, sections: Sections, length_m: float, design: RingDesign | None, edits: Sequence[WallEdit], crew: Crew
) -> FoundRings:
    """Rings without their seams; none where the wall shows no joints."""
    pockets, candidates = _search(wall, sections, length_m, crew, pair_reach=0)
    chains = _chains(candidates, sections, length_m, design)
    if not any(chains.values()) and len(pockets) > length_m:
        # Pockets also pair up across a ring's middle, so they get their full say only where nothing else shows.
        pockets, candidates = _search(wall, sections, length_m, crew, pair_reach=1)
        chains = _chains(candidates, sections, length_m, design)
    rings = [ring for bore, faces in chains.items() for ring in edited_rings(faces, candidates, *bore, edits)]
    return FoundRings(rings, pockets)


def _search(
    wall: Wall, sections: Sections, length_m: float, crew: Crew, pair_reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """The pockets, and the candidates for inter-ring joints."""

    def search(stretch: int) -> tuple[np.ndarray, np.ndarray]:
        start_m = stretch * STRETCH_M
        patch = wall.patch(max(start_m - OVERLAP_M, 0), min(start_m + STRETCH_M + OVERLAP_M, length_m))
        pockets = find_pockets(patch, wall.grid)
        blank_pockets(patch, pockets, wall.grid)
        section_mm = sections.depth_image(np.array([patch.along_m.mean()]), wall.grid)[0]
        faces = face_candidates(patch, section_mm, pockets, wall, pair_reach)
        return between(pockets, start_m, start_m + STRETCH_M), between(faces, start_m, start_m + STRETCH_M)

    found = crew.each(f"faces-{pair_reach}", search, -(-wall.slabs // STRETCH_M), stretch=2)
    pockets, candidates = map(np.concatenate, zip(*found, strict=True))
    return pockets, candidates


def _chains(
    candidates: np.ndarray, sections: Sections, length_m: float, design: RingDesign | None
) -> dict[tuple[float, float], list[Face]]:
    width_m = design.width_m if design else None
    return {bore: chain_faces(between(candidates, *bore), *bore, width_m) for bore in _bores(sections, length_m)}


def _bores(sections: Sections, length_m: float) -> list[tuple[float, float]]:
    """The stretches between stations and other lengths that are not circular."""
    edges = np.flatnonzero(np.diff(sections.other_shape, prepend=False, append=False)).reshape(-1, 2)
    # The section at a station's mouth is part bore and part station, whose wall would be taken for a ring's.
    breaks = (edges[np.diff(edges)[:, 0] > LONGEST_OPENING_M] + [-1, 1]).clip(min=0)
    bounds = np.minimum(np.r_[0, breaks.ravel(), length_m], length_m).reshape(-1, 2)
    return [(float(start), float(end)) for start, end in bounds if end > start]


def find_segments(
    found: FoundRings, wall: Wall, design: RingDesign | None, edits: Sequence[WallEdit], crew: Crew
) -> tuple[Sequence[Lined], RingDesign | None]:
    """Each ring with its seams and its segments' faces, and the design that they follow."""
    rings = found.rings
    candidates = crew.share(0, 0.6).each("seams", lambda k: seam_candidates(rings[k], found.pockets, wall), len(rings))
    if design is None:
        whole = [ring.width_m for ring in found.rings if ring.low.is_joint and ring.high.is_joint]
        width_m = float(np.median(whole)) if whole else max(ring.width_m for ring in found.rings)
        design = choose_design(candidates, 2 * wall.grid.radius_m, width_m)

    def line(k: int) -> Lined:
        ring = edited_seams(lay_out(rings[k], candidates[k], design), candidates[k], design, edits, wall.grid)
        patch = wall.patch(*ring.span_m)
        blank_pockets(patch, found.pockets, wall.grid)
        pieces = piece_map(patch, ring, Edge.rough(ring.low, wall.grid), Edge.rough(ring.high, wall.grid), wall.grid)
        return Lined(ring, fit_shell(patch, pieces, ring, candidates[k].base, wall))

    return crew.share(0.6, 0.4).each("segments", line, len(rings)), design


def place_all_joints(
    rings: Sequence[Lined], slabs: Slabs, wall: Wall, edits: Sequence[WallEdit], crew: Crew
) -> Sequence[tuple[Lined, Edge]]:
    """Each ring with its seams placed on the points, and its lower face."""

    def place(k: int) -> tuple[Lined, Edge]:
        ring, edge = place_joints(rings[k], rings[k - 1] if k else None, slabs, wall.grid)
        ring, edge = held_to_edits(rings[k].ring, ring, edge, edits, wall.grid)
        return Lined(ring, rings[k].shell), edge

    return crew.each("joints", place, len(rings))
