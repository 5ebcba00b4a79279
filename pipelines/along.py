"""Reading a stretch of a table that runs the length of a scan."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq


class AlongTable:
    """A Parquet file with `along_m`. Its index is read once, since for 40 km that takes longer than any stretch."""

    def __init__(self, path: Path) -> None:
        self._path, self._index = path, pq.read_metadata(path)
        column = self._index.schema.names.index("along_m")
        found = (self._index.row_group(group).column(column).statistics for group in range(self._index.num_row_groups))
        ends_m = [(it.min, it.max) if it and it.has_min_max else (-np.inf, np.inf) for it in found]
        self._ends_m = np.reshape(ends_m, (-1, 2))

    def between(self, start_m: float, end_m: float) -> pd.DataFrame:
        groups = np.flatnonzero((self._ends_m[:, 0] <= end_m) & (start_m <= self._ends_m[:, 1]))
        with pq.ParquetFile(self._path, metadata=self._index) as file:
            table = file.read_row_groups(groups.tolist(), use_threads=False)
        along_m = table["along_m"].to_numpy().astype(float)
        return table.filter((start_m <= along_m) & (along_m <= end_m)).to_pandas(use_threads=False)
