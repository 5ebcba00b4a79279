"""Charts of change between surveys: along the tunnel, round one ring, and through time."""

from html import escape

import numpy as np
import pandas as pd

from app.dashboard.charts import base
from app.dashboard.charts.base import STRIP_SHARE, scatter, titled
from app.dashboard.charts.figure import Figure
from app.dashboard.look import CHOSEN, INK, QUIET
from pipelines.change.pairs import Verdict
from pipelines.grading import COVERAGE_SIGMAS, Status
from pipelines.reports.words import change_words, pair_words

VERDICT = {
    Verdict.NONE_DETECTED: ("No change detected", Status.OK),
    Verdict.CHANGED: ("Changed", Status.NEAR_LIMIT),
    Verdict.NOT_COMPARED: ("Not compared", Status.NOT_MEASURED),
}
BAND = "rgba(135, 147, 161, 0.25)"
MOST_POINTS = 700


def along(rings: pd.DataFrame, chosen: pd.Series) -> Figure:
    """`rings` has the pair that speaks for each ring, as `pair`. A click gives (pair,)."""
    weight = rings["change_mm"].abs().fillna(0) + 1000 * (rings["verdict"] == Verdict.CHANGED)
    shown = rings.iloc[base.worst_in_bins(rings["chainage_m"].to_numpy(), weight.to_numpy(), MOST_POINTS)]
    ends_m = rings["chainage_m"].min() - 1, rings["chainage_m"].max() + 1
    figure = base.new_figure(xaxis=base.chainage_axis(*ends_m))
    _add_changes(figure, shown, "chainage_m", chosen, 0, np.ptp(ends_m) / len(shown) / 3)
    return figure.lay_out(yaxis=titled("Largest change in a ring, mm"))


def round_the_ring(pairs: pd.DataFrame, readings: pd.DataFrame, chosen: pd.Series) -> Figure:
    """One ring's `readings` of one kind, with `before_mm`, over the change of its `pairs`. A click gives (pair,)."""
    figure = base.new_figure((1, 1), xaxis=base.angle_axis("<br>") | {"range": [-185, 185]})
    figure.lay_out(yaxis=titled("Step, mm", **base.ZERO_LINE))
    for column, name, marker in (
        ("before_mm", "Earlier", {"symbol": "circle-open", "color": QUIET, "size": 6}),
        ("step_mm", "Later", {"symbol": "square", "color": CHOSEN, "size": 4}),
    ):
        figure.data.append(scatter(readings["angle_deg"], readings[column], name=name, showlegend=True, marker=marker))
    _add_changes(
        figure, pairs, "angle_deg", chosen, 1, ((pairs["to_angle_deg"] - pairs["from_angle_deg"] + 1) % 360) / 2 + 1.5
    )
    return figure.lay_out(yaxis2=titled("Change, mm"))


def through_time(steps: pd.DataFrame, limit_mm: float, near_share: float) -> Figure:
    """One pair's rows of `steps_through_time`. They lie on a time axis only if every date was stated."""
    dated = steps["day"].notna().all() and steps["day"].is_unique
    x = steps["date"] if dated else np.arange(len(steps))
    labels = steps["date"] if dated else [escape(name[:18], quote=False) for name in steps["inspection"]]
    figure = base.new_figure(xaxis={"tickvals": list(x), "ticktext": list(labels)}, yaxis=titled("Mean step, mm"))
    bars = {"array": COVERAGE_SIGMAS * steps["sigma_mm"].to_numpy(), "color": QUIET, "thickness": 1}
    text = [f"{escape(it['inspection'], quote=False)}: {it['step_mm']:+.2f} mm" for it in steps.to_dict("records")]
    style = {"mode": "lines+markers", "line": {"color": INK, "width": 1.5}, "text": text, "hoverinfo": "text"}
    figure.data.append(scatter(x, steps["step_mm"], error_y=bars, **style))
    side = np.sign(steps["step_mm"].iloc[-1]) or 1
    base.add_limit(figure, side * limit_mm, near_share, f"limit {side * limit_mm:+g}")
    ends_mm = [0, *steps["step_mm"], side * limit_mm]
    return figure.lay_out(yaxis={"range": [min(ends_mm) - 1, max(ends_mm) + 1]})


def _add_changes(
    figure: Figure, pairs: pd.DataFrame, across: str, chosen: pd.Series, row: int, half_width: float | pd.Series
) -> None:
    reach_mm = 1.25 * max(1, *pairs[["change_mm", "detection_mm"]].abs().fillna(0).max())
    strip_mm, yaxis = -reach_mm * (1 + 2 * STRIP_SHARE), base.axis(row)
    figure.lay_out(**{base.axis_name(row): {"range": [-reach_mm * (1 + 4 * STRIP_SHARE), reach_mm]}})
    base.add_unknown_strip(figure, strip_mm, 2 * STRIP_SHARE * reach_mm, row)
    x, y, limit_mm = pairs[across], pairs["change_mm"].fillna(strip_mm), pairs["detection_mm"].fillna(0).to_numpy()
    bars = {"type": "bar", "name": "Detection limit", "marker": {"color": BAND}, "hoverinfo": "skip", "yaxis": yaxis}
    figure.data.append(bars | {"x": x, "y": 2 * limit_mm, "base": -limit_mm, "width": 2 * half_width})
    for verdict, (label, status) in VERDICT.items():
        own, marker = pairs["verdict"] == verdict, base.status_marker(status)
        figure.data.append(scatter(x[own], y[own], marker=marker, name=label, showlegend=not row, yaxis=yaxis))
    base.mark_point(figure, chosen[across], strip_mm if pd.isna(chosen["change_mm"]) else chosen["change_mm"], row)
    text = [f"Ring {it['ring']}. {pair_words(it)}<br>{change_words(it)}" for it in pairs.to_dict("records")]
    base.add_targets(figure, x, y, pairs.index, text, row)
    figure.lay_out(showlegend=True, hovermode="closest")
