import cv2
import numpy as np
import pytest
from PIL import Image

from pipelines.errors import InputError
from pipelines.video.pictures import read_picture
from pipelines.video.usable import unusable
from tests.footage import corridor

RAMP = np.tile(np.linspace(0, 1, 64), (48, 1))
REDDISH = np.dstack([RAMP, RAMP / 2, RAMP / 4])


def noisy(level, sigma=8):
    return np.random.default_rng(0).normal(level, sigma, (480, 640, 3)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(("bits", "kind"), [(8, np.uint8), (12, np.uint16), (16, np.uint16)])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_any_depth_is_scaled_and_not_clipped(tmp_path, suffix, bits, kind, channels):
    stored = {1: RAMP, 3: REDDISH[..., ::-1], 4: np.dstack([REDDISH[..., ::-1], np.ones_like(RAMP)])}[channels]
    path = tmp_path / f"照片{suffix}"
    path.write_bytes(cv2.imencode(suffix, (stored * (2**bits - 1)).round().astype(kind))[1].tobytes())
    expected = np.dstack([RAMP] * 3) if channels == 1 else REDDISH
    np.testing.assert_allclose(read_picture(path), 255 * expected, atol=1)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1)])
def test_exif_rotation_is_applied_once(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray((255 * REDDISH).astype(np.uint8)).save(tmp_path / f"a{suffix}", exif=exif)
    np.testing.assert_allclose(read_picture(tmp_path / f"a{suffix}"), np.rot90(255 * REDDISH, turns), atol=12)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_picture_is_refused_and_not_filled_with_grey(tmp_path, suffix, kept, capfd):
    content = cv2.imencode(suffix, noisy(100))[1].tobytes()
    (tmp_path / f"cut{suffix}").write_bytes(content[: int(kept * len(content))])
    with pytest.raises(InputError, match=f"cut{suffix} cannot be read"):
        read_picture(tmp_path / f"cut{suffix}")
    assert capfd.readouterr().err == ""


def with_clock(picture):
    return cv2.putText(picture, "2031-04-05 06:07:08", (10, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 2)


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (noisy(0, 0), "black"),
        (noisy(12), "black"),
        (with_clock(noisy(16, 0)), "black"),
        (noisy(255, 0), "washed_out"),
        ((238 + 17 * REDDISH).astype(np.uint8), "washed_out"),
        (noisy(128), "blank"),
    ],
)
def test_a_picture_that_shows_nothing_is_unusable(picture, reason):
    assert unusable(picture) == reason


def test_a_dark_picture_that_shows_something_is_usable():
    assert unusable(corridor(fire=False)[0] // 5) is None
