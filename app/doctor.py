"""Checks of the machine, the workspace and the running services. Each one that fails says how to mend it."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path

import urllib3

from app.exposure import Exposure
from app.services import address_file
from app.signin.accounts import Accounts
from app.signin.session import HEALTH
from pipelines.faults import explain
from pipelines.predictors import configured_server, workspace_server
from pipelines.site import site_settings
from pipelines.store import jobs
from pipelines.store.workspace import WORKSPACE_VARIABLE, Workspace
from serving import management
from serving.catalogue import MODELS, SHIPPED_WEIGHTS, WEIGHTS_VARIABLE, Model, ModelError
from serving.launcher import java_home
from serving.packaging import LOOPBACK

REINSTALL = "Install Tunnelscope again."
# A module that shows whether each works here, and what to do if it does not.
LIBRARIES = {
    "Open3D": (
        "open3d",
        "Install libusb-1.0-0 libgl1 libegl1 libx11-6 libudev1 libidn2-0, or your distribution's equivalents.",
    ),
    "Video libraries": ("av, cv2", f"Remove opencv-python, which clashes with the headless build. {REINSTALL}"),
    "Scan libraries": ("laspy, lazrs, pye57, pyproj", REINSTALL),
    "Compiled code": ("pipelines.scan.level", "Set NUMBA_CACHE_DIR to a folder that you can write to."),
}
# TorchServe unpacks the models there.
LEAST_TEMPORARY_GB = 0.5
ASK_WITHIN_S = 5.0


class Verdict(StrEnum):
    OK = "ok"
    NOTE = "note"
    FAULT = "FAULT"


@dataclass(frozen=True)
class Finding:
    """A note is something that is absent or stopped, and that Tunnelscope can do without."""

    verdict: Verdict
    what: str
    remedy: str = ""


def examine(port: int, model_port: int) -> Iterator[tuple[str, Finding]]:
    checks: dict[str, Callable[[], Finding]] = {
        "Java": lambda: Finding(Verdict.OK, str(java_home())),
        **{name: partial(_library, *library) for name, library in LIBRARIES.items()},
        "GPU": _gpu,
        **{f"Weights: {name}": partial(_weights, model) for name, model in MODELS.items()},
        "Language model": _language_model,
        "Workspace": _workspace,
        "Settings": _settings,
        "Sign-in": _sign_in,
        "Disk": _disk,
        "Ports": partial(_ports, port, model_port),
        **{title: partial(service, name) for name, (title, _) in _SERVICES.items()},
    }
    for name, check in checks.items():
        try:
            yield name, check()
        except Exception as fault:
            # The product's own messages end with their remedy.
            yield name, Finding(Verdict.FAULT, explain(fault))


def service(name: str) -> Finding:
    """`name` is as `serve --only` takes it. One that is stopped is a fault only while the dashboard relies on it."""
    workspace = Workspace.open()
    if running := _SERVICES[name][1](workspace):
        return Finding(Verdict.OK, running)
    if name == "models" and (fault := workspace_server(workspace).fault()):
        return Finding(Verdict.FAULT, f"Its last start failed. {fault}")
    if _dashboard(workspace):
        remedy = f"If `serve` has only just started, wait a minute. Otherwise run `tunnelscope serve --only {name}`."
        return Finding(Verdict.FAULT, "Not running, though the dashboard is.", remedy)
    return Finding(Verdict.NOTE, "Not running.", "`tunnelscope serve` starts it.")


def _library(modules: str, remedy: str) -> Finding:
    """In a process of its own, since a library built for another processor ends the one that loads it."""
    tried = subprocess.run([sys.executable, "-P", "-c", f"import {modules}"], capture_output=True, errors="replace")
    if tried.returncode == 0:
        return Finding(Verdict.OK, "In order.")
    why = signal.strsignal(-tried.returncode) if tried.returncode < 0 else tried.stderr.strip().rpartition("\n")[2]
    return Finding(Verdict.FAULT, f"It does not load ({why}).", remedy)


def _gpu() -> Finding:
    import torch

    if torch.cuda.is_available():
        card = torch.cuda.get_device_properties(0)
        return Finding(Verdict.OK, f"{card.name}, {card.total_memory / 2**30:.0f} GiB")
    if not shutil.which("nvidia-smi"):
        return Finding(Verdict.NOTE, "None found, so the models run on the processor.")
    remedy = "Update the NVIDIA driver." if torch.version.cuda else "Install PyTorch's CUDA build of the same version."
    return Finding(Verdict.NOTE, f"There is an NVIDIA driver, but PyTorch {torch.__version__} finds no GPU.", remedy)


def _weights(model: Model) -> Finding:
    path, version = model.weights(), model.version()
    shipped = path.parent == SHIPPED_WEIGHTS
    try:
        model.load()
    except ModelError as fault:
        return Finding(Verdict.FAULT, str(fault), REINSTALL if shipped else f"Replace it, or unset {WEIGHTS_VARIABLE}.")
    return Finding(Verdict.OK, f"{version}, {'as shipped' if shipped else path}")


def _language_model() -> Finding:
    from pipelines.describe.route import BASE_VARIABLE, NO_MODEL, readiness

    ready, what = readiness(Workspace.open())
    if ready:
        return Finding(Verdict.OK, what)
    return Finding(Verdict.NOTE, what, f"To write reports without it, set {BASE_VARIABLE} to {NO_MODEL}.")


def _workspace() -> Finding:
    workspace = Workspace.open()
    with workspace.reading() as database:
        (state,) = database.execute("PRAGMA quick_check(1)").fetchone()
    if state != "ok":
        return Finding(Verdict.FAULT, f"{workspace.database} is damaged.", "Restore it from a backup.")
    if not os.access(folder := _existing(workspace.root), os.W_OK | os.X_OK) or not folder.is_dir():
        remedy = f"Change that, or set {WORKSPACE_VARIABLE} to another."
        return Finding(Verdict.FAULT, f"{folder} is not a folder that you can write to.", remedy)
    return Finding(Verdict.OK, str(workspace.root))


def _settings() -> Finding:
    workspace = Workspace.open()
    workspace.limits()
    site = site_settings(workspace)
    if missing := [str(folder) for folder in site.import_folders or () if not folder.is_dir()]:
        return Finding(Verdict.FAULT, f"No folder at {', '.join(missing)}.", "Mount it, or correct import_folders.")
    return Finding(Verdict.OK, f"Times are in {site.zone}.")


def _sign_in() -> Finding:
    workspace = Workspace.open()
    accounts, required = Accounts(workspace), Exposure.of(workspace, LOOPBACK).sign_in
    if accounts.first_password_file.exists():
        what = f"The first password is still in {accounts.first_password_file}."
        return Finding(Verdict.NOTE, what, "Change it with `tunnelscope users password admin`.")
    when = "on every address" if required else "beyond loopback"
    return Finding(Verdict.OK, f"Needed {when}. Users: {len(accounts.users())}.")


def _disk() -> Finding:
    workspace, temporary = Workspace.open(), Path(tempfile.gettempdir())
    free_gb, temporary_gb = (shutil.disk_usage(_existing(path)).free / 1e9 for path in (workspace.root, temporary))
    what = f"{free_gb:,.1f} GB free for the workspace, and {temporary_gb:,.1f} GB in {temporary}."
    if free_gb < (least_gb := site_settings(workspace).low_disk_gb):
        return Finding(Verdict.FAULT, what, f"Free {least_gb:,g} GB, or set {WORKSPACE_VARIABLE} to a larger disk.")
    if temporary_gb < LEAST_TEMPORARY_GB:
        return Finding(Verdict.FAULT, what, f"Free space in {temporary}, or set TMPDIR to another folder.")
    return Finding(Verdict.OK, what)


def _ports(port: int, model_port: int) -> Finding:
    workspace = Workspace.open()
    ours = [_dashboard(workspace), _models(workspace) if model_port else ""]
    said = []
    for number, option in ((port, "--port"), (model_port, "--model-port")):
        if any(address.endswith(f":{number}") for address in ours):
            said.append(f"{number} is in use by this workspace.")
        elif number:
            try:
                socket.create_server((LOOPBACK, number)).close()
            except OSError as fault:
                what = f"Port {number} cannot be opened: {os.strerror(fault.errno or 0).lower()}."
                return Finding(Verdict.FAULT, what, f"Stop what holds it, or choose another with {option}.")
            said.append(f"{number} is free.")
    return Finding(Verdict.OK, " ".join(said) or "Any free one is taken.")


def _dashboard(workspace: Workspace) -> str:
    try:
        url = address_file(workspace).read_text(encoding="utf-8")
        # Its certificate is for the name that others call it by, and nothing is sent.
        with warnings.catch_warnings(action="ignore"), urllib3.PoolManager(cert_reqs="CERT_NONE") as pool:
            return url if pool.request("GET", url + HEALTH, timeout=ASK_WITHIN_S, retries=False).data == b"ok" else ""
    except (OSError, urllib3.exceptions.HTTPError):
        return ""


def _worker(workspace: Workspace) -> str:
    return "Running." if workspace.database.exists() and jobs.worker_is_alive(workspace) else ""


def _models(workspace: Workspace) -> str:
    server = configured_server() or workspace_server(workspace)
    return server.address("inference") if management.is_ready(server, ASK_WITHIN_S) else ""


def _existing(path: Path) -> Path:
    """Or the folder in which it would be made."""
    return next(place for place in (path, *path.parents) if place.exists())


# Each gives words for a service that answers, and none otherwise.
_SERVICES = {"dashboard": ("Dashboard", _dashboard), "worker": ("Worker", _worker), "models": ("Model server", _models)}
