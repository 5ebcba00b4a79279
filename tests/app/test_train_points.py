"""`train` and `evaluate` on files laid out as STSD and Seg2Tunnel are."""

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from app.cli import tunnelscope
from models.classes import WALL_CLASSES
from models.points.files import load_filter, load_mfpnet
from models.points.mfpnet import CONFIGS, MFPNet
from pipelines.errors import InputError
from pipelines.simulate.files import write_scan
from pipelines.simulate.scan import simulate_scan
from pipelines.simulate.spec import random_spec
from pipelines.training.points.examples import make_example
from pipelines.training.points.networks import class_loss, point_scores
from pipelines.training.points.sets import open_sections
from pipelines.training.points.simulated import shaped_cloud

SMALL = {"length_m": 3.0, "spacing_mm": 16.0, "scanner": "trolley", "design": "5.5x1.2-key22.5", "intensity": "signed"}


def run(*arguments):
    ran = CliRunner().invoke(tunnelscope, list(map(str, arguments)))
    assert ran.exit_code == 0, ran.output
    return ran.output


def test_a_station_is_never_split_between_parts(tmp_path):
    for station in range(10):
        for ring in range(3):
            (tmp_path / f"1-{station}-{ring}.txt").touch()
    (tmp_path / "readme.txt").touch()
    parts = [open_sections(tmp_path, part) for part in ("train", "validation", "test")]
    assert [len(part) for part in parts] == [8, 1, 1]
    assert len({section.name for part in parts for section in part if len(section.files) == 3}) == 10
    with pytest.raises(InputError, match=r"1-\d-0.txt is neither"):
        parts[0][0].read()


def test_the_loss_falls_as_mfpnet_learns_one_block():
    example = make_example(shaped_cloud(0, **SMALL), longest_m=1)
    torch.manual_seed(0)
    network, losses = MFPNet(CONFIGS["shipped"]), []
    optimiser = torch.optim.Adam(network.parameters(), 0.003)
    for _ in range(15):
        scores = point_scores(network, example, torch.device("cpu"))
        loss = class_loss(scores, torch.from_numpy(example.label).long(), torch.from_numpy(example.count))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < 0.6 * losses[0]


def test_both_networks_train_on_both_sets_and_carry_on(tmp_path):
    write_scan(random_spec(1, **SMALL), tmp_path / "stsd" / "section.las")
    scan = simulate_scan(random_spec(2, **SMALL))
    rows = np.c_[scan.xyz, scan.intensity, scan.segment * np.isin(scan.label, WALL_CLASSES)]
    (tmp_path / "seg").mkdir()
    for ring, part in enumerate(np.array_split(rows, 2)):
        np.savetxt(tmp_path / "seg" / f"1-4-{ring}.txt", part, "%.4f")
    data = ("--data", tmp_path / "stsd", "--data", tmp_path / "seg", "--batch", 1)

    first = run("train", "mfpnet", tmp_path / "m", *data, "--steps", 4, "--without", "effm")
    later = run("train", "mfpnet", tmp_path / "m", *data, "--steps", 16, "--without", "effm")
    assert "Preparing 1-4" in first and "Preparing" not in later and "Step 16 of 16" in later
    assert not load_mfpnet(tmp_path / "m" / "mfpnet.safetensors").config.effm
    run("train", "filter", tmp_path / "f", *data, "--steps", 2, "--start", "shipped")
    assert load_filter(tmp_path / "f" / "filter.safetensors").config.offset

    for name, iou_known in (("stsd", True), ("seg", False)):
        lines = run("evaluate", "points", tmp_path / name, "--part", "all").splitlines()
        figures = dict(line.rsplit(maxsplit=1) for line in lines)
        assert (figures["Lining IoU"] != "-") == iou_known and float(figures["Fittings: precision"]) > 90
