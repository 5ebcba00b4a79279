"""`tunnelscope restore`."""

from pathlib import Path

import click


@click.command(short_help="Bring back a workspace from a backup.")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--into", type=click.Path(file_okay=False, path_type=Path), help="[default: the workspace]")
@click.option("--replace", is_flag=True, help="Take the place of a workspace that is there, and keep that aside.")
def restore(file: Path, into: Path | None, replace: bool) -> None:
    """Restore the backup FILE. The dashboard and the worker may go on running.

    The whole backup is checked before anything changes.
    """
    from app.terminal import progress_line
    from pipelines.store.restore import restore as put_back
    from pipelines.store.workspace import Workspace

    workspace = Workspace.at(into)
    with progress_line() as progress:
        aside = put_back(workspace, file, replace, progress)
    click.echo(f"Restored {file} into {workspace.root}.")
    if aside:
        click.echo(f"What it replaced is kept in {aside}. To go back, restore that folder with --replace.")
