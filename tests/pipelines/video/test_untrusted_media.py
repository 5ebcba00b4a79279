"""A media file cannot send the decoder elsewhere, nor make it take memory without bound."""

import os
import socket
import struct
import zlib

import pytest

from pipelines.errors import InputError
from pipelines.video import read
from pipelines.video.pictures import read_picture
from pipelines.video.read import first_frame
from pipelines.video.result import VIDEO_SUFFIXES
from tests.builders import write_video

REFERRERS = {
    "concat": "ffconcat version 1.0\nfile '{target}'\n",
    "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n",
    "dash": (
        '<?xml version="1.0"?><MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" '
        'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period><AdaptationSet mimeType="video/mp4">'
        '<Representation id="1"><BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>'
    ),
    "sdp": "v=0\no=- 0 0 IN IP4 127.0.0.1\ns=x\nc=IN IP4 127.0.0.1\nt=0 0\nm=video {port} RTP/AVP 96\n",
}


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server.getsockname()[1]
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("text", REFERRERS.values(), ids=REFERRERS)
def test_a_list_of_other_media_is_refused_under_every_suffix(tmp_path, listener, text):
    other = write_video(tmp_path / "other.ts")
    os.utime(other, (0, 0))
    for target in ("other.ts", f"http://127.0.0.1:{listener}/other.ts"):
        for suffix in VIDEO_SUFFIXES:
            (path := tmp_path / f"a{suffix}").write_text(text.format(target=target, port=listener))
            with pytest.raises(InputError, match="cannot be opened as a video"):
                first_frame(path)
        with pytest.raises(InputError, match="cannot be read as a picture"):
            read_picture(path.rename(tmp_path / "a.jpg"))
    assert other.stat().st_atime == 0


def test_a_name_is_neither_an_address_nor_a_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "1.ts", size=(32, 32))
    for name in ("concat:1.ts", "%d.ts"):
        path = write_video(tmp_path / "new.ts").rename(tmp_path / name)
        assert first_frame(path.relative_to(tmp_path)).width == 96


@pytest.mark.parametrize("side", [14_000, 100_000])
def test_a_picture_is_refused_by_the_size_in_its_header(tmp_path, side):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(bytes(1000))
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    with pytest.raises(InputError, match="under 170 megapixels"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.webm", "libvpx-vp9")])
def test_frames_over_the_limit_are_refused(tmp_path, monkeypatch, name, codec):
    monkeypatch.setattr(read, "MOST_FRAME_PIXELS", 5000)
    with pytest.raises(InputError, match="8K or less"):
        first_frame(write_video(tmp_path / name, codec))
