"""Progress and results in a terminal."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from pipelines.grading import KINDS
from pipelines.inspection import GradedScan, Inspection
from pipelines.reports.summary import extent, finding, place
from pipelines.run import Progress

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


def show_inspection(inspection: Inspection) -> None:
    cached = all(result.from_cache for result in inspection.record.results)
    marks = " (simulated)" * inspection.simulated + " (from the cache)" * cached
    click.secho(f"{inspection.record.name}{marks}: {finding(inspection)}", bold=True)
    for line in _scan_lines(inspection.scan) if inspection.scan else ():
        click.echo(f"  {line}")
    for note in inspection.notes:
        click.echo(f"  Note: {note}")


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
