"""`tunnelscope train`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.commands._picture_options import alias_option, threads_option
from app.commands._train_points import mfpnet, offset_filter
from app.commands._train_reports import reports

if TYPE_CHECKING:
    from models.vision.segmenter import SegmenterNet

_POSITIVE = click.FloatRange(min=0, max=1e6, min_open=True)
_out_argument = click.argument("out", type=click.Path(file_okay=False, path_type=Path))
_seed_option = click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)


def _weighted(_ctx: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> list[tuple[Path, float]]:
    sets = []
    for value in values:
        path, _, text = value.rpartition("=")
        try:
            weight = float(text)
        except ValueError:
            path = ""
        if not path or Path(value).exists():
            path, weight = value, 1.0
        if not 0 < weight < math.inf:
            raise click.BadParameter(f"The weight in '{value}' must be above zero.")
        sets.append((Path(path), weight))
    return sets


@click.group(commands=[mfpnet, offset_filter, reports])
def train() -> None:
    """Train a model. Run the same command again to carry on after a stop."""


@train.command()
@_out_argument
@click.option("--data", multiple=True, callback=_weighted, metavar="PATH[=WEIGHT]", help="Labelled pictures.")
@click.option(
    "--backdrop", multiple=True, callback=_weighted, metavar="PATH[=WEIGHT]", help="The same, to paste objects into."
)
@click.option("--simulated", type=click.IntRange(0, 100_000), default=2000, show_default=True, help="Rendered frames.")
@click.option("--simulated-weight", type=_POSITIVE, default=1.0, show_default=True)
@alias_option
@click.option("--start", default="shipped", show_default=True, metavar="shipped|imagenet|random|FILE")
@click.option("--size", type=click.Choice(["shipped", "paper"]), help="Of a new network.  [default: shipped]")
@click.option("--no-enhance", is_flag=True, help="A new network without Zero-DCE.")
@click.option("--no-attention", is_flag=True, help="A new network without the SE module.")
@click.option("--steps", type=click.IntRange(min=1), default=2000, show_default=True)
@click.option("--batch", type=click.IntRange(min=2), default=12, show_default=True)
@click.option("--crop", type=click.IntRange(64, 1024), default=256, show_default=True, help="A multiple of 32.")
@click.option("--learning-rate", type=_POSITIVE, default=0.001, show_default=True)
@_seed_option
@threads_option
def segmenter(out: Path, batch: int, crop: int, **options: Any) -> None:
    """Train the picture segmenter, keeping its checkpoint and weights in the folder OUT."""
    from models.vision.segmenter import STRIDE
    from pipelines.training.loop import Plan
    from pipelines.training.pictures.pool import Source
    from pipelines.training.pictures.segmenter import train_segmenter
    from pipelines.training.pictures.sets import open_set, simulated_set

    if crop % STRIDE:
        raise click.BadParameter(f"{crop} is not a multiple of {STRIDE}.", param_hint="--crop")
    sources = [
        Source(open_set(path, options["aliases"]), weight, backdrop=role == "backdrop")
        for role in ("data", "backdrop")
        for path, weight in options[role]
    ]
    if options["simulated"]:
        sources.append(Source(simulated_set(0, options["simulated"]), options["simulated_weight"], simulated=True))
    if not sources:
        raise click.UsageError("There is nothing to train on. Give --data, or some --simulated frames.")
    _prepare(options["seed"], options["threads"])
    network = _starting_network(options["start"], options["size"], options["no_enhance"], options["no_attention"])
    plan = Plan(options["steps"], options["learning_rate"], seed=options["seed"])
    click.echo(f"Training on {sum(len(source.loaders) for source in sources):,} pictures.")
    click.echo(f"Wrote {train_segmenter(network, sources, plan, out, batch=batch, crop=crop, report=click.echo)}")


@train.command()
@_out_argument
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--steps", type=click.IntRange(min=1), default=800, show_default=True)
@click.option("--batch", type=click.IntRange(min=1), default=8, show_default=True)
@click.option("--learning-rate", type=_POSITIVE, default=0.001, show_default=True)
@_seed_option
@threads_option
def enhancer(
    out: Path, folders: tuple[Path, ...], steps: int, batch: int, learning_rate: float, seed: int, threads: int | None
) -> None:
    """Train Zero-DCE on the pictures in FOLDERS, keeping its checkpoint and weights in the folder OUT."""
    from functools import partial

    from pipelines.errors import InputError
    from pipelines.training.loop import Plan
    from pipelines.training.pictures.enhancer import WEIGHT_DECAY, train_enhancer
    from pipelines.training.pictures.example import picture_files
    from pipelines.video.pictures import read_picture

    pictures = []
    for folder in folders:
        files = picture_files(folder / "images" if (folder / "masks").is_dir() else folder)
        if not files:
            raise InputError(f"{folder} holds no pictures. Give a folder of JPEG or PNG files.")
        pictures += [partial(read_picture, file) for file in files]
    _prepare(seed, threads)
    plan = Plan(steps, learning_rate, WEIGHT_DECAY, seed)
    click.echo(f"Training on {len(pictures):,} pictures.")
    click.echo(f"Wrote {train_enhancer(pictures, plan, out, batch=batch, report=click.echo)}")


def _prepare(seed: int, threads: int | None) -> None:
    import torch

    torch.manual_seed(seed)
    if threads is not None:
        torch.set_num_threads(threads)


def _starting_network(start: str, size: str | None, no_enhance: bool, no_attention: bool) -> "SegmenterNet":
    from models.files import WeightsError
    from models.vision.files import ENHANCER_WEIGHTS, SEGMENTER_WEIGHTS, load_segmenter
    from models.vision.segmenter import CONFIGS
    from pipelines.errors import InputError
    from pipelines.training.pictures.segmenter import new_segmenter

    if start in ("imagenet", "random"):
        if size == "paper" and start == "imagenet":
            raise click.UsageError("The paper-size network has no ImageNet weights. Pass --start random.")
        config = replace(CONFIGS[size or "shipped"], enhance=not no_enhance, attention=not no_attention)
        return new_segmenter(config, ENHANCER_WEIGHTS, pretrained=start == "imagenet")
    if size or no_enhance or no_attention:
        raise click.UsageError("Trained weights fix the network's shape. Add --start imagenet or --start random.")
    try:
        return load_segmenter(SEGMENTER_WEIGHTS if start == "shipped" else Path(start))
    except WeightsError as error:
        raise InputError(str(error)) from error
