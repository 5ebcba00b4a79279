"""`tunnelscope evaluate pictures` and `tunnelscope evaluate enhancement`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from app.commands._picture_options import alias_option, threads_option
from pipelines.errors import InputError

if TYPE_CHECKING:
    from pipelines.training.pictures.scoring import Scores

_Predictor = TypeVar("_Predictor")
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

_weights_option = click.option("--weights", type=click.Path(path_type=Path), help="[default: the shipped ones]")
_json_option = click.option(
    "--json", "json_path", type=click.Path(dir_okay=False, path_type=Path), help="Also write the figures here."
)


@click.command()
@click.argument("sets", nargs=-1, type=click.Path(path_type=Path))
@click.option("--count", type=click.IntRange(min=1), default=500, show_default=True, help="Of simulated frames.")
@click.option("--dark", is_flag=True, help="First dim each picture to a fifth, and add noise.")
@alias_option
@_weights_option
@threads_option
@_json_option
def pictures(
    sets: tuple[Path, ...],
    count: int,
    dark: bool,
    aliases: dict[str, str],
    weights: Path | None,
    threads: int | None,
    json_path: Path | None,
) -> None:
    """Score the segmenter on labelled SETS, or with none on held-out simulated corridors."""
    from pipelines.simulate.corridor import HELD_OUT_SEEDS
    from pipelines.training.pictures.scoring import score_segmenter
    from pipelines.training.pictures.sets import open_set, simulated_set
    from serving.vision import Segmenter

    _check_writable(json_path)
    opened = {str(path): open_set(path, aliases) for path in sets}
    segmenter = _predictor(Segmenter, weights, threads)
    figures = {}
    for name, loaders in (opened or {"simulated": simulated_set(HELD_OUT_SEEDS, count)}).items():
        scores = score_segmenter(segmenter.predict, (load() for load in loaders), dark)
        click.echo(f"{name}: {scores.pictures:,} pictures{', darkened' * dark}")
        click.echo("\n".join(_table(scores)))
        figures[name] = _document(scores)
    _write(json_path, {"weights": segmenter.digest, "dark": dark, "sets": figures})


@click.command()
@click.argument("dark", type=_FOLDER)
@click.argument("bright", type=_FOLDER)
@_weights_option
@_json_option
def enhancement(dark: Path, bright: Path, weights: Path | None, json_path: Path | None) -> None:
    """Score enhancement of the pictures in DARK against those of the same names in BRIGHT."""
    from pipelines.training.pictures.quality import BASELINES, score_enhancement
    from serving.vision import Enhancer

    _check_writable(json_path)
    enhancer = _predictor(Enhancer, weights, None)
    methods = BASELINES | {"Zero-DCE": lambda picture: enhancer.predict({"picture": picture})["picture"]}
    figures = score_enhancement(methods, dark, bright)
    click.echo(f"{'Method':<12}{'PSNR, dB':>10}{'SSIM':>8}{'MAE':>8}")
    for name, quality in figures.items():
        click.echo(f"{name:<12}{quality.psnr_db:>10.2f}{quality.ssim:>8.3f}{quality.mae:>8.1f}")
    _write(json_path, {"weights": enhancer.digest, "methods": {name: asdict(row) for name, row in figures.items()}})


def _predictor(
    make: Callable[[Path | None, int | None], _Predictor], weights: Path | None, threads: int | None
) -> _Predictor:
    from models.files import WeightsError

    try:
        return make(weights, threads)
    except WeightsError as error:
        raise InputError(str(error)) from error


def _table(scores: "Scores") -> Iterator[str]:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{100 * share:.1f}"

    def rate(some: int, of: int) -> str:
        return f"{some} of {of} ({some / of:.1%})" if of else "-"

    yield f"  {'Class':<20}{'IoU':>6}{'Found':>24}{'False':>24}"
    for kind, tally in scores.tallies.items():
        found, false = rate(tally.found, tally.holding), rate(tally.false, tally.lacking)
        yield f"  {kind.name.lower():<20}{percent(scores.confusion.iou(kind)):>6}{found:>24}{false:>24}"
    mean = "not measured, since the set lacks some" if scores.mean_iou is None else percent(scores.mean_iou)
    yield f"  mIoU over the paper's fifteen classes: {mean}"


def _document(scores: "Scores") -> dict[str, Any]:
    classes = {"background": {"iou": scores.confusion.iou(0)}}
    for kind, tally in scores.tallies.items():
        classes[kind.name.lower()] = {"iou": scores.confusion.iou(kind), **asdict(tally)}
    return {"pictures": scores.pictures, "mean_iou": scores.mean_iou, "classes": classes}


def _check_writable(path: Path | None) -> None:
    if path is not None and not path.parent.is_dir():
        raise InputError(f"{path} cannot be written: its folder does not exist. Create it, or choose another.")


def _write(path: Path | None, document: dict[str, Any]) -> None:
    if path is not None:
        path.write_text(json.dumps(document, indent=1, allow_nan=False), encoding="utf-8")
