"""`tunnelscope backup`."""

from pathlib import Path

import click


@click.command(short_help="Copy the workspace into one file, while it is in use.")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--no-results", is_flag=True, help="Leave out the cached results, which analysing again brings back.")
def backup(file: Path, no_results: bool) -> None:
    """Write the workspace as it is at this moment to FILE, a new ZIP file. Nothing has to be stopped.

    It holds inspections, decisions, alarms, recordings, uploads, settings and users. Files that were given by path are
    not in it.
    """
    from app.terminal import progress_line
    from pipelines.store.backup import back_up
    from pipelines.store.workspace import Workspace

    with progress_line() as progress:
        count = back_up(Workspace.open(), file, not no_results, progress)
    click.echo(f"Wrote {file}: {count:,} inspection{'s' * (count != 1)}, {file.stat().st_size / 1e6:,.1f} MB.")
