"""Small workspaces that released versions wrote. Each has a scan, a video and a live run with an alarm."""

import tarfile
from functools import partial
from pathlib import Path


def _unpack(name: str, folder: Path) -> Path:
    with tarfile.open(Path(__file__).parent / "pipelines" / "store" / "kept" / name) as archive:
        # Debian 12's Python, 3.11.2, has no filters.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder


unpack_format_1, unpack_format_2 = partial(_unpack, "format-1.tar.xz"), partial(_unpack, "format-2.tar.xz")
