"""Simulated tunnels of all three shapes: plain ones to score on, and short, roughened ones to train on."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from models.classes import WALL_CLASSES
from pipelines.simulate.scan import simulate_scan
from pipelines.simulate.spec import Section, random_spec
from pipelines.training.points.sets import Cloud

FIRST_TRAINING_SEED = 100_000
"""Far above the seeds that are scored on."""
TRAINING_M = 4


def shaped_cloud(seed: int, **overrides: Any) -> Cloud:
    """The seed's tunnel, in each shape in turn. Horseshoes are cast, and the others built of segments."""
    section = get_args(Section)[seed % 3]
    scan = simulate_scan(random_spec(seed, section=section, segmented=section != "horseshoe", **overrides))
    return Cloud(f"{section}-{seed}", scan.xyz, scan.intensity, scan.label)


def training_cloud(number: int) -> Cloud:
    """Beyond what the simulator varies: noise, density, what intensity means, and whether anything casts a shadow."""
    rng = np.random.default_rng([FIRST_TRAINING_SEED, number])
    section = str(rng.choice(get_args(Section), p=(0.55, 0.15, 0.3)))
    spec = random_spec(FIRST_TRAINING_SEED + number, section=section, varied=bool(rng.random() < 0.45))
    tripod = spec.scanner == "tripod"
    spec = replace(
        spec,
        segmented=bool(rng.random() < (0.15 if section == "horseshoe" else 0.97)),
        length_m=float(rng.uniform(6, 13)) if tripod else TRAINING_M - 0.3,
        spacing_mm=spec.spacing_mm if tripod else float(4.5 * 3.2 ** rng.random()),
        noise_mm=float(rng.choice([spec.noise_mm, 0.1 * 25 ** rng.random()], p=(0.7, 0.3))),
        clutter=float(rng.choice([spec.clutter, rng.uniform(0.2, 2), 0], p=(0.75, 0.2, 0.05))),
        mixed_share=spec.mixed_share * (rng.random() < 0.75),
        waviness_mm=spec.waviness_mm * float(rng.choice([1, 4], p=(0.85, 0.15))),
        bed_share=float(rng.uniform(0.14, 0.32)),
        people=int(rng.choice([0, 1, 2], p=(0.6, 0.2, 0.2))),
    )
    scan = simulate_scan(spec)
    xyz, label, intensity = scan.xyz, scan.label, scan.intensity
    kept = np.ones(len(xyz), bool)
    if rng.random() < 0.05:  # as after someone has cleaned the fittings out
        kept = np.isin(label, WALL_CLASSES)
    elif rng.random() < 0.15 and not tripod:  # as from many stations, which see behind everything
        bare = simulate_scan(replace(spec, clutter=0.0))
        kept = np.r_[~np.isin(label, WALL_CLASSES), np.ones(len(bare.xyz), bool)]
        xyz, label = np.r_[xyz, bare.xyz], np.r_[label, bare.label]
        intensity = None if intensity is None or bare.intensity is None else np.r_[intensity, bare.intensity]
    if rng.random() < 0.2:
        kept &= rng.random(len(kept)) < rng.uniform(0.3, 0.8)
    if intensity is not None and rng.random() < 0.3:
        # Another instrument sees each material otherwise.
        spread = float(intensity.std())
        intensity = intensity + spread * rng.normal(0, 0.8, 12)[label] * (label != 0)
        intensity += spread * rng.uniform(0, 0.5) * rng.standard_normal(len(label), np.float32)
    shades = None if intensity is None or rng.random() < 0.2 else intensity[kept]
    return Cloud(f"simulated-{number}", xyz[kept], shades, label[kept])
