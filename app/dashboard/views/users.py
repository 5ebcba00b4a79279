"""The page where an administrator manages who can sign in."""

import streamlit as st

from app.dashboard import access, data, markup
from app.signin.accounts import LONGEST_NAME, SHORTEST_PASSWORD, Accounts, Role, User
from pipelines.errors import InputError

ROLES = {
    Role.VIEWER: "Looks, and downloads reports.",
    Role.OPERATOR: "Also handles alarms, adds inspections and corrects them.",
    Role.ADMINISTRATOR: "Also edits limits, ring designs and users, and deletes.",
}
_DONE = "users_done"
_CHANGES = "users_changes"


def show() -> None:
    access.require(Role.ADMINISTRATOR)
    you = access.user()
    if you is None:
        # Otherwise anyone at this machine could leave themselves an account for the day it is opened to others.
        raise InputError("Sign-in is off, so users are managed with the command tunnelscope users.")
    accounts = Accounts(data.workspace())
    markup.title("Users", "A change applies at once, and signs that user out.")
    if done := st.session_state.pop(_DONE, None):
        markup.notice(done)
    listed, adding = st.columns([3, 2], gap="large")
    with listed:
        markup.heading("Who can sign in")
        for user in accounts.users():
            with st.container(horizontal=True, vertical_alignment="center", border=True):
                markup.heading(user.name, user.role.word + " · you" * (user == you))
                if st.button("Change", key=f"change_{user.name}"):
                    _change(accounts, user)
    with adding:
        _add(accounts)


def _add(accounts: Accounts) -> None:
    markup.heading("Add a user")
    # A new key empties the form once it has worked, and a refusal leaves it filled in.
    key = f"add_user_{st.session_state.get(_CHANGES, 0)}"
    with st.form(key):
        name = st.text_input("Name", key=f"{key}_name", max_chars=LONGEST_NAME, autocomplete="off")
        password = _password_field("Password", key)
        role = _role_field(Role.VIEWER, key)
        if st.form_submit_button("Add user", type="primary"):
            try:
                user = accounts.add(name, role, password)
                _finish(f"Added {user.name} as {role.word}.")
            except InputError as fault:
                markup.fault(str(fault))


@st.dialog("Change a user")
def _change(accounts: Accounts, user: User) -> None:
    markup.heading(user.name)
    with st.form("change_user", border=False):
        role = _role_field(user.role, f"of_{user.name}")
        password = _password_field("New password, if it is to change", f"of_{user.name}")
        saved = st.form_submit_button("Save", type="primary")
    with st.container(horizontal=True, vertical_alignment="center"):
        sure = st.checkbox("This user is to lose all access")
        removed = st.button("Remove", disabled=not sure)
    try:
        # A dialog runs again without its page, and so without the page's check.
        access.require(Role.ADMINISTRATOR)
        if removed:
            accounts.remove(user.name)
            _finish(f"Removed {user.name}. Their decisions stay, under their name.")
        if saved:
            accounts.change(user.name, role if role != user.role else None, password or None)
            _finish(f"Saved {user.name}.")
    except InputError as fault:
        markup.fault(str(fault))


def _role_field(chosen: Role, key: str) -> Role:
    roles, captions = list(ROLES), list(ROLES.values())
    return st.radio(
        "Role", roles, roles.index(chosen), lambda role: role.word.title(), f"{key}_role", captions=captions
    )


def _password_field(label: str, key: str) -> str:
    hint = f"At least {SHORTEST_PASSWORD} characters"
    return st.text_input(label, key=f"{key}_password", type="password", placeholder=hint, autocomplete="new-password")


def _finish(message: str) -> None:
    st.session_state[_DONE] = message
    st.session_state[_CHANGES] = st.session_state.get(_CHANGES, 0) + 1
    st.rerun()


if __name__ == "__main__":
    show()
