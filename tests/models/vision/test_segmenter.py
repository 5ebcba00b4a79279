from dataclasses import replace

import pytest
import torch

from models.classes import PictureClass
from models.files import WeightsError, save_weights
from models.vision.files import ENHANCER_WEIGHTS, SEGMENTER_WEIGHTS, load_segmenter
from models.vision.layers import SqueezeExcite
from models.vision.segmenter import CONFIGS, SegmenterNet, input_size

PICTURES = torch.randint(0, 256, (2, 64, 96, 6), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize(("name", "least", "most"), [("shipped", 1e6, 2e6), ("paper", 30e6, 60e6)])
def test_both_sizes_train_every_parameter(name, least, most):
    network = SegmenterNet(CONFIGS[name])

    fine, coarse = network(PICTURES)
    (fine.sum() + coarse.sum()).backward()

    assert fine.shape == (2, len(PictureClass), 16, 24)
    assert least < sum(parameter.numel() for parameter in network.parameters()) < most
    assert all(parameter.grad is not None for parameter in network.parameters() if parameter.requires_grad)


def test_attention_scales_each_channel_by_one_gate():
    x = torch.rand(1, 8, 4, 5) + 1

    gates = SqueezeExcite(8)(x) / x

    torch.testing.assert_close(gates, gates[:, :, :1, :1].expand_as(gates))
    assert ((gates > 0) & (gates < 1)).all()


@torch.no_grad()
def test_folding_the_norms_changes_nothing():
    network = load_segmenter(SEGMENTER_WEIGHTS)
    before = network(PICTURES)

    network.fold()

    torch.testing.assert_close(network(PICTURES), before, atol=1e-2, rtol=1e-3)


@torch.no_grad()
def test_a_weights_file_carries_its_configuration(tmp_path):
    network = SegmenterNet(replace(CONFIGS["shipped"], enhance=False, attention=False)).eval()

    save_weights(network, tmp_path / "plain.safetensors")
    loaded = load_segmenter(tmp_path / "plain.safetensors")

    assert loaded.config == network.config
    torch.testing.assert_close(loaded(PICTURES[..., :3]), network(PICTURES[..., :3]), atol=1e-2, rtol=1e-2)


def test_other_files_are_refused_by_name(tmp_path):
    (tmp_path / "cut.safetensors").write_bytes(SEGMENTER_WEIGHTS.read_bytes()[:100_000])
    for path in (ENHANCER_WEIGHTS, tmp_path / "cut.safetensors", tmp_path / "absent.safetensors"):
        with pytest.raises(WeightsError, match=path.name):
            load_segmenter(path)


@pytest.mark.parametrize("path", [SEGMENTER_WEIGHTS, ENHANCER_WEIGHTS])
def test_shipped_weights_are_small_and_have_a_card(path):
    assert path.stat().st_size < 12e6
    assert path.with_suffix(".md").is_file()


@pytest.mark.parametrize(
    ("picture", "expected"),
    [((640, 480), (512, 384)), ((480, 640), (384, 512)), ((1920, 1080), (576, 352)), ((99_999, 1), (6144, 32))],
)
def test_the_input_keeps_its_area_and_nearly_its_shape(picture, expected):
    assert input_size(*picture, 512 * 384) == expected
