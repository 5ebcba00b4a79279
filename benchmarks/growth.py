"""Time and peak memory of `tunnelscope analyze` as footage grows, and of its refusals past each limit."""

import os
import struct
import subprocess
import sys
import time
import zlib
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.bags import driving, write_bag
from tests.footage import corridor, write_clip
from tests.pipelines.scan.forms import las


def views(count: int) -> list[np.ndarray]:
    return list(islice(cycle(corridor(False, size=(640, 480))), count))


def pictures(folder: Path, count: int) -> Path:
    (folder := folder / "pictures").mkdir()
    for number, view in enumerate(views(count)):
        # Each one its own, or all but the first ten would come from the cache.
        Image.fromarray(view).save(folder / f"{number}.jpg", comment=str(number))
    return folder


def video(folder: Path, count: int) -> Path:
    return write_clip(folder / "run.mp4", views(count), rate=5)


def bag(form: str, folder: Path, count: int) -> Path:
    rows = [(number / 5, "/camera", "compressed", view[..., ::-1]) for number, view in enumerate(views(count))]
    return write_bag(folder / "run", form, rows + driving(count / 5))


def huge_picture(folder: Path) -> Path:
    chunks = b"IHDR" + struct.pack(">IIBBBBB", 14_000, 14_000, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(bytes(1000))
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    (folder / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    return folder / "huge.png"


def endless_line(folder: Path) -> Path:
    (folder / "line.xyz").write_bytes(b"1.5 " * 25_000_000)
    return folder / "line.xyz"


def many_topics(folder: Path) -> Path:
    return write_bag(folder / "run", "ros1", [(0, f"/t{number}", "odometry", 0.0) for number in range(5001)])


def packed_block(folder: Path) -> Path:
    rows = [(0, "/camera", "image", np.zeros((12_000, 12_000, 3), np.uint8), "rgb8")]
    return write_bag(folder / "run", "mcap", rows, "STORAGE")


def wide_cloud(folder: Path) -> Path:
    xyz = np.random.default_rng(0).uniform(0, 5e5, (1_000_000, 3))
    return las(folder, xyz, np.zeros(len(xyz)), scale=0.001)[0]


def many_files(folder: Path) -> Path:
    (folder := folder / "disk").mkdir()
    for number in range(20_001):
        (folder / f"{number}.jpg").touch()
    return folder


GROWING = {
    "Pictures": pictures,
    "Video": video,
    **{f"Bag, {form}": partial(bag, form) for form in ("ros1", "db3", "mcap")},
}
REFUSED = {
    "196 megapixels": huge_picture,
    "A line of 100 MB": endless_line,
    "5,001 topics": many_topics,
    "A bag's block of 412 MiB": packed_block,
    "A cloud 500 km across": wide_cloud,
    "20,001 files": many_files,
}
# A process's peak memory starts from its parent's, so a small one stands between.
_MEASURED = """import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)"""


def row(name: str, make: Callable[[Path], Path], status: int) -> str:
    with TemporaryDirectory() as scratch:
        command = [Path(sys.executable).with_name("tunnelscope"), "analyze", make(Path(scratch)), "--no-describe"]
        environment = os.environ | {"TUNNELSCOPE_WORKSPACE": str(Path(scratch, "workspace"))}
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", _MEASURED, *command], env=environment, capture_output=True, text=True
        )
        seconds = time.perf_counter() - started
    ended, cpu_s, peak_mib = map(float, done.stdout.split())
    if ended != status:
        raise click.ClickException(f"{name}: {done.stderr or 'it was not refused'}")
    return f"| {name} | {seconds:.1f} s | {cpu_s:.1f} s | {peak_mib:.0f} MiB | {done.stderr.strip()[:100]} |"


@click.command(help=__doc__)
@click.option("--frames", multiple=True, type=int, default=(200, 800), show_default=True, help="Of 640 x 480.")
@click.option("--only", default="", help="Just the rows whose name holds this.")
def main(frames: tuple[int, ...], only: str) -> None:
    click.echo("| Input | Time | Processor time | Peak memory | Refusal |\n" + "|---" * 5 + "|")
    cases = [(f"{name}, {n} frames", partial(make, count=n), 0) for name, make in GROWING.items() for n in frames]
    for name, make, status in cases + [(f"Refused: {name}", make, 1) for name, make in REFUSED.items()]:
        if only in name:
            click.echo(row(name, make, status))


if __name__ == "__main__":
    main()
