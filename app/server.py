"""The dashboard's web server, with the worker and the model server beside it."""

import os
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager, suppress
from functools import partial
from importlib.resources import files
from pathlib import Path

import click
import streamlit as st
import uvicorn
from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

from app import board, media
from app.dashboard.warming import start_warming
from app.exposure import Exposure
from app.services import address_file
from app.signin.guard import guards
from app.signin.routes import sign_in_routes
from app.signin.session import HEALTH, SIGN_IN_VARIABLE
from pipelines.store.workspace import WORKSPACE_VARIABLE, Workspace

MEDIA = "/footage/{inspection}/{number:int}/{what}"
# An open video stream would otherwise hold up Ctrl-C.
CLOSE_WITHIN_S = 2
UNENCRYPTED = "Passwords and pictures travel unencrypted. Give --certificate, or put an HTTPS proxy in front."


def run_dashboard(
    workspace: Workspace,
    exposure: Exposure,
    listener: socket.socket,
    beside: AbstractContextManager,
    open_browser: bool = False,
) -> None:
    """Returns after Ctrl-C or SIGTERM, having left `beside`, which holds the services that run with it."""
    url = exposure.url(listener)
    os.environ[WORKSPACE_VARIABLE] = str(workspace.root)
    os.environ[SIGN_IN_VARIABLE] = str(int(exposure.sign_in))

    @asynccontextmanager
    async def announce(_: object) -> AsyncIterator[None]:
        start_warming()
        with _findable(workspace, url):
            click.echo(f"Tunnelscope is at {url}\nWorkspace: {workspace.root}")
            if not exposure.address.is_loopback:
                click.echo(
                    f"It listens on {exposure.address}, with sign-in. {UNENCRYPTED * (not exposure.certificate)}"
                )
            click.echo("Press Ctrl-C to stop.")
            if open_browser and _has_desktop():
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            yield

    # Its settings are in .streamlit/config.toml beside the script, which overrides the user's own.
    app = st.App(
        Path(__file__).parent / "dashboard" / "main.py",
        lifespan=announce,
        routes=_routes(workspace) + (sign_in_routes(workspace) if exposure.sign_in else []),
        middleware=guards(workspace, exposure.host_names, exposure.sign_in),
    )
    config = uvicorn.Config(
        app,
        log_level="critical",
        timeout_graceful_shutdown=CLOSE_WITHIN_S,
        ssl_certfile=exposure.certificate,
        ssl_keyfile=exposure.key,
    )
    with suppress(KeyboardInterrupt), beside:
        uvicorn.Server(config).run(sockets=[listener])


def _routes(workspace: Workspace) -> list[Route]:
    def plotly(_: Request) -> Response:
        bundle = files("plotly") / "package_data" / "plotly.min.js"
        return FileResponse(str(bundle), headers={"Cache-Control": "private, max-age=86400"})

    return [
        Route(HEALTH, lambda _: PlainTextResponse("ok")),
        Route(MEDIA, partial(media.respond, workspace)),
        Route(MEDIA + "/{alarm:int}", partial(media.respond, workspace)),
        Route("/control/board", partial(board.respond, workspace)),
        Route("/plotly.min.js", plotly),
    ]


@contextmanager
def _findable(workspace: Workspace, url: str) -> Iterator[None]:
    """By `doctor`, whichever port was taken."""
    with workspace.faults():
        address_file(workspace).write_text(url, encoding="utf-8")
    try:
        yield
    finally:
        address_file(workspace).unlink(missing_ok=True)


def _has_desktop() -> bool:
    """Without one, webbrowser would start a text browser in this terminal."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
