"""The child processes that scene reports need."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import click

from app.supervisor import supervised
from pipelines.store.workspace import Workspace


def language_server(workspace: Workspace) -> AbstractContextManager[None]:
    """vLLM, if the settings ask for it to be started here."""
    from pipelines.describe.route import wanted_launch

    return supervised("vLLM server", "pipelines.describe.server", workspace.root) if wanted_launch() else nullcontext()


@contextmanager
def live_reports(workspace: Workspace) -> Iterator[None]:
    """Reports for live runs. A wrong setting is told and stops nothing: a camera must be watched regardless."""
    from pipelines.describe.route import describer
    from pipelines.errors import InputError
    from serving.catalogue import ModelError

    try:
        chosen = describer(workspace)
    except (InputError, ModelError) as fault:
        click.echo(f"Live reports come from the masks alone. {fault}", err=True)
        chosen = None
    with supervised("report writer", "pipelines.describe.live", workspace.root) if chosen else nullcontext():
        yield
