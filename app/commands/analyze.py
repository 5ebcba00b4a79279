"""`tunnelscope analyze`."""

from pathlib import Path
from typing import get_args

import click

from pipelines.chainage import LAST_RING, Anchor, parse_chainage
from pipelines.scan.designs import find_design
from pipelines.scan.settings import ScanSettings, Units, UpAxis


@click.command(short_help="Analyse scans and videos as one inspection.")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False), metavar="FILE...")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Also write the tables to this folder.")
@click.option("--name", default="", help="The inspection's name.  [default: the first file's]")
@click.option("--line", default="", help="The line or track that it belongs to.")
@click.option("--start-chainage", metavar="K12+345.6", help="Chainage at the scan's lower end.  [default: 0, assumed]")
@click.option(
    "--first-ring",
    type=click.IntRange(-LAST_RING, LAST_RING),
    metavar="N",
    help="Number of the ring at the lower end.  [default: 1, assumed]",
)
@click.option("--reverse", is_flag=True, help="Let chainage rise towards the end that was recorded first.")
@click.option("--design", metavar="NAME|FILE", help="The ring design.  [default: found from the scan]")
@click.option("--units", type=click.Choice(get_args(Units)), help="Of the coordinates.  [default: the file's, else m]")
@click.option("--up", type=click.Choice(get_args(UpAxis)), default="z", show_default=True, help="The vertical axis.")
@click.option(
    "--limits", type=click.Path(path_type=Path), metavar="FILE", help="Limits as TOML.  [default: the workspace's]"
)
def analyze(
    files: tuple[Path, ...],
    out: Path | None,
    name: str,
    line: str,
    start_chainage: str | None,
    first_ring: int | None,
    reverse: bool,
    design: str | None,
    units: Units | None,
    up: UpAxis,
    limits: Path | None,
) -> None:
    """Analyse scans and videos as one inspection, and store it for the dashboard.

    Scans are measured for steps between segments, diameters and ovality. Videos are made playable, and are not
    analysed for hazards. Exits 0 when the analysis ran, whatever it found.
    """
    from app.terminal import progress_line, show_inspection
    from pipelines.inspection import read_inspection
    from pipelines.limits import read_limits
    from pipelines.reports.export import write_outputs
    from pipelines.request import Options, Request
    from pipelines.run import run_inspection
    from pipelines.store import inspections
    from pipelines.store.workspace import Workspace

    options = Options(
        scan=ScanSettings(reverse, None if design is None else find_design(design), units, up),
        anchor=Anchor(None if start_chainage is None else parse_chainage(start_chainage), first_ring),
        limits=None if limits is None else read_limits(limits),
    )
    workspace = Workspace.open()
    # Read now, so that a fault in the workspace's limits does not wait for the analysis.
    graded_against = options.limits or workspace.limits()
    with progress_line() as progress:
        stored = run_inspection(workspace, Request(files=files, name=name, line=line, options=options), progress)
    inspection = read_inspection(workspace, inspections.find(workspace, stored), graded_against)
    if out:
        write_outputs(inspection, out)
    show_inspection(inspection)
    click.echo(f"\nStored in {workspace.root}. See it with `tunnelscope serve`.")
    if out:
        click.echo(f"Tables written to {out}.")
