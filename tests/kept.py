"""Small workspaces that released versions wrote. Each has a scan, a video and a live run with an alarm."""

import tarfile
from functools import partial
from pathlib import Path


def _unpack(name: str, folder: Path) -> Path:
    with tarfile.open(Path(__file__).parent / "pipelines" / "store" / "kept" / name) as archive:
        archive.extractall(folder, filter="data")
    return folder


unpack_format_1, unpack_format_2 = partial(_unpack, "format-1.tar.xz"), partial(_unpack, "format-2.tar.xz")
