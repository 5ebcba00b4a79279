import csv
import io
import shutil

import openpyxl
import pypdfium2
import pytest

from pipelines.control.handling import State, act
from pipelines.control.hazards import hazard_handlings
from pipelines.reports.files import render
from pipelines.reports.overview import overview_of
from pipelines.reports.pdf.fonts import fonts_for
from pipelines.reports.report import Report
from pipelines.synopsis import RELEASE, synopsis_of
from tests.surveys import HOSTILE, lining, stored, three_years


def courses(overview):
    return {ring: set(own) for ring, own in overview.open.groupby("ring")["course"]}


def pdf_pages(content):
    return [" ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(content)]


def test_a_step_counts_once_however_often_it_was_surveyed(workspace):
    first, second, third = synopses = three_years(workspace)
    overview = overview_of(workspace, synopses)
    assert courses(overview) == {105: {"worse"}, 110: {"new"}, 115: {"persisting"}}
    assert set(overview.open["inspection"]) == {third.record.id}
    assert overview.worst[["ring", "others"]].to_numpy().tolist() == [[105, 1], [110, 1], [115, 1]]
    (line,) = overview.tracks
    assert (line.open, line.new, line.worse, line.inspections, line.scanned_m) == (6, 2, 2, 3, pytest.approx(24))

    # Each ring once: 17 from the third survey, and the two beyond its ends from the second.
    assert (line.joints_changed, line.joints_compared) == (8, 101 + 11)

    assert courses(overview_of(workspace, synopses, [first.record.id])) == {105: {"unknown"}, 115: {"unknown"}}
    assert len(overview_of(workspace, synopses, [first.record.id, second.record.id]).open) == 4

    handling = hazard_handlings(workspace, third.inspection())[overview.open["id"].iloc[0]]
    act(workspace, handling, State.RESOLVED, "Operator", "Grouted")
    assert overview_of(workspace, synopses).total("open") == 5


def test_a_step_stays_open_where_the_next_survey_could_not_see_it(workspace):
    built = lining().moved((5, 1, 16), (12, 1, 16))
    repaired = built.moved((12, 1, -16))
    first, second = stored(workspace, "a", built, 2024), stored(workspace, "b", repaired, 2025, hidden=[5, 6])
    overview = overview_of(workspace, [first, second])
    assert set(overview.open["inspection"]) == {first.record.id}
    assert set(overview.open["ring"]) <= {105, 106}


def test_what_could_not_be_read_or_compared_is_said_and_not_counted_as_fine(workspace):
    synopses = [stored(workspace, name, lining(seed=seed), 2024 + seed) for seed, name in enumerate("abc")]
    shutil.rmtree(synopses[2].record.results[0].stage.folder(workspace))
    synopses[2] = synopsis_of(workspace, synopses[2].record)
    overview = overview_of(workspace, synopses)
    assert [value for _, value, _ in overview.headlines[1:3]] == ["Unknown", "Unknown"]
    report = Report.now(workspace, overview)
    front = pdf_pages(render(report, "pdf"))[0]
    assert "c is left out" in front
    assert "b was not compared with a" in front
    rows = csv.DictReader(io.StringIO(render(report, "csv").decode("utf-8-sig")))
    assert sorted(row["what"][:16] for row in rows) == ["No measured step", "No measured step", "Unknown. The sto"]
    assert openpyxl.load_workbook(io.BytesIO(render(report, "xlsx")))["Findings"].max_row == 2


def test_a_tunnel_where_nothing_was_measured_has_no_count_of_findings(workspace):
    overview = overview_of(workspace, [stored(workspace, "Hidden", lining(), hidden=range(20))])
    assert overview.headlines[0][1] == "Unknown"
    assert [overview.tracks[0].cells[name] for name in ("Open", "New", "Joints changed")] == ["unknown"] * 3
    assert "state is unknown" in pdf_pages(render(Report.now(workspace, overview), "pdf"))[0]


def test_each_form_states_its_basis_and_keeps_names_as_text(workspace):
    synopses = [*three_years(workspace, HOSTILE), stored(workspace, "<r>rich</r>", lining(), line="{=1+1}")]
    report = Report.now(workspace, overview_of(workspace, synopses))
    basis = (
        "intra-ring step 10 mm",
        "difference in radius",
        "point labels geometry",
        f"{report.made_at:%Y-%m-%d}",
        RELEASE,
    )

    pages = pdf_pages(render(report, "pdf"))
    assert all("SIMULATED DATA" in page for page in pages)
    assert all(text in " ".join(pages) for text in (*basis, HOSTILE, "<r>rich</r>", "ring 105", "Worse, by"))

    book = openpyxl.load_workbook(io.BytesIO(render(report, "xlsx")))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert {HOSTILE, "{=1+1}", "<r>rich</r> "} <= {cell.value for cell in cells}
    assert all(text in str(list(book["About"].values)) for text in basis)
    assert all("simulated" in sheet["A1"].value for sheet in book.worksheets[1:])
    _, names, worst, *_ = book["Worst places"].values
    assert abs(dict(zip(names, worst, strict=True))["step_mm"]) > 12

    rows = list(csv.DictReader(io.StringIO(render(report, "csv").decode("utf-8-sig"))))
    assert (rows[0]["inspection"], rows[0]["simulated"], rows[0]["ring"]) == (f"'{HOSTILE}", "true", "105")
    assert all(text in " ".join(row.values()) for row in rows for text in basis)


def test_names_print_in_many_scripts_and_no_character_is_silently_lost():
    names = "隧道 トンネル 터널 Тоннель Σήραγγα Łódź đường"
    assert fonts_for(names).printable(names) == names
    assert fonts_for("🚇").printable("a\n🚇") == "a [U+1F687]"
