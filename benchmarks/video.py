"""The figures of docs/video-speed.md. Run from the repository's root: `python -m benchmarks.video --help`."""

import json
import os
import queue
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import click
import cv2
import numpy as np

from models.classes import PictureClass
from pipelines.simulate.corridor import HELD_OUT_SEEDS, Item, random_run, render_run
from pipelines.video.analyse import analyse_video
from pipelines.video.frames import read_frames
from pipelines.video.pictures import read_picture
from pipelines.video.result import PICTURE_SUFFIXES
from serving.catalogue import SEGMENTER
from serving.client import ServedPredictor
from serving.folder import ServerFolder
from serving.launcher import torchserve
from tests.cameras import camera

SIZE = (640, 480)
COMMAND = Path(sys.executable).with_name("tunnelscope")
EVERY_FRAME_FPS = 1000
CAMERA_FPS = 25
MISSED_AFTER_S = 2.0
File = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.group()
def main() -> None:
    """Speed and false alarms of the video analysis."""


@main.command()
@click.argument("videos", type=File, nargs=-1, required=True)
@click.option("--repeats", default=3, show_default=True)
def rate(videos: tuple[Path, ...], repeats: int) -> None:
    """Frames a second over every frame of VIDEOS: decoding, enhancing, segmenting, outlining and storing."""
    with tempfile.TemporaryDirectory() as scratch, torchserve(ServerFolder(Path(scratch, "server"))) as server:
        routes = {"in process": SEGMENTER.load(), "through TorchServe": ServedPredictor(server.folder, SEGMENTER)}
        for video in videos:
            rates: dict[str, list[float]] = {name: [] for name in routes}
            # In turn, so that a change in the machine's load falls on both.
            for name, segmenter in [*routes.items()] * repeats:
                # A folder each time: the analysis carries on from the frames that it finds there.
                out, started_s = Path(tempfile.mkdtemp(dir=scratch)), time.perf_counter()
                analyse_video(video, EVERY_FRAME_FPS, segmenter, out, lambda *_: None)
                seconds, frames = time.perf_counter() - started_s, read_frames(out)
                rates[name].append(len(frames) / seconds)
            for name, own in rates.items():
                click.echo(f"{video.name}, {len(frames)} frames of {frames[0].size}, {name}: {_spread(own, '.1f')} /s")


@main.command()
@click.option("--scan", type=File, help="Keep `tunnelscope analyze` busy with this scan meanwhile.")
@click.option("--scheme", type=click.Choice(["rtsp", "http"]), default="rtsp", show_default=True)
@click.option("--fires", default=10, show_default=True)
def alarm(scan: Path | None, scheme: str, fires: int) -> None:
    """Seconds from a camera sending a flame's first frame to `tunnelscope watch` printing its alarm."""
    clips = {
        f"{kind} {n}": _standing(HELD_OUT_SEEDS + n, kind == "fire") for n in range(fires) for kind in ("clear", "fire")
    }
    with tempfile.TemporaryDirectory() as scratch, camera(scheme, clips, CAMERA_FPS) as source, ExitStack() as stack:
        # So that one fire's event has ended before the next. It has no part in opening one.
        Path(scratch, "limits.toml").write_text("event_gap_s = 0.5\n", encoding="utf-8")
        lines = stack.enter_context(_watching(source.url, scratch))
        while not lines.get(timeout=180)[1].startswith("Watching"):
            pass
        if scan:
            stack.enter_context(_analysing(scan, Path(scratch, "scans")))
        delays_s, rng = [], np.random.default_rng(0)
        for number in range(fires):
            source.showing = f"clear {number}"
            time.sleep(rng.uniform(2, 2.5))
            while not lines.empty():
                lines.get()
            source.showing = f"fire {number}"
            if heard_s := _await_flame(lines):
                delays_s.append(heard_s - source.began_s[f"fire {number}"])
    click.echo(f"{len(delays_s)} of {fires} fires alarmed within {MISSED_AFTER_S:g} s: {_spread(delays_s, '.3f')} s")


@main.command()
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("folders", type=click.Path(exists=True, file_okay=False, path_type=Path), nargs=-1, required=True)
@click.option("--minutes", default=60.0, show_default=True)
def film(out: Path, folders: tuple[Path, ...], minutes: float) -> None:
    """Film the pictures in FOLDERS, each for an equal time, with a drifting camera, flicker and noise."""
    paths = sorted(path for folder in folders for path in folder.rglob("*") if path.suffix.lower() in PICTURE_SUFFIXES)
    fps, rng = 5, np.random.default_rng(0)
    grain = rng.normal(0, 2.5, (8, SIZE[1], SIZE[0], 3)).astype(np.float32)
    with av.open(str(out), "w") as container:
        container.metadata["comment"] = "SIMULATED"
        stream = container.add_stream("libx264", rate=Fraction(fps), options={"preset": "superfast", "crf": "23"})
        stream.width, stream.height = SIZE
        for path, numbers in zip(paths, np.array_split(range(round(60 * minutes * fps)), len(paths)), strict=True):
            for view in _drift(read_picture(path), len(numbers), rng):
                gain = rng.normal(1, 0.02)
                picture = cv2.addWeighted(view, gain, grain[rng.integers(len(grain))], 1, 0, dtype=cv2.CV_8U)
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode(None))
    click.echo(f"Wrote {out}: {minutes:g} minutes over {len(paths)} pictures.")


@main.command()
@click.argument("video", type=File)
def count(video: Path) -> None:
    """The events that `tunnelscope analyze` finds in VIDEO with its defaults."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([COMMAND, "analyze", video, "--out", scratch], env=_in_workspace(scratch), check=True)
        click.echo(Path(scratch, "hazards.csv").read_text(encoding="utf-8"))
        click.echo(json.loads(Path(scratch, "summary.json").read_bytes())["coverage"]["video"])


def _drift(picture: np.ndarray, frames: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """From the whole picture in to a part of it, as a robot that drives on would see it."""
    height, width, _ = picture.shape
    widest = max(SIZE[0] / width, SIZE[1] / height)
    aim = rng.uniform(0.2, 0.8, 2)
    for scale in widest * np.linspace(1, rng.uniform(1.2, 1.6), frames):
        left, top = aim * (scale * np.array([width, height]) - SIZE)
        yield cv2.warpAffine(
            picture, np.array([[scale, 0, -left], [0, scale, -top]]), SIZE, borderMode=cv2.BORDER_REFLECT
        )


def _standing(seed: int, fire: bool) -> list[np.ndarray]:
    """Half a second in a corridor that the seed draws, with a flame 3 to 5 m ahead or without."""
    rng = np.random.default_rng(seed)
    flame = Item(PictureClass.FLAME, rng.uniform(3, 5), across=rng.uniform(-0.6, 0.6), seed=seed)
    spec = random_run(seed, seconds=0.5, speed_m_per_s=0.0, hazards=(flame,) * fire)
    return [frame.picture for frame in render_run(spec, CAMERA_FPS, SIZE)]


@contextmanager
def _watching(url: str, workspace: str) -> Iterator[queue.Queue[tuple[float, str]]]:
    """Yields the lines that `watch` prints, each with its time."""
    lines: queue.Queue[tuple[float, str]] = queue.Queue()
    with subprocess.Popen(
        [COMMAND, "watch", url], env=_in_workspace(workspace), stdout=subprocess.PIPE, text=True
    ) as run:

        def listen() -> None:
            for line in run.stdout or ():
                lines.put((time.monotonic(), line))

        listener = threading.Thread(target=listen)
        listener.start()
        try:
            yield lines
        finally:
            run.terminate()
            listener.join()


@contextmanager
def _analysing(scan: Path, workspace: Path) -> Iterator[None]:
    """Again and again, at normal priority, with the cache emptied each time."""
    done = threading.Event()

    def keep_busy() -> None:
        while not done.is_set():
            shutil.rmtree(workspace, ignore_errors=True)
            with subprocess.Popen(
                [COMMAND, "analyze", scan],
                env=_in_workspace(workspace),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            ) as run:
                while run.poll() is None and not done.wait(0.05):
                    pass
                run.terminate()

    analyser = threading.Thread(target=keep_busy)
    analyser.start()
    try:
        yield
    finally:
        done.set()
        analyser.join()


def _await_flame(lines: queue.Queue[tuple[float, str]]) -> float | None:
    deadline_s = time.monotonic() + MISSED_AFTER_S
    try:
        while True:
            heard_s, line = lines.get(timeout=max(deadline_s - time.monotonic(), 0))
            if "ALARM high: Flame" in line:
                return heard_s
    except queue.Empty:
        return None


def _in_workspace(folder: Path | str) -> dict[str, str]:
    return os.environ | {"TUNNELSCOPE_WORKSPACE": str(folder)}


def _spread(values: list[float], form: str) -> str:
    return (
        f"median {statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})" if values else "-"
    )


if __name__ == "__main__":
    main()
