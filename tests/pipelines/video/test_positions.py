import numpy as np
import pytest

from pipelines.errors import InputError
from pipelines.video.positions import Place, Placement, parse_log, placements
from tests.footage import footage

# A flame from 2 s to 4 s of 10 s.
FIRE = "." * 10 + "F" * 11 + "." * 29


def log(*rows):
    return parse_log("\n".join(["time_s,chainage_m", *(f"{t},{c}" for t, c in rows)]).encode(), "log.csv")


@pytest.mark.parametrize(
    ("placement", "place"),
    [
        (Placement(), None),
        (Placement(speed_m_per_s=1), None),
        (Placement(chainage_m=100), None),
        (Placement(chainage_m=100, speed_m_per_s=1), Place(105, 102, 110)),
        (Placement(chainage_m=100, speed_m_per_s=-1), Place(95, 90, 98)),
        (Placement(chainage_m=100, speed_m_per_s=-1, at_end=True), Place(105, 100, 108)),
        # Nothing says which way a fixed camera looks.
        (Placement(chainage_m=100, speed_m_per_s=0), Place(100, 94, 106)),
        # Stopped, with jitter, after driving towards falling chainage.
        (log((0, 101), (1, 100), (3, 100.25), (4, 100), (10, 100)), Place(97.125, 94, 100.25)),
        (log((0, 100), (3, 103)), None),
    ],
)
def test_a_hazard_lies_in_the_range_that_the_camera_could_see(placement, place):
    (placed,) = footage(FIRE, placement=placement).events
    assert placed.place == place


def test_frames_outside_the_log_have_no_chainage_and_a_note_says_so():
    graded = footage(".....", placement=log((0.2, 10), (0.6, 12)))
    np.testing.assert_allclose(graded.chainages_m, [np.nan, 10, 11, 12, np.nan])
    assert "does not cover 2 of its frames" in graded.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffnote, chainage_m,time_s\r\nstart,K1+000,0\r\n\r\n,1.0105e3,70\r\n",
        "sep=;\nRobot 1, north bore;;\n;;\nTime (s);Chainage (m);\n0;1.000,0;\n70;1 010,5;\n;;\n",
        '"TIME_S","CHAINAGE_M"\r"0","1,000"\r"35",""\r"70","1,010.5"',
        "# time_s  chainage_m\n  0  1000\n# turned the lamp on\n 70  1010.5\n",
        "time\tchainage\n0:00\tK1+000\ntime\tchainage\n00:01:10.0\tZDK1+010.5\n",
        "time_ms,chainage_km\n70000,1.0105\n35000,#N/A\n200,1\n0,1\n",
        "time,chainage\n[ms],[km]\n0,1\n70000,1.0105\n",
        "时间\uff08秒\uff09,里程\n0,K1\uff0b000\n70,K1+010.5\n",
    ],
)
def test_a_log_is_read_as_people_type_and_save_it(text):
    np.testing.assert_allclose(
        [parse_log(text.encode(), "log.csv").log[at] for at in (0, -1)], [(0, 1000), (70, 1010.5)]
    )


def test_a_dense_log_is_thinned_without_moving_the_camera():
    times_s = np.concatenate([np.arange(0, 30.3, 0.01), np.arange(90, 120, 0.01)])
    true_m = 500 + 10 * np.sin(times_s / 5)
    thinned = log(*zip(times_s, true_m, strict=True))
    assert len(thinned.log) < 130
    np.testing.assert_allclose(thinned.route(120).at(times_s), true_m, rtol=0, atol=0.02)


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (b"", "lacks a column"),
        (b"t;x\n0;1\n", "lacks a column"),
        ("time_s,chainage_m\n".encode("utf-16"), "not UTF-8"),
        (b"time_s,chainage_m\n0,1\n", "fewer than two"),
        (b"time_s,chainage_m\n0,1\n1\n", "line 3 does not hold"),
        (b"time_s,chainage_m\n0,1\n1,far\n", "line 3 does not hold"),
        (b"time_s,chainage_m\n0,1\n1,nan\n", "fewer than two"),
        (b"time_s;chainage_m\n0;12,345\n1;12,346\n", "line 2: 12,345 may be a fraction or thousands"),
        (b"time_s,chainage_m\n0,5,12,5\n1,5,13,5\n", "line 2 has more values than the header"),
        (b"time_s;chainage_m\n0,5;12,5\n1,5;13.5\n", "line 3 does not hold"),
        (b"time_s,chainage_m\n1700000000,1\n1700000001,2\n", "line 2 has a clock's time"),
        (b"time_s,chainage_m\n5,1\n4,2\n", "line 3 goes back in time"),
    ],
)
def test_a_bad_log_is_named_with_its_fault(content, fault):
    with pytest.raises(InputError, match=rf"log\.csv.*{fault}"):
        parse_log(content, "log.csv")


def test_each_video_takes_its_own_start_and_speed():
    assert placements([], [], [], 5, reverse=False) == ()
    both = placements([], [10, 90], [0.5, -2], 5, reverse=False)
    assert [(own.chainage_m, own.speed_m_per_s) for own in both] == [(10, 0.5), (90, -2)]
    (towards_the_lower_end,) = placements([], [], [2], 5, reverse=True)
    assert towards_the_lower_end.route(10).at([0, 10]).tolist() == [25, 5]


@pytest.mark.parametrize(("starts_m", "speeds"), [([1, 2], [1, 2, 3]), ([], [float("nan")]), ([], [600])])
def test_options_that_make_no_sense_are_refused(starts_m, speeds):
    with pytest.raises(InputError, match="speed"):
        placements([], starts_m, speeds, None, reverse=False)


def test_a_start_without_a_speed_says_why_there_is_no_chainage():
    assert "no speed" in Placement(chainage_m=900).notes(None)[0] and not Placement().notes(None)


def test_the_camera_faces_the_way_of_its_move_or_else_of_its_last():
    log = tuple(enumerate([0, 0.1, 1, 1, 0.9, 0, 0, 0.1]))
    assert Placement(log=log).route(7).headings.tolist() == [1, 1, 1, -1, -1, -1, -1, -1]
