"""Which language model writes the reports, by the environment."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from pipelines.errors import InputError
from pipelines.store.workspace import Workspace
from serving.language.client import Served
from serving.language.embedded import Embedded
from serving.language.files import SHIPPED_ADAPTER, Adapter, stored_base
from serving.language.launcher import PAPER_BASE, Launch, Launched, lists_model, log_file
from serving.language.reply import Describer

BASE_VARIABLE = "TUNNELSCOPE_LANGUAGE_MODEL"
ADAPTER_VARIABLE = "TUNNELSCOPE_ADAPTER"
PROGRAM_VARIABLE = "TUNNELSCOPE_VLLM"
URL_VARIABLE = "TUNNELSCOPE_VLLM_URL"
KEY_VARIABLE = "TUNNELSCOPE_VLLM_KEY"
NAME_VARIABLE = "TUNNELSCOPE_VLLM_NAME"
NO_MODEL = "none"
USUAL_NAME = "tunnelscope"


def describer(workspace: Workspace) -> Describer | None:
    """None for reports from the masks alone. A wrong setting raises an error; nothing is loaded or asked yet."""
    if _setting(BASE_VARIABLE) == NO_MODEL:
        return None
    if url := _setting(URL_VARIABLE):
        return _given_server(url)
    if launch := wanted_launch():
        return Launched(vllm_folder(workspace), launch.model)
    return Launched.running_in(vllm_folder(workspace)) or _embedded()


def wanted_launch() -> Launch | None:
    """The vLLM that `serve` should start, if any."""
    program = _setting(PROGRAM_VARIABLE)
    if not program or _setting(URL_VARIABLE) or _setting(BASE_VARIABLE) == NO_MODEL:
        return None
    if not Path(program).is_file():
        raise InputError(f"{PROGRAM_VARIABLE} is {program}, which is no file. Give the bin/vllm of vLLM's environment.")
    adapter = Adapter.read(Path(folder)) if (folder := _setting(ADAPTER_VARIABLE)) else None
    return Launch(
        Path(program).absolute(), _setting(BASE_VARIABLE) or (adapter.base if adapter else PAPER_BASE), adapter
    )


def vllm_folder(workspace: Workspace) -> Path:
    return workspace.root / "language-server"


def readiness(workspace: Workspace) -> tuple[bool, str]:
    """Whether a report would come at once, and a sentence on how. Downloads and loads nothing."""
    chosen = describer(workspace)
    if isinstance(chosen, Embedded):
        stored = stored_base(chosen.base) is not None
        return stored, f"{chosen.model}, in process." + f" {chosen.base} downloads on first use." * (not stored)
    if isinstance(chosen, Served):
        ready = lists_model(chosen)
        return ready, f"The server at {chosen.url} {'serves' if ready else 'is not heard to serve'} {chosen.model}."
    if isinstance(chosen, Launched):
        ready = chosen.is_ready()
        return ready, f"vLLM serves {chosen.model}." if ready else f"vLLM is not ready: see {log_file(chosen.folder)}."
    return True, f"From the masks alone, since {BASE_VARIABLE} is {NO_MODEL}."


def _embedded() -> Embedded:
    adapter = Adapter.read(Path(_setting(ADAPTER_VARIABLE) or SHIPPED_ADAPTER))
    return Embedded(_setting(BASE_VARIABLE) or adapter.base, adapter)


def _given_server(url: str) -> Served:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{URL_VARIABLE} is not like http://HOST:8000. Correct it, and put any key in {KEY_VARIABLE}.")
    key = _setting(KEY_VARIABLE)
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} holds characters that HTTP cannot carry. Copy the key again.")
    return Served(url, _setting(NAME_VARIABLE) or USUAL_NAME, key)


def _setting(name: str) -> str:
    return os.environ.get(name, "").strip()
