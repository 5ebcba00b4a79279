"""`tunnelscope report`."""

from pathlib import Path

import click


@click.command(short_help="Write a PDF, a workbook and a CSV of what is open, new or worse.")
@click.argument("inspections", nargs=-1, metavar="[INSPECTION]...")
@click.option("--line", "lines", multiple=True, help="Cover this line's inspections. Give it again for another.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="report",
    show_default=True,
    help="A folder for all three, or one file that ends in .pdf, .xlsx or .csv.",
)
def report(inspections: tuple[str, ...], lines: tuple[str, ...], out: Path) -> None:
    """Report on the stored inspections that are given by name or id, or else on all of them.

    Each file states its limits, method, model versions and date.
    """
    from app.commands._naming import choices, folded, named
    from pipelines.errors import InputError
    from pipelines.reports.files import write_report
    from pipelines.reports.overview import overview_of
    from pipelines.reports.report import Report
    from pipelines.store.inspections import newest_first
    from pipelines.store.live import replays
    from pipelines.store.workspace import Workspace
    from pipelines.synopsis import synopsis_of

    workspace = Workspace.open()
    records, chosen = newest_first(workspace), set()
    for text in inspections:
        if (record := named(records, text)) is None:
            raise InputError(f"No inspection is named {text}. {choices([it.name for it in records])}")
        chosen.add(record.id)
    for line in lines:
        if not (own := {it.id for it in records if folded(it.line) == folded(line)}):
            raise InputError(f"No line is named {line}. {choices([it.line for it in records])}")
        chosen |= own - replays(workspace)
    synopses = [synopsis_of(workspace, record) for record in records]
    overview = overview_of(workspace, synopses, chosen if inspections or lines else None)
    if not overview.inspections:
        raise InputError(f"{workspace.root} holds no inspection to report on. Add one with `tunnelscope analyze`.")
    made = Report.now(workspace, overview)
    paths = write_report(made, out)
    click.secho(made.subject + " (simulated)" * overview.simulated, bold=True)
    for label, value, detail in overview.headlines:
        click.echo(f"  {label}: {value} ({detail})")
    for note in overview.notes:
        click.echo(f"  Note: {note}")
    click.echo(f"Wrote {', '.join(map(str, paths))}.")
