"""The place on a line that the line view shows. Like a selection, it lives in the page's address."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import streamlit as st

from app.dashboard.charts.strip import LEAST_WINDOW_M, Window, extent_m
from app.dashboard.links import asked_number
from pipelines.errors import InputError
from pipelines.line import Line, Track

LINE_KEYS = ("line", "alone", "assumed")
WINDOW_KEYS = ("from", "to")
PLACE_KEYS = ("at", "hazard", "run", "survey", "reading")


@dataclass(frozen=True, eq=False)
class Spot:
    """Beyond the chainage, whatever was asked for there: a `Sighted.id`, inspections' ids, and a reading."""

    track: Track
    at_m: float
    hazard: str
    run: str
    survey: str
    reading: str


def address_of(line: Line) -> dict[str, str]:
    return {"alone": line.alone} | ({"assumed": "1"} if line.assumed else {}) if line.alone else {"line": line.name}


def current_line(lines: Sequence[Line]) -> Line:
    asked = _asked(LINE_KEYS)
    found = next((line for line in lines if not asked or address_of(line) == asked), None)
    if found is None:
        raise InputError("The line in this link has been renamed or removed. Choose one from the list.")
    return found


def current_track(line: Line) -> Track | None:
    """None if the address names one that the line has not got: the same chainage on another is another place."""
    name = st.query_params.get("track", "")
    return next((track for track in line.tracks if track.name == name), None)


def current_spot(line: Line) -> Spot | None:
    track, at_m = current_track(line), asked_number("at")
    if track is None or at_m is None:
        return None
    return Spot(track, at_m, *(st.query_params.get(name, "") for name in PLACE_KEYS[1:]))


def window_of(line: Line, track: Track) -> Window:
    low_m, high_m = extent_m(track)
    from_m, to_m = asked_number("from"), asked_number("to")
    if track is not current_track(line) or from_m is None or to_m is None:
        return low_m, high_m
    from_m, to_m = max(from_m, low_m), min(to_m, high_m)
    return (from_m, to_m) if to_m - from_m >= 0.9 * LEAST_WINDOW_M else (low_m, high_m)


def choose_line(line: Line) -> None:
    st.query_params.from_dict(address_of(line))


def choose_place(line: Line, track: Track, place: Mapping[str, str]) -> None:
    """A zoomed strip moves to keep the place in view."""
    (from_m, to_m), at_m = window_of(line, track), float(place["at"])
    window = {}
    if (from_m, to_m) != extent_m(track):
        shift_m = 0 if from_m <= at_m <= to_m else at_m - (from_m + to_m) / 2
        window = {"from": f"{from_m + shift_m:.1f}", "to": f"{to_m + shift_m:.1f}"}
    _go(line, track, window | {name: place[name] for name in PLACE_KEYS if name in place})


def choose_window(line: Line, track: Track, window: Mapping[str, str]) -> None:
    place = _asked(PLACE_KEYS) if track is current_track(line) else {}
    _go(line, track, {name: window[name] for name in WINDOW_KEYS if name in window} | place)


def refine(**asked: object) -> None:
    """Another run, survey or reading at the same place. None takes one back."""
    for name, value in asked.items():
        if value is None:
            st.query_params.pop(name, None)
        else:
            st.query_params[name] = str(value)


def _go(line: Line, track: Track, query: Mapping[str, str]) -> None:
    st.query_params.from_dict({**address_of(line), **({"track": track.name} if track.name else {}), **query})


def _asked(names: Sequence[str]) -> dict[str, str]:
    return {name: st.query_params[name] for name in names if name in st.query_params}
