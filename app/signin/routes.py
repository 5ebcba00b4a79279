"""Signing in and out. These are plain pages, since the dashboard's own cannot set a cookie."""

import re
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.templating import Jinja2Templates

from app.signin.accounts import SESSION_LIFE_S, Accounts
from app.signin.attempts import TooManyAttempts, attempt
from app.signin.session import SESSION, SIGN_IN, SIGN_OUT, cookie_name
from pipelines.errors import InputError
from pipelines.store.workspace import Workspace

LARGEST_FORM_BYTES = 8192
# A path on this server. Browsers take //host and /\host for another one, and drop tabs and line ends first.
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}

_TEMPLATES = Jinja2Templates(Path(__file__).parent)
_LOGO = Path(__file__).parents[1] / "dashboard" / "logo.svg"


def sign_in_routes(workspace: Workspace) -> list[Route]:
    accounts, cookie = Accounts(workspace), cookie_name(workspace)

    async def sign_in(request: Request) -> Response:
        if request.method != "POST":
            return _onward(request) if request.user.is_authenticated else _form(request)
        async with request.form(max_files=0) as form:
            name, password = str(form.get("name", "")), str(form.get("password", ""))
        address = request.client.host if request.client else ""
        try:
            token = await run_in_threadpool(attempt, accounts, name, password, address)
        except TooManyAttempts as fault:
            response = _form(request, name, str(fault), 429)
            response.headers["Retry-After"] = str(fault.wait_s)
            return response
        except InputError as fault:
            return _form(request, name, str(fault), 401)
        response = _onward(request)
        # Lax, so that a link in a message opens its place. What changes anything is checked by its origin.
        secure = request.url.scheme == "https"
        response.set_cookie(cookie, token, SESSION_LIFE_S, secure=secure, httponly=True, samesite="lax")
        return response

    def sign_out(request: Request) -> Response:
        accounts.sign_out(request.cookies.get(cookie, ""))
        response = RedirectResponse(SIGN_IN, 303)
        response.delete_cookie(cookie)
        return response

    return [
        Route(SIGN_IN, sign_in, methods=["GET", "POST"], max_body_size=LARGEST_FORM_BYTES),
        Route(SIGN_OUT, sign_out, methods=["POST"]),
        Route(SESSION, lambda _: Response(status_code=204, headers=HEADERS)),
    ]


def _form(request: Request, name: str = "", fault: str = "", status: int = 200) -> Response:
    shown = {"name": name, "fault": fault, "ended": "ended" in request.query_params, "logo": _LOGO.read_text("utf-8")}
    return _TEMPLATES.TemplateResponse(request, "sign_in.html", shown, status, HEADERS)


def _onward(request: Request) -> Response:
    wanted = request.query_params.get("next", "")
    return RedirectResponse(wanted if OWN_PATH.fullmatch(wanted) else "/", 303)
