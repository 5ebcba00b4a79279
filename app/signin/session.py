"""What the web server and the pages agree on: whether people sign in, and the cookie that says who they are."""

import hashlib
import os
from collections.abc import Mapping

from app.signin.accounts import Accounts, User
from pipelines.store.workspace import Workspace

# The server sets it as it starts, so that no later edit of a file can switch sign-in off.
SIGN_IN_VARIABLE = "TUNNELSCOPE_SIGN_IN"

SIGN_IN = "/sign-in"
SIGN_OUT = "/sign-out"
# An open page asks here whether its session still stands.
SESSION = "/session"
HEALTH = "/healthz"


def sign_in_is_on() -> bool:
    return os.environ.get(SIGN_IN_VARIABLE, "").strip().lower() not in ("", "0", "false", "no", "off")


def cookie_name(workspace: Workspace) -> str:
    """Browsers share cookies between a host's ports, where two workspaces would sign each other out."""
    return f"tunnelscope-{hashlib.sha256(os.fsencode(workspace.root)).hexdigest()[:8]}"


def user_of(workspace: Workspace, cookies: Mapping[str, str]) -> User | None:
    token = cookies.get(cookie_name(workspace))
    return Accounts(workspace).holder(token) if token else None
