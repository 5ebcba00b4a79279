"""The `tunnelscope` command."""

import gc
import pkgutil
import signal
from importlib import import_module

import click

from app import commands


class _Commands(click.Group):
    """Each module of `app.commands` is a command, loaded when it is asked for. Faults leave as one plain message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in pkgutil.iter_modules(commands.__path__))
        return [name.replace("_", "-") for name in names if not name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_")
        return getattr(import_module(f"{commands.__name__}.{name}"), name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError):
            raise
        except Exception as fault:
            from pipelines.faults import explain

            raise click.ClickException(explain(fault)) from fault


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tunnelscope")
def tunnelscope() -> None:
    """Tunnel inspection: segment dislocation from laser scans, and hazards from video.

    Results are kept in the folder that TUNNELSCOPE_WORKSPACE names.
    """


def main() -> None:
    # As Ctrl-C does, so that a command clears up after itself.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Libraries load as some 500,000 lasting objects. Searching those for garbage takes a fifth of a quick command.
    gc.set_threshold(50_000)
    try:
        tunnelscope()
    finally:
        gc.freeze()
