"""The page on which an engineer corrects an inspection, and everyone sees what was corrected."""

import streamlit as st

from app.dashboard import access, data, links, markup
from app.dashboard.access import Role
from app.dashboard.views import dialogs
from app.dashboard.views.jobs import show_jobs
from app.dashboard.views.joint_editor import joint_editor
from app.dashboard.views.signing import attempted, submitted
from pipelines import correcting
from pipelines.inspection import ResultsUnavailableError
from pipelines.site import site_settings
from pipelines.store import inspections
from pipelines.store.designs import all_designs
from pipelines.store.inspections import Record

ROWS_SHOWN = 25


def show() -> None:
    record = inspections.find(data.workspace(), st.query_params.get("id", ""))
    try:
        inspection = data.inspection(record)
    except ResultsUnavailableError as fault:
        markup.fault(str(fault))
        inspection = None
    scan = inspection.scan if inspection and access.may(Role.OPERATOR) else None
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.title(record.name, "Corrections", [markup.SIMULATED] * bool(inspection and inspection.simulated))
        reversing, designing = (scan and dialogs.opened(label) for label in ("Reverse direction", "Ring design"))
        if st.button("Back to the inspection"):
            links.to_inspection(record.id).open()
    # One slot, so that the editor below keeps its place and its zoom.
    with st.container():
        if not show_jobs(record.id) and record.awaits_measuring:
            _measure_again(record)
    if scan:
        joint_editor(record, scan)
    _history(record)
    if reversing:
        _reverse(record)
    elif designing:
        _choose_design(record)


def _measure_again(record: Record) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        markup.notice("The results do not show your latest corrections yet. Make any others first, then measure again.")
        if access.may(Role.OPERATOR) and st.button("Measure again", type="primary"):
            correcting.measure_again(data.workspace(), record)
            st.rerun()


def _history(record: Record) -> None:
    markup.heading("Corrections", "newest first; they outlast any new analysis" if record.corrections else "")
    if not record.corrections:
        markup.quiet("Nothing has been corrected.")
        return
    zone, editing, shown = site_settings(data.workspace()).zone, access.may(Role.OPERATOR), record.corrections[::-1]
    if len(shown) > ROWS_SHOWN and not st.toggle(f"Show all {len(shown):,}"):
        shown = shown[:ROWS_SHOWN]
    for each in shown:
        signed = f"{each.who}, {each.made_at.astimezone(zone):%Y-%m-%d %H:%M}"
        with st.container(horizontal=True, vertical_alignment="center", key=f"correction_{each.id}"):
            if each.undone_at:
                undone = f"{each.undone_by}, {each.undone_at.astimezone(zone):%Y-%m-%d %H:%M}"
                markup.quiet(f"Undone by {undone}: {each.value.words} ({signed})")
                continue
            st.text(each.value.words)
            markup.quiet(signed)
            undoing = editing and dialogs.opened("Undo", each.id, key=f"undo_{each.id}", type="tertiary")
        if undoing:
            _undo(record, each.id, each.value.words)


def _undo(record: Record, correction: int, words: str) -> None:
    def undo(who: str) -> None:
        correcting.undo(data.workspace(), record, correction, who)

    @dialogs.dialog("Undo this correction?")
    def ask() -> None:
        markup.notice(words)
        with st.form("undo", border=False):
            if submitted("Undo it", "undo", undo):
                dialogs.close()

    if not access.given_name():
        ask()
    elif attempted(access.given_name(), undo):
        dialogs.close()
    else:
        dialogs.forget()


@dialogs.dialog("Reverse the direction?")
def _reverse(record: Record) -> None:
    markup.notice(
        "Chainage and ring numbers will rise the other way, and the scan is measured again. An anchored ring keeps "
        "its number and its chainage, and corrected joints and rejected readings keep their places."
    )
    with st.form("reverse", border=False):
        if submitted(
            "Reverse and measure again", "reverse", lambda who: correcting.reverse(data.workspace(), record, who)
        ):
            st.query_params.from_dict({"id": record.id})
            dialogs.close()


@dialogs.dialog("Ring design")
def _choose_design(record: Record) -> None:
    designs = {design.name: design for design in all_designs(data.workspace())}
    used = record.wanted_scan.design
    markup.quiet(
        f"Now {used.name if used else 'found from the scan'}. Designs are added and edited on the Limits page."
    )
    with st.form("design", border=False):
        name = st.selectbox("Design", ["", *designs], format_func=lambda name: name or "Find it from the scan")

        def choose(who: str) -> None:
            correcting.choose_design(data.workspace(), record, designs.get(name), who)

        if submitted("Use it and measure again", "design", choose):
            dialogs.close()


if __name__ == "__main__":
    show()
