"""`tunnelscope check-vllm`."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import click

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("check-vllm", short_help="Check the launch, a request and an adapter against vLLM.")
@click.argument("environment", type=_FOLDER)
@click.option("--adapter", type=_FOLDER, help="For Qwen2-VL.  [default: one tuned now, on a miniature of it]")
def check_vllm(environment: Path, adapter: Path | None) -> None:
    """Give the launch arguments, a request and an adapter to the parser and loader of the vLLM in ENVIRONMENT.

    It needs no GPU, and serves nothing.
    """
    import numpy as np

    from pipelines.errors import InputError, TunnelscopeError
    from serving.language import inside_vllm
    from serving.language.client import chat_request
    from serving.language.files import Adapter
    from serving.language.launcher import PAPER_BASE, Launch

    python = environment.absolute() / "bin" / "python"
    if not python.is_file():
        raise InputError(f"{environment} has no bin/python. Give the virtual environment that holds vLLM.")
    with tempfile.TemporaryDirectory() as scratch:
        tuned = Adapter.read(adapter or _miniature_adapter(Path(scratch)))
        launch = Launch(python.with_name("vllm"), tuned.base if adapter else PAPER_BASE, tuned)
        request = chat_request(launch.model, np.zeros((480, 640, 3), np.uint8))
        done = subprocess.run(
            [python, "-I", inside_vllm.__file__],
            input=json.dumps({"arguments": launch.arguments(8000), "request": request}),
            env=os.environ | {"VLLM_TARGET_DEVICE": "cpu", "VLLM_NO_USAGE_STATS": "1", "HF_HUB_OFFLINE": "1"},
            capture_output=True,
            text=True,
        )
    for line in done.stdout.splitlines():
        if line.startswith("ok: "):
            click.echo(line)
    if done.returncode:
        reason = "".join(done.stderr.strip().splitlines()[-1:])
        raise TunnelscopeError(f"The next check failed ({reason}). Use vLLM 0.33, and an adapter for Qwen2-VL.")


def _miniature_adapter(folder: Path) -> Path:
    from models.language.miniature import write_miniature
    from pipelines.training.language.examples import simulated
    from pipelines.training.language.tune import lessons, tune
    from pipelines.training.loop import Plan
    from serving.language.embedded import load_network

    base = str(write_miniature(folder / "base"))
    network = load_network(base, None, lambda *_: None)
    taught = lessons(network, base, simulated(1, 1), folder)
    return tune(network, base, taught, taught, Plan(2, 0.001), folder, batch=1, report=lambda *_: None)
