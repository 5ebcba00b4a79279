"""Stored inspections as people name them on the command line."""

import unicodedata
from collections.abc import Sequence

from pipelines.errors import InputError
from pipelines.store.inspections import Record

NAMES_SHOWN = 8


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def named(records: Sequence[Record], text: str) -> Record | None:
    """By id, or by a name that only one has. Case and spacing count only where they tell two apart."""
    found = (
        [record for record in records if record.id == text.strip()]
        or [record for record in records if record.name == text]
        or [record for record in records if folded(record.name) == folded(text)]
    )
    if len(found) > 1:
        ids = ", ".join(f"{record.id} ({record.when})" for record in found)
        raise InputError(f"{len(found)} inspections are named {text}. Give one of their ids: {ids}.")
    return found[0] if found else None


def choices(names: Sequence[str]) -> str:
    """A sentence that lists some."""
    names = list(dict.fromkeys(filter(None, names)))
    if not names:
        return "This workspace has none."
    return f"Choose from: {'; '.join(names[:NAMES_SHOWN])}{'; ...' if len(names) > NAMES_SHOWN else '.'}"
