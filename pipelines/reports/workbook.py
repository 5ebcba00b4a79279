"""A report as an Excel workbook. Text is always written as text, so no name can become a formula or a link."""

from io import BytesIO
from itertools import islice

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from pipelines.reports import basis
from pipelines.reports.report import Report

FORMATS = {"mm": "0.00", "m": "0.0", "deg": "0", "s": "0.0"}
MOST_COLUMN_WIDTH = 50


def workbook(report: Report) -> bytes:
    buffer = BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        title = book.add_format({"bold": True, "font_size": 13})
        heading = book.add_format({"bold": True, "bg_color": "#E9EEF4", "valign": "top"})
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        numbers = {unit: book.add_format({"num_format": form}) for unit, form in FORMATS.items()}
        marks = f"{report.subject}, {report.made}." + f" {basis.SIMULATED}" * report.overview.simulated

        about = book.add_worksheet("About")
        about.set_column(0, 0, 20)
        about.set_column(1, 1, 120)
        _text(about, 0, 0, f"Tunnel inspection report: {report.subject}", title)
        for row, (name, text) in enumerate(report.about, start=2):
            _text(about, row, 0, name, heading)
            _text(about, row, 1, text, wrapped)

        for name, table in report.sheets().items():
            sheet = book.add_worksheet(name)
            _text(sheet, 0, 0, f"{name}: {marks}", title)
            for column, (label, values) in enumerate(table.items()):
                _text(sheet, 1, column, str(label), heading)
                _column(sheet, column, values, numbers.get(str(label).rpartition("_")[2]))
            sheet.freeze_panes(2, 0)
            sheet.autofilter(1, 0, len(table) + 1, table.shape[1] - 1)
    return buffer.getvalue()


def _column(sheet: Worksheet, column: int, values: pd.Series, number: Format | None) -> None:
    """Unknown is an empty cell."""
    known = list(zip(np.flatnonzero(values.notna()).tolist(), values.dropna().tolist(), strict=True))
    for row, value in known:
        if isinstance(value, str):
            _text(sheet, row + 2, column, value)
        else:
            sheet.write(row + 2, column, round(value, 4) if isinstance(value, float) else value, number)
    texts = (value for _, value in islice(known, 200) if isinstance(value, str))
    sheet.set_column(column, column, min(max(map(len, (str(values.name), *texts))) + 3, MOST_COLUMN_WIDTH))


def _text(sheet: Worksheet, row: int, column: int, text: str, style: Format | None = None) -> None:
    # XlsxWriter takes a string between these tags for its own rich text, and writes it out as XML.
    sheet.write_string(row, column, text + " " * (text.startswith("<r>") and text.endswith("</r>")), style)
