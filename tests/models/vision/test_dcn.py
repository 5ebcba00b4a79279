import itertools
import math

import torch
from torch.nn import functional as F

from models.vision.dcn import DCNv4, deform_sample


def naive(value, offset, weight):
    """The paper's equation 8, one sample and one corner at a time."""
    batch, channels, height, width = value.shape
    groups = weight.shape[1]
    out = torch.zeros_like(value)
    for b, g, y, x, tap in itertools.product(*map(range, (batch, groups, height, width, 9))):
        own = slice(g * channels // groups, (g + 1) * channels // groups)
        px, py = x + tap % 3 - 1 + offset[b, g, tap, y, x, 0], y + tap // 3 - 1 + offset[b, g, tap, y, x, 1]
        left, top = math.floor(px.item()), math.floor(py.item())
        for cx, cy in itertools.product((left, left + 1), (top, top + 1)):
            if 0 <= cx < width and 0 <= cy < height:
                share = (1 - (px - cx).abs()) * (1 - (py - cy).abs())
                out[b, own, y, x] += weight[b, g, tap, y, x] * share * value[b, own, cy, cx]
    return out


def test_the_operator_and_its_gradients_match_a_naive_version():
    torch.manual_seed(0)
    shapes = (2, 4, 3, 4), (2, 2, 9, 3, 4, 2), (2, 2, 9, 3, 4)
    inputs = [(1.5 * torch.randn(shape, dtype=torch.float64)).requires_grad_() for shape in shapes]
    probe = torch.randn(shapes[0], dtype=torch.float64)

    fast, slow = deform_sample(*inputs), naive(*inputs)

    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(torch.autograd.grad(fast, inputs, probe), torch.autograd.grad(slow, inputs, probe))


def test_without_offsets_it_is_a_depthwise_convolution():
    value, kernel = torch.randn(1, 2, 5, 6), torch.randn(2, 9)
    weight = kernel[None, :, :, None, None].expand(1, 2, 9, 5, 6)

    result = deform_sample(value, torch.zeros(1, 2, 9, 5, 6, 2), weight)

    torch.testing.assert_close(result, F.conv2d(value, kernel.view(2, 1, 3, 3), padding=1, groups=2))


def test_the_layer_starts_as_a_mean_and_can_learn_where_to_look():
    layer, x = DCNv4(8, groups=2), torch.randn(1, 8, 6, 7)

    result = layer(x)
    result.square().sum().backward()

    torch.testing.assert_close(result, F.avg_pool2d(layer.value(x), 3, 1, 1))
    assert (layer.steer.bias.grad != 0).all()
