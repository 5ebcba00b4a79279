"""`tunnelscope demo`."""

import click

from app.commands._options import host_option, model_port_option, port_option


@click.command(short_help="Open the dashboard with simulated samples.")
@host_option
@port_option
@model_port_option
@click.option("--browser/--no-browser", default=True, show_default=True, help="Open the dashboard in a browser.")
def demo(host: str, port: int, model_port: int, browser: bool) -> None:
    """Simulate sample scans and a robot run, analyse them, and show them in the dashboard. Ctrl-C stops it.

    The samples join the workspace's other inspections, labelled as simulated.
    """
    from app.exposure import Exposure
    from app.server import run_dashboard
    from app.services import services
    from pipelines.samples import queue_samples
    from pipelines.store.workspace import Workspace

    workspace = Workspace.open()
    exposure = Exposure.of(workspace, host)
    with exposure.listen(port) as listener:
        queue_samples(workspace)
        run_dashboard(workspace, exposure, listener, services(workspace, model_port), open_browser=browser)
