"""`tunnelscope compare`."""

from pathlib import Path

import click


@click.command(short_help="Show what changed between inspections of one tunnel.")
@click.argument("inspections", nargs=-1, required=True, metavar="[EARLIER]... LATER")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Also write the tables to this folder.")
@click.option(
    "--same-ring",
    metavar="N=M|auto",
    help="Ring N of the earlier scan is ring M of the later. It is remembered.  [default: found from the linings]",
)
@click.option("--opposite", is_flag=True, help="With --same-ring: their ring numbers rise in opposite directions.")
def compare(inspections: tuple[str, ...], out: Path | None, same_ring: str | None, opposite: bool) -> None:
    """Match the rings of two surveys and show each joint's change, and which video hazards are new.

    Give stored inspections by name or id, or scan files, oldest first; stated survey dates overrule that order. The
    last two are compared, and any before them add to the trends. One alone is compared with the earlier ones of its
    track. Exits 1 if the rings cannot be matched, or there is nothing to compare.
    """
    from app.commands import _comparing
    from pipelines.change.comparison import Comparison
    from pipelines.change.stated import state_same_ring
    from pipelines.errors import TunnelscopeError
    from pipelines.reports.change import comparison_files
    from pipelines.reports.files import write_files
    from pipelines.store.workspace import Workspace

    stated = _comparing.parse_same_ring(same_ring, opposite)
    after, *earlier = _comparing.latest_first(Workspace.open(), inspections)
    comparisons = [Comparison.of(before, after) for before in earlier]
    if same_ring:
        state_same_ring(earlier[0], after, stated)
        comparisons[0] = Comparison.of(earlier[0], after)
    if out:
        write_files({out / name: text.encode() for name, text in comparison_files(comparisons).items()})
    _comparing.show(comparisons)
    if out:
        click.echo(f"\nTables written to {out}.")
    if refusal := comparisons[0].refusal:
        raise TunnelscopeError(f"{refusal} Use --same-ring N=M, with --opposite if they run in opposite directions.")
    if not (comparisons[0].has_rings or comparisons[0].has_footage):
        raise TunnelscopeError("Nothing could be compared. Give two scans with rings, or two inspections with footage.")
