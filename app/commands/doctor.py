"""`tunnelscope doctor`."""

import click

from app.commands._options import SERVICES, model_port_option, port_option

_COLOURS = {"note": "yellow", "FAULT": "red"}


@click.command(short_help="Check this machine, and say how to mend what is wrong.")
@port_option
@model_port_option
@click.option(
    "--running", type=click.Choice(SERVICES), help="Only ask whether this service answers, as a health check."
)
def doctor(port: int, model_port: int, running: str | None) -> None:
    """Check Java, system libraries, the GPU, weights, the language model, the workspace, disk, ports and servers.

    The exit status is 1 if anything is a fault. Give the ports that you give `serve`.
    """
    from app.doctor import Verdict, examine, service

    if running:
        if (finding := service(running)).verdict != Verdict.OK:
            raise click.ClickException(finding.what)
        return
    faults = 0
    for name, finding in examine(port, model_port):
        verdict = click.style(f"{finding.verdict:<6}", fg=_COLOURS.get(finding.verdict))
        click.echo(f"{verdict}{name:<22} {finding.what} {finding.remedy}".rstrip())
        faults += finding.verdict == Verdict.FAULT
    if faults:
        raise click.ClickException(f"{faults} of the checks failed. Each says above how to mend it.")
    click.echo("No faults found.")
