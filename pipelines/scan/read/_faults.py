"""The messages that every format shares."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pipelines.errors import InputError


def no_points(path: Path) -> InputError:
    return InputError(f"{path.name}: the file holds no valid points. Export the scan again, with its points selected.")


def truncated(path: Path, stated: int, found: int) -> InputError:
    return InputError(
        f"{path.name}: the file is truncated: its header states {stated:,} points and only {found:,} can be read. "
        "Copy or export it again."
    )


def damaged(path: Path, kind: str, detail: object) -> InputError:
    """`detail` may be a library's exception, which can quote the file's bytes: one short printable line is kept."""
    line = "".join(filter(str.isprintable, str(detail).strip().partition("\n")[0]))[:160].rstrip(".")
    return InputError(f"{path.name}: the file is damaged or is not {kind} ({line}). Copy or export it again.")


@contextmanager
def os_faults(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path.name}: the file cannot be read ({error.strerror or error}). Check the path and its permissions."
        ) from error
