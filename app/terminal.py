"""Progress and results in a terminal."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, tzinfo
from pathlib import Path

import click

from pipelines.control.hazards import hazard_states
from pipelines.grading import KINDS
from pipelines.inspection import GradedScan, Inspection, read_inspection
from pipelines.limits import Limits
from pipelines.reports.export import write_outputs
from pipelines.reports.footage import clock_words, event_words, hazard_words, range_words
from pipelines.reports.summary import extent, finding, place
from pipelines.store import inspections
from pipelines.store.live import Alarm
from pipelines.store.workspace import Workspace
from pipelines.video.frames import Unknown
from pipelines.video.scenes import Level
from pipelines.work import Progress

EVENTS_SHOWN = 5


@contextmanager
def progress_line() -> Iterator[Progress]:
    """One line that rewrites itself and is gone at the end. Silent where standard error is not a terminal."""
    width = shutil.get_terminal_size().columns - 1

    def write(text: str) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r{text:<{width}.{width}}\r", nl=False, err=True)

    try:
        yield lambda fraction, message: write(f"{fraction:4.0%} {message}")
    finally:
        write("")


def show_stored(workspace: Workspace, stored: str, limits: Limits, out: Path | None) -> None:
    """The end of a run: write its tables to `out`, if that is given, and say what was found."""
    inspection = read_inspection(workspace, inspections.find(workspace, stored), limits)
    if out:
        write_outputs(inspection, out, hazard_states(workspace, inspection))
    _show_inspection(inspection)
    click.echo(f"\nStored in {workspace.root}. See it with `tunnelscope serve`.")
    if out:
        click.echo(f"Tables written to {out}.")


def show_alarm(zone: tzinfo, alarm: Alarm) -> None:
    words = f"{hazard_words(alarm.kind, alarm.side, alarm.near)}, {range_words(alarm.from_m, alarm.to_m)}"
    colour = "red" if alarm.level == Level.HIGH else None
    click.secho(f"{alarm.raised_at.astimezone(zone):%H:%M:%S} ALARM {alarm.level}: {words}", fg=colour, bold=True)


def show_picture_state(zone: tzinfo, unknown: Unknown | None) -> None:
    words = f"{unknown.words}. Hazards are unknown." if unknown else "The picture is being analysed again."
    click.echo(f"{datetime.now(zone):%H:%M:%S} {words}")


def _show_inspection(inspection: Inspection) -> None:
    marks = " (simulated)" * inspection.simulated + " (from the cache)" * inspection.record.from_cache
    click.secho(f"{inspection.record.name}{marks}: {finding(inspection)}", bold=True)
    for line in _scan_lines(inspection.scan) if inspection.scan else ():
        click.echo(f"  {line}")
    for line in _footage_lines(inspection):
        click.echo(f"  {line}")
    for note in inspection.notes:
        click.echo(f"  Note: {note}")


def _footage_lines(inspection: Inspection) -> Iterator[str]:
    if frames := sum(len(footage.frames) for footage in inspection.footage):
        yield f"Usable frames: {sum(footage.usable_frames for footage in inspection.footage):,} of {frames:,} analysed"
    found = [(footage.source, placed) for footage in inspection.footage for placed in footage.events]
    for source, placed in sorted(found, key=lambda pair: -pair[1].event.level.rank)[:EVENTS_SHOWN]:
        event = placed.event
        when = "" if source.kind == "picture" else f" at {clock_words(event.start_s)}"
        yield f"{event.level.capitalize()}: {', '.join(event_words(placed))}, in {source.name}{when}"
    if len(found) > EVENTS_SHOWN:
        yield f"... and {len(found) - EVENTS_SHOWN:,} more"


def _scan_lines(scan: GradedScan) -> Iterator[str]:
    yield f"{extent(scan)}: {scan.summary.points:,} points, {len(scan.sections):,} sections, {len(scan.rings):,} rings"
    for kind in KINDS if len(scan.readings) else ():
        coverage, largest = scan.coverage(kind), scan.largest_step(kind)
        size = "" if largest is None else f", largest {largest['step_mm']:+.1f} mm"
        yield (
            f"{kind.capitalize()}-ring: {coverage.measured:,} of {coverage.readings:,} readings measured{size}, "
            f"limit {scan.limits.step_mm(kind):g} mm"
        )
    for event in scan.events.head(EVENTS_SHOWN).to_dict("records"):
        yield (
            f"Exceeds tolerance: {event['kind']}-ring {event['step_mm']:+.1f} ± {event['sigma_mm']:.2f} mm "
            f"at {place(event['ring'], event['chainage_m'], event['angle_deg'])}"
        )
    if len(scan.events) > EVENTS_SHOWN:
        yield f"... and {len(scan.events) - EVENTS_SHOWN:,} more"
    if oval := int((scan.rings["ovality_status"] == "exceeds").sum()):
        yield f"Ovality above {scan.limits.ovality_permille:g} per mille: {oval:,} of {len(scan.rings):,} rings"
