"""Each module against its paper's equations, written out as loops."""

import pytest
import torch
from torch.testing import assert_close

from models.points.fusion import EFFM, FMEM
from models.points.kpconv import SHELL, SIGMA, KPConv, MultiScaleKPConv, Reach, kernel_points
from models.points.offset_filter import GROUP, FeaturePropagation, SetAbstraction
from models.points.pyramid import build_pyramid


@pytest.fixture
def cloud():
    torch.manual_seed(0)
    return build_pyramid(torch.rand(60, 3), (0.2, 0.5)), torch.randn(60, 8)


def nearest(layer, centre, count):
    return (torch.from_numpy(layer.places) - centre).norm(dim=1).argsort()[:count]


def equation_1(convolution, features, points, centres, count, radius):
    weights, rows = convolution.weights.weight.unflatten(1, (13, -1)), []
    for centre in torch.from_numpy(centres.places):
        total = 0
        for i in nearest(points, centre, count):
            for k, kernel in enumerate(radius * kernel_points()):
                h = max(0, 1 - (torch.from_numpy(points.places[i]) - centre - kernel).norm() / (SIGMA * radius))
                total = total + h * weights[:, k] @ features[i]
        rows.append(total)
    return torch.stack(rows)


def test_thirteen_kernel_points_are_a_centre_and_an_even_shell():
    centre, shell = kernel_points().split([1, 12])
    gaps = torch.cdist(shell, shell).sort(dim=1).values[:, 1:6]
    assert not centre.any() and shell.norm(dim=1).tolist() == pytest.approx([SHELL] * 12)
    assert gaps.max() - gaps.min() < 1e-5


@pytest.mark.parametrize("depth", [0, 1], ids=["rigid", "strided"])
def test_kpconv(cloud, depth):
    (layers, features), convolution = cloud, KPConv(8, 5)
    found = convolution(features, [Reach(layers[0].around(layers[depth], 6), 0.4)])
    assert_close(found, equation_1(convolution, features, layers[0], layers[depth], 6, 0.4), atol=1e-3, rtol=0)


def test_three_scales_are_summed_by_softmax_weights(cloud):
    ((points, centres), features), module, scales = cloud, MultiScaleKPConv(8, 5, 3), [(3, 0.2), (6, 0.4), (9, 0.6)]
    each = [equation_1(b, features, points, centres, *scale) for b, scale in zip(module.branches, scales, strict=True)]
    alpha = module.attention[2](module.attention[0](sum(f.mean(dim=0) for f in each) / 3).relu()).softmax(0)
    found = module(features, [Reach(points.around(centres, count), radius) for count, radius in scales])
    assert_close(found, sum(a * f for a, f in zip(alpha, each, strict=True)), atol=1e-3, rtol=0)


def test_effm(cloud):
    features, module = cloud[1], EFFM(8)
    g = features.max(dim=0).values
    expected = [f + module.feed_back(module.expect(torch.cat([f, g])) - f) for f in features]
    assert_close(module(features), torch.stack(expected))


def test_fmem_with_a_convolution_of_width_one(cloud):
    f, module = cloud[1].T, FMEM(8)
    w1, w2 = module.channels[0].weight, module.channels[2].weight
    f = torch.sigmoid(w2 @ (w1 @ f.mean(1)).relu() + w2 @ (w1 @ f.max(1).values).relu())[:, None] * f
    pooled = torch.stack([f.mean(0), f.max(0).values])
    by_point = torch.sigmoid(torch.conv1d(pooled, module.points.weight[..., None], module.points.bias))
    assert_close(module(cloud[1]), (f * by_point).T)


def test_set_abstraction_and_feature_propagation(cloud):
    ((points, centroids), features), down, up = cloud, SetAbstraction(8, 6), FeaturePropagation(6, 8)
    places, centres = torch.from_numpy(points.places), torch.from_numpy(centroids.places)
    first, pooled = torch.cat([down.own.weight, down.offset.weight], dim=1), []
    for centre in centres:
        group = nearest(points, centre, GROUP)
        joined = torch.cat([features[group], (places[group] - centre) * 3 / centroids.size_m], dim=1)
        pooled.append(down.norm(down.shared((joined @ first.T + down.own.bias).relu()).max(dim=0).values).relu())
    coarse = down(features, points, centroids)
    assert_close(coarse, torch.stack(pooled), atol=1e-4, rtol=0)

    three = nearest(centroids, places[7], 3)
    weights = (centres[three] - places[7]).norm(dim=1) ** -2
    expected = up.merge(torch.cat([weights @ coarse[three] / weights.sum(), features[7]]))
    assert_close(up(coarse, features, centroids, points)[7], expected, atol=1e-3, rtol=0)
