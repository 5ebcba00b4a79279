"""The buttons through which an inspection is corrected, renamed or deleted. Viewers get none that change anything."""

from datetime import date

import pandas as pd
import streamlit as st

from app.dashboard import access, data, links, markup
from app.dashboard.access import Role
from app.dashboard.selection import Selection
from app.dashboard.views import dialogs
from app.dashboard.views.anchor import anchor_fields, to_anchor
from app.dashboard.views.jobs import await_job
from app.dashboard.views.signing import submitted
from pipelines import correcting
from pipelines.chainage import LAST_RING, Anchor, format_chainage, parse_chainage
from pipelines.errors import InputError
from pipelines.inspection import GradedScan, Inspection
from pipelines.store import inspections, removal
from pipelines.store.inspections import LONGEST_NAME, Record
from pipelines.store.live import alarms_of

FIRST_SURVEY = date(1950, 1, 1)


def actions(inspection: Inspection) -> None:
    record, editing = inspection.record, access.may(Role.OPERATOR)
    if editing and inspection.scan:
        _anchor_editor(record, inspection.scan)
    if (record.corrections or (editing and inspection.scan)) and st.button("Corrections"):
        links.to_corrections(record.id).open()
    record_actions(record, again=inspection.outdated or record.awaits_measuring)


def record_actions(record: Record, again: bool = True) -> None:
    """Those that need no results."""
    if not access.may(Role.OPERATOR):
        return
    analysable = record.inputs[0].kind != "live"
    if again and analysable:
        _analyse_again(record, primary=True)
    with st.popover("More"):
        renaming = dialogs.opened("Rename", width="stretch")
        if analysable and not again:
            _analyse_again(record, primary=False)
        deleting = access.may(Role.ADMINISTRATOR) and dialogs.opened("Delete", width="stretch")
    if renaming:
        _rename(record)
    elif deleting:
        _delete(record)


def ring_tools(inspection: Inspection, scan: GradedScan, selection: Selection) -> None:
    if not access.may(Role.OPERATOR):
        return
    record, reading = inspection.record, selection.reading
    with st.container(horizontal=True, width="content"):
        numbering = dialogs.opened("Anchor ring", selection.number)
        measured = reading is not None and pd.notna(reading["step_mm"])
        about = None if reading is None else tuple(reading[["along_m", "angle_deg"]])
        rejecting = dialogs.opened("Reject reading", about, disabled=not measured)
        if st.button("Correct joints"):
            links.to_corrections(record.id, selection.ring["along_m"]).open()
    if numbering:
        number_ring(record, scan, selection.ring)
    elif rejecting and reading is not None:
        _reject(record, selection.readings, reading)


@dialogs.dialog("Anchor this ring")
def number_ring(record: Record, scan: GradedScan, ring: pd.Series) -> None:
    markup.quiet(
        f"It is now ring {ring['ring']} at {format_chainage(ring['chainage_m'])}. The other rings follow from what "
        "you give here. Leave a field empty to keep it."
    )
    with st.form("number_ring", border=False):
        left, right = st.columns(2)
        number = left.number_input("This is ring", -LAST_RING, LAST_RING, None, step=1, placeholder="312")
        typed = right.text_input("Its middle is at", placeholder="K12+345.6")

        def mark(who: str) -> None:
            chainage_m = parse_chainage(typed) if typed.strip() else None
            correcting.mark(data.workspace(), record, scan, float(ring["along_m"]), number, chainage_m, who)

        if submitted("Anchor", "number_ring", mark):
            if number is not None and "at" not in st.query_params:
                st.query_params["ring"] = str(number)
            dialogs.close()


def _anchor_editor(record: Record, scan: GradedScan) -> None:
    with st.popover("Set chainage"), st.form(f"anchor_{record.id}_{record.anchor}", border=False):
        typed = anchor_fields(record.anchor)

        def mark(who: str) -> None:
            anchor = to_anchor(*typed)
            if anchor == Anchor():
                inspections.set_anchor(data.workspace(), record, anchor, who)
            else:
                correcting.mark(data.workspace(), record, scan, 0, anchor.first_ring, anchor.start_chainage_m, who)

        if submitted("Apply", "anchor", mark):
            links.to_inspection(record.id).open()  # the chosen ring's number has changed


def _analyse_again(record: Record, primary: bool) -> None:
    if st.button(
        "Analyse again", type="primary" if primary else "secondary", width="content" if primary else "stretch"
    ):
        access.require(Role.OPERATOR)
        await_job(correcting.measure_again(data.workspace(), record))


@dialogs.dialog("Reject a reading")
def _reject(record: Record, readings: pd.DataFrame, reading: pd.Series) -> None:
    markup.quiet(
        f"{reading['step_mm']:+.1f} mm in ring {reading['ring']} at {reading['angle_deg']:.0f}°. A rejected reading "
        "counts as not measured. You can undo this under Corrections."
    )
    with st.form("reject", border=False):
        why = st.text_input("Why", placeholder="A bracket, not the wall", max_chars=correcting.LONGEST_REASON)
        column = "joint" if st.checkbox("Every reading of this joint") else "reading"
        chosen = readings[readings[column] == reading[column]]
        if submitted("Reject", "reject", lambda who: correcting.reject(data.workspace(), record, chosen, why, who)):
            dialogs.close()


@dialogs.dialog("Rename")
def _rename(record: Record) -> None:
    with st.form("rename", border=False):
        name = st.text_input("Name", record.name, max_chars=LONGEST_NAME)
        left, right = st.columns(2)
        line = left.text_input("Line", record.line, max_chars=LONGEST_NAME)
        track = right.text_input("Track", record.track, max_chars=LONGEST_NAME)
        day = st.date_input("Surveyed on", record.surveyed_on, min(FIRST_SURVEY, record.when), format="YYYY-MM-DD")

        def save(who: str) -> None:
            inspections.set_details(data.workspace(), record, name, line, track, day, who)

        if submitted("Save", "rename", save):
            dialogs.close()


@dialogs.dialog("Delete this inspection?")
def _delete(record: Record) -> None:
    workspace = data.workspace()
    if record.inputs[0].kind == "live":
        lost = (
            f"Its recording and its alarms ({len(alarms_of(workspace, record.id)):,}) are removed, with their frames."
        )
    else:
        lost = "Its results, its corrections and any uploaded copies are removed. Files added by path are not touched."
    markup.heading(record.name)
    markup.notice(f"{lost} This cannot be undone.")
    with st.form("delete", border=False):
        sure = st.checkbox("Yes, delete it for good")

        def delete(who: str) -> None:
            if not sure:
                raise InputError("Nothing was deleted. Tick the box to confirm.")
            removal.delete(workspace, record, who)

        if submitted("Delete inspection", "delete", delete, Role.ADMINISTRATOR):
            dialogs.forget()
            st.switch_page(links.LIST_PAGE)
