"""Fonts made for one document from Noto Sans and Noto Sans CJK, so that names print the same on any machine.

ReportLab embeds only TrueType outlines, and falls back to no second font, so the glyphs that are needed are gathered.
"""

import string
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO

import fontpkg_noto_sans
import noto_cjk_sans_otc
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont
from reportlab.pdfbase import pdfmetrics, ttfonts

from pipelines.store.digests import digest_of_values

LATIN = fontpkg_noto_sans.ROOT / "files" / "NotoSans[wdth,wght].ttf"
# Of the collection's faces, which all hold every character and differ in regional forms.
SIMPLIFIED_CHINESE = 2
ALWAYS = string.printable + "·°±…◆▲■●"
UNITS, ASCENT, DESCENT = 1000, 900, -250


@dataclass(frozen=True)
class Fonts:
    regular: str
    bold: str
    characters: frozenset[str]

    def printable(self, text: str) -> str:
        """On one line. A character that neither font has prints as its code, so that nothing is silently lost."""
        return "".join(it if it in self.characters else f"[U+{ord(it):04X}]" for it in _tidy(text))


def fonts_for(text: str) -> Fonts:
    return _fonts(frozenset(_tidy(text + ALWAYS)))


def _tidy(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return "".join(it for it in text if unicodedata.category(it) not in ("Cc", "Cf"))


@lru_cache(maxsize=16)
def _fonts(wanted: frozenset[str]) -> Fonts:
    with TTFont(LATIN) as latin, TTFont(noto_cjk_sans_otc.FONT_PATH, fontNumber=SIMPLIFIED_CHINESE) as eastern:
        source = {it: font for font in (eastern, latin) for it in wanted if ord(it) in font.getBestCmap()}
        names = [f"Report{weight}-{digest_of_values(sorted(source))[:12]}" for weight in (400, 650)]
        for name, weight in zip(names, (400, 650), strict=True):
            glyphs = {
                font: font.getGlyphSet(location={"wght": weight} if font is latin else None)
                for font in {*source.values()}
            }
            drawn = {it: (glyphs[font], font.getBestCmap()[ord(it)]) for it, font in source.items()}
            pdfmetrics.registerFont(ttfonts.TTFont(name, _true_type(name, drawn)))
    return Fonts(names[0], names[1], frozenset(source))


def _true_type(name: str, drawn: dict[str, tuple]) -> BytesIO:
    """`drawn` gives each character's glyph set and its name there."""
    glyphs, widths = {".notdef": TTGlyphPen(None).glyph()}, {".notdef": UNITS // 2}
    for character, (glyph_set, own) in drawn.items():
        outline, pen = DecomposingRecordingPen(glyph_set), TTGlyphPen(None)
        (glyph := glyph_set[own]).draw(outline)
        outline.replay(Cu2QuPen(pen, max_err=1))
        glyphs[f"u{ord(character):X}"], widths[f"u{ord(character):X}"] = pen.glyph(), round(glyph.width)
    builder = FontBuilder(UNITS)
    builder.setupGlyphOrder(list(glyphs))
    builder.setupCharacterMap({ord(character): f"u{ord(character):X}" for character in drawn})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics({own: (widths[own], getattr(glyph, "xMin", 0)) for own, glyph in glyphs.items()})
    builder.setupHorizontalHeader(ascent=ASCENT, descent=DESCENT)
    builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    builder.setupOS2(sTypoAscender=ASCENT, sTypoDescender=DESCENT, fsType=0)
    builder.setupPost()
    builder.save(file := BytesIO())
    file.seek(0)
    return file
