"""`tunnelscope serve`."""

from pathlib import Path

import click

from app.commands._options import SERVICES, host_option, model_port_option, port_option

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(short_help="Run the dashboard, its worker and the model server.")
@host_option
@port_option
@click.option("--certificate", type=_FILE, help="A PEM certificate, to serve HTTPS.")
@click.option("--key", type=_FILE, help="Its private key, unless the certificate's file holds it.")
@click.option(
    "--first-administrator",
    is_flag=True,
    help="If there is no administrator, make `admin`, with a random password left in the workspace.",
)
@click.option("--only", type=click.Choice(SERVICES), multiple=True, help="Run this service and not the others.")
@model_port_option
def serve(
    host: str,
    port: int,
    certificate: Path | None,
    key: Path | None,
    first_administrator: bool,
    only: tuple[str, ...],
    model_port: int,
) -> None:
    """Run the dashboard, its worker and TorchServe. Ctrl-C stops them all.

    By default it is for this machine only, with no sign-in. On any other address it needs an administrator: see
    `tunnelscope users`.
    """
    from app.services import services, until_stopped
    from app.signin.accounts import FIRST_NAME, Accounts
    from pipelines.store.workspace import Workspace

    workspace, names = Workspace.open(), only or SERVICES
    with workspace.writing():
        pass  # a workspace that cannot be written is better heard of now than at the first upload
    if first_administrator and not (accounts := Accounts(workspace)).has_administrator():
        accounts.make_first_administrator()
        click.echo(f"Made the administrator {FIRST_NAME}. Its password is in {accounts.first_password_file}.", err=True)
    beside = services(workspace, model_port, names)
    if "dashboard" not in names:
        click.echo(f"Running {' and '.join(names)} on the workspace {workspace.root}. Press Ctrl-C to stop.")
        return until_stopped(beside)

    from app.exposure import Exposure
    from app.server import run_dashboard

    exposure = Exposure.of(workspace, host, certificate, key)
    with exposure.listen(port) as listener:
        run_dashboard(workspace, exposure, listener, beside)
