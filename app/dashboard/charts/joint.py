"""Charts of one joint: its steps round the ring, and the points behind one of them."""

from html import escape

import numpy as np
import pandas as pd

from app.dashboard.charts import base
from app.dashboard.charts.base import STRIP_SHARE, scatter, titled
from app.dashboard.charts.figure import Figure
from app.dashboard.look import CHOSEN, FAINT, INK, QUIET, STATUS
from pipelines.chainage import clock_position, format_chainage
from pipelines.grading import COVERAGE_SIGMAS
from pipelines.limits import Limits

# The evidence opens this far beyond the fitted wall: enough for a groove, without a bracket flattening the step.
EVIDENCE_MARGIN_MM = 12


def describe(reading: dict | pd.Series) -> str:
    angle_deg = reading["angle_deg"]
    value = f"not measured: {reading['reason']}" if pd.isna(reading["step_mm"]) else f"{reading['step_mm']:+.1f} mm"
    # The readings of an intra-ring joint share an angle, and differ in chainage.
    along = f" at {format_chainage(reading['chainage_m'])}" if reading["kind"] == "intra" else ""
    return f"{round(angle_deg)}° ({clock_position(angle_deg)}){along} · {STATUS[reading['status']].sign} {value}"


def round_the_ring(readings: pd.DataFrame, chosen: pd.Series, limits: Limits, earlier: str = "") -> Figure:
    """One ring's readings of the chosen kind. A click gives (ring, reading).

    With `earlier`, the name of another survey, they also hold its steps as `before_mm`.
    """
    own = readings[readings["kind"] == chosen["kind"]]
    limit_mm = limits.step_mm(chosen["kind"])
    reach_mm = 1.3 * max(limit_mm, own.filter(["step_mm", "before_mm"]).abs().fillna(0).to_numpy().max())
    strip_mm = -reach_mm * (1 + STRIP_SHARE)
    figure = base.new_figure(
        hovermode="x" if chosen["kind"] == "inter" else "closest",
        xaxis=base.angle_axis("<br>") | {"range": [-185, 185]},
        yaxis=titled("Step, mm (+ outwards)", range=[-reach_mm * (1 + 2 * STRIP_SHARE), reach_mm]) | base.ZERO_LINE,
    )
    base.add_limit(figure, limit_mm, limits.near_limit_share, f"limit +{limit_mm:g}")
    base.add_limit(figure, -limit_mm, limits.near_limit_share, f"limit -{limit_mm:g}")
    base.add_unknown_strip(figure, strip_mm, STRIP_SHARE * reach_mm)
    if earlier:
        marker = {"symbol": "circle-open", "size": 6, "color": FAINT, "line": {"width": 1.3}}
        figure.data.append(scatter(own["angle_deg"], own["before_mm"], marker=marker, name=earlier, showlegend=True))
    bars = {"array": COVERAGE_SIGMAS * own["sigma_mm"].to_numpy(), "color": QUIET, "thickness": 1, "width": 0}
    figure.data.append(scatter(own["angle_deg"], own["step_mm"], marker={"size": 1}, error_y=bars))
    y = own["step_mm"].fillna(strip_mm)
    base.add_statuses(figure, own["angle_deg"], y, own["status"], scale=0.8)
    base.mark_point(figure, chosen["angle_deg"], y.loc[own["reading"] == chosen["reading"]].iloc[0])
    text = [escape(describe(reading), quote=False) for reading in own.to_dict("records")]
    base.add_targets(figure, own["angle_deg"], y, own[["ring", "reading"]], text)
    return figure.lay_out(showlegend=True)


def narrowed(figure: Figure) -> Figure:
    """`round_the_ring` for a third of the page, under a strip whose key gives the statuses."""
    base.drop_from_legend(figure, *STATUS)
    ticks = {"ticktext": [clock_position(angle) for angle in figure.layout["xaxis"]["tickvals"]], "fixedrange": True}
    return figure.lay_out(xaxis=ticks, yaxis={"fixedrange": True}, margin={"l": 44, "t": 22, "b": 24})


def evidence(points: pd.DataFrame, reading: pd.Series, sides: tuple[str, str]) -> Figure:
    """The points across a joint, and the wall fitted on each side, carried on to the joint."""
    used = points[points["used"]]
    reach_mm = 1.05 * max(points["across_mm"].abs().max(), 10)
    figure = base.new_figure(
        showlegend=True,
        xaxis=titled("Across the joint, mm", range=[-reach_mm, reach_mm]),
        yaxis=titled("Offset, mm (+ outwards)"),
    )
    if len(used) and pd.notna(reading["step_mm"]):
        low_mm, high_mm = used["offset_mm"].min(), used["offset_mm"].max()
        figure.lay_out(yaxis={"range": [low_mm - EVIDENCE_MARGIN_MM, high_mm + EVIDENCE_MARGIN_MM]})
    figure.add_shape(
        type="line", x0=0, x1=0, yref="paper", y0=0, y1=1, line={"color": FAINT, "width": 1, "dash": "dot"}
    )
    hover = "%{x:.0f} mm across, %{y:+.1f} mm<extra></extra>"
    for rows, name, marker in (
        (points[~points["used"]], "Left out", {"symbol": "circle-open", "color": FAINT, "size": 4}),
        (used, "Used in the fit", {"color": QUIET, "size": 4, "opacity": 0.6}),
    ):
        style = {"name": f"{name} ({len(rows):,})", "showlegend": True, "hoverinfo": "all", "hovertemplate": hover}
        figure.data.append(scatter(rows["across_mm"], rows["offset_mm"], marker=marker, **style))
    listed = False
    for side, label, sign in zip(("before", "after"), sides, (-1, 1), strict=True):
        figure.add_annotation(text=label, x=sign * reach_mm / 2, yref="paper", y=0, yanchor="bottom")
        if pd.notna(level_mm := reading[f"{side}_level_mm"]):
            across_mm = np.array([0, sign * reach_mm])
            # The same kind of trace as the points, or WebGL points would cover it.
            style = {"type": base.scatter_type(len(points)), "mode": "lines", "line": {"color": CHOSEN, "width": 2.2}}
            style |= {"name": "Fitted wall", "legendgroup": "fit", "showlegend": not listed}
            figure.data.append(scatter(across_mm, level_mm + reading[f"{side}_slope"] * across_mm, **style))
            listed = True
    if pd.notna(reading["step_mm"]):
        _add_step(figure, reading)
    return figure


def _add_step(figure: Figure, reading: pd.Series) -> None:
    before_mm, after_mm = reading["before_level_mm"], reading["after_level_mm"]
    line = {"color": STATUS[reading["status"]].colour, "width": 3}
    figure.add_shape(type="line", x0=0, x1=0, y0=before_mm, y1=after_mm, line=line)
    figure.add_annotation(
        text=f"<b>{reading['step_mm']:+.1f} mm</b>",
        x=0,
        y=max(before_mm, after_mm),
        # Over the lower side, where there are no points.
        xanchor="right" if after_mm > before_mm else "left",
        xshift=-8 if after_mm > before_mm else 8,
        yanchor="bottom",
        bgcolor="rgba(255, 255, 255, 0.8)",
        font={"color": INK, "size": 14},
    )
