import av
import numpy as np
import pytest

from pipelines.errors import InputError
from pipelines.video.playback import prepare_playback
from tests.builders import write_video


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


def decoded(playback):
    with av.open(str(playback.file())) as container:
        return container.streams.video[0].codec_context.name, list(container.decode(video=0))


def red_corner(frame):
    picture = frame.to_ndarray(format="rgb24").astype(int)
    corners = {"top left": (4, 4), "top right": (4, -5), "bottom left": (-5, 4), "bottom right": (-5, -5)}
    (corner,) = (name for name, place in corners.items() if picture[place][0] > 200 and picture[place][2] < 60)
    return corner


@pytest.mark.parametrize(
    ("name", "source", "codec", "transcoded"),
    [
        ("a.mp4", {}, "h264", False),
        ("a.mkv", {}, "h264", False),
        ("a.ts", {}, "h264", False),
        ("a.webm", {"codec": "libvpx-vp9"}, "vp9", False),
        ("a.webm", {"codec": "libvpx"}, "vp8", False),
        ("a.flv", {}, "h264", False),
        ("a.avi", {}, "h264", True),
        ("a.mpg", {}, "h264", True),
        ("a.wmv", {"codec": "wmv2"}, "h264", True),
        ("a.mp4", {"codec": "libx265"}, "h264", True),
        ("a.mp4", {"codec": "mpeg4"}, "h264", True),
        ("a.mp4", {"pixels": "yuv444p"}, "h264", True),
        ("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p", "size": (97, 65)}, "h264", True),
    ],
)
def test_every_frame_comes_out_in_a_form_that_browsers_play(tmp_path, out, name, source, codec, transcoded):
    playback = prepare_playback(write_video(tmp_path / name, **source), out)
    found, frames = decoded(playback)
    assert (found, playback.summary().transcoded, playback.summary().notes) == (codec, transcoded, ())
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 10, abs=0.002)
    assert (frames[0].format.name, red_corner(frames[0])) == ("yuv420p", "top left")


@pytest.mark.parametrize(
    ("rotation", "size", "corner"),
    [(90, (64, 96), "bottom left"), (180, (96, 64), "bottom right"), (-90, (64, 96), "top right")],
)
def test_rotation_is_applied_once(tmp_path, out, rotation, size, corner):
    playback = prepare_playback(write_video(tmp_path / "a.mp4", rotation=rotation), out)
    frame = decoded(playback)[1][0]
    assert ((frame.width, frame.height), red_corner(frame), frame.rotation) == (size, corner, 0)
    assert (playback.summary().width, playback.summary().height) == size


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_a_variable_frame_rate_keeps_its_times_from_zero(tmp_path, out, codec):
    playback = prepare_playback(write_video(tmp_path / "a.mkv", codec, times_s=[5, 5.1, 5.7, 5.8, 7]), out)
    assert [frame.time for frame in decoded(playback)[1]] == pytest.approx([0, 0.1, 0.7, 0.8, 2], abs=0.002)
    assert playback.summary().notes == ()


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.avi"])
def test_a_recording_cut_short_says_so(tmp_path, out, name):
    path = write_video(tmp_path / name, times_s=np.arange(100) / 10, options={"movflags": "+faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    summary = prepare_playback(path, out).summary()
    assert 1 < summary.duration_s < 7
    assert "cut short" in summary.notes[0]


@pytest.mark.parametrize("keep", [0, 0.5])
def test_an_mp4_without_its_index_is_refused_by_name(tmp_path, out, keep):
    path = write_video(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes()[: int(keep * path.stat().st_size)])
    with pytest.raises(InputError, match=r"a\.mp4 cannot be opened as a video"):
        prepare_playback(path, out)


def test_a_file_that_opens_and_yields_no_frame_is_refused_naming_its_codec(tmp_path, out):
    path = write_video(tmp_path / "a.avi", "mpeg4")
    path.write_bytes(path.read_bytes().replace(b"FMP4", b"VP80"))
    with pytest.raises(InputError, match=r"a\.avi: no frame could be decoded .* vp8"):
        prepare_playback(path, out)
