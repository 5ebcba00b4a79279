"""`python -m pipelines.describe.server WORKSPACE`: the workspace's vLLM, as a child process."""

import sys
import time
from pathlib import Path

from pipelines.child import run_child
from pipelines.describe.route import vllm_folder, wanted_launch
from pipelines.store.workspace import Workspace
from serving.language.launcher import log_file, vllm

# A start takes a core for a minute, so one that always fails, as it does without a GPU, must not follow at once.
REST_S = 60.0


def serve_language() -> None:
    workspace, launch = Workspace.open(Path(sys.argv[1])), wanted_launch()
    assert launch is not None  # `serve` asked first
    with workspace.faults(), vllm(vllm_folder(workspace), launch) as process:
        process.wait()
    print(f"vLLM stopped, so reports come from the masks. See {log_file(vllm_folder(workspace))}.", file=sys.stderr)
    time.sleep(REST_S)


if __name__ == "__main__":
    run_child(serve_language)
