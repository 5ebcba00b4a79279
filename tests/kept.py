"""A small workspace that a released version wrote: a scan, a video and a live run with an alarm."""

import tarfile
from pathlib import Path


def unpack_format_1(folder: Path) -> Path:
    with tarfile.open(Path(__file__).parent / "pipelines" / "store" / "kept" / "format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
