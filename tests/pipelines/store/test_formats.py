"""What users have stored must open in every later version. Add to these; never change them."""

from pipelines.chainage import Anchor
from pipelines.control.handling import Action
from pipelines.request import Options
from pipelines.store.digests import digest_of_values
from pipelines.store.live import LiveRun
from pipelines.store.schema import MIGRATIONS
from pipelines.video.frames import read_frames

FORMAT_1_OPTIONS = """{
    "scan": {"reverse": true, "units": "mm", "up": "y", "design": {
        "name": "own", "diameter_m": 5.5, "width_m": 1.2, "segment_angles_deg": [30, 165, 165], "key_taper_deg": null}},
    "anchor": {"start_chainage_m": 12345.6, "first_ring": 312},
    "limits": {"inter_ring_mm": 8.0, "intra_ring_mm": 6.0, "near_limit_share": 0.8, "ovality_permille": 12.0},
    "fps": 2.0,
    "placements": [{"chainage_m": 5.0, "speed_m_per_s": -1.0, "at_end": true, "log": [[0, 1], [2, 3]]}]
}"""
FORMAT_1_RUN = """{"camera": "rtsp://cam.invalid", "started_at": "2027-01-02T03:04:05Z", "fps": 10.0, "model": "ab",
    "simulated": false, "ended_at": null}"""
FORMAT_1_FRAMES = """\
{"time_s":0.0,"size":[64,48],"objects":[{"kind":"flame","side":"left","box":[1,2,3,4],"score":0.9,"pixels":4}]}
{"time_s":0.1,"size":null,"unknown":"no_signal"}
"""
FORMAT_2_HANDLING = """{"occurrence": 3, "level": "high", "state": "shelved", "why": "Welding", "assignee": "",
    "until": "2027-01-02T03:04:05Z", "subject": {"key": "", "kind": "inter", "source": "", "start_s": 0.0,
    "best_s": 0.0, "end_s": 0.0, "points": [[1.0, 2.0, 3.0]]}}"""
FORMAT_2_OPTIONS = """{
    "scan": {"reverse": true, "design": null, "units": null, "up": null, "labels": "geometry",
        "joints": [{"kind": "intra", "remove": [1, 2, 3], "add": [4, 5, 6], "towards": [7, 8, 9]}]},
    "anchor": {"start_chainage_m": null, "first_ring": null},
    "limits": {"inter_ring_mm": 3.0, "intra_ring_mm": 10.0, "near_limit_share": 0.8, "ovality_permille": 12.0,
        "worker_high_m": 1.0, "worker_medium_m": 3.0, "flammable_medium_m": 1.0, "confirm_s": 0.5, "event_gap_s": 5.0,
        "camera_view_m": 6.0},
    "fps": 5.0, "placements": [], "describe": false, "surveyed_on": "2026-05-03", "track": "Up", "topics": ["/front"],
    "left_out": ["Files skipped: 1 (a.doc)."], "stated_at": "2027-01-02T03:04:05Z",
    "stated_scan": {"reverse": false, "design": null, "units": null, "up": null, "joints": [], "labels": "geometry"}
}"""
FORMAT_2_RUN = """{"camera": "replay of run.mp4", "started_at": "2027-01-02T03:04:05Z", "fps": 10.0, "model": "ab",
    "simulated": true, "ended_at": "2027-01-02T03:05:05Z", "demo": true, "partly_recorded": true}"""


def test_options_stored_in_format_2_are_read():
    options = Options.model_validate_json(FORMAT_2_OPTIONS)
    assert (options.scan.joints[0].towards, options.scan.labels, options.stated_scan.reverse) == (
        (7, 8, 9),
        "geometry",
        False,
    )
    assert (options.limits.confirm_s, options.describe, options.track, options.topics) == (
        0.5,
        False,
        "Up",
        ("/front",),
    )
    assert (options.surveyed_on.day, options.stated_at.hour, len(options.left_out)) == (3, 3, 1)


def test_a_live_run_stored_in_format_2_is_read(tmp_path):
    (tmp_path / "run.json").write_text(FORMAT_2_RUN)
    facts = LiveRun(tmp_path).facts()
    assert (facts.demo, facts.partly_recorded, facts.ended_at.minute) == (True, True, 5)


def test_a_decision_on_an_alarm_stored_in_format_2_is_read():
    action = Action.model_validate_json(FORMAT_2_HANDLING)
    assert (action.state, action.why, action.until.hour, action.subject.points) == (
        "shelved",
        "Welding",
        3,
        ((1, 2, 3),),
    )


def test_released_migrations_are_unchanged():
    assert digest_of_values(MIGRATIONS[0]) == "9da304234e4807326f1b06ec98a5cd1f"
    assert digest_of_values(MIGRATIONS[1]) == "9b3a09b0a63c2ad6ae27913081ffbe60"


def test_options_stored_in_format_1_are_read():
    options = Options.model_validate_json(FORMAT_1_OPTIONS)
    assert (options.anchor, options.limits.inter_ring_mm) == (Anchor(12345.6, 312), 8)
    assert (options.scan.reverse, options.scan.design.segment_angles_deg) == (True, (30, 165, 165))
    assert (options.fps, options.placements[0].log, options.limits.confirm_s > 0) == (2, ((0, 1), (2, 3)), True)


def test_a_live_run_stored_in_format_1_is_read(tmp_path):
    (tmp_path / "run.json").write_text(FORMAT_1_RUN)
    (tmp_path / "frames.jsonl").write_text(FORMAT_1_FRAMES)
    burning, lost = read_frames(tmp_path)
    assert (burning.objects[0].box, lost.unknown, LiveRun(tmp_path).facts().fps) == ((1, 2, 3, 4), "no_signal", 10)
