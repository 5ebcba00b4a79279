import pytest

from pipelines.errors import InputError
from pipelines.scan.designs import RingDesign, find_design

KEYS = "diameter_m = 6\nwidth_m = 1.5\nsegment_angles_deg = [24, 112, 112, 112]\n"


@pytest.mark.parametrize(
    "text",
    [KEYS, "\ufeff" + KEYS.replace("\n", "\r\n"), "[[design]]\n" + KEYS, "[design]\n" + KEYS, KEYS.replace("6", '"6"')],
)
def test_a_design_reads_as_people_write_it(tmp_path, text):
    (tmp_path / "ours.toml").write_bytes(text.encode())
    assert find_design(str(tmp_path / "ours.toml")) == RingDesign("ours", 6, 1.5, (24, 112, 112, 112))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "diameter_m: field required"),
        (KEYS + "key_taper = 5", "key_taper: unexpected"),
        (KEYS.replace("24", "42"), "add up to 378"),
        (KEYS.replace("6", "6000"), "in metres"),
        (f"[[design]]\n{KEYS}" * 2, "holds 2 designs"),
        ("diameter_m: 6", "line 1"),
    ],
)
def test_a_faulty_design_names_its_fault(tmp_path, text, cause):
    (tmp_path / "ours.toml").write_text(text)
    with pytest.raises(InputError, match=f"ours.toml is not a usable ring design .*{cause}"):
        find_design(str(tmp_path / "ours.toml"))


def test_an_unknown_name_lists_the_shipped_designs():
    with pytest.raises(InputError, match=r"Choose from 5\.5x1\.2-key22\.5"):
        find_design("metro")
