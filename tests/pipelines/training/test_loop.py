import pytest
import torch
from torch import nn

from pipelines.errors import InputError, TunnelscopeError
from pipelines.training.loop import CHECKPOINT, Plan, rate_factor, train
from pipelines.training.optimiser import orthogonalised


def fit(folder, steps=40, stop_at=None, identity="line", scale=1.0, rate_scales=None):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(2, 8), nn.BatchNorm1d(8), nn.Dropout(0.05), nn.Linear(8, 1))
    reports = []

    def batch_loss(rng):
        x = torch.from_numpy(rng.normal(size=(32, 2))).float()
        return scale * (network(x) - x.sum(dim=1, keepdim=True)).square().mean()

    def on_checkpoint(report):
        reports.append(report)
        if report.step == stop_at:
            raise KeyboardInterrupt

    plan = Plan(steps, learning_rate=0.05, checkpoint_s=0)
    train(network, batch_loss, plan, folder, identity=identity, on_checkpoint=on_checkpoint, rate_scales=rate_scales)
    return network, reports


def test_a_stopped_run_ends_exactly_where_an_unbroken_one_does(tmp_path):
    whole, reports = fit(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "broken", stop_at=17)

    resumed, later = fit(tmp_path / "broken")

    assert reports[-1].loss < reports[0].loss / 5
    assert later == reports[17:]
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), atol=0, rtol=0)


def test_a_finished_run_is_reported_and_not_repeated_but_can_be_made_longer(tmp_path):
    _, first = fit(tmp_path, steps=5)

    assert fit(tmp_path, steps=5)[1] == first[-1:]
    assert [report.step for report in fit(tmp_path, steps=7)[1]] == [6, 7]


def test_a_rate_scale_reaches_only_its_own_parameters(tmp_path):
    short, long = (fit(tmp_path / str(steps), steps, rate_scales={"0.": 0.0})[0] for steps in (1, 5))

    assert torch.equal(short[0].weight, long[0].weight)
    assert not torch.equal(short[3].weight, long[3].weight)


def test_the_rate_rises_holds_and_falls():
    assert [rate_factor(step, 1000) for step in (0, 99, 600, 800, 999)] == pytest.approx([0.01, 1, 1, 0.5, 0.0025])


def test_another_networks_checkpoint_and_a_damaged_one_are_refused(tmp_path):
    fit(tmp_path, steps=2)
    with pytest.raises(InputError, match="another network"):
        fit(tmp_path, identity="curve")
    (tmp_path / CHECKPOINT).write_bytes(b"cut short")
    with pytest.raises(InputError, match=f"{CHECKPOINT} is damaged"):
        fit(tmp_path)


def test_a_run_that_diverges_stops_before_it_saves(tmp_path):
    with pytest.raises(TunnelscopeError, match="diverged"):
        fit(tmp_path, scale=float("nan"))
    assert not (tmp_path / CHECKPOINT).exists()


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muon_evens_out_an_update_and_keeps_its_direction(shape):
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    uneven = left * torch.logspace(0, -2, 6) @ right

    evened = left.T @ orthogonalised(uneven).float() @ right.T

    assert ((evened.diag() > 0.6) & (evened.diag() < 1.3)).all()
