"""`tunnelscope serve`."""

import click

from app.commands._options import model_port_option, port_option


@click.command(short_help="Run the dashboard, its worker and the model server.")
@port_option
@model_port_option
def serve(port: int, model_port: int) -> None:
    """Run the dashboard, its worker and TorchServe, for this machine only. Ctrl-C stops them all."""
    from app.server import listen, run_dashboard
    from pipelines.store.workspace import Workspace

    with listen(port) as listener:
        run_dashboard(Workspace.open(), listener, model_port, open_browser=False)
