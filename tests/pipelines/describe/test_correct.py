"""Reports from an answer and masks, and which frames get one."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.language.answer import KINDS, Answer
from pipelines.describe.correct import report_on
from pipelines.describe.journal import JOURNAL_FILE, Said, add_to_journal
from pipelines.limits import default_limits
from pipelines.video.frames import Frame, Seen, Unknown
from pipelines.video.scenes import HAZARDS, grade
from tests.footage import footage
from tests.language import fields


def graded(*things, unknown=None):
    objects = tuple(Seen(kind, side, (0, 0, 50, 170), 0.9, 900) for kind, side in things)
    return grade(Frame(0.0, (640, 480), objects, unknown), default_limits())


def said(time_s=0.0, **changes):
    return Said(time_s=time_s, model="m", answer=Answer(**fields(**changes)))


def test_the_text_follows_the_papers_order():
    masks = graded(("road_cone", "left"), ("worker", "left"), ("debris", "left"))
    report = report_on(masks, said(left=["road_cone", "worker", "debris"], people=["climbing"], level="high"))
    assert report.text == (
        "This is a water service cabin, and the space is curved. The scene type is hazardous, and the lighting is dim. "
        "On the left there is debris, a worker and a road cone. On the right nothing is detected. "
        "Someone is climbing a ladder. The hazard level is high."
    )
    assert report.corrections == ()


@pytest.mark.parametrize(
    ("shown", "answer", "expected"),
    [
        ([("rat", "left")], {}, ["Added rat on the left"]),
        ([("rat", "left")], {"right": ["rat"]}, ["Moved rat from the right to the left"]),
        ([("rat", "left")], {"left": ["rat"], "right": ["rat"]}, ["Dropped rat on the right"]),
        ([("rat", "left"), ("rat", "right")], {"right": ["rat"]}, ["Added rat on the left"]),
        ([("flame", "left")], {"left": ["flame"], "level": "low"}, ["Changed hazard level from low to high"]),
        (
            [],
            {"left": ["worker"], "people": ["walking"]},
            ["Dropped worker on the left", "Changed scene from personnel work to none", "Dropped people walking"],
        ),
        (
            [],
            {"right": ["flame"], "level": "high"},
            [
                "Unconfirmed: flame on the right",
                "Changed scene from hazardous to none",
                "Changed hazard level from high to none",
            ],
        ),
    ],
)
def test_each_correction_is_kept(shown, answer, expected):
    assert [correction.text for correction in report_on(graded(*shown), said(**answer)).corrections] == expected


_THINGS = st.sets(st.tuples(st.sampled_from(KINDS), st.sampled_from(["left", "right"])), max_size=6)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(_THINGS, _THINGS, st.sampled_from(["none", "low", "medium", "high"]), st.booleans())
def test_no_answer_makes_a_report_contradict_its_masks(shown, named, level, busy):
    masks = graded(*shown)
    sides = {side: [kind for kind, own in named if own == side] for side in ("left", "right")}
    report = report_on(masks, said(**sides, level=level, people=["walking"] * busy))
    assert (set(report.objects), report.level, report.scene) == (shown, masks.level, masks.scene)
    assert bool(report.people) == any(kind == "worker" for kind, _ in shown)
    kept = {kind for kind, _ in shown} | {kind for kind, _ in named if kind in HAZARDS}
    words = report.text.replace("distribution box", "distribution_box").replace("_", "")
    assert {kind for kind in KINDS if f" {kind.replace('_', ' ')}" in words} == kept - {"distribution_box"}
    marked = {part.correction for part in report.parts()}
    assert all(correction in marked for correction in report.corrections if correction.action != "dropped")


@pytest.mark.parametrize("heard", [None, Said(time_s=0, model="m", fault="It timed out.")])
def test_without_an_answer_the_report_says_so_and_claims_no_cabin(heard):
    report = report_on(graded(("worker", "right")), heard)
    assert (report.model, report.cabin, report.lighting, report.people) == (None, "unknown", "unknown", ("unknown",))
    assert report.fault == (heard and heard.fault)
    assert "masks alone" in report.text and "On the right there is a worker" in report.text


def test_an_unusable_frame_is_unknown_whatever_the_model_says():
    report = report_on(graded(unknown=Unknown.BLACK), said(left=["worker"]))
    assert (report.level, report.objects, report.model) == ("unknown", (), None)
    assert "detected" not in report.text


def described(pattern, folder):
    made = footage(pattern, fps=1)
    return replace(made, source=replace(made.source, folder=folder, described=True))


def test_reports_come_every_ten_seconds_and_at_each_events_start(tmp_path):
    run = described("...FF....." + "ss........" + "  ....F..." + "?", tmp_path)
    assert [report.time_s for report in run.reports] == [0, 3, 10, 22, 30]
    assert [run.report_at(time_s).time_s for time_s in (0, 2.9, 3, 21, 99)] == [0, 0, 3, 10, 30]
    assert footage("..FF").reports == ()


def test_later_answers_show_and_a_torn_line_costs_only_itself(tmp_path):
    run = described("." * 21, tmp_path)
    add_to_journal(tmp_path, [said(0), Said(time_s=10, model="m", fault="It timed out.")])
    assert [report.model for report in run.reports] == ["m", None, None]
    assert run.notes == ["1 scene report is from the masks alone. It timed out. The next analysis tries again."]
    with (tmp_path / JOURNAL_FILE).open("ab") as file:
        file.write(b'\n{"time_s":20,"mod')
    add_to_journal(tmp_path, [said(10)])
    assert [report.model for report in run.reports] == ["m", "m", None]
    assert run.notes == []
