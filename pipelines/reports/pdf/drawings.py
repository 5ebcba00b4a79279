"""Charts and evidence on paper. A shape and a word go with every colour, since reports are printed in grey."""

from collections.abc import Callable, Sequence
from io import BytesIO

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from reportlab.graphics.shapes import Circle, Drawing, Line, Rect, String
from reportlab.lib.colors import Color
from reportlab.platypus import Image

from pipelines import spans
from pipelines.chainage import clock_position, format_chainage
from pipelines.grading import Status
from pipelines.reports.overview import Overview
from pipelines.reports.pdf.paper import BLUE, FAINT, INK, LEVEL, QUIET, RED, RULE, SHADE, WIDTH, Paper
from pipelines.reports.ticks import round_ticks
from pipelines.synopsis import Synopsis

HEIGHT = 112
Pair = tuple[float, float]
LABEL = 6.5
MOST_POINTS = 900
# Enough of the wall's surroundings for a groove, without a bracket flattening the step.
MARGIN_MM = 8


class Axes:
    """A drawing with a frame, in which things are placed by their values."""

    def __init__(self, paper: Paper, size: Pair, x: Pair, y: Pair, left: float = 32):
        self.drawing = Drawing(*size, initialFontName=paper.fonts.regular)
        self._font, self._x, self._y = paper.fonts.regular, x, y
        self._across, self._up = (left, size[0] - 14), (14, size[1] - 12)

    def at(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        across = np.interp(np.asarray(x, float), self._x, self._across)
        return across, np.interp(np.asarray(y, float), self._y, self._up)

    def line(self, x: Sequence[float], y: Sequence[float], colour: Color, width: float = 0.5, **style: object) -> None:
        (x0, x1), (y0, y1) = self.at(x, y)
        self.drawing.add(Line(x0, y0, x1, y1, strokeColor=colour, strokeWidth=width, **style))

    def band(self, x: Sequence[float], y: Sequence[float], colour: Color) -> None:
        (x0, x1), (y0, y1) = self.at(x, y)
        self.drawing.add(Rect(x0, y0, max(x1 - x0, 0.4), y1 - y0, fillColor=colour, strokeColor=None))

    def dots(self, x: ArrayLike, y: ArrayLike, colour: Color, radius: float) -> None:
        for place in zip(*self.at(x, y), strict=True):
            self.drawing.add(Circle(*place, radius, fillColor=colour, strokeColor=None))

    def write(
        self,
        x: float,
        y: float,
        text: str,
        colour: Color = QUIET,
        anchor: str = "middle",
        aside: Sequence[float] = (0, -2.3),
    ) -> None:
        across, up = np.add(self.at(x, y), aside)
        self.drawing.add(
            String(across, up, text, fontName=self._font, fontSize=LABEL, fillColor=colour, textAnchor=anchor)
        )

    def title(self, text: str) -> None:
        self.write(self._x[0], self._y[1], text, INK, "start", (0, 4))

    def x_ticks(self, words: Callable[[float], str], ticks: Sequence[float] | None = None) -> None:
        self.line(self._x, [self._y[0]] * 2, FAINT)
        for tick in round_ticks(*self._x) if ticks is None else ticks:
            self.write(tick, self._y[0], words(tick), aside=(0, -9))

    def y_ticks(self) -> None:
        for tick in round_ticks(*self._y):
            self.line(self._x, [tick] * 2, RULE, 0.3)
            self.write(self._x[0], tick, f"{tick:g}", anchor="end", aside=(-3, -2.3))


def track_strip(paper: Paper, overview: Overview, track: Sequence[Synopsis]) -> Drawing | None:
    """Coverage, open findings and changed joints along one track. None if nothing of it has a real chainage."""
    placed = {it.record.id: it.scan for it in track if it.scan and not it.scan.assumed}
    findings, changed = overview.open, overview.changed
    compared = any(it.counts.compared for it in overview.attempts if it.after in placed)
    lanes = {
        "Scanned": spans.merged([span for scan in placed.values() for span in scan.seen]),
        "Filmed": spans.merged([(part.from_m, part.to_m) for it in track for part in it.watched if part.usable]),
    }
    if not len(known := spans.merged(np.concatenate(list(lanes.values())))):
        return None
    extent_m = known[0, 0] - 0.5, known[-1, 1] + 0.5
    axes = Axes(paper, (WIDTH, 78), extent_m, (0, 5), left=58)
    axes.x_ticks(lambda tick: format_chainage(tick, decimals=0), round_ticks(*extent_m, least_step=1))
    for lane, name in enumerate((*lanes, "Joints changed", "Steps", "Video hazards")):
        axes.write(extent_m[0], lane + 0.5, name, anchor="end", aside=(-3, -2.3))
        axes.band(extent_m, (lane + 0.15, lane + 0.85), SHADE)
        for span in lanes.get(name, ()):
            axes.band(span, (lane + 0.15, lane + 0.85), QUIET)
    steps = any(scan.measured for scan in placed.values())
    for height, judged in ((2.5, compared), (3.5, steps), (4.5, len(lanes["Filmed"]))):
        if not judged:
            axes.write(sum(extent_m) / 2, height, "unknown")
    # Of those that would print on one spot, the worst.
    spot_m = (extent_m[1] - extent_m[0]) / 150
    for place_m in np.unique((changed.loc[changed["after"].isin(placed), "chainage_m"] / spot_m).round()) * spot_m:
        axes.write(place_m, 2.5, "●", INK)
    findings = findings[findings["inspection"].isin([it.record.id for it in track])].dropna(subset="chainage_m")
    findings = findings[findings["ring"].isna() | findings["inspection"].isin(placed)]
    marks = findings.assign(lane=3.5 + findings["ring"].isna(), spot=(findings["chainage_m"] / spot_m).round())
    for mark in marks.drop_duplicates(["lane", "spot"])[::-1].to_dict("records"):
        axes.write(mark["chainage_m"], mark["lane"], *LEVEL[mark["level"]])
    return axes.drawing


def round_the_ring(paper: Paper, readings: pd.DataFrame, chosen: pd.Series) -> Drawing:
    """One ring's readings of the chosen one's kind."""
    own, limit_mm = readings[readings["kind"] == chosen["kind"]], chosen["limit_mm"]
    reach_mm = 1.25 * max(limit_mm, own["step_mm"].abs().max())
    axes = Axes(paper, (WIDTH / 2, HEIGHT), (-185, 185), (-reach_mm, reach_mm))
    axes.title("Steps round the ring, mm. Dashed: limit. x: not measured")
    axes.y_ticks()
    axes.x_ticks(clock_position, (-180, -90, 0, 90, 180))
    for sign in (-1, 1):
        axes.line((-185, 185), [sign * limit_mm] * 2, RED, strokeDashArray=(3, 2))
    within = own[own["status"].isin((Status.OK, Status.NEAR_LIMIT))]
    axes.dots(within["angle_deg"], within["step_mm"], QUIET, 1.1)
    for reading in own.to_dict("records"):
        if reading["status"] == Status.EXCEEDS:
            axes.write(reading["angle_deg"], reading["step_mm"], "◆", RED)
        elif reading["status"] == Status.NOT_MEASURED:
            axes.write(reading["angle_deg"], -reach_mm, "x", FAINT, aside=(0, 1))
    axes.drawing.add(Circle(*axes.at(chosen["angle_deg"], chosen["step_mm"]), 5, fillColor=None, strokeColor=BLUE))
    return axes.drawing


def across_the_joint(paper: Paper, points: pd.DataFrame, reading: pd.Series) -> Drawing:
    """The points behind a reading, and the wall fitted on each side."""
    levels_mm = reading["before_level_mm"], reading["after_level_mm"]
    low_mm, high_mm = min(levels_mm) - MARGIN_MM, max(levels_mm) + MARGIN_MM
    reach_mm = max(points["across_mm"].abs().max(), 10) if len(points) else 100
    axes = Axes(paper, (WIDTH / 2, HEIGHT), (-reach_mm, reach_mm), (low_mm, high_mm))
    axes.title("Scanned points across the joint, mm. Pale: left out of the fit")
    axes.y_ticks()
    axes.x_ticks(lambda tick: f"{tick:g}")
    shown = points[points["offset_mm"].between(low_mm, high_mm)].iloc[:: len(points) // MOST_POINTS + 1]
    for used, colour in ((False, RULE), (True, QUIET)):
        own = shown[shown["used"] == used]
        axes.dots(own["across_mm"], own["offset_mm"], colour, 0.7)
    for side, level_mm, end_mm in zip(("before", "after"), levels_mm, (-reach_mm, reach_mm), strict=True):
        axes.line((0, end_mm), (level_mm, level_mm + reading[f"{side}_slope"] * end_mm), BLUE, 1)
    axes.line((0, 0), levels_mm, RED, 1.5)
    words = f"{reading['step_mm']:+.1f} ± {reading['sigma_mm']:.2f} mm"
    axes.write(0, sum(levels_mm) / 2, words, INK, "start", (5, -2.3))
    return axes.drawing


def frame(jpeg: bytes) -> Image:
    return Image(BytesIO(jpeg), WIDTH / 2, 1.25 * HEIGHT, kind="proportional", hAlign="LEFT")
