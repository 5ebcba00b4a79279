"""A live camera: its newest frame and nothing older, with deadlines, and a reconnect whenever the stream ends."""

import math
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import av
import cv2
from av.video.frame import VideoFrame

from pipelines.errors import InputError
from pipelines.video.read import is_simulated

CONNECT_WITHIN_S = 5.0
# A stream that sends nothing for this long has stalled, and is opened again.
READ_WITHIN_S = 3.0
# Nothing decodes before a key frame, and cameras that save bandwidth send few.
FIRST_PICTURE_WITHIN_S = 15.0
RECONNECT_AFTER_S = 0.5

_RTSP = {"format_whitelist": "rtsp", "protocol_whitelist": "tcp,tls,rtp", "rtsp_transport": "tcp"}
# Formats that hold their own pictures. A playlist would have the decoder open whatever addresses it lists.
_HTTP = {
    "format_whitelist": "mpjpeg,mjpeg,jpeg_pipe,mpegts,matroska,mov,flv",
    "protocol_whitelist": "http,https,tcp,tls",
}
_SCHEMES = {"rtsp": _RTSP, "rtsps": _RTSP, "http": _HTTP, "https": _HTTP}
# FFmpeg would otherwise study five seconds of the stream before giving its first frame.
_PROMPT = {"analyzeduration": "200000", "fpsprobesize": "0", "tls_verify": "1"}


@dataclass(frozen=True)
class Address:
    """`name` may be shown and stored. `secret` is the whole address, which may hold a password, and never is."""

    name: str
    secret: str = field(repr=False)

    @classmethod
    def parse(cls, text: str) -> "Address":
        text = text.strip()
        if (index := text.removeprefix("/dev/video")).isdecimal():
            return cls(f"camera {index}", index)
        with suppress(ValueError):
            parts = urlsplit(text)
            # An @ after the host means that a / ? or # in the password has cut the address in the wrong place.
            if parts.scheme in _SCHEMES and parts.hostname and "@" not in parts.path + parts.query + parts.fragment:
                # Without the path and query: some cameras take their password there.
                host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
                return cls(f"{parts.scheme}://{host}" + f":{parts.port}" * bool(parts.port), parts.geturl())
        raise InputError(
            "That is not a camera's address. Give rtsp://HOST/PATH, http://HOST/PATH or a local camera's number, "
            "with any / ? # or @ in a password written as %2F %3F %23 or %40."
        )


@dataclass(frozen=True, eq=False)
class Arrival:
    """`at_s` is on the clock of `time.monotonic`."""

    frame: VideoFrame
    at_s: float


class Camera:
    """Decodes on a thread of its own while it is open, so that a slow reader skips frames and never lags."""

    demo = False

    def __init__(self, address: Address) -> None:
        self.address = address
        self.simulated = self.connected = False
        # Why the stream last failed, in words that hold no part of the address.
        self.fault = "no picture came"
        self._newest: Arrival | None = None
        self._changed = threading.Condition()
        self._closing, self._reconnecting = threading.Event(), threading.Event()

    @contextmanager
    def opened(self) -> Iterator["Camera"]:
        reader = threading.Thread(target=self._read, daemon=True)
        reader.start()
        try:
            yield self
        finally:
            self._closing.set()
            reader.join(CONNECT_WITHIN_S + READ_WITHIN_S)

    def take(self, within_s: float) -> Arrival | None:
        """The newest frame that has not been taken, waiting for one if need be."""
        with self._changed:
            self._changed.wait_for(lambda: self._newest, within_s)
            newest, self._newest = self._newest, None
            return newest

    def reconnect(self) -> None:
        self._reconnecting.set()

    def _read(self) -> None:
        while not self._closing.is_set():
            self._reconnecting.clear()
            try:
                self._pass_on(self._local() if self.address.secret.isdecimal() else self._remote())
            except av.FFmpegError as fault:
                # Not the exception's text, which quotes the address.
                self.fault = "it did not answer in time" if isinstance(fault, av.ExitError) else str(fault.strerror)
            except Exception as fault:
                # Left to end the thread, it would be printed whole, and the camera would never be tried again.
                self.fault = f"its stream could not be read ({type(fault).__name__})"
            self.connected = False
            self._closing.wait(RECONNECT_AFTER_S)

    def _pass_on(self, frames: Iterator[VideoFrame]) -> None:
        previous_s = math.inf
        for frame in frames:
            now_s = time.monotonic()
            # At its deadline FFmpeg gives up the frame that it held back, which is as old as the stall.
            if now_s - previous_s >= READ_WITHIN_S or self._closing.is_set() or self._reconnecting.is_set():
                return
            previous_s = now_s
            self._offer(frame)

    def _offer(self, frame: VideoFrame) -> None:
        with self._changed:
            self._newest, self.connected = Arrival(frame, time.monotonic()), True
            self._changed.notify()

    def _remote(self) -> Iterator[VideoFrame]:
        options = _SCHEMES[urlsplit(self.address.secret).scheme] | _PROMPT
        if trusted := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = trusted
        deadlines_s = CONNECT_WITHIN_S, READ_WITHIN_S
        with av.open(
            self.address.secret, container_options=options, timeout=deadlines_s, metadata_errors="replace"
        ) as stream:
            self.simulated = self.simulated or is_simulated(stream)
            video = next((own for own in stream.streams.video if own.codec_context), None)
            due_s = time.monotonic() + FIRST_PICTURE_WITHIN_S
            # Every stream's packets: FFmpeg's deadline is no guard against one that goes on with sound, or with junk.
            for packet in stream.demux() if video else ():
                if video and packet.stream_index == video.index and packet.size and not packet.is_corrupt:
                    with suppress(av.FFmpegError):
                        for frame in video.decode(packet):
                            due_s = time.monotonic() + READ_WITHIN_S
                            yield frame
                if time.monotonic() > due_s or self._closing.is_set():
                    self.fault = "it sends nothing that decodes as a picture"
                    return

    def _local(self) -> Iterator[VideoFrame]:
        """Through OpenCV, since PyAV's wheels are built without capture devices."""
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        device = cv2.VideoCapture(int(self.address.secret))
        try:
            while (picture := device.read()[1]) is not None:
                yield VideoFrame.from_ndarray(picture.astype("uint8", copy=False), format="bgr24")
        finally:
            device.release()
