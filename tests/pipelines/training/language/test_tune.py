"""A small random Qwen2-VL through train, save, load and generate."""

import csv
import json

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from safetensors.torch import load_file

from app.commands._train_reports import reports
from models.language.answer import Answer
from models.language.miniature import write_miniature
from pipelines.errors import InputError
from pipelines.training.language import examples
from pipelines.training.language.tune import lessons, split, tune
from pipelines.training.loop import Plan
from serving.catalogue import ModelError
from serving.language.embedded import Embedded, load_network
from serving.language.files import SHIPPED_ADAPTER, Adapter
from tests.language import fields

TAUGHT = {
    (230, 40, 0): fields(cabin="high_voltage", left=["flame"], level="high"),
    (0, 40, 230): fields(cabin="water_service", right=["worker"], people=["walking"]),
}


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return str(write_miniature(tmp_path_factory.mktemp("qwen")))


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    folder.mkdir()
    for number, (colour, report) in enumerate([*TAUGHT.items()] * 2):
        Image.new("RGB", (64, 48), colour).save(folder / f"{number}.png")
        (folder / f"{number}.json").write_text(json.dumps(report), encoding=("utf-8-sig", "utf-16")[number % 2])
    return folder


def test_it_learns_to_tell_two_pictures_apart_and_the_saved_adapter_says_so(base, data, tmp_path):
    out = tmp_path / "out"
    options = ["--base", base, "--data", data, "--simulated", 0, "--steps", 90, "--batch", 2, "--learning-rate", 0.03]
    result = CliRunner().invoke(reports, list(map(str, [out, *options, "--threads", torch.get_num_threads()])))
    assert result.exit_code == 0, result.output
    (point,) = csv.DictReader((out / "curve.csv").read_text().splitlines())
    assert float(point["validation_loss"]) < 0.1 < float(point["training_loss"])

    weights = load_file(out / "adapter" / "adapter_model.safetensors")
    assert {min(tensor.shape) for tensor in weights.values()} == {8}
    layers = {name.split(".")[-3].removesuffix("_proj") for name in weights}
    assert layers == {"q", "k", "v", "o", "gate", "up", "down"}

    pictures = [np.full((48, 64, 3), colour, np.uint8) for colour in TAUGHT]
    replies = Embedded(base, Adapter.read(out / "adapter")).describe(pictures, quiet)
    assert [reply.answer for reply in replies] == [Answer(**report) for report in TAUGHT.values()]


def test_a_stopped_run_carries_on_to_the_same_adapter(base, data, tmp_path):
    def run(folder, report):
        network = load_network(base, None, quiet)
        parts = (lessons(network, base, part, folder) for part in split([examples.reported(data)]))
        plan = Plan(3, 0.01, checkpoint_s=0)
        return Adapter.read(tune(network, base, *parts, plan, folder, batch=1, report=report)).digest

    def stop(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "stopped", stop)
    steps = []
    assert run(tmp_path / "stopped", lambda reached, _: steps.append(reached.step)) == run(tmp_path / "whole", quiet)
    assert steps == [2, 3]
    assert (tmp_path / "stopped" / "curve.csv").read_text() == (tmp_path / "whole" / "curve.csv").read_text()


def test_the_loss_is_the_librarys_with_all_but_the_answer_masked(base):
    network = load_network(base, None, quiet)
    features, answers = [network.features(np.zeros((48, 64, 3), np.uint8))] * 2, ["short", "a longer one"]
    total, count = 0.0, 0
    for answer in answers:
        said = torch.tensor([network._ids(f"{answer}<|im_end|>")])
        inputs = network._inputs(features[:1], said)
        labels = torch.cat([torch.full_like(inputs["input_ids"][:, : -said.shape[1]], -100), said], dim=1)
        total, count = total + network._base(**inputs, labels=labels).loss.item() * said.shape[1], count + said.shape[1]
    assert network.loss(features, answers).item() == pytest.approx(total / count, rel=0.01)


def test_another_models_adapter_is_refused(base):
    with pytest.raises(ModelError, match="adapter was tuned on it"):
        load_network(base, Adapter.read(SHIPPED_ADAPTER), quiet)


@pytest.mark.parametrize(
    ("content", "words"),
    [(None, "has no report"), ("{", "is not a report"), (json.dumps(fields(left=["dog"])), r"left\.0")],
)
def test_a_bad_report_is_named(data, content, words):
    (data / "1.json").unlink() if content is None else (data / "1.json").write_text(content)
    with pytest.raises(InputError, match=rf"1\.(png|json).*{words}"):
        examples.reported(data)


def test_a_segmented_tunnel_is_taught_as_no_cabin():
    answer = examples.simulated(2, 1)[0]().answer
    assert (answer.cabin, answer.space, answer.left) == ("unknown", "partitioned", ("worker", "box"))
