from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from models.files import WeightsError, save_weights
from models.points.files import load_filter, load_mfpnet
from models.points.fusion import EFFM, FMEM
from models.points.inputs import FEATURES, OFFSET_FEATURES
from models.points.kpconv import MultiScaleKPConv
from models.points.mfpnet import CONFIGS, MFPNet
from models.points.offset_filter import FilterConfig, OffsetFilter
from serving.catalogue import FILTER, MFPNET


@torch.no_grad()
def test_shuffling_the_points_changes_nothing():
    torch.manual_seed(0)
    places, features, order = torch.rand(3000, 3) * 3, torch.randn(3000, len(FEATURES)), torch.randperm(3000)
    segmenter, fittings = load_mfpnet(MFPNET.weights()), load_filter(FILTER.weights())
    for shuffled, plain in zip(segmenter(places[order], features[order]), segmenter(places, features), strict=True):
        assert_close(shuffled, plain[order], atol=2e-3, rtol=0)
    features = features[:, :OFFSET_FEATURES]
    assert_close(fittings(places[order], features[order]), fittings(places, features)[order], atol=2e-3, rtol=0)


@pytest.mark.parametrize("count", [1, 2, 30])
def test_a_block_may_have_fewer_points_than_a_neighbourhood(count):
    scores, slopes = MFPNet(CONFIGS["shipped"])(torch.rand(count, 3), torch.randn(count, len(FEATURES)))
    assert (scores.shape, slopes.shape) == ((count, 12), (count, 12, 5)) and scores.isfinite().all()


def test_the_paper_size_has_about_twenty_million_parameters_and_every_one_learns():
    network = MFPNet(CONFIGS["paper"])
    assert 18e6 < sum(parameter.numel() for parameter in network.parameters()) < 23e6
    sum(out.sum() for out in network(torch.rand(40, 3) * 3, torch.randn(40, len(FEATURES)))).backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


@pytest.mark.parametrize(("switch", "module"), [("multi_scale", MultiScaleKPConv), ("effm", EFFM), ("fmem", FMEM)])
def test_each_module_can_be_left_out(switch, module, tmp_path):
    for on in (True, False):
        save_weights(MFPNet(replace(CONFIGS["shipped"], **{switch: on})), tmp_path / "weights")
        assert any(isinstance(part, module) for part in load_mfpnet(tmp_path / "weights").modules()) == on
    with pytest.raises(WeightsError, match="does not hold the filter's weights"):
        load_filter(tmp_path / "weights")


def test_plain_pointnet_does_not_see_the_offset():
    places, features = torch.rand(50, 3), torch.randn(50, OFFSET_FEATURES)
    moved = features + torch.eye(OFFSET_FEATURES)[-1]
    for offset in (True, False):
        network = OffsetFilter(FilterConfig(offset=offset))
        assert torch.equal(network(places, features), network(places, moved)) != offset
