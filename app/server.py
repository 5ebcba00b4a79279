"""The dashboard's web server, on loopback, with the worker beside it."""

import errno
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import click
import streamlit as st
import uvicorn
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from app.supervisor import supervised
from pipelines.errors import InputError
from pipelines.store.workspace import WORKSPACE_VARIABLE, Workspace

LOOPBACK = "127.0.0.1"
# Refusing other host names keeps out a web page that points its own name at this machine.
HOST_NAMES = [LOOPBACK, "localhost"]
# An open video stream would otherwise hold up Ctrl-C.
CLOSE_WITHIN_S = 2


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as fault:
        why = "is already in use" if fault.errno == errno.EADDRINUSE else "cannot be opened by this user"
        raise InputError(f"Port {port} {why}. Choose another with --port.") from fault


def run_dashboard(workspace: Workspace, listener: socket.socket, open_browser: bool) -> None:
    """Returns after Ctrl-C or SIGTERM, with the worker stopped."""
    url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
    os.environ[WORKSPACE_VARIABLE] = str(workspace.root)
    with workspace.writing():
        pass  # a workspace that cannot be written is better heard of now than at the first upload

    @asynccontextmanager
    async def announce(_: object) -> AsyncIterator[None]:
        click.echo(f"Tunnelscope is at {url}\nWorkspace: {workspace.root}\nPress Ctrl-C to stop.")
        if open_browser and _has_desktop():
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        yield

    def video(request: Request) -> Response:
        """From disk and by ranges, so that an hour's recording opens at once."""
        from pipelines.inspection import playable_file

        file = playable_file(workspace, request.path_params["key"])
        return FileResponse(file) if file else Response(status_code=404)

    # Its settings are in .streamlit/config.toml beside the script, which overrides the user's own.
    app = st.App(
        Path(__file__).parent / "dashboard" / "main.py",
        lifespan=announce,
        routes=[Route("/video/{key}", video)],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=HOST_NAMES)],
    )
    config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=CLOSE_WITHIN_S)
    # -P: a folder called pipelines in the user's working directory must not be taken for ours.
    worker = [sys.executable, "-P", "-m", "pipelines.worker", str(workspace.root)]
    with suppress(KeyboardInterrupt), supervised("worker", worker):
        uvicorn.Server(config).run(sockets=[listener])


def _has_desktop() -> bool:
    """Without one, webbrowser would start a text browser in this terminal."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
