"""The pieces of a page. ReportLab reads markup in paragraphs, so all text goes through here, escaped."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

from reportlab.lib.colors import Color, HexColor, white
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import mm
from reportlab.platypus import Flowable, Paragraph, Table

from pipelines.reports.pdf.fonts import Fonts
from pipelines.video.scenes import Level

MARGIN = 17 * mm
WIDTH = A4[0] - 2 * MARGIN
INK, QUIET, FAINT, RULE, SHADE = map(HexColor, ("#1c2733", "#566473", "#aab4c0", "#d9dee5", "#f2f4f7"))
RED, AMBER, BLUE = map(HexColor, ("#b3261e", "#b87800", "#1f4e79"))
LEVEL: dict[str, tuple[str, Color]] = {Level.HIGH: ("◆", RED), Level.MEDIUM: ("▲", AMBER), Level.LOW: ("■", BLUE)}
# Longer than any real name, and short enough for a table's row to fit a page.
LONGEST_CELL = 400
# A number stays on the line of what it counts.
UNBROKEN = re.compile(r"[-+]?\b[\d.,:]{1,9} (?:mm|km|m|o'clock)\b|\bring \d{1,8}\b")


@dataclass(frozen=True)
class Paper:
    fonts: Fonts

    def text(self, text: str, size: float = 9, colour: Color = INK, bold: bool = False, **style: object) -> Paragraph:
        font = self.fonts.bold if bold else self.fonts.regular
        look = ParagraphStyle("text", fontName=font, fontSize=size, leading=1.35 * size, textColor=colour, **style)
        return Paragraph(UNBROKEN.sub(r"<nobr>\g<0></nobr>", escape(self.fonts.printable(text))), look)

    def heading(self, text: str) -> Paragraph:
        return self.text(text, 12.5, bold=True, spaceBefore=14, spaceAfter=5, keepWithNext=True)

    def quiet(self, text: str) -> Paragraph:
        return self.text(text, 8, QUIET, spaceBefore=2, spaceAfter=2)

    def level(self, level: str) -> Paragraph:
        sign, colour = LEVEL[level]
        return self.text(f"{sign} {level.capitalize()}", 8, colour, bold=True)

    def banner(self, text: str) -> Table:
        return Table([[self.text(text, 10, white, bold=True)]], [WIDTH], style=[("BACKGROUND", (0, 0), (-1, -1), INK)])

    def figures(self, figures: Sequence[tuple[str, str, str]]) -> Table:
        """Each is a label, a value and a detail."""
        cells = [
            [self.quiet(label), self.text(value, 16, bold=True), self.quiet(more)] for label, value, more in figures
        ]
        style = [("GRID", (0, 0), (-1, -1), 0.6, RULE), ("VALIGN", (0, 0), (-1, -1), "TOP")]
        return Table([cells], [WIDTH / len(cells)] * len(cells), style=style, spaceBefore=8, spaceAfter=4)

    def table(self, columns: dict[str, float], rows: Sequence[Sequence[str | Flowable]], headed: bool = True) -> Table:
        """`columns` gives each one's heading and relative width."""

        def cell(content: str | Flowable) -> Flowable:
            if isinstance(content, str):
                return self.text(content[:LONGEST_CELL] + "…" * (len(content) > LONGEST_CELL), 8)
            return content

        heading = [[self.text(name, 8, QUIET, bold=True) for name in columns]] * headed
        style = [
            ("LINEBELOW", (0, 0), (-1, -1), 0.4, RULE),
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            *((f"{side}PADDING", (0, 0), (-1, -1), 3) for side in ("LEFT", "RIGHT")),
            *[("BACKGROUND", (0, 0), (-1, 0), SHADE)] * headed,
        ]
        widths = [WIDTH * share / sum(columns.values()) for share in columns.values()]
        cells = heading + [list(map(cell, row)) for row in rows]
        return Table(cells, widths, style=style, repeatRows=int(headed), spaceAfter=4)
