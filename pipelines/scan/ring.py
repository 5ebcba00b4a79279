"""One ring's place on the unrolled wall: its two faces, and the joints between its segments."""

from dataclasses import dataclass

import numba
import numpy as np

from pipelines.scan.chain import Face
from pipelines.scan.grid import PIXEL_M, Grid
from pipelines.scan.robust import wrap
from pipelines.scan.wall import Patch

# Until a joint is placed on the points, the wall's fits keep this far from it.
ROUGH_GUARD_M = 0.035
# One smooth surface follows the widest real segment, and no more.
WIDEST_PIECE = np.radians(100)


@dataclass(frozen=True)
class Seam:
    """An intra-ring joint, at `angle` in the ring's middle, moving clockwise by `lean` metres a metre along.

    `number` 0 is no joint, only a cut between two surface fits. `guard_m` is how far the fits keep from it.
    """

    number: int
    angle: float
    lean: float = 0.0
    seen: bool = False
    guard_m: float = ROUGH_GUARD_M
    drawn_angle: float | None = None
    """Where the ring's design has it."""
    plain: bool = False
    """Seen so clearly that no design overrules it."""
    predicted: bool = False
    """Placed by its pockets or by the ring's other joints, surely enough to measure across even if not seen."""
    width_mm: float = 0.0
    """Of its groove or dark line, where that was measured."""
    grooved: bool = False


@dataclass(frozen=True)
class Edge:
    """A face by column of the wall: where it lies, how far the fits keep from it, and whether it was seen there."""

    face: Face
    along_m: np.ndarray
    guard_m: np.ndarray
    placed: np.ndarray
    width_mm: float = 0.0
    """Of its groove or dark line, where that was measured."""
    grooved: bool = False

    @classmethod
    def rough(cls, face: Face, grid: Grid) -> "Edge":
        # A hidden joint may lie anywhere within the pitch's spread.
        guard_m = ROUGH_GUARD_M if face.seen else 0.12 if face.is_joint else 0
        return cls(face, face.at(grid.angles()), np.full(grid.columns, guard_m), np.zeros(grid.columns, bool))


@dataclass(frozen=True)
class Ring:
    """`seams` are in clockwise order from the invert. Piece k lies between seams k and k + 1, and the last one wraps.

    `key_angle` is None where the ring was not matched to a design, and then its segments have no numbers.
    """

    low: Face
    high: Face
    seams: tuple[Seam, ...] = ()
    key_angle: float | None = None

    @property
    def middle_m(self) -> float:
        return (self.low.along_m + self.high.along_m) / 2

    @property
    def width_m(self) -> float:
        """As scanned, so less than the design's in a ring cut short."""
        return self.high.along_m - self.low.along_m

    @property
    def span_m(self) -> tuple[float, float]:
        """Everything of the ring lies within, however its faces lean and wander."""
        reach = [np.hypot(face.lean_up_m, face.lean_right_m) + ROUGH_GUARD_M for face in (self.low, self.high)]
        return self.low.along_m - reach[0], self.high.along_m + reach[1]

    def seam_angles(self, along_m: np.ndarray, grid: Grid) -> np.ndarray:
        """(len(along_m), seams), rising along each row, and so not wrapped."""
        angles, leans = np.array([(seam.angle, seam.lean) for seam in self.seams]).T
        return angles + np.outer(along_m - self.middle_m, leans / grid.radius_m)

    def piece_at(self, along_m: np.ndarray, angle: np.ndarray, grid: Grid) -> np.ndarray:
        return np.argmin((angle[:, None] - self.seam_angles(along_m, grid)) % (2 * np.pi), axis=1)

    def segment_numbers(self) -> np.ndarray:
        """By piece: 1 for the key, then clockwise; 0 where unknown."""
        ends = [seam.number for seam in self.seams[1:] + self.seams[:1]]
        return np.array(ends) * (self.key_angle is not None)


def with_cuts(seams: list[Seam]) -> tuple[Seam, ...]:
    """In order, with cuts added so that no piece is wider than one surface can follow."""
    seams = sorted(seams, key=lambda seam: seam.angle) or [Seam(0, np.pi, guard_m=0)]
    cuts = []
    for seam, gap in zip(seams, np.diff([s.angle for s in seams], append=seams[0].angle + 2 * np.pi), strict=True):
        parts = int(np.ceil(gap / WIDEST_PIECE))
        cuts += [Seam(0, float(angle), guard_m=0) for angle in wrap(seam.angle + gap * np.arange(1, parts) / parts)]
    return tuple(sorted(seams + cuts, key=lambda seam: seam.angle))


def inside(patch: Patch, low: Edge, high: Edge) -> np.ndarray:
    """The patch's pixels between two faces and clear of both."""
    along = patch.along_m.astype(np.float32)[:, None] - np.float32(patch.along_m[0])
    first, last = low.along_m + low.guard_m - patch.along_m[0], high.along_m - high.guard_m - patch.along_m[0]
    return (along > first.astype(np.float32)) & (along < last.astype(np.float32))


def piece_map(patch: Patch, ring: Ring, low: Edge, high: Edge, grid: Grid) -> np.ndarray:
    """Each pixel's piece, or -1 where it is empty, outside the ring or within a joint's guard."""
    columns = (ring.seam_angles(patch.along_m, grid) + np.pi) / grid.pitch
    guards = np.array([seam.guard_m for seam in ring.seams]) / PIXEL_M
    return _paint(columns, guards, inside(patch, low, high) & (patch.count > 0))


@numba.njit(cache=True, nogil=True)
def _paint(seam_columns: np.ndarray, guards: np.ndarray, usable: np.ndarray) -> np.ndarray:
    rows, columns = usable.shape
    pieces = np.full((rows, columns), -1, np.int8)
    for row in range(rows):
        for piece in range(len(guards)):
            following = (piece + 1) % len(guards)
            end = seam_columns[row, following] - guards[following] + (columns if following == 0 else 0)
            for turned in range(round(seam_columns[row, piece] + guards[piece]), round(end)):
                column = turned - columns if turned >= columns else turned + columns if turned < 0 else turned
                if usable[row, column]:
                    pieces[row, column] = piece
    return pieces
