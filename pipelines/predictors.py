"""Which predictor a run calls: the model server's, or one in this process."""

import os
from functools import cache
from pathlib import Path

from pipelines.errors import InputError
from pipelines.store.workspace import Workspace
from serving.catalogue import Model, Predictor
from serving.folder import ServerFolder

SERVER_VARIABLE = "TUNNELSCOPE_MODEL_SERVER"


def workspace_server(workspace: Workspace) -> ServerFolder:
    """Where `serve`, `demo` and `watch` run the workspace's one TorchServe."""
    return ServerFolder(workspace.root / "model-server")


def configured_server() -> ServerFolder | None:
    if not (path := os.environ.get(SERVER_VARIABLE)):
        return None
    folder = ServerFolder(Path(path).absolute())
    if not folder.addresses_file.is_file():
        raise InputError(
            f"{SERVER_VARIABLE} is {path}, where no model server is ready. "
            "Give the model-server folder of a workspace that is being served, or unset it."
        )
    return folder


def predictor(model: Model, server: ServerFolder | None) -> Predictor:
    if server is None:
        return _loaded(model, model.version())
    from serving.client import ServedPredictor  # Its HTTP library is slow to load, and a cached run does without.

    return ServedPredictor(server, model)


@cache
def _loaded(model: Model, version: str) -> Predictor:
    """`version` is part of the key, so that new weights are never answered by old ones."""
    return model.load()
