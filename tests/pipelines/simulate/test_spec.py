from dataclasses import asdict
from typing import get_args

import pytest

from pipelines.errors import InputError
from pipelines.scan.designs import shipped_designs
from pipelines.simulate import spec as specs
from pipelines.simulate.spec import random_spec


@pytest.mark.parametrize("first", [0, 5, 31, 110, 263, 470])
def test_any_24_seeds_cover_every_variation(first):
    drawn = [random_spec(seed) for seed in range(first, first + 24)]
    lined = [spec for spec in drawn if spec.segmented]
    assert {spec.section for spec in drawn if not spec.segmented} == set(get_args(specs.Section))
    for name, choices in {
        "scanner": specs.Scanner,
        "key_layout": specs.KeyLayout,
        "key_direction": specs.KeyDirection,
        "inter_groove": specs.Groove,
        "intra_groove": specs.Groove,
        "intensity": specs.Intensity,
    }.items():
        assert {getattr(spec, name) for spec in lined} == set(get_args(choices))
    assert {spec.design for spec in lined} > set(shipped_designs())
    assert min(spec.design.diameter_m for spec in lined) <= 5
    assert max(spec.design.diameter_m for spec in lined) >= 9
    assert {spec.pockets for spec in lined} == {"both", "one"}
    assert {spec.grouted_share for spec in lined} > {0, 1}
    assert any(spec.hidden_joint for spec in lined)
    assert max(spec.pitch_variation for spec in lined) > 0.06
    assert max(abs(spec.curvature_per_m) for spec in lined) > 1 / 400


def test_an_override_leaves_the_other_draws_alone():
    changes = {"length_m": 30.0, "design": shipped_designs()[2], "noise_mm": 0.0}
    drawn, changed = asdict(random_spec(4)), asdict(random_spec(4, groove="line", **changes))
    assert {name for name in drawn if drawn[name] != changed[name]} == {*changes, "inter_groove", "intra_groove"}


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ({"length_m": 0}, "length_m"),
        ({"spacing_mm": float("nan")}, "spacing_mm"),
        ({"scanner": "drone"}, "trolley, tripod"),
        ({"design": "no-such-design"}, "no-such-design"),
    ],
)
def test_a_bad_override_is_named(override, named):
    with pytest.raises(InputError, match=named):
        random_spec(1, **override)
