"""Who is using a page, and what they may do. Without sign-in everyone may do everything, under a name they give."""

from pathlib import Path

import streamlit as st

from app.signin.accounts import LONGEST_NAME, Role, User, checked_name
from app.signin.session import sign_in_is_on, user_of
from pipelines import import_folders
from pipelines.errors import InputError
from pipelines.store.workspace import Workspace

__all__ = [
    "Role",
    "folders",
    "forget_name",
    "given_name",
    "importable",
    "may",
    "name_field",
    "require",
    "signed",
    "user",
]

_NAME = "given_name"


def user() -> User | None:
    """Who is signed in, as of this moment."""
    return user_of(Workspace.open(), st.context.cookies) if sign_in_is_on() else None


def may(role: Role) -> bool:
    return not sign_in_is_on() or ((current := user()) is not None and current.role >= role)


def require(role: Role) -> None:
    if not may(role):
        raise InputError(f"This needs the {role.word} role. Ask an administrator, or sign in as someone who has it.")


def given_name() -> str:
    """Empty until someone signs in or makes their first decision."""
    return current.name if (current := user()) else st.session_state.get(_NAME, "")


def name_field(key: str) -> str:
    """For a form or a dialog: the name that is known, or else a field that asks for it."""
    return given_name() or st.text_input(
        "Your name", key=f"name_{key}", max_chars=LONGEST_NAME, help="It is stored with what you decide."
    )


def signed(name: str, role: Role) -> str:
    """The name to store with a decision that needs `role`. It is not asked for again."""
    require(role)
    if current := user():
        return current.name
    if not name.strip():
        raise InputError("Give your name, so that others can see who decided this.")
    st.session_state[_NAME] = checked = checked_name(name)
    return checked


def forget_name() -> None:
    st.session_state.pop(_NAME, None)


def folders() -> tuple[Path, ...]:
    """Those from which files can be added by path."""
    return import_folders.import_folders(Workspace.open(), shared=sign_in_is_on())


def importable(path: Path) -> Path:
    """The path to read, with its links followed. Call it before anything else touches `path`."""
    require(Role.OPERATOR)
    return import_folders.confined(path, folders())
