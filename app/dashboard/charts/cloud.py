"""The points in 3D."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from app.dashboard.charts import base
from app.dashboard.charts.figure import Figure
from app.dashboard.look import CHOSEN
from models.classes import WALL_CLASSES, PointClass

# What a laptop without a graphics card still turns smoothly.
MOST_POINTS = 16_000
RING_GREYS = ("#8793a1", "#c3ccd6")
# From Paul Tol's colour-blind safe schemes, less the reds and ambers that mean a status here.
SEGMENT_COLOURS = ("#332288", "#88ccee", "#117733", "#bbbbbb", "#aa4499", "#44aa99", "#555555", "#0077bb")
CLASS_COLOURS = {
    PointClass.LINING: "#c3ccd6",
    PointClass.JOINT: "#1c2733",
    PointClass.BIG_BOLT_HOLE: "#332288",
    PointClass.SMALL_BOLT_HOLE: "#88ccee",
    PointClass.RAIL: "#555555",
    PointClass.POWER_TRACK: "#882255",
    PointClass.WALKWAY: "#999933",
    PointClass.PIPE: "#0077bb",
    PointClass.CABLE: "#117733",
    PointClass.SIGNAL_LINE: "#44aa99",
    PointClass.ATTACHMENT: "#aa4499",
    PointClass.PERSON: "#cc6677",
}
FITTINGS: dict[str, Any] = {"color": "#6b6257", "size": 1.5}
# How much likelier a point is to be drawn if it is not plain lining, and if it is in the chosen ring.
RARE_CLASS_GAIN, CHOSEN_GAIN = 5, 3
OFFSET_SCALE = ((0, "#762a83"), (0.5, "#d5d9de"), (1, "#1b7837"))


def cloud(points: pd.DataFrame, colour_by: str, chosen_ring: int | None, up: str | None) -> Figure:
    """`colour_by` is Class, Ring, Segment or Offset. `up` is the vertical axis of the input, or None for z."""
    points = _thinned(points, colour_by, chosen_ring)
    # WebGL has only float32, in which map coordinates are good to half a metre.
    local = points[["x", "y", "z"]].to_numpy(float)
    local = (local - local.mean(axis=0)).astype(np.float32)
    hidden = {"visible": False}
    figure = base.new_figure(
        showlegend=True,
        margin={"l": 0, "r": 0, "b": 0, "t": 4},
        legend={"orientation": "v", "x": 1, "y": 0.5, "yanchor": "middle", "font": {"size": 11}, "itemwidth": 30},
        # The view stays as it was turned while the rings in it change.
        uirevision=True,
        xaxis=hidden,
        yaxis=hidden,
        scene={"aspectmode": "data", "xaxis": hidden, "yaxis": hidden, "zaxis": hidden, "dragmode": "orbit"},
    ).lay_out(scene={"camera": _camera(local, points["along_m"].to_numpy(), up)})
    wall = points["label"].isin(WALL_CLASSES).to_numpy()
    if colour_by == "Class":
        groups = [
            (kind.name.replace("_", " ").capitalize(), (points["label"] == kind).to_numpy(), {"color": colour})
            for kind, colour in CLASS_COLOURS.items()
        ]
    else:
        groups = [*_wall_groups(points, wall, colour_by, chosen_ring), ("Fittings", ~wall, FITTINGS)]
    for name, members, marker in groups:
        if members.any():
            style = {"type": "scatter3d", "mode": "markers", "marker": {"size": 1.8} | marker, "hoverinfo": "skip"}
            legend = {"name": name, "showlegend": "colorbar" not in marker}
            figure.data.append({**dict(zip("xyz", local[members].T, strict=True)), **style, **legend})
    return figure


def _thinned(points: pd.DataFrame, colour_by: str, chosen_ring: int | None) -> pd.DataFrame:
    weight = np.where((points["label"] != PointClass.LINING) & (colour_by == "Class"), RARE_CLASS_GAIN, 1)
    weight *= np.where(points["ring"].isin([chosen_ring]) & (chosen_ring is not None), CHOSEN_GAIN, 1)
    return points.iloc[np.argsort(np.random.default_rng(0).exponential(1 / weight))[:MOST_POINTS]]


def _wall_groups(
    points: pd.DataFrame, wall: np.ndarray, colour_by: str, chosen_ring: int | None
) -> Iterator[tuple[str, np.ndarray, dict[str, Any]]]:
    if colour_by == "Offset":
        known = wall & points["offset_mm"].notna().to_numpy()
        bar = {"title": {"text": "Offset, mm (+ outwards)", "side": "right"}, "thickness": 10, "len": 0.7}
        offset_mm = points["offset_mm"].to_numpy(np.float32)[known]
        reach_mm = base.offset_reach_mm(offset_mm)
        scale = {"colorscale": OFFSET_SCALE, "cmin": -reach_mm, "cmax": reach_mm, "colorbar": bar}
        yield "Wall", known, scale | {"color": offset_mm}
    elif colour_by == "Segment":
        known = wall & (points["segment"] > 0).to_numpy()
        for segment in map(int, np.unique(points["segment"][known])):
            name = "1 (key)" if segment == 1 else str(segment)
            colour = SEGMENT_COLOURS[(segment - 1) % len(SEGMENT_COLOURS)]
            yield name, known & (points["segment"] == segment).to_numpy(), {"color": colour}
    else:
        known = wall & points["ring"].notna().to_numpy()
        for ring in map(int, np.unique(points["ring"][known])):
            colour = CHOSEN if ring == chosen_ring else RING_GREYS[ring % 2]
            yield f"Ring {ring}", known & (points["ring"] == ring).to_numpy(bool, na_value=False), {"color": colour}
    yield f"No {colour_by.lower()}", wall & ~known, {"color": "#e0d8c8"}


def _camera(local: np.ndarray, along_m: np.ndarray, up: str | None) -> dict[str, dict[str, float]]:
    """From before the lower end, to the right and a little above, whichever way the tunnel runs."""
    upward = np.array([0.0, 1.0, 0.0] if up == "y" else [0.0, 0.0, 1.0])
    forward = (along_m - along_m.mean()) @ local
    forward = forward / (np.linalg.norm(forward) or 1)
    eye = -1.55 * forward + 1.25 * np.cross(forward, upward) + 0.45 * upward
    return {name: dict(zip("xyz", map(float, vector), strict=True)) for name, vector in (("eye", eye), ("up", upward))}
