"""Runs vLLM on loopback, from an environment of its own, and tells other processes how to reach it."""

import json
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import urllib3
from filelock import FileLock

from models.language.picture import QWEN_SIZE
from serving.catalogue import ModelError
from serving.language.client import Served
from serving.language.files import Adapter, Progress
from serving.language.reply import Reply
from serving.launcher import kill_tree
from serving.locks import is_held
from serving.packaging import LOOPBACK

PAPER_BASE = "Qwen/Qwen2-VL-7B-Instruct"
# An analysis waits this long for weights to load. A first start also downloads them, and may take longer.
STARTS_WITHIN_S = 600.0
POLL_S = 0.5
ASK_WITHIN_S = 5.0


@dataclass(frozen=True)
class Launch:
    """`program` is the `vllm` of its own environment."""

    program: Path
    base: str
    adapter: Adapter | None

    @property
    def model(self) -> str:
        """The name to ask for. An adapter's holds its digest, so no answer is filed under other weights."""
        return f"{Path(self.adapter.base).name}+{self.adapter.digest}" if self.adapter else self.base

    def arguments(self, port: int) -> list[str]:
        """After the program's name. The key goes in the environment, where other users cannot read it."""
        words = ["serve", self.base, "--host", LOOPBACK, "--port", str(port), "--max-model-len", "2048"]
        words += ["--limit-mm-per-prompt", json.dumps({"image": 1, "video": 0})]
        words += ["--mm-processor-kwargs", json.dumps({"max_pixels": QWEN_SIZE[0] * QWEN_SIZE[1]})]
        if self.adapter:
            module = json.dumps({"name": self.model, "path": str(self.adapter.folder)})
            words += ["--enable-lora", "--max-lora-rank", "8", "--lora-modules", module]
        return words


@dataclass(frozen=True)
class Launched:
    """A describer for the vLLM that runs in `folder`. Its address and key are read anew each time."""

    folder: Path
    model: str

    @classmethod
    def running_in(cls, folder: Path) -> "Launched | None":
        served = _served(folder)
        return cls(folder, served.model) if served else None

    def describe(self, pictures: Sequence[np.ndarray], progress: Progress) -> list[Reply]:
        end_s = time.monotonic() + STARTS_WITHIN_S
        while (served := _served(self.folder)) and time.monotonic() < end_s:
            if lists_model(served):
                return served.describe(pictures, progress)
            progress(0, "Waiting for vLLM to start")
            time.sleep(POLL_S)
        raise ModelError(f"vLLM is not ready. Check that `tunnelscope serve` runs, and see {log_file(self.folder)}.")

    def is_ready(self) -> bool:
        served = _served(self.folder)
        return served is not None and lists_model(served)


def lists_model(served: Served) -> bool:
    """Whether the server is up, takes the key and has the model."""
    try:
        url, headers = served.endpoint("models"), served.headers()
        listed = urllib3.request("GET", url, headers=headers, timeout=ASK_WITHIN_S, retries=False).json()["data"]
        return any(entry["id"] == served.model for entry in listed)
    except (OSError, ValueError, LookupError, TypeError, urllib3.exceptions.HTTPError):
        return False


def log_file(folder: Path) -> Path:
    return folder / "vllm.log"


@contextmanager
def vllm(folder: Path, launch: Launch) -> Iterator[subprocess.Popen]:
    """Yields as soon as it is started. Waits first for any other launcher in `folder` to go."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / "launcher.lock"), log_file(folder).open("ab") as log:
        with socket.create_server((LOOPBACK, 0)) as listener:
            port, key = listener.getsockname()[1], secrets.token_urlsafe(32)
        settings = {"VLLM_API_KEY": key, "VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": LOOPBACK}
        # Its own environment's tools, and none of this one's packages.
        settings["PATH"] = os.pathsep.join([str(launch.program.parent), os.environ.get("PATH", os.defpath)])
        inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
        try:
            process = subprocess.Popen(
                [launch.program, *launch.arguments(port)],
                env=inherited | settings,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        except OSError as fault:
            raise ModelError(f"{launch.program} cannot be run: {fault.strerror}. Give vLLM's program.") from fault
        address = folder / "server.json"
        with process:
            try:
                address.touch(mode=0o600)
                address.write_text(json.dumps({"url": f"http://{LOOPBACK}:{port}", "model": launch.model, "key": key}))
                yield process
            finally:
                address.unlink(missing_ok=True)
                kill_tree(process)


def _served(folder: Path) -> Served | None:
    """None if its launcher has gone, even by a kill: the port may be another program's by now."""
    with suppress(OSError, ValueError, TypeError):
        served = Served(**json.loads((folder / "server.json").read_bytes()))
        return served if is_held(folder / "launcher.lock") else None
    return None
