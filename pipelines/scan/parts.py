"""A scan's two largest tables, as folders of small files, so that reading one place costs the same in any scan."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

# The column that orders each table, and how much of it goes in one file: about 50 m.
PARTED = {"cloud": ("along_m", 50), "evidence": ("reading", 4000)}
REPEATING = ("reading", "ring", "segment", "label")


class PartWriter:
    """Give it the table in pieces, each beyond the last. Each piece is read whole by whoever wants a row of it."""

    def __init__(self, folder: Path, name: str, schema: pa.Schema) -> None:
        self._folder, self._schema, (self._column, self._size) = folder / name, schema, PARTED[name]
        self._folder.mkdir()
        self._part, self._file = 0, self._open(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def write(self, piece: pa.Table) -> None:
        parts = (piece[self._column].to_numpy() // self._size).astype(int).clip(min=0)
        for part in np.unique(parts).tolist():
            if part != self._part:
                assert part > self._part
                self._file.close()
                self._part, self._file = part, self._open(part)
            self._file.write(piece.filter(parts == part))

    def _open(self, part: int) -> pq.ParquetWriter:
        repeating = [name for name in REPEATING if name in self._schema.names]
        return pq.ParquetWriter(self._folder / f"{part}.parquet", self._schema, use_dictionary=repeating)


def read_parts(folder: Path, name: str, low: float, high: float) -> pd.DataFrame:
    """The rows from `low` to `high` in the table's ordering column."""
    column, size = PARTED[name]
    paths = [folder / name / f"{part}.parquet" for part in range(int(low // size), int(high // size) + 1)]
    # The first part is always written, and gives the columns where there are no rows. Format 1 had one file.
    first = folder / name / "0.parquet" if (folder / name).is_dir() else folder / f"{name}.parquet"
    found = [path for path in paths if path.exists()] or [first]
    return pq.read_table(found, filters=[(column, ">=", low), (column, "<=", high)]).to_pandas()
