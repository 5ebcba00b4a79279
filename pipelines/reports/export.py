"""The files of `analyze --out`, in a folder or as one archive."""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

from pipelines.errors import InputError
from pipelines.inspection import Inspection
from pipelines.reports.footage import frame_rows, scene_rows
from pipelines.reports.summary import summary
from pipelines.reports.tables import as_csv, tables
from pipelines.store.atomic import write_text


def output_files(inspection: Inspection, states: Mapping[str, str] | None = None) -> dict[str, str]:
    """Text by file name. The summary comes last and lists the others. `states` are the hazards', by id."""
    files = {f"{name}.csv": as_csv(table) for name, table in tables(inspection, states).items()}
    if inspection.footage:
        for name, rows_of in (("frames.jsonl", frame_rows), ("scenes.jsonl", scene_rows)):
            rows = (row for footage in inspection.footage for row in rows_of(footage))
            files[name] = "".join(json.dumps(row, ensure_ascii=False, allow_nan=False) + "\n" for row in rows)
    document = summary(inspection) | {"files": list(files)}
    return files | {"summary.json": json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False) + "\n"}


def write_outputs(inspection: Inspection, folder: Path, states: Mapping[str, str] | None = None) -> None:
    files = output_files(inspection, states)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # So that a folder with a summary is always a complete one.
        (folder / "summary.json").unlink(missing_ok=True)
        for name, text in files.items():
            write_text(folder / name, text)
    except OSError as fault:
        raise InputError(
            f"The results cannot be written to {folder}: {fault.strerror}. Choose another folder with --out; "
            "the analysis is stored and will not be repeated."
        ) from fault


def zipped_outputs(inspection: Inspection, states: Mapping[str, str] | None = None) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in output_files(inspection, states).items():
            archive.writestr(name, text)
    return buffer.getvalue()
