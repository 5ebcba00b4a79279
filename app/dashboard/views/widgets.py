"""Controls that show the current choice and report a new one."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import streamlit as st

from app.dashboard import components
from app.dashboard.charts.figure import Figure

Option = TypeVar("Option")
PLOT_CONFIG = {
    "displaylogo": False,
    # By default a button uploads the chart's data to Plotly's cloud.
    "showSendToCloud": False,
    "modeBarButtonsToRemove": ["select2d", "lasso2d", "zoomIn2d", "zoomOut2d"],
    "toImageButtonOptions": {"scale": 2},
}


def plot(figure: Figure, key: str, on_click: Callable[..., None] | None = None, tools: bool = True) -> None:
    """`on_click` is given the clicked point's customdata. The height is in style.css, by `key`."""

    def clicked() -> None:
        if on_click and (ids := st.session_state[key].clicked):
            on_click(*map(int, ids))

    config = PLOT_CONFIG | ({} if tools else {"displayModeBar": False})
    shown = figure.to_json() | {"config": config, "clickable": on_click is not None}
    # Not isolated, since Plotly keeps its styles in the page's head.
    components.mount("chart", key, shown, isolated=False, on_clicked_change=clicked)


def distinct(labels: Mapping[Option, str]) -> dict[Option, str]:
    """Streamlit knows an option by its label, and of two that read alike would always take the last."""
    seen: Counter[str] = Counter()
    numbered = {}
    for option, label in labels.items():
        seen[label] += 1
        numbered[option] = label + f" ({seen[label]})" * (seen[label] > 1)
    return numbered


def choice(label: str, labels: Mapping[int, str], chosen: int, on_change: Callable[[int], None], width_px: int) -> None:
    """A drop-down list, which can be typed into. Its options are plain text."""
    key = f"choice_{label}"
    st.session_state[key] = chosen
    st.selectbox(
        label,
        list(labels),
        format_func=distinct(labels).__getitem__,
        key=key,
        on_change=lambda: on_change(st.session_state[key]),
        label_visibility="collapsed",
        width=width_px,
    )


def stepper(
    label: str, labels: Mapping[int, str], chosen: int, on_change: Callable[[int], None], width_px: int
) -> None:
    """A `choice` between buttons for the option before and the one after."""
    options = list(labels)
    place = options.index(chosen)

    def step(text: str, by: int) -> None:
        target = min(max(place + by, 0), len(options) - 1)
        st.button(text, key=f"{label}_{text}", on_click=on_change, args=(options[target],), disabled=target == place)

    step("Previous", -1)
    choice(label, labels, chosen, on_change, width_px)
    step("Next", 1)


def jump(label: str, least: int, most: int, on_change: Callable[[int], None]) -> None:
    """A number to type, where there are too many to list."""
    key = f"jump_{label}"

    def typed() -> None:
        number, st.session_state[key] = st.session_state[key], None
        if number is not None:
            on_change(number)

    shown: dict[str, Any] = {"placeholder": label, "label_visibility": "collapsed", "width": 110}
    st.number_input(label, int(least), int(most), None, key=key, on_change=typed, **shown)


def switch(label: str, options: list[str]) -> str:
    """One of a few ways to show a panel; the first to begin with."""
    if len(options) == 1:
        return options[0]
    return st.segmented_control(label, options, default=options[0], required=True, label_visibility="collapsed")
