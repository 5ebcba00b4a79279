"""`tunnelscope train reports`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.commands._picture_options import threads_option

if TYPE_CHECKING:
    from pipelines.training.loop import Report

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
# Each checkpoint also costs a pass over the validation pictures.
_CHECKPOINT_S = 300.0


@click.command()
@click.argument("out", type=click.Path(file_okay=False, path_type=Path))
@click.option("--base", metavar="NAME|FOLDER", help="A Qwen2-VL or SmolVLM model.  [default: SmolVLM-256M]")
@click.option("--data", multiple=True, type=_FOLDER, help="Pictures, each with its report in NAME.json.")
@click.option("--elsewhere", multiple=True, type=Path, help="A segmenter's set, of places that are no cabin.")
@click.option("--most-elsewhere", type=click.IntRange(min=1), default=30, show_default=True, help="From each such set.")
@click.option("--simulated", type=click.IntRange(0, 100_000), default=1050, show_default=True, help="Rendered frames.")
@click.option("--steps", type=click.IntRange(min=1), default=420, show_default=True)
@click.option("--batch", type=click.IntRange(min=1), default=6, show_default=True)
@click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True), default=0.002, show_default=True)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@threads_option
def reports(out: Path, base: str | None, threads: int | None, **options: Any) -> None:
    """Tune a LoRA adapter that writes scene reports, keeping it, its checkpoint and its curve in the folder OUT."""
    import torch

    from app.terminal import progress_line
    from pipelines.training.language import examples
    from pipelines.training.language.tune import lessons, split, tune
    from pipelines.training.loop import Plan
    from serving.language.embedded import load_network
    from serving.language.files import SHIPPED_BASE

    if threads is not None:
        torch.set_num_threads(threads)
    base = str(Path(base).absolute()) if base and Path(base).is_dir() else base or SHIPPED_BASE
    taught, held_back = split(
        [
            examples.simulated(0, options["simulated"]),
            *(examples.reported(folder) for folder in options["data"]),
            *(examples.elsewhere(path, options["most_elsewhere"]) for path in options["elsewhere"]),
        ]
    )
    with progress_line() as progress:
        network = load_network(base, None, progress)
    click.echo(f"Training on {len(taught):,} pictures, and validating on {len(held_back):,}.")
    with click.progressbar(taught + held_back, label="Looking at each once") as shown:
        seen = lessons(network, base, shown, out)
    plan = Plan(options["steps"], options["learning_rate"], seed=options["seed"], checkpoint_s=_CHECKPOINT_S)
    parts = seen[: len(taught)], seen[len(taught) :]
    click.echo(f"Wrote {tune(network, base, *parts, plan, out, batch=options['batch'], report=_show)}")


def _show(report: "Report", validation: float) -> None:
    click.echo(f"Step {report.step:,} of {report.steps:,}: loss {report.loss:.3f}, validation {validation:.3f}")
