"""Asking a running TorchServe about itself."""

import urllib3

from serving.catalogue import MODELS
from serving.folder import Key, ServerFolder

# What reading its folder, or asking it, raises while it is down or is rewriting its keys.
NO_ANSWER = (OSError, ValueError, LookupError, urllib3.exceptions.HTTPError)


def ask(url: str, key: Key, within_s: float) -> urllib3.BaseHTTPResponse:
    return urllib3.request("GET", url, headers=key.header(), timeout=within_s, retries=False)


def ready_workers(folder: ServerFolder, address: str, endpoint: str, within_s: float) -> list[int]:
    """Their process ids. `/ping` is no guide: it says Healthy before any worker loads, and while they crash."""
    try:
        workers = ask(f"{address}/models/{endpoint}", folder.key("management"), within_s).json()[0]["workers"]
    except NO_ANSWER:
        return []
    return [worker["pid"] for worker in workers if worker["status"] == "READY"]


def is_ready(folder: ServerFolder, within_s: float) -> bool:
    """Whether every endpoint has a ready worker."""
    try:
        address = folder.address("management")
    except NO_ANSWER:
        return False
    endpoints = (model.endpoint(lane) for model in MODELS.values() for lane in model.lanes)
    return all(ready_workers(folder, address, endpoint, within_s) for endpoint in endpoints)
