"""Scoring the labels that the whole analysis gives a cloud, point for point."""

from pathlib import Path
from tempfile import TemporaryDirectory

import laspy
import numpy as np

from models.classes import WALL_CLASSES, PointClass
from pipelines.scan.analyse import measure_scan
from pipelines.scan.label.lookup import NOT_LABELLED, looking_up
from pipelines.scan.read import open_scan
from pipelines.scan.settings import Labels, ScanSettings
from pipelines.training.metrics import Confusion
from pipelines.training.points.sets import ANY_WALL, Cloud

PAPER_CLASSES = tuple(kind for kind in PointClass if kind != PointClass.PERSON)


class LabelScores:
    """Counts pooled over clouds. A point left outside the tunnel counts as an attachment."""

    def __init__(self) -> None:
        self.classes, self.fittings = Confusion(len(PointClass)), Confusion(2)

    def add(self, truth: np.ndarray, found: np.ndarray) -> None:
        found = np.where(found == NOT_LABELLED, np.uint8(PointClass.ATTACHMENT), found)
        self.classes.add(truth, found)
        is_fitting = (~np.isin(np.arange(256), [*WALL_CLASSES, ANY_WALL])).astype(np.uint8)
        self.fittings.add(is_fitting[truth], is_fitting[found])

    def figures(self) -> dict[str, float | None]:
        """In per cent; None where the truth has no such point."""
        (wall, false), (missed, found) = self.fittings.counts.tolist()
        shares = {
            "mIoU, eleven classes": self.classes.mean_iou(PAPER_CLASSES),
            **{f"{kind.name.replace('_', ' ').capitalize()} IoU": self.classes.iou(kind) for kind in PointClass},
            "Fittings: accuracy": (wall + found) / (wall + found + false + missed),
            "Fittings: precision": found / (found + false) if found + false else None,
            "Fittings: recall": found / (found + missed) if found + missed else None,
        }
        return {name: None if share is None else round(100 * share, 2) for name, share in shares.items()}


def label_cloud(cloud: Cloud, labels: Labels) -> np.ndarray:
    """The analysis gets a LAS file with coordinates and intensity, and no hint."""
    with TemporaryDirectory(prefix="tunnelscope-evaluate-") as folder:
        scan, out = Path(folder, f"{Path(cloud.name).name}.las"), Path(folder, "result")
        header = laspy.LasHeader(point_format=0)
        header.scales, header.offsets = np.full(3, 1e-4), np.round(cloud.xyz[0])
        las = laspy.LasData(header)
        las.xyz = cloud.xyz
        if cloud.intensity is not None and np.ptp(cloud.intensity):
            las.intensity = np.interp(cloud.intensity, (cloud.intensity.min(), cloud.intensity.max()), (0, 65535))
        las.write(scan)
        out.mkdir()
        measure_scan([scan], ScanSettings(up="z", labels=labels), out)
        with looking_up(out, Path(folder)) as lookup:
            return np.concatenate([lookup.labels(chunk.xyz)["label"] for chunk in open_scan(scan).chunks()])
