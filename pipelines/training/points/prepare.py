"""Turning sections of tunnel into example files, once, however often training is stopped and started."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from pipelines.errors import InputError
from pipelines.store.digests import digest_of_values
from pipelines.training.points.examples import make_example
from pipelines.training.points.sets import Cloud, open_sections
from pipelines.training.points.simulated import TRAINING_M, training_cloud


def prepare_examples(data: Sequence[Path], simulated: int, folder: Path, say: Callable[[str], None]) -> list[Path]:
    """The training part of each folder in `data`, and so many simulated tunnels. One that is no tunnel is skipped."""
    sources: dict[str, tuple[Callable[[], Cloud], int | None]] = {}
    for section in (section for own in data for section in open_sections(own, "train")):
        stamps = [(str(path.absolute()), path.stat().st_size, path.stat().st_mtime_ns) for path in section.files]
        sources[digest_of_values(stamps)] = section.read, None
    sources |= {f"simulated-{number}": (partial(training_cloud, number), TRAINING_M) for number in range(simulated)}
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.safetensors" for name in sources]
    for done, (path, (read, longest_m)) in enumerate(zip(paths, sources.values(), strict=True)):
        if not path.exists():
            cloud = read()
            say(f"Preparing {cloud.name} ({done + 1:,} of {len(paths):,})")
            try:
                make_example(cloud, longest_m).save(path)
            except InputError as fault:
                say(f"Skipped. {fault}")
    if not (made := [path for path in paths if path.exists()]):
        raise InputError("There is nothing to train on. Give --data, or some --simulated tunnels.")
    return made
