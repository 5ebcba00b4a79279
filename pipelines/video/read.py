"""Opening a recording and decoding it, with a plain refusal where that fails."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from pipelines.errors import InputError
from pipelines.video.detect import Shot, reduced

# FFmpeg goes by content, not suffix: a playlist named .mp4 would otherwise have it open other files or addresses.
_SELF_CONTAINED = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf", "protocol_whitelist": "file"}
# Above 8K. The decoder is told too, since a stream may change its size on the way.
MOST_FRAME_PIXELS = 40_000_000
TICK_S = Fraction(1, 90_000)
# In a container's `comment` tag.
SIMULATED = "SIMULATED"


@dataclass
class Recording:
    """An open file's main video stream. Each of `packets` and `frames` reads it through, so use one, once."""

    container: InputContainer
    stream: VideoStream
    damaged_packets: int = 0

    @property
    def codec(self) -> str:
        return self.stream.codec_context.codec.canonical_name if self.stream.codec_context else "an unknown codec"

    @property
    def rate(self) -> Fraction:
        return self.stream.guessed_rate or Fraction(25)

    @property
    def stated_duration_s(self) -> float | None:
        """What the header says, which a cut file does not hold."""
        stream, tick_s = self.stream, self.stream.time_base or 0
        if self.container.format.name == "avi":
            return float(stream.frames * tick_s) or None  # FFmpeg shortens its duration to fit the file's size
        if stream.duration:
            return float(stream.duration * tick_s) or None
        # Matroska states when a stream ends, in a tag. The container's own end may be that of a longer sound track.
        if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
            end_s = 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3])
        else:
            end_s = (self.container.duration or 0) / av.time_base
        return max(end_s - float((stream.start_time or 0) * tick_s), 0) or None

    def packets(self) -> Iterator[av.Packet]:
        """Up to the end of the file, or to where it is cut or damaged."""
        try:
            for packet in self.container.demux(self.stream):
                if packet.is_corrupt:
                    self.damaged_packets += 1
                elif packet.size:
                    yield packet
        except (av.InvalidDataError, av.EOFError):
            self.damaged_packets += 1

    def frames(self) -> Iterator[VideoFrame]:
        """As stored, not yet upright. What does not decode is counted and passed over."""
        for packet in self.packets():
            yield from self._decode(packet)
        yield from self._decode(None)

    def timed_frames(self, wanted: Callable[[float], bool] = lambda _: True) -> Iterator[tuple[float, VideoFrame]]:
        """Rising seconds from the first frame: by presentation stamp, or a period on if that is absent or no later."""
        self.stream.thread_type = "AUTO"
        period_s = float(1 / self.rate)
        start_s, previous_s = None, -period_s
        for frame in self.frames():
            stamp_s = float(frame.pts * frame.time_base) if frame.pts is not None and frame.time_base else None
            start_s = stamp_s if start_s is None else start_s
            stamped_s = -np.inf if stamp_s is None or start_s is None else stamp_s - start_s
            previous_s = next_time_s(previous_s, stamped_s, period_s)
            if wanted(previous_s):
                yield previous_s, frame

    def _decode(self, packet: av.Packet | None) -> list[VideoFrame]:
        try:
            return self.stream.decode(packet)
        except av.FFmpegError:
            self.damaged_packets += 1
            return []


def next_time_s(previous_s: float, stamped_s: float, period_s: float) -> float:
    return stamped_s if stamped_s > previous_s + TICK_S else previous_s + period_s


@contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    bounded = {"max_pixels": str(MOST_FRAME_PIXELS)}
    try:
        container = av.open(
            str(path.absolute()),
            options=dict(bounded),
            container_options=dict(_SELF_CONTAINED),
            metadata_errors="replace",
        )
    except av.FFmpegError as fault:
        raise InputError(
            f"{path.name} cannot be opened as a video: it is empty, cut short or another kind of file. "
            "Copy it again, or convert it to H.264 in MP4."
        ) from fault
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, VideoStream):
            raise InputError(f"{path.name} holds no picture. Give the file that the camera recorded.")
        if decoder := stream.codec_context:
            decoder.options = bounded
            if decoder.width * decoder.height > MOST_FRAME_PIXELS:
                raise InputError(
                    f"{path.name} has frames of {decoder.width} x {decoder.height}, and the limit is "
                    f"{MOST_FRAME_PIXELS // 10**6} megapixels. Convert it to 8K or less."
                )
        yield Recording(container, stream)


def first_frame(path: Path) -> VideoFrame:
    """Proof that a file decodes. One that opens and yields nothing is refused, naming its codec."""
    with open_recording(path) as recording:
        frame = next(recording.frames(), None) if recording.stream.codec_context else None
        if frame is None:
            raise InputError(
                f"{path.name}: no frame could be decoded from its video, which is in {recording.codec}. "
                "Copy it again, or convert it to H.264 in MP4, at 8K or less."
            )
        return frame


def is_simulated(container: InputContainer) -> bool:
    """Matroska gives its tags in capitals."""
    return any(name.lower() == "comment" and text == SIMULATED for name, text in container.metadata.items())


def quarter_turns(frame: VideoFrame) -> int:
    """How many quarter turns anticlockwise make the frame upright."""
    return round(frame.rotation / 90) % 4


def upright_size(frame: VideoFrame) -> tuple[int, int]:
    return (frame.height, frame.width) if quarter_turns(frame) % 2 else (frame.width, frame.height)


def upright(frame: VideoFrame, size: tuple[int, int]) -> np.ndarray:
    """uint8 RGB, with `size` as its width and height."""
    turns = quarter_turns(frame)
    width, height = size[::-1] if turns % 2 else size
    picture = frame.reformat(width, height, format="rgb24", threads=1).to_ndarray()
    return np.ascontiguousarray(np.rot90(picture, turns), np.uint8)


def shot_of(frame: VideoFrame, time_s: float) -> Shot:
    size = upright_size(frame)
    return Shot(time_s, upright(frame, reduced(size)), size)
