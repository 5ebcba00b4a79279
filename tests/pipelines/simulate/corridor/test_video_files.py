import json

import av
import numpy as np
import pytest
from click.testing import CliRunner

from app.cli import tunnelscope
from app.commands.simulate_video import CABINS, LIGHTINGS, SPACES
from pipelines.errors import InputError
from pipelines.simulate.corridor import Cabin, Lighting, Space, random_run, render_run
from pipelines.simulate.corridor.files import positions_path, truth_path, write_video

SIZE = (160, 120)


def read_truth(path):
    return [json.loads(line) for line in truth_path(path).read_text(encoding="utf-8").splitlines()]


def test_the_video_its_truth_and_its_log_agree(tmp_path):
    spec, path = random_run(4, seconds=2.0), tmp_path / "run.mp4"
    write_video(spec, path, 4, SIZE)
    header, *rows = read_truth(path)
    log = np.genfromtxt(positions_path(path), delimiter=",", names=True)
    assert header["spec"]["cabin"] == spec.cabin and any(row["objects"] for row in rows)
    with av.open(str(path)) as video:
        assert video.metadata["comment"] == "SIMULATED" and video.streams.video[0].codec.name == "h264"
        for decoded, frame, row, fix in zip(video.decode(video=0), render_run(spec, 4, SIZE), rows, log, strict=True):
            assert decoded.time == frame.time_s == row["time_s"] == fix["time_s"]
            assert fix["chainage_m"] == row["chainage_m"] == pytest.approx(frame.chainage_m, abs=1e-4)
            assert np.abs(decoded.to_ndarray(format="rgb24").astype(int) - frame.picture).mean() < 6
            assert [(seen["class"], tuple(seen["box"])) for seen in row["objects"]] == [
                (seen.kind.name.lower(), seen.box) for seen in frame.truth.objects
            ]


@pytest.mark.parametrize(
    ("name", "fps", "size", "words"),
    [("a.avi", 5, SIZE, "ends in .mp4"), ("a.mp4", 5, (161, 120), "even sides"), ("a.mp4", 0, SIZE, "Give a rate")],
)
def test_what_cannot_be_written_is_refused(tmp_path, name, fps, size, words):
    with pytest.raises(InputError, match=words):
        write_video(random_run(1), tmp_path / name, fps, size)
    assert not list(tmp_path.iterdir())


def test_an_interrupted_run_leaves_nothing(tmp_path):
    def interrupt(share):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_video(random_run(1), tmp_path / "run.mp4", 5, SIZE, interrupt)
    assert not list(tmp_path.iterdir())


def test_the_command_films_what_it_is_asked_for(tmp_path):
    path = tmp_path / "run.mp4"
    options = "--seconds 1 --fps 2 --size 160 120 --speed 2 --reverse --start-chainage K1+000 --cabin high_voltage"
    result = CliRunner().invoke(tunnelscope, ["simulate-video", str(path), *options.split()])
    assert result.exit_code == 0, result.output
    rows = read_truth(path)[1:]
    assert [(row["chainage_m"], row["cabin"]) for row in rows] == [(1000, "high_voltage"), (999, "high_voltage")]


def test_the_command_offers_every_kind_of_corridor():
    assert (tuple(Cabin), tuple(Space), tuple(Lighting)) == (CABINS, SPACES, LIGHTINGS)
