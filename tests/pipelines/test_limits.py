import pytest

from pipelines.errors import InputError
from pipelines.limits import default_limits, read_limits


def test_the_shipped_tolerances_are_the_papers():
    assert (default_limits().inter_ring_mm, default_limits().intra_ring_mm) == (15, 10)


def test_a_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "own.toml"
    path.write_text("inter_ring_mm = 8\n", encoding="utf-8-sig")
    assert read_limits(path) == default_limits().model_copy(update={"inter_ring_mm": 8})


@pytest.mark.parametrize(
    "content",
    [
        b"inter_mm = 8",
        b"inter_ring_mm = 0",
        b"inter_ring_mm = nan",
        b"inter_ring_mm = inf",
        b"inter_ring_mm = true",
        b"near_limit_share = 80",
        b"inter_ring_mm: 8",
        b"\xff\xfe8",
    ],
)
def test_a_limit_that_would_pass_everything_or_be_ignored_is_refused(tmp_path, content):
    path = tmp_path / "own.toml"
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"own\.toml does not hold usable limits"):
        read_limits(path)
