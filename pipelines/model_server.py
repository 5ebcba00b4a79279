"""`python -m pipelines.model_server WORKSPACE PORT`: the workspace's TorchServe, as a child process."""

import sys
from pathlib import Path

from pipelines.child import run_child
from pipelines.predictors import workspace_server
from pipelines.store.workspace import Workspace
from serving.launcher import torchserve


def serve_models() -> None:
    workspace = Workspace.open(Path(sys.argv[1]))
    with workspace.faults(), torchserve(workspace_server(workspace), int(sys.argv[2])) as server:
        server.keep_up()


if __name__ == "__main__":
    run_child(serve_models)
