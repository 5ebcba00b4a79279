"""The dashboard's web server, on loopback, with the worker and the model server beside it."""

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
from starlette.responses import Response
from starlette.routing import Route

from app.supervisor import model_server, supervised
from pipelines.errors import InputError
from pipelines.store.workspace import WORKSPACE_VARIABLE, Workspace

LOOPBACK = "127.0.0.1"
# Refusing other host names keeps out a web page that points its own name at this machine.
HOST_NAMES = [LOOPBACK, "localhost"]
MEDIA = "/footage/{inspection}/{number:int}/{what}"
# An open video stream would otherwise hold up Ctrl-C.
CLOSE_WITHIN_S = 2


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as fault:
        why = "is already in use" if fault.errno == errno.EADDRINUSE else "cannot be opened by this user"
        raise InputError(f"Port {port} {why}. Choose another with --port.") from fault


def run_dashboard(workspace: Workspace, listener: socket.socket, model_port: int, open_browser: bool) -> None:
    """Returns after Ctrl-C or SIGTERM, with the worker and the model server stopped."""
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

    def media(request: Request) -> Response:
        # Imported on use, so that the decoder does not hold up the first page.
        from app.media import respond

        return respond(workspace, request)

    # Its settings are in .streamlit/config.toml beside the script, which overrides the user's own.
    app = st.App(
        Path(__file__).parent / "dashboard" / "main.py",
        lifespan=announce,
        routes=[Route(MEDIA, media), Route(MEDIA + "/{alarm:int}", media)],
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=HOST_NAMES)],
    )
    config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=CLOSE_WITHIN_S)
    with (
        suppress(KeyboardInterrupt),
        model_server(workspace, model_port) as server,
        supervised("worker", "pipelines.worker", workspace.root, server.path),
    ):
        uvicorn.Server(config).run(sockets=[listener])


def _has_desktop() -> bool:
    """Without one, webbrowser would start a text browser in this terminal."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
