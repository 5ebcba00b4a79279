"""The forms that a report leaves in."""

from pathlib import Path

from pipelines.errors import InputError
from pipelines.reports.report import Report
from pipelines.store.atomic import replacing

MEDIA_TYPES = {
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
}


def render(report: Report, form: str) -> bytes:
    """`form` is one of `MEDIA_TYPES`."""
    # Imported on use: a page that only offers a report should not wait for them.
    from pipelines.reports.pdf.document import pdf
    from pipelines.reports.workbook import workbook

    return {"pdf": pdf, "xlsx": workbook, "csv": Report.csv}[form](report)


def write_report(report: Report, out: Path) -> list[Path]:
    """One file if `out` has a report's suffix; else all three, in that folder."""
    form = out.suffix.lower().removeprefix(".")
    paths = {form: out} if form in MEDIA_TYPES else {form: out / f"report.{form}" for form in MEDIA_TYPES}
    write_files({path: render(report, form) for form, path in paths.items()})
    return list(paths.values())


def write_files(contents: dict[Path, bytes]) -> None:
    for path, content in contents.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as draft:
                draft.write_bytes(content)
        except OSError as fault:
            raise InputError(
                f"{path} cannot be written: {fault.strerror}. Close it if it is open, or choose another --out."
            ) from fault
