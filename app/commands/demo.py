"""`tunnelscope demo`."""

import click

from app.commands._options import model_port_option, port_option


@click.command(short_help="Open the dashboard with simulated samples.")
@port_option
@model_port_option
@click.option("--browser/--no-browser", default=True, show_default=True, help="Open the dashboard in a browser.")
def demo(port: int, model_port: int, browser: bool) -> None:
    """Simulate sample scans and a robot run, analyse them, and show them in the dashboard. Ctrl-C stops it.

    The samples join the workspace's other inspections, labelled as simulated.
    """
    from app.server import listen, run_dashboard
    from pipelines.samples import queue_samples
    from pipelines.store.workspace import Workspace

    with listen(port) as listener:
        workspace = Workspace.open()
        queue_samples(workspace)
        run_dashboard(workspace, listener, model_port, open_browser=browser)
