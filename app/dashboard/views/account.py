"""The corner of every page that says whose name decisions go under."""

from pathlib import Path

import streamlit as st

from app.dashboard import access, data, markup
from app.signin.accounts import SHORTEST_PASSWORD, Accounts, User
from app.signin.attempts import attempt
from app.signin.session import SIGN_OUT
from pipelines.errors import InputError

_SESSION_WATCH = Path(__file__).parents[1] / "account.js"


def account_corner() -> None:
    user, name = access.user(), access.given_name()
    # Drawn even when empty, so that giving a name does not move what follows and reset it.
    with st.container(key="account", width="content"):
        if not name:
            return
        with st.popover(markup.literal(name), type="tertiary"):
            if user:
                _signed_in(user)
            else:
                markup.quiet("Decisions made in this tab are stored under this name.")
                st.button("Someone else is here", on_click=access.forget_name)
        if user:
            st.html(f"<script>{_SESSION_WATCH.read_text('utf-8')}</script>", unsafe_allow_javascript=True)


def _signed_in(user: User) -> None:
    markup.heading(user.name, user.role.word)
    st.html(f'<form method="post" action="{SIGN_OUT}"><button class="ts-sign-out">Sign out</button></form>')
    with st.expander("Change password"), st.form("own_password", border=False):
        current = st.text_input("Current password", type="password", autocomplete="current-password")
        new = st.text_input("New password", type="password", placeholder=f"At least {SHORTEST_PASSWORD} characters")
        again = st.text_input("New password again", type="password")
        if not st.form_submit_button("Change and sign out"):
            return
        try:
            if new != again:
                raise InputError("The two new passwords differ. Type them again.")
            accounts = Accounts(data.workspace())
            accounts.sign_out(attempt(accounts, user.name, current, st.context.ip_address or ""))
            accounts.change(user.name, password=new)
            markup.notice("Your password is changed. Sign in with the new one.")
        except InputError as fault:
            markup.fault(str(fault))
