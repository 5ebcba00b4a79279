import pytest

from pipelines.chainage import parse_chainage
from pipelines.limits import read_limits
from pipelines.scan.designs import read_design
from pipelines.typed import read_toml


def test_settings_are_read_as_people_paste_and_type_them(tmp_path):
    (path := tmp_path / "Line 2.toml").write_bytes("\ufeffinter_ring_mm\u00a0=\u300012.5\r\n".encode())
    assert read_limits(path).inter_ring_mm == 12.5
    path.write_bytes('name = ""\ndiameter_m =\u00a05.5\nwidth_m = 1\nsegment_angles_deg = [120, 120, 120]'.encode())
    assert (read_design(path).name, read_design(path).diameter_m) == ("Line 2", 5.5)
    assert parse_chainage("K12\uff0b345\uff0e5") == 12345.5


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\r"), ("utf-16-le", "\r\n"), ("utf-16-be", "\n")])
def test_odd_spaces_stay_only_within_quotes_however_the_file_is_saved(tmp_path, encoding, end):
    lines = ["\ufeff# Ana's", "a\u3000=\u00a0'一\u3000号'\u202f", 'b = ["\\"\u00a0",\u00a0"c"]']
    (path := tmp_path / "own.toml").write_bytes(end.join(lines).encode(encoding))
    assert read_toml(path) == {"a": "一\u3000号", "b": ['"\u00a0', "c"]}
