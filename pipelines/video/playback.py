"""A copy of a recording that browsers play: repacked where they know its codec, otherwise encoded again."""

from collections.abc import Callable, Iterator
from pathlib import Path

import av
from av.container import OutputContainer
from av.video.frame import VideoFrame

from pipelines.errors import InputError
from pipelines.video.read import (
    TICK_S,
    Recording,
    first_frame,
    is_simulated,
    open_recording,
    quarter_turns,
    upright,
    upright_size,
)
from pipelines.video.result import Playback, VideoSummary

PLAYABLE_CODECS = {"h264": "video.mp4", "vp8": "video.webm", "vp9": "video.webm"}
PLAYABLE_PIXELS = ("yuv420p", "yuvj420p")
# The copy is for looking at in a panel, and encoding 4K takes four times as long.
LONGEST_SIDE_PX = 1920
# Containers round their stated length, and a variable frame rate leaves the last frame's unknown.
CUT_SHORT_S = 1.0


def prepare_playback(path: Path, out: Path, progress: Callable[[float, str], None] = lambda *_: None) -> Playback:
    """Write the copy, without sound, and its summary into the empty folder `out`."""
    frame = first_frame(path)
    turns = quarter_turns(frame)
    width, height = upright_size(frame)
    with open_recording(path) as recording:
        # AVI has no presentation times, so only decoding puts its frames in order.
        timed = recording.container.format.name != "avi"
        repack = recording.codec in PLAYABLE_CODECS and frame.format.name in PLAYABLE_PIXELS and timed and not turns
        playable = PLAYABLE_CODECS[recording.codec if repack else "h264"]
        stated_s, duration_s = recording.stated_duration_s, 0.0
        try:
            with av.open(str(out / playable), "w", container_options={"movflags": "+faststart"}) as copy:
                for end_s in _repack(recording, copy) if repack else _encode(recording, copy, width, height):
                    duration_s = max(duration_s, end_s)
                    progress(min(duration_s / stated_s, 1) if stated_s else 0, f"Making {path.name} playable")
        except (av.InvalidDataError, av.ArgumentError) as fault:
            raise InputError(
                f"{path.name} could not be made playable: {fault.strerror}. Convert it to H.264 in MP4."
            ) from fault
        missing_s = stated_s - duration_s if stated_s and duration_s < stated_s - CUT_SHORT_S else 0.0
        summary = VideoSummary(
            codec=recording.codec,
            width=width,
            height=height,
            duration_s=round(duration_s, 3),
            missing_s=round(missing_s, 3),
            simulated=is_simulated(recording.container),
            transcoded=not repack,
            playable=playable,
            notes=_notes(duration_s, missing_s, recording.damaged_packets),
        )
    (out / "summary.json").write_text(summary.model_dump_json(), encoding="utf-8")
    return Playback(out)


def _repack(recording: Recording, copy: OutputContainer) -> Iterator[float]:
    """Yields the time at which each packet's picture ends."""
    stream = copy.add_stream_from_template(recording.stream)
    start = recording.stream.start_time or 0
    for packet in recording.packets():
        if packet.pts is None:
            recording.damaged_packets += 1
            continue
        packet.pts -= start
        if packet.dts is not None:
            packet.dts -= start
        end_s = float((packet.pts + (packet.duration or 0)) * packet.time_base)
        packet.stream = stream
        copy.mux(packet)
        yield end_s


def _encode(recording: Recording, copy: OutputContainer, width: int, height: int) -> Iterator[float]:
    """Yields the time at which each frame ends. The turn goes into the pixels, and the copy carries no rotation."""
    rate = recording.rate
    stream = copy.add_stream("libx264", rate=rate, options={"preset": "veryfast", "crf": "21"})
    scale = min(1, LONGEST_SIDE_PX / max(width, height))
    # 4:2:0 needs even sides.
    stream.width, stream.height = (max(2, round(side * scale / 2) * 2) for side in (width, height))
    stream.pix_fmt = "yuv420p"
    stream.codec_context.time_base = TICK_S
    for time_s, frame in recording.timed_frames():
        picture = VideoFrame.from_ndarray(upright(frame, (stream.width, stream.height)), format="rgb24")
        picture.pts, picture.time_base = round(time_s / TICK_S), TICK_S
        copy.mux(stream.encode(picture))
        yield time_s + float(1 / rate)
    copy.mux(stream.encode(None))


def _notes(duration_s: float, missing_s: float, damaged_packets: int) -> tuple[str, ...]:
    if missing_s:
        return (f"The recording is cut short: {duration_s:.1f} s of {duration_s + missing_s:.1f} s could be read.",)
    if damaged_packets:
        return (f"Damaged frames were left out of the recording ({damaged_packets:,}).",)
    return ()
