"""What `compare` is given, and what it prints."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from app.commands._naming import choices, named
from app.terminal import EVENTS_SHOWN, progress_line
from pipelines.change.comparison import Comparison
from pipelines.change.history import earlier_than
from pipelines.change.matching import SameRing
from pipelines.change.pairs import FALSE_RATE
from pipelines.errors import InputError
from pipelines.predictors import configured_server
from pipelines.reports import words
from pipelines.reports.change import comparison_notes, hazards_words, scans_words
from pipelines.reports.footage import range_words
from pipelines.request import Request
from pipelines.run import run_inspection
from pipelines.store import digests, inspections
from pipelines.store.inspections import Record
from pipelines.store.live import replays
from pipelines.store.workspace import Workspace
from pipelines.synopsis import Synopsis, synopsis_of


def parse_same_ring(text: str | None, opposite: bool) -> SameRing | None:
    if rings := re.fullmatch(r"\s*(-?\d{1,9})\s*=\s*(-?\d{1,9})\s*", text or ""):
        return SameRing(int(rings[1]), int(rings[2]), opposite)
    if text not in (None, "auto"):
        raise InputError(
            f"{text!r} does not name a ring in each scan. Write --same-ring 312=7, the earlier one's first."
        )
    if opposite:
        raise InputError("--opposite needs --same-ring N=M. Without both, the direction is found from the linings.")
    return None


def latest_first(workspace: Workspace, texts: Sequence[str]) -> list[Synopsis]:
    """At least two."""
    records = inspections.newest_first(workspace)
    # Every name before any analysis, which may take long.
    known = [named(records, text) for text in texts]
    for text, record in zip(texts, known, strict=True):
        if record is None and not Path(text).exists():
            raise InputError(
                f"{text} is neither a file nor a stored inspection. {choices([it.name for it in records])}"
            )
    paths = [Path(text).absolute() for text in texts]
    # As in 2026/scan.laz and 2027/scan.laz.
    names = [f"{path.parent.name}/{path.stem}" * (sum(it.stem == path.stem for it in paths) > 1) for path in paths]
    chosen = [record or _of_file(workspace, path, name) for record, path, name in zip(known, paths, names, strict=True)]
    if all(record.surveyed_on for record in chosen):
        chosen.sort(key=lambda record: record.when)
    found = [synopsis_of(workspace, record) for record in reversed(chosen)]
    if len(found) == 1:
        passed_over = replays(workspace) | {chosen[0].id}
        others = (it for it in records if it.line == chosen[0].line and it.id not in passed_over)
        found += earlier_than(found[0], [synopsis_of(workspace, record) for record in others])
    if len(found) == 1:
        raise InputError(f"No earlier inspection shares a line, track and stretch with {chosen[0].name}. Name one.")
    return found


def _of_file(workspace: Workspace, path: Path, name: str) -> Record:
    """A file that is stored already keeps its inspection, with its anchor, date and corrections."""
    stamp, digest = digests.Stamp.of(path), None
    for record in inspections.newest_first(workspace) if path.is_file() else ():
        own = [item for item in record.inputs if item.kind == "scan"] or record.inputs
        if [item.size_bytes for item in own] == [stamp.size_bytes]:
            digest = digest or digests.recall(workspace, path, stamp) or digests.digest_of_file(path)
            if own[0].digest == digest:
                return record
    with progress_line() as progress:
        stored = run_inspection(workspace, Request(files=(path,), name=name), progress, configured_server())
    return inspections.find(workspace, stored)


def show(comparisons: Sequence[Comparison]) -> None:
    latest = comparisons[0]
    before, after = (f"{it.record.name} ({words.date_words(it)})" for it in (latest.before, latest.after))
    click.secho(f"From {before} to {after}{', simulated' * latest.simulated}", bold=True)
    for line in (*_joint_lines(latest), *_hazard_lines(latest)):
        click.echo(f"  {line}")
    for it in comparisons[1:]:
        click.echo(f"  Since {it.before.record.name} ({words.date_words(it.before)}): {scans_words(it)}")
    for note in comparison_notes(latest):
        click.echo(f"  Note: {note}")


def _joint_lines(comparison: Comparison) -> Iterator[str]:
    if comparison.refusal:
        return
    yield scans_words(comparison)
    steps, digest = comparison.steps, comparison.digest
    if steps is None or digest.changed is None:
        return
    first, last = steps.rings.iloc[[0, -1]].to_dict("records")
    yield f"Rings {first['before_ring']} to {last['before_ring']} are now rings {first['ring']} to {last['ring']}."
    if limit_mm := digest.counts.median_detection_mm:
        yield f"Detection limit: median {limit_mm:.2f} mm, at a false rate of {FALSE_RATE:.0%} a joint."
    segments = steps.segments.sort_values("moved_mm", key=abs, ascending=False)
    for segment in segments.head(EVENTS_SHOWN).to_dict("records"):
        yield f"{words.moved_words(segment)}: {words.where_words(segment, comparison.after)}"
    for pair in digest.changed.head(EVENTS_SHOWN).to_dict("records"):
        place = words.where_words(pair, comparison.after)
        yield f"{pair['kind'].capitalize()}-ring at {place}: {words.change_words(pair)}"
    if len(digest.changed) > EVENTS_SHOWN:
        yield f"... and {words.counted(len(digest.changed) - EVENTS_SHOWN, 'more joint')}"


def _hazard_lines(comparison: Comparison) -> Iterator[str]:
    if comparison.before.footage or comparison.after.footage:
        yield hazards_words(comparison)
    for it in comparison.hazards[:EVENTS_SHOWN]:
        place = range_words(it.hazard.from_m, it.hazard.to_m)
        yield f"{words.COURSE[it.course]}: {it.hazard.what}, {place}, level {it.hazard.level}"
