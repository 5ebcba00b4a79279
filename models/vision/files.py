"""The picture networks' weights files."""

from pathlib import Path

from models.files import load_weights
from models.vision.segmenter import SegmenterConfig, SegmenterNet
from models.vision.zero_dce import ZeroDCE

SEGMENTER_WEIGHTS = Path(__file__).parent.parent / "weights" / "segmenter.safetensors"
ENHANCER_WEIGHTS = SEGMENTER_WEIGHTS.with_name("enhancer.safetensors")


def load_segmenter(path: Path) -> SegmenterNet:
    return load_weights(path, "segmenter", lambda config: SegmenterNet(SegmenterConfig(**config)))


def load_enhancer(path: Path) -> ZeroDCE:
    return load_weights(path, "enhancer", lambda config: ZeroDCE())
