"""What stands before every page, socket, picture, upload and download."""

import time
from collections.abc import Sequence
from urllib.parse import quote, urlencode

from starlette.authentication import AuthCredentials, AuthenticationBackend, AuthenticationError, SimpleUser
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.status import WS_1008_POLICY_VIOLATION
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from app.signin.accounts import Role
from app.signin.session import HEALTH, SIGN_IN, SIGN_OUT, user_of
from pipelines.store.workspace import Workspace, WorkspaceError

OPEN_TO_ALL = (HEALTH, SIGN_IN, SIGN_OUT)
UPLOADS = "/_stcore/upload_file"
# During one long download.
ASK_AGAIN_S = 1.0
HEADERS = {
    # In another site's frame, a click meant for that site could dismiss an alarm.
    "Content-Security-Policy": "frame-ancestors 'self'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guards(workspace: Workspace, host_names: Sequence[str], sign_in: bool) -> list[Middleware]:
    """Outermost first."""
    always = [
        Middleware(TrustedHostMiddleware, allowed_hosts=host_names, www_redirect=False),
        Middleware(_OwnPagesOnly),
    ]
    if not sign_in:
        return always
    sessions = _Sessions(workspace)
    return [
        *always,
        Middleware(AuthenticationMiddleware, backend=sessions, on_error=_unavailable),
        Middleware(_SignedInOnly, sessions=sessions),
    ]


class _OwnPagesOnly:
    """Refuses what another site's page asks for, but for following a link. Another port is another site."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] != "lifespan" and _is_foreign(HTTPConnection(scope)):
            return await _refuse(PlainTextResponse("Another site asked for this.", 403), scope, receive, send)
        await self.app(scope, receive, send_with_headers)


def _is_foreign(asked: HTTPConnection) -> bool:
    headers = asked.headers
    if "origin" in headers and headers["origin"].partition("://")[2].lower() != headers["host"].lower():
        return True
    follows_link = asked.scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site", "none") not in ("same-origin", "none") and not follows_link


class _Sessions(AuthenticationBackend):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace

    async def authenticate(self, conn: HTTPConnection) -> tuple[AuthCredentials, SimpleUser] | None:
        try:
            user = await run_in_threadpool(user_of, self.workspace, conn.cookies)
        except WorkspaceError as fault:
            raise AuthenticationError from fault
        if user is None:
            return None
        return AuthCredentials([role.word for role in Role if role <= user.role]), SimpleUser(user.name)


def _unavailable(*_: object) -> Response:
    return PlainTextResponse("The accounts cannot be read. Run `tunnelscope doctor` on the server.", 503)


class _SignedInOnly:
    """Everything is closed unless it is listed as open, so a route added later is guarded too."""

    def __init__(self, app: ASGIApp, sessions: _Sessions) -> None:
        self.app, self.sessions = app, sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or (scope["type"] == "http" and scope["path"] in OPEN_TO_ALL):
            return await self.app(scope, receive, send)
        asked = HTTPConnection(scope)
        if not asked.user.is_authenticated:
            await _refuse(_to_sign_in(asked), scope, receive, send)
        elif scope["path"].startswith(UPLOADS) and Role.OPERATOR.word not in asked.auth.scopes:
            await _refuse(PlainTextResponse("Uploading needs the operator role.", 403), scope, receive, send)
        elif scope["type"] == "websocket":
            await self.app(scope, self._heard_while_signed_in(asked, receive, send), send)
        else:
            await self.app(scope, receive, self._sent_while_signed_in(asked, send))

    def _heard_while_signed_in(self, asked: HTTPConnection, receive: Receive, send: Send) -> Receive:
        """Every click and refresh of an open page is a message, so none gets through once the session has ended."""

        async def heard() -> Message:
            message = await receive()
            if message["type"] != "websocket.receive" or await self.sessions.authenticate(asked):
                return message
            await send({"type": "websocket.close", "code": WS_1008_POLICY_VIOLATION})
            return {"type": "websocket.disconnect", "code": WS_1008_POLICY_VIOLATION}

        return heard

    def _sent_while_signed_in(self, asked: HTTPConnection, send: Send) -> Send:
        asked_s = time.monotonic()

        async def sent(message: Message) -> None:
            nonlocal asked_s
            if message["type"] == "http.response.start":
                # No proxy may keep a guarded answer and give it to the next caller.
                headers = MutableHeaders(scope=message)
                keeping = [part.strip() for part in headers.get("cache-control", "no-cache").split(",")]
                headers["cache-control"] = ", ".join(["private", *sorted(set(keeping) - {"public", "private"})])
            elif time.monotonic() - asked_s > ASK_AGAIN_S:
                asked_s = time.monotonic()
                if not await self.sessions.authenticate(asked):
                    raise ClientDisconnect
            await send(message)

        return sent


def _to_sign_in(asked: HTTPConnection) -> Response:
    if asked.scope.get("method") != "GET" or "text/html" not in asked.headers.get("accept", ""):
        return PlainTextResponse("Sign in first.", 401)
    query = asked.scope["query_string"].decode("latin-1")
    wanted = quote(asked.scope["path"]) + (f"?{query}" if query else "")
    return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': wanted})}", 303)


async def _refuse(answer: Response, scope: Scope, receive: Receive, send: Send) -> None:
    refusal: ASGIApp = answer if scope["type"] == "http" else WebSocketClose(WS_1008_POLICY_VIOLATION)
    await refusal(scope, receive, send)
