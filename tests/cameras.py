"""Cameras on loopback that speak RTSP with H.264, or MJPEG over HTTP, and can be made to fail."""

import base64
import re
import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av

from pipelines.video.pictures import as_jpeg

USER, PASSWORD = "admin", "Sesame-4711"
SDP = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\ni=SIMULATED\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
SDP += "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
RTP_PAYLOAD_BYTES = 1400


class Camera(socketserver.ThreadingTCPServer):
    """Plays the chosen one of its clips in a loop. They are encoded beforehand, as a camera has its own chip."""

    daemon_threads = True

    def __init__(self, scheme, clips, fps, simulated):
        super().__init__(("127.0.0.1", 0), _Rtsp if scheme == "rtsp" else _Mjpeg)
        self.address = f"{scheme}://127.0.0.1:{self.server_address[1]}"
        self.url = self.address.replace("//", f"//{USER}:{PASSWORD}@") + "/stream"
        self.clips = {
            name: _h264(clip, fps) if scheme == "rtsp" else [*map(as_jpeg, clip)] for name, clip in clips.items()
        }
        self.fps, self.connections = fps, 0
        # Only RTSP can say so.
        self.sdp = SDP if simulated else SDP.replace("i=SIMULATED\r\n", "")
        # A clip's name, "stall" to send nothing, "junk" to send no picture, or "drop" to hang up on every caller.
        self.showing = next(iter(clips))
        # When each clip's first frame was last sent, on the clock of time.monotonic.
        self.began_s = {}

    def frames(self):
        self.connections += 1
        shown, number, due_s = None, 0, time.monotonic()
        while (name := self.showing) != "drop":
            if name != shown:
                shown, number, self.began_s[name] = name, 0, time.monotonic()
            if name == "junk":
                yield b"\x0c" + b"\xff" * 2000
            elif name != "stall":
                yield self.clips[name][number % len(self.clips[name])]
            number, due_s = number + 1, due_s + 1 / self.fps
            time.sleep(max(due_s - time.monotonic(), 0))


@contextmanager
def camera(scheme, clips, fps=10, simulated=True):
    with Camera(scheme, clips, fps, simulated) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.showing = "drop"
            server.shutdown()


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            while request := "".join(iter(lambda: self.rfile.readline().decode().removeprefix("\r\n"), "")):
                if base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode() not in request:
                    self.reply(
                        request, "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"', "Content-Length: 0"
                    )
                elif self.answer(request):
                    return


class _Mjpeg(_Handler):
    def reply(self, request, status, *headers):
        self.wfile.write("\r\n".join((f"HTTP/1.1 {status}", *headers, "", "")).encode())

    def answer(self, request):
        self.reply(request, "200 OK", "Content-Type: multipart/x-mixed-replace;boundary=frame")
        for jpeg in self.server.frames():
            self.wfile.write(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
            )
        return True


class _Rtsp(_Handler):
    def reply(self, request, status, *headers, body=""):
        sequence = re.search(r"CSeq: \d+", request)[0]
        self.wfile.write("\r\n".join((f"RTSP/1.0 {status}", sequence, "Session: 1", *headers, "", body)).encode())

    def answer(self, request):
        method = request.split()[0]
        if method == "DESCRIBE":
            sdp = self.server.sdp
            self.reply(request, "200 OK", "Content-Type: application/sdp", f"Content-Length: {len(sdp)}", body=sdp)
        else:
            self.reply(request, "200 OK", *["Transport: RTP/AVP/TCP;unicast;interleaved=0-1"] * (method == "SETUP"))
        if method != "PLAY":
            return False
        sequence = 0
        for number, frame in enumerate(self.server.frames()):
            payloads, packets = list(_rtp_payloads(frame)), []
            for position, payload in enumerate(payloads, 1):
                sequence, last = (sequence + 1) % 65536, position == len(payloads)
                header = struct.pack("!BBHII", 0x80, 96 | last << 7, sequence, number * 90_000 // self.server.fps, 1)
                packets.append(struct.pack("!cBH", b"$", 0, len(header) + len(payload)) + header + payload)
            self.wfile.write(b"".join(packets))
        return True


def _h264(pictures, fps):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.height, encoder.width, _ = pictures[0].shape
    encoder.pix_fmt, encoder.time_base, encoder.framerate = "yuv420p", Fraction(1, fps), Fraction(fps)
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "crf": "21", "g": str(fps)}
    packets = []
    for number, picture in enumerate(pictures):
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
        frame.pts = number
        packets += map(bytes, encoder.encode(frame))
    return packets


def _rtp_payloads(frame):
    """RFC 6184: a unit as it is, or in fragments."""
    for unit in filter(None, re.split(b"\x00?\x00\x00\x01", frame)):
        starts = range(1, len(unit), RTP_PAYLOAD_BYTES)
        if len(starts) <= 1:
            yield unit
            continue
        for start in starts:
            marks = (start == starts[0]) << 7 | (start == starts[-1]) << 6
            yield bytes((unit[0] & 0xE0 | 28, marks | unit[0] & 0x1F)) + unit[start : start + RTP_PAYLOAD_BYTES]
