"""What users have stored must open in every later version. Add to these; never change them."""

from pipelines.chainage import Anchor
from pipelines.request import Options
from pipelines.store.digests import digest_of_values
from pipelines.store.schema import MIGRATIONS

FORMAT_1_OPTIONS = """{
    "scan": {"reverse": true, "units": "mm", "up": "y", "design": {
        "name": "own", "diameter_m": 5.5, "width_m": 1.2, "segment_angles_deg": [30, 165, 165], "key_taper_deg": null}},
    "anchor": {"start_chainage_m": 12345.6, "first_ring": 312},
    "limits": {"inter_ring_mm": 8.0, "intra_ring_mm": 6.0, "near_limit_share": 0.8, "ovality_permille": 12.0}
}"""


def test_released_migrations_are_unchanged():
    assert digest_of_values(MIGRATIONS[0]) == "a8e88264f17c7e6131895c625509a854"


def test_options_stored_in_format_1_are_read():
    options = Options.model_validate_json(FORMAT_1_OPTIONS)
    assert (options.anchor, options.limits.inter_ring_mm) == (Anchor(12345.6, 312), 8)
    assert (options.scan.reverse, options.scan.design.segment_angles_deg) == (True, (30, 165, 165))
