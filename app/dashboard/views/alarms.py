"""A list of alarms or hazards, and the dialog in which an operator acts on one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import streamlit as st

from app.board import site_zone
from app.dashboard import access, components, data, markup
from app.dashboard.access import Role
from app.dashboard.links import INSPECTION_PAGE, Link
from pipelines.control.handling import Handling, StaleError, State, act
from pipelines.control.handover import history_words, state_words
from pipelines.errors import TunnelscopeError
from pipelines.store.live import replay_stop_file

LONGEST_TEXT = 1000
SHELVES = {
    "15 minutes": timedelta(minutes=15),
    "1 hour": timedelta(hours=1),
    "4 hours": timedelta(hours=4),
    "8 hours": timedelta(hours=8),
    "1 day": timedelta(days=1),
    "7 days": timedelta(days=7),
}
VERBS = {
    State.ACKNOWLEDGED: ("Acknowledge", "It stops sounding, and stays on the list."),
    State.ASSIGNED: ("Assign", "It stops sounding, and stays on the list."),
    State.SHELVED: ("Shelve", "It comes back when the time is up, or sooner if its level rises."),
    State.RESOLVED: ("Resolve", "It was real, and has been dealt with."),
    State.DISMISSED: ("Dismiss", "It was false, or needs no action."),
    State.OPEN: ("Reopen", "It goes back on the list, as not acknowledged."),
}


@dataclass(frozen=True)
class Target:
    words: str
    handling: Handling


# From the keys of rows to what they are at this moment. What no longer exists is left out.
Finder = Callable[[list[str]], dict[str, Target]]


def alarm_list(key: str, shown: dict[str, Any], find: Finder) -> None:
    """`shown` is as components/live.js takes it."""

    def remember() -> None:
        st.session_state["wish"] = st.session_state[key].wish

    wish = st.session_state.pop("wish", None) or {}
    if "open" in wish:
        Link(INSPECTION_PAGE, wish["open"]).open()
    components.mount("live", key, shown | {"may_act": access.may(Role.OPERATOR)}, on_wish_change=remember)
    if "stop" in wish:
        access.require(Role.OPERATOR)
        replay_stop_file(data.workspace()).touch()
    if "state" in wish:
        _begin(State(wish["state"]), wish["stamps"], find)


def _begin(state: State, stamps: dict[str, str], find: Finder) -> None:
    """`stamps` say how each was when the operator saw it."""
    targets = find(list(stamps))
    unchanged = {key: target for key, target in targets.items() if target.handling.stamp == stamps[key]}
    if len(stamps) > 1:
        targets = unchanged
    warning = "" if unchanged else "This has changed since it was shown to you. Nothing was done."
    if state == State.ACKNOWLEDGED and access.given_name() and not warning:
        try:
            _apply(targets, state, access.given_name())
            st.rerun()
        except TunnelscopeError as fault:
            targets, warning = find(list(targets)), str(fault)
    st.dialog(VERBS[state][0])(_ask)(state, targets, find, [warning])


def _ask(state: State, targets: dict[str, Target], find: Finder, warning: list[str]) -> None:
    """`targets` and `warning` are changed in place, since the dialog runs again with the same arguments."""
    verb, meaning = VERBS[state]
    if not targets:
        markup.notice("Someone else has dealt with this meanwhile. Nothing was done.")
        return
    about = st.container()
    with st.form("act", border=False):
        name = access.name_field("act")
        assignee = st.text_input("To whom", max_chars=100) if state == State.ASSIGNED else ""
        shelf = SHELVES[st.radio("For", SHELVES, index=1, horizontal=True)] if state == State.SHELVED else None
        optional = state in (State.ACKNOWLEDGED, State.ASSIGNED)
        why = st.text_input("Note (optional)" if optional else "Why", max_chars=LONGEST_TEXT)
        markup.quiet(meaning)
        if st.form_submit_button(verb, type="primary"):
            try:
                _apply(targets, state, name, why, assignee, shelf)
                st.rerun()
            except StaleError as fault:
                # What was typed stays. The operator now sees what happened, so a second press is a choice.
                targets.update(find(list(targets)))
                warning[:] = [f"{fault} Press {verb} again if you still mean it."]
            except TunnelscopeError as fault:
                warning[:] = [str(fault)]
    with about:
        _describe(list(targets.values()))
        if warning[0]:
            markup.fault(warning[0])


def _describe(targets: list[Target]) -> None:
    if len(targets) > 1:
        markup.heading(f"{len(targets)} alarms")
        return
    zone, handling = site_zone(data.workspace()), targets[0].handling
    markup.heading(targets[0].words, state_words(handling, zone))
    markup.notes(history_words(handling.entries[-3:], zone))


def _apply(
    targets: dict[str, Target],
    state: State,
    name: str,
    why: str = "",
    assignee: str = "",
    shelf: timedelta | None = None,
) -> None:
    """Each that is done leaves `targets`, so that trying again after a refusal repeats none."""
    who = access.signed(name, Role.OPERATOR)
    for key in list(targets):
        act(data.workspace(), targets[key].handling, state, who, why, assignee, shelf)
        del targets[key]
