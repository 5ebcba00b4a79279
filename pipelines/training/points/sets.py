"""The published point sets, STSD and Seg2Tunnel, as sections of tunnel that are never split between uses."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import laspy
import numpy as np
import pandas as pd

from models.classes import PointClass
from pipelines.errors import InputError

Part = Literal["train", "validation", "test", "all"]

ANY_WALL, ANY_FITTING = len(PointClass), len(PointClass) + 1
"""Seg2Tunnel says only whether a point is on a segment."""
# MFPNet's paper splits its sections 8:1:1 with this seed. It does not say by which generator.
SPLIT_SEED = 42
# Seg2Tunnel names a ring's file tunnel-station-ring, and a station's rings share their coordinates.
RING_FILE = re.compile(r"(\d+-\d+)-\d+")


@dataclass(frozen=True)
class Cloud:
    """`xyz` in metres, z up. `label` is a `PointClass`, `ANY_WALL` or `ANY_FITTING`."""

    name: str
    xyz: np.ndarray
    intensity: np.ndarray | None
    label: np.ndarray


@dataclass(frozen=True)
class TunnelSection:
    name: str
    files: tuple[Path, ...]

    def read(self) -> Cloud:
        xyz, intensity, label = map(np.concatenate, zip(*map(_read, self.files), strict=True))
        return Cloud(self.name, np.ascontiguousarray(xyz), intensity, label.astype(np.uint8))


def open_sections(folder: Path, part: Part) -> list[TunnelSection]:
    groups: dict[str, list[Path]] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".las", ".laz") or (path.suffix.lower() == ".txt" and path.stem[0].isdigit()):
            ring = RING_FILE.fullmatch(path.stem) if path.suffix.lower() == ".txt" else None
            name = path.with_name(ring[1] if ring else path.stem).relative_to(folder).as_posix()
            groups.setdefault(name, []).append(path)
    if not groups:
        raise InputError(
            f"{folder} holds no labelled scans. Give a folder of STSD's LAS files or Seg2Tunnel's text files."
        )
    sections = [TunnelSection(name, tuple(files)) for name, files in groups.items()]
    order, count = np.random.default_rng(SPLIT_SEED).permutation(len(sections)), len(sections)
    trained, tested = max(count * 8 // 10, 1), max(count * 9 // 10, 1)
    chosen = {"train": order[:trained], "validation": order[trained:tested], "test": order[tested:], "all": order}[part]
    if not len(chosen):
        raise InputError(f"{folder} has too few sections ({count}) to leave any for the {part} part. Give --part all.")
    return [sections[k] for k in sorted(chosen)]


def _read(path: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    try:
        if path.suffix.lower() == ".txt":
            table = pd.read_csv(path, sep=r"\s+", header=None, usecols=range(5), dtype=float).dropna().to_numpy()
            return table[:, :3], table[:, 3], np.where(table[:, 4] == 0, ANY_FITTING, ANY_WALL)
        las = laspy.read(path)
    except (OSError, ValueError, laspy.LaspyException) as fault:
        raise InputError(f"{path} is neither a LAS file nor rows of x y z intensity label: {fault}") from fault
    label = np.asarray(las.classification)
    if len(label) != las.header.point_count or label.max(initial=0) >= len(PointClass):
        raise InputError(f"{path} is cut short, or has classes above STSD's 0 to {len(PointClass) - 1}.")
    return las.xyz, np.asarray(las.intensity), label
