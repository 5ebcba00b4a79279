"""The point networks' weights files."""

from pathlib import Path

from models.files import load_weights
from models.points.mfpnet import MFPNet, MFPNetConfig
from models.points.offset_filter import FilterConfig, OffsetFilter


def load_mfpnet(path: Path) -> MFPNet:
    return load_weights(path, "mfpnet", lambda config: MFPNet(MFPNetConfig(**config)))


def load_filter(path: Path) -> OffsetFilter:
    return load_weights(path, "filter", lambda config: OffsetFilter(FilterConfig(**config)))
