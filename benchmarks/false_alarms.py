"""Alarms raised by footage without hazards. Run from the repository's root: `python -m benchmarks.false_alarms -h`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np

from pipelines.limits import default_limits
from pipelines.training.pictures.degrade import add_noise, expose
from pipelines.training.pictures.example import picture_files, read_picture
from pipelines.video.detect import Shot, detect
from pipelines.video.events import track
from pipelines.video.scenes import ALARM_LEVELS, grade
from serving.vision import Segmenter

SIZE = (640, 480)
FPS = 5
"""As `analyze` samples a recording."""


def glide(picture: np.ndarray, frames: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Move into a still picture as a robot would, with sway, drifting exposure and sensor noise."""
    picture = cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA)
    target = rng.uniform(0.25, 0.75, 2) * SIZE
    last_zoom, gains, noise = rng.uniform(1.2, 1.7), rng.uniform(0.6, 1.3, 2), rng.uniform(1, 4)
    for index, along in enumerate(np.linspace(0, 1, frames)):
        view = cv2.getRotationMatrix2D(tuple(target), 1.5 * np.sin(index / FPS), last_zoom**along)
        moved = cv2.warpAffine(picture, view, SIZE, borderMode=cv2.BORDER_REFLECT)
        yield add_noise(expose(moved, float(np.interp(along, (0, 1), gains))), rng, noise)


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--minutes", type=click.FloatRange(min=0, min_open=True), default=60.0, show_default=True)
@click.option("--weights", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(folder: Path, minutes: float, weights: Path | None) -> None:
    """Make footage from the pictures in FOLDER, which hold no hazard, and count its events."""
    files = picture_files(folder)
    if not files:
        raise click.UsageError(f"{folder} holds no pictures.")
    each = max(round(minutes * 60 * FPS / len(files)), 2)
    rng, segmenter, limits = np.random.default_rng(0), Segmenter(weights, threads=1), default_limits()
    pictures = (picture for file in files for picture in glide(read_picture(file), each, rng))
    frames = [detect(segmenter, Shot(index / FPS, picture, SIZE)) for index, picture in enumerate(pictures)]
    events = track((grade(frame, limits) for frame in frames), limits)

    for event in events:
        source = files[round(event.start_s * FPS) // each].name
        click.echo(f"{event.start_s:7.1f} s  {event.level:<7}{event.kind:<9}{event.frames:4} frames  {source}")
    unusable, counts = sum(bool(frame.unknown) for frame in frames), Counter(event.level for event in events)
    click.echo(f"{len(frames):,} frames from {len(files)} pictures, {unusable} of them unusable")
    click.echo("Events: " + ", ".join(f"{counts[level]} {level}" for level in ALARM_LEVELS))


if __name__ == "__main__":
    main()
