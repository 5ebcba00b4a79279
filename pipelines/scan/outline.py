"""The shape of one cross-section, from points in its plane: x to the right, y up, in metres."""

from dataclasses import dataclass

import numpy as np

from pipelines.scan.robust import harmonics, robust_fit

BINS = 120
BIN_ANGLES = (np.arange(BINS) + 0.5) * 2 * np.pi / BINS - np.pi
# Steps and lifted segments keep a lining this near its ellipse.
ON_LINING_M = 0.04
# Nothing stands behind a lining: more than a doorway's worth out there means another shape.
BEHIND_M, MOST_BEHIND = 0.09, 0.07
# The track bed, a walkway and cable racks together can hide half of a ring.
LEAST_ON_LINING = 0.4
# A lining squashed by more than this share of its radius was not built round.
MOST_SQUASH = 0.03
CIRCLE_TRIALS = 100


@dataclass(frozen=True)
class Outline:
    """The outermost surface by direction from `centre`, and the ellipse through it where the section is circular.

    `radii_m` is (BINS,) at `BIN_ANGLES`, NaN where nothing was seen, and `corners` are the points that gave them.
    `ellipse` holds `harmonics` of order 2.
    """

    centre: np.ndarray
    radii_m: np.ndarray
    corners: np.ndarray
    ellipse: np.ndarray | None

    @property
    def seen(self) -> float:
        return float(np.isfinite(self.radii_m).mean())

    @property
    def box(self) -> np.ndarray:
        """[[left, bottom], [right, top]]."""
        return np.array([self.corners.min(axis=0), self.corners.max(axis=0)])

    @property
    def middle(self) -> np.ndarray:
        """The ellipse's centre, else the box's."""
        return self.box.mean(axis=0) if self.ellipse is None else self.centre + self.ellipse[[2, 1]]


def trace_outline(points: np.ndarray, centre: np.ndarray) -> Outline:
    """The outline of `points` (n, 2), seen from a `centre` within a few centimetres of a circle's own."""
    x, y = (points - centre).T
    radius, angle = np.hypot(x, y), np.arctan2(x, y)
    bins = np.minimum(((angle + np.pi) * BINS / (2 * np.pi)).astype(int), BINS - 1)
    counts = np.bincount(bins, minlength=BINS)
    order = np.argsort(bins + radius / (radius.max(initial=0) + 1))
    # Fittings lie inside the wall and are many; pockets and stray returns lie outside and are few.
    outer = order[(np.cumsum(counts) - counts + 0.7 * counts).astype(int)[counts > 0]]
    radii = np.full(BINS, np.nan)
    radii[counts > 0] = radius[outer]
    return Outline(centre, radii, points[outer], _ellipse(radii))


def _ellipse(radii: np.ndarray) -> np.ndarray | None:
    seen = np.isfinite(radii)
    if seen.mean() < LEAST_ON_LINING:
        return None
    terms, start = harmonics(BIN_ANGLES[seen], 2), float(np.quantile(radii[seen], 0.65))
    prior = np.array([100, 1, 1, 0.05, 0.05])
    ellipse = robust_fit(terms, radii[seen], np.full(len(terms), 1e4), prior, (0.2, 0.12, 0.08, 0.06, 0.05), start)
    offset = radii[seen] - terms @ ellipse
    circular = (
        np.sum(np.abs(offset) < ON_LINING_M) >= LEAST_ON_LINING * BINS
        and np.sum(offset > BEHIND_M) <= MOST_BEHIND * BINS
        and np.hypot(*ellipse[3:]) <= MOST_SQUASH * ellipse[0]
    )
    return ellipse if circular else None


def find_outline(points: np.ndarray, guess: np.ndarray) -> Outline:
    """A circular outline about `guess` or about any other centre, else the plain outline about `guess`."""
    outline = trace_outline(points, guess)
    if outline.ellipse is not None and np.hypot(*outline.ellipse[1:3]) < 0.1:
        return outline
    circle = _likeliest_circle(points)
    if circle is None:
        return outline
    # A neighbouring bore does not make this one less round.
    elsewhere = trace_outline(points[np.linalg.norm(points - circle[0], axis=1) < 1.5 * circle[1]], circle[0])
    return outline if elsewhere.ellipse is None else elsewhere


def _likeliest_circle(points: np.ndarray) -> tuple[np.ndarray, float] | None:
    """RANSAC over circles through three points."""
    if len(points) < 30:
        return None
    rng = np.random.default_rng(0)
    some = points[rng.choice(len(points), min(len(points), 400), replace=False)]
    triples = some[rng.integers(len(some), size=(CIRCLE_TRIALS, 3))]
    system = np.concatenate([2 * triples, np.ones((CIRCLE_TRIALS, 3, 1))], axis=2)
    solvable = np.abs(np.linalg.det(system)) > 0.5
    if not solvable.any():
        return None
    centres = np.linalg.solve(system[solvable], np.square(triples[solvable]).sum(axis=2, keepdims=True))[:, :2, 0]
    radii = np.linalg.norm(triples[solvable, 0] - centres, axis=1)
    miss = np.linalg.norm(some - centres[:, None], axis=2) - radii[:, None]
    best = np.argmax(np.sum(np.abs(miss) < ON_LINING_M, axis=1) * (radii < 12))
    return centres[best], radii[best]
