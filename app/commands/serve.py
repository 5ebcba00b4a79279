"""`tunnelscope serve`."""

import click

from app.commands._options import port_option


@click.command(short_help="Run the dashboard and its worker.")
@port_option
def serve(port: int) -> None:
    """Run the dashboard and its worker, for this machine only. Ctrl-C stops both."""
    from app.server import listen, run_dashboard
    from pipelines.store.workspace import Workspace

    with listen(port) as listener:
        run_dashboard(Workspace.open(), listener, open_browser=False)
