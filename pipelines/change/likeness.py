"""The evidence that two rings are one and the same, from their steps, keys, pockets and widths.

Evidence is a rough log of odds: it adds up over cues and rings, and is 0 where a cue says nothing. A cue counts for as
much as it is rare in its tunnel, so that regularly staggered keys fix little more than odd or even.
"""

from dataclasses import dataclass, fields

import numpy as np

from pipelines.change.survey import SECTORS, Survey, sector_of, wrap_deg

# Steps round unrelated joints differ by their whole size. Under this share of it they start to look related.
UNLIKE_AT_EVEN_ODDS = 0.35
# A ring's two faces hold about a dozen independent steps, and share them with its neighbours.
STEP_WEIGHT, STEP_EVIDENCE = 3.0, (-3.0, 8.0)
# Half a ring's readings are as good as all: the bed always hides a quarter.
ENOUGH_READINGS = SECTORS
# Less than half of any bolt spacing, and more than two levelled scanners disagree.
SAME_KEY_DEG = 5.0
OTHER_KEY = -3.0
POCKET_LANES = 3
SAME_POCKETS, OTHER_POCKETS, LEAST_POCKETS = 0.8, 0.35, 4
RARITY_SAMPLE = 200
WIDTH_SIGMA_M = 0.003


@dataclass(frozen=True, eq=False)
class Prints:
    """What tells rings apart, a row for each."""

    steps: np.ndarray
    """Round both faces, in mm; 0 where `known` is."""
    known: np.ndarray
    noise: np.ndarray
    """Variances of `steps`."""
    key_deg: np.ndarray
    key_rarity: np.ndarray
    pockets: np.ndarray
    """A blurred map of unit length, or zeros."""
    pocket_rarity: np.ndarray
    width_m: np.ndarray
    width_spread_m: np.ndarray

    @classmethod
    def of(cls, survey: Survey) -> "Prints":
        steps, sigmas = (np.hstack([g[:-1], g[1:]]) for g in map(survey.round_joints, ("step_mm", "sigma_mm")))
        known = np.isfinite(steps + sigmas)
        key_deg, width_m = (survey.rings[name].to_numpy(float) for name in ("key_angle_deg", "width_m"))
        pockets = _pocket_maps(survey)
        some = np.s_[:: len(survey) // RARITY_SAMPLE + 1]
        widths_m = width_m[np.isfinite(width_m)]
        return cls(
            steps=np.where(known, steps, 0).astype(np.float32),
            known=known.astype(np.float32),
            noise=np.where(known, sigmas**2, 0).astype(np.float32),
            key_deg=key_deg,
            key_rarity=_rarity(_same_key(key_deg[:, None], key_deg[some][np.isfinite(key_deg[some])])),
            pockets=pockets,
            # Leniently, or pockets that were only missed would make a ring rare.
            pocket_rarity=_rarity(pockets @ pockets[some][pockets[some].any(axis=1)].T > SAME_POCKETS**2),
            width_m=width_m,
            width_spread_m=np.full(len(survey), widths_m.std() if len(widths_m) else 0),
        )

    def __getitem__(self, rows: slice | np.ndarray) -> "Prints":
        return Prints(*(getattr(self, field.name)[rows] for field in fields(self)))


def evidence(one: Prints, other: Prints, crossed: bool = False) -> np.ndarray:
    """Row by row; or, if `crossed`, of every row of `one` against every row of `other`."""

    def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return a @ b.T if crossed else np.einsum("ij,ij->i", a, b)

    def own(values: np.ndarray) -> np.ndarray:
        return values[:, None] if crossed else values

    size = dot(one.steps**2, other.known) + dot(one.known, other.steps**2)
    noise = dot(one.noise, other.known) + dot(one.known, other.noise) + 1e-6
    unlike = (np.maximum(size - 2 * dot(one.steps, other.steps), 0) + noise) / (size + noise)
    # A joint whose steps are all noise speaks neither for nor against.
    say = np.minimum(dot(one.known, other.known) / ENOUGH_READINGS, 1) * (1 - 3 * noise / (size + noise)).clip(0)
    steps = say * np.clip(STEP_WEIGHT * np.log(UNLIKE_AT_EVEN_ODDS / unlike), *STEP_EVIDENCE)

    same_key = _same_key(own(one.key_deg), other.key_deg)
    keys = np.where(same_key, np.minimum(own(one.key_rarity), other.key_rarity), OTHER_KEY)
    keys = np.where(np.isnan(own(one.key_deg) + other.key_deg), 0, keys)

    alike = dot(one.pockets, other.pockets)
    pockets = (alike > SAME_POCKETS) * np.minimum(own(one.pocket_rarity), other.pocket_rarity)
    pockets -= (alike < OTHER_POCKETS) & own(one.pockets.sum(axis=1) > 0) & other.pockets.any(axis=1)

    # Half the weight is kept for a slipping odometer, which makes widths meaningless.
    spread_m = np.maximum(np.hypot(own(one.width_spread_m), other.width_spread_m), WIDTH_SIGMA_M)
    apart_m = own(one.width_m) - other.width_m
    odds = spread_m / WIDTH_SIGMA_M * np.exp(-(apart_m**2) / 2 * (WIDTH_SIGMA_M**-2 - spread_m**-2))
    return steps + keys + pockets + np.nan_to_num(np.log((1 + odds) / 2))


def _same_key(one_deg: np.ndarray, other_deg: np.ndarray) -> np.ndarray:
    return np.abs(wrap_deg(one_deg - other_deg)) < SAME_KEY_DEG


def _rarity(alike: np.ndarray) -> np.ndarray:
    return np.log((alike.shape[1] + 1) / (alike.sum(axis=1) + 1))


def _pocket_maps(survey: Survey) -> np.ndarray:
    # Imported here: reading a stored comparison must not wait for it.
    from scipy.ndimage import gaussian_filter1d

    start_m, end_m = survey.rings[["start_m", "end_m"]].to_numpy(float).T
    along_m, angle_deg = survey.pockets[["along_m", "angle_deg"]].to_numpy(float).T
    row = (np.searchsorted(start_m, along_m) - 1).clip(0)
    lane = np.floor(POCKET_LANES * (along_m - start_m[row]) / (end_m - start_m)[row]).astype(int)
    inside = (lane >= 0) & (lane < POCKET_LANES) & ~survey.rings["partial"].to_numpy(bool)[row]
    maps = np.zeros((len(survey), POCKET_LANES, SECTORS), np.float32)
    maps[row[inside], lane[inside], sector_of(angle_deg[inside])] = 1
    maps[maps.sum(axis=(1, 2)) < LEAST_POCKETS] = 0
    maps = gaussian_filter1d(maps, 0.8, mode="wrap").reshape(len(survey), -1)
    return maps / np.maximum(np.linalg.norm(maps, axis=1, keepdims=True), 1e-6)
