import json

import pytest
from click.testing import CliRunner
from PIL import Image

from app.cli import tunnelscope
from pipelines.simulate.corridor import random_frame


def run(*arguments):
    return CliRunner().invoke(tunnelscope, list(map(str, arguments)))


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    for seed in range(3):
        frame = random_frame(seed, (160, 120))
        bright = frame.picture // 2 + 60
        for name, array in (
            ("images", frame.picture),
            ("masks", frame.labels),
            ("bright", bright),
            ("dark", bright // 8),
        ):
            (folder / name).mkdir(exist_ok=True)
            Image.fromarray(array).save(folder / name / f"{seed}.png")
    return folder


def test_own_pictures_are_trained_on_resumed_and_scored(own, tmp_path):
    training = ("train", "segmenter", tmp_path, "--data", f"{own}=2", "--simulated", 1, "--batch", 2, "--crop", 64)
    weights = tmp_path / "segmenter.safetensors"

    assert "Step 2 of 2" in run(*training, "--steps", 2).output
    after_two = weights.read_bytes()
    assert "Step 3 of 3" in run(*training, "--steps", 3).output
    scored = run("evaluate", "pictures", own, "--weights", weights, "--json", tmp_path / "scores.json")

    assert weights.read_bytes() != after_two
    assert "not measured" in scored.output
    figures = json.loads((tmp_path / "scores.json").read_text())["sets"][str(own)]
    assert (figures["pictures"], figures["mean_iou"]) == (3, None)
    assert figures["classes"]["background"]["iou"] > 0.5


def test_an_ablated_network_trains_from_nothing_and_runs(own, tmp_path):
    options = ("--start", "random", "--no-enhance", "--no-attention", "--steps", 1, "--batch", 2, "--crop", 64)
    run("train", "segmenter", tmp_path, "--backdrop", own, "--simulated", 0, *options)

    scored = run("evaluate", "pictures", "--count", 1, "--dark", "--weights", tmp_path / "segmenter.safetensors")

    assert scored.output.startswith("simulated: 1 pictures, darkened")


def test_the_enhancer_learns_to_brighten(own, tmp_path):
    run("train", "enhancer", tmp_path, own / "bright", "--steps", 80, "--batch", 2)
    weights = tmp_path / "enhancer.safetensors"

    run("evaluate", "enhancement", own / "dark", own / "bright", "--weights", weights, "--json", tmp_path / "q.json")

    methods = json.loads((tmp_path / "q.json").read_text())["methods"]
    assert list(methods) == ["none", "gamma 2.2", "CLAHE", "Zero-DCE"]
    assert methods["Zero-DCE"]["mae"] < methods["none"]["mae"] / 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train segmenter out --simulated 0", "nothing to train on"),
        ("train segmenter out --data absent", "absent does not exist"),
        ("train segmenter out --data .=0", "must be above zero"),
        ("train segmenter out --crop 100", "not a multiple of 32"),
        ("train segmenter out --size paper", "Add --start"),
        ("train segmenter out --start absent.safetensors", "absent.safetensors does not exist"),
        ("train segmenter out --alias worker", "NAME=CLASS"),
        ("train enhancer out .", "holds no pictures"),
        ("evaluate pictures --weights absent.safetensors", "absent.safetensors does not exist"),
        ("evaluate pictures --json absent/scores.json", "its folder does not exist"),
        ("evaluate enhancement . .", "holds no pictures"),
    ],
)
def test_a_mistake_gets_a_plain_message(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    result = run(*arguments.split())

    assert result.exit_code != 0
    assert message in result.output
