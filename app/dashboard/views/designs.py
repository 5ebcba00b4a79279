"""The editor of the site's ring designs."""

import re

import streamlit as st

from app.dashboard import access, data, markup
from app.dashboard.access import Role
from app.dashboard.views.signing import attempted
from pipelines.errors import InputError
from pipelines.scan.designs import RingDesign
from pipelines.store import designs
from pipelines.store.inspections import LONGEST_NAME

CHOSEN, SAVED = "design_shown", "design_saved"
MOST_SEGMENTS = 30


def design_editor() -> None:
    workspace, editing = data.workspace(), access.may(Role.ADMINISTRATOR)
    own, every = designs.own_designs(workspace), {design.name: design for design in designs.all_designs(workspace)}
    markup.heading("Ring designs", "Choose one when you add a scan, or later under its Corrections.")
    saved = st.session_state.pop(SAVED, None)
    if saved in every:
        st.session_state[CHOSEN] = saved
    name = st.selectbox(
        "Design", list(every), format_func=lambda name: name + " (shipped)" * (name not in own), key=CHOSEN
    )
    design = every[name]
    with st.form(f"design_{abs(hash(design))}", border=False):
        title = st.text_input("Name", name if name in own else "", LONGEST_NAME, placeholder="A name for your copy")
        columns = st.columns(3)
        diameter_m = columns[0].number_input("Inner diameter (m)", 1.0, 25.0, float(design.diameter_m), 0.1, "%g")
        width_m = columns[1].number_input("Ring width (m)", 0.3, 4.0, float(design.width_m), 0.1, "%g")
        hint = "The key's angle at its wide face less that at its narrow face. Leave it empty if you do not know."
        taper = columns[2].number_input("Key taper (°)", 0.0, 90.0, None, 0.1, "%g", help=hint, key=_taper_key(design))
        angles = st.text_input(
            "Segment angles (°) at mid-width: the key, then clockwise",
            ", ".join(f"{angle:g}" for angle in design.segment_angles_deg),
            help="They add up to 360. 5 x 67.5 stands for five alike.",
        )
        who = access.name_field("design") if editing else ""
        with st.container(horizontal=True):
            saving = st.form_submit_button("Save design", type="primary", disabled=not editing)
            removing = name in own and st.form_submit_button("Remove design", disabled=not editing)

    def save(who: str) -> None:
        try:
            made = RingDesign(title.strip(), diameter_m, width_m, parse_angles(angles), taper)
        except ValueError as fault:
            reason = str(fault).replace("segment_angles_deg", "the angles").replace("key_taper_deg", "the taper")
            raise InputError(f"The design was not saved: {reason}.") from fault
        designs.save_design(workspace, made, who)
        st.session_state[SAVED] = made.name

    def remove(who: str) -> None:
        designs.remove_design(workspace, name, who)

    if (saving or removing) and attempted(who, save if saving else remove, Role.ADMINISTRATOR):
        st.rerun()
    if saved:
        markup.notice("Design saved. An inspection that uses it keeps its own copy until you choose it again.")


def parse_angles(text: str) -> tuple[float, ...]:
    """From `22.5, 5 x 67.5`. With semicolons between them, a comma is a decimal point."""
    text = re.sub(r"\s*[x\N{MULTIPLICATION SIGN}*]\s*", "*", text.lower().replace("°", ""))
    angles: list[float] = []
    for item in re.findall(r"[^\s,;\N{FULLWIDTH COMMA}]+", text.replace(",", ".") if ";" in text else text):
        match = re.fullmatch(r"(?:(\d{1,2})\*)?(\d+(?:\.\d*)?)", item)
        if not match or len(angles) > MOST_SEGMENTS:
            raise ValueError(f"write up to {MOST_SEGMENTS} angles, as in 22.5, 5 x 67.5")
        angles += [float(match[2])] * int(match[1] or 1)
    return tuple(angles)


def _taper_key(design: RingDesign) -> str:
    """A field that starts with a value can be emptied only if that value comes from the session."""
    key = f"taper_{abs(hash(design))}"
    st.session_state.setdefault(key, design.key_taper_deg)
    return key
