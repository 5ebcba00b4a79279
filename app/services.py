"""What runs beside the dashboard: together under `serve` and `demo`, or each by itself in a container."""

import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from app.commands._options import SERVICES
from app.describing import language_server, live_reports
from app.supervisor import keeping_watch, model_server, supervised
from pipelines.predictors import configured_server, workspace_server
from pipelines.store.workspace import Workspace


@contextmanager
def services(workspace: Workspace, model_port: int, names: Collection[str] = SERVICES) -> Iterator[None]:
    """A worker without "models" calls the server that another command runs on the workspace."""
    with ExitStack() as stack:
        if "models" in names:
            server = stack.enter_context(model_server(workspace, model_port))
            stack.enter_context(language_server(workspace))
        else:
            server = configured_server() or workspace_server(workspace)
        if "worker" in names:
            stack.enter_context(supervised("worker", "pipelines.worker", workspace.root, server.path))
            stack.enter_context(live_reports(workspace))
        if "dashboard" in names:
            stack.enter_context(keeping_watch(workspace, server))
        yield


def until_stopped(running: AbstractContextManager) -> None:
    with suppress(KeyboardInterrupt), running:
        while True:
            time.sleep(3600)


def address_file(workspace: Workspace) -> Path:
    """Holds the dashboard's address while it runs."""
    return workspace.root / "dashboard.url"
