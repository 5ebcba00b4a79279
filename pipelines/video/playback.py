"""A copy of a recording that browsers play: repacked where they know its codec, otherwise encoded again."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import chain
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
from pipelines.work import Progress

PLAYABLE_CODECS = {"h264": "video.mp4", "vp8": "video.webm", "vp9": "video.webm"}
PLAYABLE_PIXELS = ("yuv420p", "yuvj420p")
# The copy is for looking at in a panel, and encoding 4K takes four times as long.
LONGEST_SIDE_PX = 1920
# Containers round their stated length, and a variable frame rate leaves the last frame's unknown.
CUT_SHORT_S = 1.0
# A bag's other topics start and stop within this of its camera.
STOPPED_EARLY_S = 3.0


def prepare_playback(path: Path, out: Path, progress: Progress = lambda *_: None) -> Playback:
    """Write the copy, without sound, and its summary into the empty folder `out`."""
    frame = first_frame(path)
    width, height = upright_size(frame)
    with open_recording(path) as recording:
        # These lack presentation times, so only decoding puts their frames in order.
        timed = recording.container.format.name not in ("avi", "mpeg", "asf")
        known = recording.codec in PLAYABLE_CODECS and frame.format.name in PLAYABLE_PIXELS
        repack = known and timed and not quarter_turns(frame)
        playable, stated_s = PLAYABLE_CODECS[recording.codec if repack else "h264"], recording.stated_duration_s
        with _copy(path, out / playable) as copy:
            frames = recording.timed_frames()
            ends_s = _repack(recording, copy) if repack else _encode(frames, recording.rate, copy, width, height)
            duration_s = _last(ends_s, stated_s, path, progress)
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
    return _stored(summary, out)


def prepare_bag_playback(
    path: Path, camera: str, topics: Sequence[str], out: Path, progress: Progress = lambda *_: None
) -> Playback:
    """The same for one camera of a bag, with its odometry: that among `topics`, or else the likeliest."""
    from pipelines.video.bags.recording import BagRecording

    recording, playable = BagRecording.open(path, camera), PLAYABLE_CODECS["h264"]
    frames = recording.timed_frames()
    if (first := next(frames, None)) is None:
        raise InputError(f"{path.name}: no frame could be decoded from its camera. Copy it again.")
    (width, height), stated_s = upright_size(first[1]), recording.stated_duration_s
    with _copy(path, out / playable) as copy:
        ends_s = _encode(chain([first], frames), recording.rate, copy, width, height)
        duration_s = _last(ends_s, stated_s, path, progress)
    missing_s = stated_s - duration_s if stated_s and duration_s < stated_s - STOPPED_EARLY_S else 0.0
    notes = _notes(duration_s, 0, recording.damaged_packets)
    if not recording.bag.whole:
        # A bag seldom says how long it should have been, and its end must still show as not analysed.
        missing_s = max((stated_s or 0) - duration_s, CUT_SHORT_S)
        notes = (f"The bag is cut short or lacks a file: {duration_s:.1f} s could be read, and the rest is unknown.",)
    elif missing_s:
        notes = (f"The camera's pictures end {missing_s:.1f} s before the bag does.", *notes)
    if (late_s := ((recording.start_ns or 0) - recording.bag.start_ns) / 1e9) > STOPPED_EARLY_S:
        notes += (f"The camera's pictures begin {late_s:,.1f} s after the bag does. Nothing was seen before them.",)
    odometry_topic, odometry_log, jumps = recording.travel(topics)
    if jumps:
        notes += (f"Jumps in the odometry, as when it is reset, were not counted as travel ({jumps:,}).",)
    summary = VideoSummary(
        codec=recording.codec,
        width=width,
        height=height,
        duration_s=round(duration_s, 3),
        missing_s=round(missing_s, 3),
        simulated=False,
        transcoded=True,
        playable=playable,
        notes=notes,
        odometry_topic=odometry_topic,
        odometry_log=odometry_log,
    )
    return _stored(summary, out)


@contextmanager
def _copy(path: Path, target: Path) -> Iterator[OutputContainer]:
    try:
        with av.open(str(target), "w", container_options={"movflags": "+faststart"}) as copy:
            yield copy
    except (av.InvalidDataError, av.ArgumentError) as fault:
        raise InputError(
            f"{path.name} could not be made playable: {fault.strerror}. Convert it to H.264 in MP4."
        ) from fault


def _last(ends_s: Iterator[float], stated_s: float | None, path: Path, progress: Progress) -> float:
    duration_s = 0.0
    for end_s in ends_s:
        duration_s = max(duration_s, end_s)
        progress(min(duration_s / stated_s, 1) if stated_s else 0, f"Making {path.name} playable")
    return duration_s


def _stored(summary: VideoSummary, out: Path) -> Playback:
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


def _encode(
    frames: Iterator[tuple[float, VideoFrame]], rate: Fraction, copy: OutputContainer, width: int, height: int
) -> Iterator[float]:
    """Yields the time at which each frame ends. The turn goes into the pixels, and the copy carries no rotation."""
    stream = copy.add_stream("libx264", rate=rate, options={"preset": "veryfast", "crf": "21"})
    scale = min(1, LONGEST_SIDE_PX / max(width, height))
    # 4:2:0 needs even sides.
    stream.width, stream.height = (max(2, round(side * scale / 2) * 2) for side in (width, height))
    stream.pix_fmt = "yuv420p"
    stream.codec_context.time_base = TICK_S
    for time_s, frame in frames:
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
