"""The unrolled wall, with its joints and readings drawn on it."""

import base64
import io
from html import escape

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from app.dashboard.charts import base
from app.dashboard.charts.base import scatter
from app.dashboard.charts.figure import Figure
from app.dashboard.charts.joint import describe
from app.dashboard.look import CHOSEN, INK
from app.dashboard.selection import Selection
from pipelines.grading import Status
from pipelines.scan.result import WallPicture

HATCH_PX = 36


def unrolled(picture: WallPicture, origin_m: float, reach_mm: float | None) -> Figure:
    """As seen from above: chainage upwards, the crown in the middle. `picture` is at least 2 by 2.

    Shaded by offset, from light at `reach_mm` inwards to dark as far outwards, or by intensity if that is None.
    """
    start_m, end_m = origin_m + _edges(picture.along_m)
    first_deg, last_deg = _edges(picture.angle_deg)
    figure = base.new_figure(
        showlegend=True,
        margin={"r": base.LABEL_MARGIN_PX},
        xaxis=base.angle_axis("<br>") | {"range": [-180, 180], "showgrid": False},
        yaxis=base.chainage_axis(start_m, end_m) | {"showgrid": False},
    )
    place = {"xref": "x", "x": first_deg, "sizex": last_deg - first_deg, "yref": "y", "y": end_m}
    image = {"source": wall_image(picture, reach_mm), "sizey": end_m - start_m, "sizing": "stretch", "layer": "below"}
    figure.lay_out(images=[place | image])
    # Axes are drawn only for a trace.
    figure.data.append(scatter([0], [start_m], marker={"opacity": 0}))
    return figure


def add_joints(figure: Figure, joints: pd.DataFrame) -> None:
    """Solid where the joint was seen, dotted where its place is only inferred."""
    x, y, seen = joints["angle_deg"].to_numpy(), joints["chainage_m"].to_numpy(), joints["seen"].to_numpy(bool)
    names = joints[["kind", "ring", "joint"]].to_numpy()
    # A stroke joins two vertices of one joint, unless it would cross the picture from one edge to the other.
    joined = (names[1:] == names[:-1]).all(axis=1) & (np.abs(np.diff(x)) < 180)
    certain = seen[1:] & seen[:-1]
    for strokes, name, line in (
        (joined & certain, "Joint seen", {"color": CHOSEN, "width": 1.2}),
        (joined & ~certain, "Joint inferred", {"color": INK, "width": 2, "dash": "dot"}),
    ):
        # Unbroken runs, so that dots keep their spacing; -1 picks the gap that is appended.
        runs = np.split(np.flatnonzero(strokes), np.flatnonzero(np.diff(np.flatnonzero(strokes)) > 1) + 1)
        order = [vertex for run in runs if len(run) for vertex in (*run, run[-1] + 1, -1)]
        xs, ys = (np.append(values, np.nan)[order or [-1]] for values in (x, y))
        figure.data.append(scatter(xs, ys, type="scatter", mode="lines", line=line, name=name, showlegend=True))


def add_readings(figure: Figure, readings: pd.DataFrame, chosen: Selection, origin_m: float) -> None:
    """Marks readings that are not fine, and the chosen ring and reading. A click gives (ring, reading)."""
    marked = readings[readings["status"] != Status.OK]
    base.add_statuses(figure, marked["angle_deg"], marked["chainage_m"], marked["status"], scale=0.6)
    base.drop_from_legend(figure, *base.ABNORMAL)  # they are in that of the chart above, and here would wrap it
    text = [f"Ring {row['ring']} · {escape(describe(row), quote=False)}" for row in readings.to_dict("records")]
    base.add_targets(figure, readings["angle_deg"], readings["chainage_m"], readings[["ring", "reading"]], text)
    start_m, end_m = origin_m + chosen.ring["start_m"], origin_m + chosen.ring["end_m"]
    margin = {"xref": "paper", "xsizemode": "pixel", "xanchor": 1, "x0": 2, "x1": 64}
    figure.add_shape(type="rect", y0=start_m, y1=end_m, fillcolor=CHOSEN, line={"width": 0}, **margin)
    label = {"text": f"Ring {chosen.number}", "font": {"color": "white"}, "xanchor": "center"}
    figure.add_annotation(xref="paper", x=1, xshift=33, y=(start_m + end_m) / 2, **label)
    if chosen.reading is not None:
        base.mark_point(figure, chosen.reading["angle_deg"], chosen.reading["chainage_m"])


def _edges(centres: np.ndarray) -> np.ndarray:
    half = (centres[-1] - centres[0]) / (len(centres) - 1) / 2
    return np.array([centres[0] - half, centres[-1] + half], float)


def shading_reach_mm(picture: WallPicture, shade: str) -> float | None:
    """`shade` is Offset or Intensity."""
    return base.offset_reach_mm(picture.offset_mm[::5, ::5]) if shade == "Offset" else None


def wall_image(picture: WallPicture, reach_mm: float | None) -> str:
    """Grey, hatched where unseen, with chainage upwards. It is a twentieth the size of a heat map of the same."""
    shade = picture.intensity if reach_mm is None else 0.5 - picture.offset_mm / np.float32(2 * reach_mm)
    # Each row of hatching is the one before, a pixel further on.
    stripes = np.where(np.arange(sum(shade.shape) - 1) % HATCH_PX < 3, 205, 255).astype(np.uint8)
    grey = sliding_window_view(stripes, shade.shape[1]).copy()
    np.copyto(grey, (85 + 165 * shade.clip(0, 1))[::-1], "unsafe", where=np.isfinite(shade[::-1]))
    Image.fromarray(grey).save(buffer := io.BytesIO(), "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
