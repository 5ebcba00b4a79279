"""Write a simulated run as H.264, with its truth and its position log beside it."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from models.classes import PictureClass
from pipelines.errors import InputError
from pipelines.simulate.corridor.render import Size, render_run
from pipelines.simulate.corridor.spec import RunSpec

COMMENT = "SIMULATED"
"""The container's `comment` tag."""
TRUTH_VERSION = 1


def truth_path(video_path: Path) -> Path:
    return video_path.with_suffix(".truth.jsonl")


def positions_path(video_path: Path) -> Path:
    return video_path.with_suffix(".positions.csv")


def write_video(
    spec: RunSpec,
    path: Path,
    fps: float = 10.0,
    size: Size = (640, 480),
    progress: Callable[[float], None] = lambda share: None,
) -> None:
    """Write a frame at a time, calling `progress` with the share done. A failure leaves no files behind."""
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path.name} cannot hold a simulated video. Give a name that ends in .mp4.")
    if any(side < 16 or side % 2 for side in size):
        raise InputError(f"H.264 cannot hold frames of {size[0]} x {size[1]}. Give even sides of 16 or more.")
    if not 0.1 <= fps <= 240:
        raise InputError(f"{fps:g} frames a second cannot be filmed. Give a rate from 0.1 to 240.")
    targets = (truth_path(path), positions_path(path), path)
    truth, positions, video = unfinished = [target.with_name(target.name + ".part") for target in targets]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            _write(spec, fps, size, video, truth, positions, progress)
            for written, target in zip(unfinished, targets, strict=True):
                written.replace(target)
        finally:
            for written in unfinished:
                written.unlink(missing_ok=True)
    except OSError as fault:
        raise InputError(f"{path} cannot be written: {fault.strerror}. Choose a writable folder with room.") from fault


def _write(
    spec: RunSpec, fps: float, size: Size, video: Path, truth: Path, positions: Path, progress: Callable[[float], None]
) -> None:
    with (
        truth.open("w", encoding="utf-8") as truth_file,
        positions.open("w", encoding="utf-8") as log,
        av.open(str(video), "w", format="mp4", container_options={"movflags": "+faststart"}) as container,
    ):
        container.metadata["comment"] = COMMENT
        options = {"preset": "veryfast", "crf": "20", "g": str(math.ceil(2 * fps))}
        stream = container.add_stream("libx264", rate=Fraction(fps).limit_denominator(1001), options=options)
        stream.width, stream.height, stream.pix_fmt = *size, "yuv420p"
        header = {"version": TRUTH_VERSION, "fps": fps, "size": size, "spec": asdict(spec, dict_factory=_plain)}
        print(json.dumps(header), file=truth_file)
        print("time_s,chainage_m", file=log)
        for frame in render_run(spec, fps, size):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame.picture, format="rgb24")))
            place = _plain([("time_s", frame.time_s), ("chainage_m", frame.chainage_m)])
            print(json.dumps(place | asdict(frame.truth, dict_factory=_plain)), file=truth_file)
            print(*place.values(), sep=",", file=log)
            progress(min((frame.time_s + 1 / fps) / spec.seconds, 1.0))
        container.mux(stream.encode())


def _plain(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Fields as JSON holds them: a class by its name, and null for a time without limit."""
    plain: dict[str, Any] = {}
    for name, value in fields:
        if isinstance(value, PictureClass):
            plain["class"] = value.name.lower()
        elif isinstance(value, float):
            plain[name] = round(value, 4) if math.isfinite(value) else None
        else:
            plain[name] = value
    return plain
