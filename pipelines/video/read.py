"""Opening a recording and decoding it, with a plain refusal where that fails."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from pipelines.errors import InputError

# FFmpeg goes by content, not suffix: a playlist named .mp4 would otherwise have it open other files or addresses.
_SELF_CONTAINED = {"format_whitelist": "mov,matroska,avi,mpegts", "protocol_whitelist": "file"}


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

    def _decode(self, packet: av.Packet | None) -> list[VideoFrame]:
        try:
            return self.stream.decode(packet)
        except av.FFmpegError:
            self.damaged_packets += 1
            return []


@contextmanager
def open_recording(path: Path) -> Iterator[Recording]:
    try:
        container = av.open(str(path.absolute()), container_options=dict(_SELF_CONTAINED), metadata_errors="replace")
    except av.FFmpegError as fault:
        raise InputError(
            f"{path.name} cannot be opened as a video: it is empty, cut short or another kind of file. "
            "Copy it again, or convert it to H.264 in MP4."
        ) from fault
    with container:
        stream = container.streams.best("video")
        if not isinstance(stream, VideoStream):
            raise InputError(f"{path.name} holds no picture. Give the file that the camera recorded.")
        yield Recording(container, stream)


def first_frame(path: Path) -> VideoFrame:
    """Proof that a file decodes. One that opens and yields nothing is refused, naming its codec."""
    with open_recording(path) as recording:
        frame = next(recording.frames(), None) if recording.stream.codec_context else None
        if frame is None:
            raise InputError(
                f"{path.name}: no frame could be decoded from its video, which is in {recording.codec}. "
                "Copy it again, or convert it to H.264 in MP4."
            )
        return frame


def quarter_turns(frame: VideoFrame) -> int:
    """How many quarter turns anticlockwise make the frame upright."""
    return round(frame.rotation / 90) % 4
