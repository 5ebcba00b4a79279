"""The messages that every format shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipelines.errors import InputError


def no_points(path: Path) -> InputError:
    return InputError(f"{path.name}: the file holds no valid points. Export the scan again, with its points selected.")


def truncated(path: Path, stated: int, found: int, estimate: bool = False) -> InputError:
    return InputError(
        f"{path.name}: the file is truncated: it states {stated:,} points and holds only "
        f"{'about ' if estimate else ''}{found:,}. Copy or export it again."
    )


def damaged(path: Path, kind: str, detail: object) -> InputError:
    return InputError(
        f"{path.name}: the file is damaged or is not {kind} ({excerpt(detail, 160).rstrip('.')}). "
        "Copy or export it again."
    )


def in_degrees(path: Path) -> InputError:
    return InputError(
        f"{path.name}: the file says that its coordinates are degrees of longitude and latitude. Export it in a "
        "projected or local coordinate system or, if they are really lengths, name them with --units m|cm|mm|ft|us-ft."
    )


def excerpt(text: object, length: int = 60) -> str:
    """One short printable line of a file's text, or of a library's exception, which may quote the file's bytes."""
    line = str(text).strip().partition("\n")[0][:length]
    return "".join(filter(str.isprintable, line.replace("\t", " ")))


@contextmanager
def os_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path.name}: the file cannot be read ({error.strerror or error}). Check the path and its permissions."
        ) from error
