"""What the charts have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from app.dashboard.charts.figure import Figure
from app.dashboard.look import CHOSEN, CHOSEN_FILL, FAINT, GRID, INK, QUIET, STATUS
from pipelines.chainage import clock_position, format_chainage
from pipelines.grading import Status
from pipelines.reports.ticks import round_ticks

# SVG is crisper, and slows down beyond this many points.
SVG_POINTS = 1500
# Rows of "not measured" crosses lie this share of the axis from its end, clear of any value.
STRIP_SHARE = 0.07
# Their markers stay large on a crowded chart.
ABNORMAL = (Status.NEAR_LIMIT, Status.EXCEEDS)
# One scale for every segmental lining, on which steps show and pockets saturate. Rough rock needs a wider one.
LEAST_OFFSET_REACH_MM = 30
# To the right of a plot, for the name of a limit or a ring.
LABEL_MARGIN_PX = 66
ZERO_LINE = {"zeroline": True, "zerolinecolor": FAINT}


def new_figure(rows: Sequence[float] = (1,), **layout: Any) -> Figure:
    """Plots of the given relative heights, from the top, over one x axis. Row n has the y axis `axis(n)`."""
    gap = 0.06 if len(rows) > 1 else 0
    edges = 1 - np.cumsum([0, *rows]) / sum(rows) * (1 + gap)
    # Margins and labels are fixed: to fit them, Plotly would measure every label and draw the chart again.
    style = {"gridcolor": GRID, "zeroline": False, "tickangle": 0, "ticklabeloverflow": "allow"}
    style |= {"title": {"font": {"size": 12}}}
    figure = Figure(
        layout={
            "margin": {"l": 64, "r": 24, "t": 32, "b": 40},
            "font": {"family": '"Source Sans", sans-serif', "size": 12, "color": QUIET},
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemsizing": "constant"},
            "hoverlabel": {"bgcolor": "white", "bordercolor": FAINT, "font": {"color": INK}},
            "xaxis": style | {"anchor": axis(len(rows) - 1), "showline": True, "linecolor": FAINT},
        }
        | {axis_name(row): style | {"domain": [max(edges[row + 1] + gap, 0), edges[row]]} for row in range(len(rows))}
    )
    return figure.lay_out(**layout)


def titled(text: str, **more: Any) -> dict[str, Any]:
    """An axis."""
    return {"title": {"text": text}, **more}


def axis(row: int) -> str:
    return "y" if row == 0 else f"y{row + 1}"


def axis_name(row: int) -> str:
    """As the layout calls it."""
    return axis(row).replace("y", "yaxis")


def scatter(x: Any, y: Any, **style: Any) -> dict[str, Any]:
    """A trace that takes no part in hovering, unless `style` says so."""
    defaults = {"type": scatter_type(len(x)), "mode": "markers", "hoverinfo": "skip", "showlegend": False}
    return defaults | {"x": np.asarray(x), "y": np.asarray(y)} | style


def scatter_type(points: int) -> str:
    return "scatter" if points <= SVG_POINTS else "scattergl"


def status_marker(status: str) -> dict[str, Any]:
    look = STATUS[status]
    line = {"color": look.colour, "width": 1.3}
    return {"symbol": look.symbol, "size": look.size_px, "color": look.colour, "line": line}


def add_statuses(
    figure: Figure, x: Any, y: Any, status: Any, row: int = 0, hollow: Any = False, scale: float = 1
) -> None:
    """Markers whose shape and colour say their status. Each status enters the legend once."""
    x, y, hollow = np.asarray(x), np.asarray(y), np.broadcast_to(hollow, len(x))
    for name, look in STATUS.items():
        own = np.asarray(status) == name
        for chosen, fill in ((own & ~hollow, look.colour), (own & hollow, "white")):
            if chosen.any():
                listed = fill == "white" or any(it["showlegend"] for it in traces_of(figure, name))
                size_px = look.size_px * (max(scale, 0.8) if name in ABNORMAL else scale)
                marker = status_marker(name) | {"size": size_px, "color": fill}
                style = {"name": look.label, "legendgroup": name, "showlegend": not listed, "yaxis": axis(row)}
                style["legendrank"] = list(STATUS).index(name)
                figure.data.append(scatter(x[chosen], y[chosen], marker=marker, **style))


def traces_of(figure: Figure, *statuses: str) -> list[dict[str, Any]]:
    return [trace for trace in figure.data if trace.get("legendgroup") in statuses]


def drop_from_legend(figure: Figure, *statuses: str) -> None:
    for trace in traces_of(figure, *statuses):
        trace["showlegend"] = False


def add_targets(figure: Figure, x: Any, y: Any, ids: Any, text: Sequence[str], row: int = 0) -> None:
    """Unseen points that carry the hover text, and the ids that a click reports."""
    ids = np.asarray(ids, int).reshape(len(x), -1) if len(x) else []
    # As one line, which is one shape in the page where markers would be hundreds.
    style = {"type": "scatter", "mode": "lines", "line": {"width": 0}, "yaxis": axis(row)}
    figure.data.append(scatter(x, y, customdata=ids, text=list(text), hoverinfo="text", **style))


def add_limit(figure: Figure, limit: float, near_share: float, label: str, row: int = 0) -> None:
    """A dashed line, with the amber band on the side of zero."""
    across = {"xref": "paper", "x0": 0, "x1": 1, "yref": axis(row), "layer": "below"}
    figure.add_shape(type="rect", y0=near_share * limit, y1=limit, fillcolor="#fdf5e1", line={"width": 0}, **across)
    line = {"color": STATUS[Status.EXCEEDS].colour, "width": 1, "dash": "dash"}
    figure.add_shape(type="line", y0=limit, y1=limit, line=line, **across | {"layer": "above"})
    _label_at_right(figure, label, limit, row)


def add_unknown_strip(figure: Figure, middle: float, half_height: float, row: int = 0) -> None:
    """A grey lane for crosses, at the foot of an axis whose range is set. It has no tick, so none reads as a value."""
    ticks = round_ticks(middle + half_height, figure.layout[axis_name(row)]["range"][1], most=6)
    figure.lay_out(**{axis_name(row): {"tickvals": ticks}})
    across = {"xref": "paper", "x0": 0, "x1": 1, "yref": axis(row), "layer": "below", "line": {"width": 0}}
    figure.add_shape(type="rect", y0=middle - half_height, y1=middle + half_height, fillcolor="#f2f4f7", **across)
    _label_at_right(figure, "unknown", middle, row)


def _label_at_right(figure: Figure, text: str, y: float, row: int) -> None:
    figure.lay_out(margin={"r": LABEL_MARGIN_PX})
    figure.add_annotation(text=text, xref="paper", x=1, xanchor="left", yref=axis(row), y=y)


def mark_span(figure: Figure, start: float, end: float) -> None:
    """The chosen ring or section, on a chart along the tunnel."""
    line = {"color": CHOSEN, "width": 0.7}
    figure.add_shape(type="rect", x0=start, x1=end, yref="paper", y0=0, y1=1, fillcolor=CHOSEN_FILL, line=line)


def mark_point(figure: Figure, x: float, y: float, row: int = 0) -> None:
    """A shape, so that moving it redraws no trace."""
    place = {"xanchor": x, "yanchor": y, "yref": axis(row), "xsizemode": "pixel", "ysizemode": "pixel"}
    figure.add_shape(type="circle", x0=-10, x1=10, y0=-10, y1=10, line={"color": CHOSEN, "width": 2.5}, **place)


def offset_reach_mm(offset_mm: np.ndarray) -> float:
    """How far a colour scale should reach either side of zero to show most of these."""
    known_mm = np.abs(offset_mm[np.isfinite(offset_mm)])
    return max(LEAST_OFFSET_REACH_MM, float(np.percentile(known_mm, 85).round(-1)) if len(known_mm) else 0)


def angle_axis(between: str) -> dict[str, Any]:
    angles = list(range(-180, 181, 45))
    return {"tickvals": angles, "ticktext": [f"{angle}°{between}{clock_position(angle)}" for angle in angles]}


def chainage_ticks(start_m: float, end_m: float, most: int = 7) -> list[tuple[float, str]]:
    return [(tick_m, format_chainage(tick_m, decimals=0)) for tick_m in round_ticks(start_m, end_m, most, least_step=1)]


def chainage_axis(start_m: float, end_m: float) -> dict[str, Any]:
    ticks = dict(chainage_ticks(start_m, end_m))
    return {"range": [start_m, end_m], "tickvals": list(ticks), "ticktext": list(ticks.values())}


def worst_in_bins(places: np.ndarray, weight: np.ndarray, most: int) -> np.ndarray:
    """The positions to draw: all, or the heaviest in each of `most` equal bins, so that thinning hides no worst."""
    if len(places) <= most:
        return np.arange(len(places))
    bins = ((places - places.min()) // (np.ptp(places) / most or 1)).clip(max=most - 1).astype(int)
    heaviest = np.full(most, -np.inf)
    np.maximum.at(heaviest, bins, weight)
    rows = np.flatnonzero(weight == heaviest[bins])
    return rows[np.unique(bins[rows], return_index=True)[1]]


def amount(value: float, form: str, unit: str) -> str:
    return "not measured" if pd.isna(value) else f"{value:{form}} {unit}"
