"""Charts along the tunnel: steps, diameters and ovality ring by ring, and sections."""

from typing import Any

import numpy as np
import pandas as pd

from app.dashboard.charts import base
from app.dashboard.charts.base import STRIP_SHARE, amount, scatter, titled
from app.dashboard.charts.figure import Figure
from app.dashboard.look import FAINT, INK, KIND, QUIET, STATUS
from pipelines.chainage import format_chainage
from pipelines.grading import KINDS, WELL_MEASURED_SHARE, Status
from pipelines.limits import Limits

# With more rings than this, full-size markers run into each other.
CROWDED_RINGS = 120
# Beyond this many, each point stands for its neighbours: the worst of them is drawn.
MOST_POINTS = 200
MOST_TICKS = 8


def steps_by_ring(rings: pd.DataFrame, limits: Limits, chosen: int) -> Figure:
    """The size of each ring's worst step of each kind. A click gives (ring, reading), or (ring, -1) with none."""
    figure = _over_rings(rings, chosen, rows=(1, 1))
    scale = 0.55 if len(rings) > CROWDED_RINGS else 1
    everything = rings
    for row, kind in enumerate(KINDS):
        rings = _thinned(everything, everything["ring"], everything[f"{kind}_step_mm"].abs())
        step_mm, status, share = (rings[f"{kind}_{name}"] for name in ("step_mm", "status", "measured_share"))
        limit_mm = limits.step_mm(kind)
        y = _size_axis(figure, step_mm.abs(), limit_mm, f"{KIND[kind]}<br>step, mm", row)
        base.add_limit(figure, limit_mm, limits.near_limit_share, f"limit {limit_mm:g} mm", row)
        stems = np.column_stack([np.zeros(len(rings)), step_mm.abs(), np.full(len(rings), np.nan)]).ravel()
        line = {"color": FAINT, "width": 1.5 * scale}
        figure.data.append(scatter(np.repeat(rings["ring"], 3), stems, mode="lines", line=line, yaxis=base.axis(row)))
        partly = ((share < WELL_MEASURED_SHARE) & (status != Status.NOT_MEASURED)).to_numpy()
        base.add_statuses(figure, rings["ring"], y, status, row, hollow=partly, scale=scale)
        text = [
            f"{place}<br>{KIND[kind]}: {amount(step, '+.1f', 'mm')}<br>{STATUS[state]} · {part:.0%} measured"
            for place, step, state, part in zip(_places(rings), step_mm, status, share, strict=True)
        ]
        ids = np.column_stack([rings["ring"], rings[f"{kind}_reading"].fillna(-1).to_numpy(int)])
        base.add_targets(figure, rings["ring"], y, ids, text, row)
    if any(trace["marker"]["color"] == "white" for trace in base.traces_of(figure, *STATUS)):
        marker = {"color": "white", "line": {"color": QUIET, "width": 1.3}}
        name = f"Hollow: under {WELL_MEASURED_SHARE:.0%} measured"
        figure.data.append(scatter([None], [None], marker=marker, name=name, showlegend=True))
    return figure


def shape_by_ring(rings: pd.DataFrame, limits: Limits, chosen: int) -> Figure:
    """Diameters above, ovality below. A click gives (ring,)."""
    figure = _over_rings(rings, chosen, rows=(1, 1))
    rings = _thinned(rings, rings["ring"], rings["ovality_permille"])
    figure.lay_out(yaxis=titled("Diameter, m", tickformat=".3f"))
    horizontal_m, vertical_m, ovality = (
        rings[name] for name in ("horizontal_diameter_m", "vertical_diameter_m", "ovality_permille")
    )
    _add_lengths(figure, rings["ring"], {"Horizontal": horizontal_m, "Vertical": vertical_m})
    y = _size_axis(figure, ovality, limits.ovality_permille, "Ovality, ‰", row=1)
    base.add_limit(figure, limits.ovality_permille, limits.near_limit_share, f"limit {limits.ovality_permille:g} ‰", 1)
    scale = 0.55 if len(rings) > CROWDED_RINGS else 1
    base.add_statuses(figure, rings["ring"], y, rings["ovality_status"], row=1, scale=scale)
    text = [
        f"{place}<br>Horizontal: {amount(across, '.4f', 'm')}<br>Vertical: {amount(upright, '.4f', 'm')}"
        f"<br>Ovality: {amount(oval, '.1f', '‰')}"
        for place, across, upright, oval in zip(_places(rings), horizontal_m, vertical_m, ovality, strict=True)
    ]
    for row, values in enumerate((horizontal_m.fillna(vertical_m), y)):
        base.add_targets(figure, rings["ring"], values, rings["ring"], text, row)
    return figure


def sections(table: pd.DataFrame, chosen: int) -> Figure:
    """Width, height and, where the tunnel is circular, radius. A click gives (label in `table`'s index,)."""
    names = {"width_m": "Width", "height_m": "Height", "radius_m": "Radius"}
    shown = [name for name in names if name != "radius_m" or table[name].notna().any()]
    chainage_m = table["chainage_m"]
    figure = base.new_figure(rows=[1] * len(shown), hovermode="x", hoverdistance=-1)
    figure.lay_out(xaxis=titled("Chainage", **base.chainage_axis(chainage_m.min() - 1, chainage_m.max() + 1)))
    base.mark_span(figure, chainage_m[chosen] - 0.5, chainage_m[chosen] + 0.5)
    for row, name in enumerate(shown):
        drawn = _thinned(table, table["chainage_m"], (table[name] - table[name].median()).abs())
        chainage_m, values_m, known_m = drawn["chainage_m"], drawn[name], drawn[name].dropna()
        low_m, high_m = (known_m.min(), known_m.max()) if len(known_m) else (0, 1)
        pad_m = max(0.2 * (high_m - low_m), 0.005)
        span = {"range": [low_m - 1.5 * pad_m, high_m + pad_m], "tickformat": ".3f"}
        figure.lay_out(**{base.axis_name(row): titled(f"{names[name]}, m", showticklabels=len(known_m) > 0, **span)})
        y = values_m.fillna(low_m - pad_m)
        marker = {"color": QUIET, "size": 4}
        figure.data.append(scatter(chainage_m, values_m, marker=marker, yaxis=base.axis(row)))
        base.add_statuses(figure, chainage_m, y, np.where(values_m.isna(), Status.NOT_MEASURED.value, ""), row)
        text = [
            f"{format_chainage(place)}<br>{names[name]}: {amount(value, '.3f', 'm')}"
            for place, value in zip(chainage_m, values_m, strict=True)
        ]
        base.add_targets(figure, chainage_m, y, drawn.index, text, row)
    return figure


def _thinned(table: pd.DataFrame, places: pd.Series, sizes: pd.Series) -> pd.DataFrame:
    """The largest in each bin, and beside it one that is unknown, if the bin has any."""
    if len(table) <= MOST_POINTS:
        return table
    where, size = places.to_numpy(), sizes.to_numpy()
    largest = base.worst_in_bins(where, np.nan_to_num(size, nan=-1), MOST_POINTS)
    unknown = base.worst_in_bins(where, np.isnan(size).astype(float), MOST_POINTS)
    return table.iloc[np.union1d(largest, unknown[np.isnan(size[unknown])])]


def _over_rings(rings: pd.DataFrame, chosen: int, rows: tuple[float, ...]) -> Figure:
    figure = base.new_figure(rows, hovermode="x", hoverdistance=-1)
    ticks = rings.iloc[:: -(-len(rings) // MOST_TICKS)]
    labels = [f"Ring {r}<br>{format_chainage(c)}" for r, c in zip(ticks["ring"], ticks["chainage_m"], strict=True)]
    span = [rings["ring"].min() - 0.7, rings["ring"].max() + 0.7]
    figure.lay_out(xaxis={"range": span, "tickvals": ticks["ring"], "ticktext": labels, "showgrid": False})
    base.mark_span(figure, chosen - 0.5, chosen + 0.5)
    return figure


def _size_axis(figure: Figure, sizes: pd.Series, limit: float, title: str, row: int) -> pd.Series:
    """Sets an axis from zero, and returns where to draw each size: unknown ones go in a strip below zero."""
    top = 1.15 * max(1.2 * limit, sizes.fillna(0).max())
    strip = -2 * STRIP_SHARE * top
    figure.lay_out(**{base.axis_name(row): titled(title, range=[1.6 * strip, top], fixedrange=True)})
    base.add_unknown_strip(figure, strip, -0.6 * strip, row)
    return sizes.fillna(strip)


def _add_lengths(figure: Figure, x: Any, lengths_m: dict[str, pd.Series]) -> None:
    for (name, values), colour, dash in zip(lengths_m.items(), (INK, FAINT), ("solid", "dot"), strict=True):
        style = {"line": {"color": colour, "width": 1.3, "dash": dash}, "marker": {"size": 4}}
        figure.data.append(scatter(x, values, mode="lines+markers", name=name, showlegend=True, **style))


def _places(rings: pd.DataFrame) -> list[str]:
    return [
        f"<b>Ring {ring}</b> · {format_chainage(chainage_m)}{' · partial' if partial else ''}"
        for ring, chainage_m, partial in zip(rings["ring"], rings["chainage_m"], rings["partial"], strict=True)
    ]
