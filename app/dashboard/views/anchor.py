"""The fields for start chainage and first ring."""

import streamlit as st

from pipelines.chainage import LAST_RING, Anchor, format_chainage, parse_chainage


def anchor_fields(shown: Anchor | None = None) -> tuple[str, int | None]:
    """What was typed, for `to_anchor` once the form is sent."""
    shown = shown or Anchor()
    start = "" if shown.start_chainage_m is None else format_chainage(shown.start_chainage_m, decimals=3)
    left, right = st.columns(2)
    return (
        left.text_input("Start chainage", start, placeholder="K12+345.6", help="At the scan's lower end."),
        right.number_input("First ring", -LAST_RING, LAST_RING, shown.first_ring, step=1, placeholder="1"),
    )


def to_anchor(start_chainage: str, first_ring: int | None) -> Anchor:
    return Anchor(parse_chainage(start_chainage) if start_chainage.strip() else None, first_ring)
