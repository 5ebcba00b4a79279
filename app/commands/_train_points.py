"""`tunnelscope train mfpnet` and `tunnelscope train filter`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from app.commands._picture_options import threads_option

if TYPE_CHECKING:
    from models.points.mfpnet import MFPNet
    from models.points.offset_filter import OffsetFilter

_FOLDER = click.Path(file_okay=False, path_type=Path)


def _shared(steps: int) -> Callable:
    options = (
        click.argument("out", type=_FOLDER),
        click.option(
            "--data", multiple=True, type=_FOLDER, help="A folder of STSD or Seg2Tunnel. 80% of it is trained on."
        ),
        click.option(
            "--simulated", type=click.IntRange(min=0), help="Tunnels to simulate.  [default: 500; 0 with --data]"
        ),
        click.option("--examples", type=_FOLDER, help="Where prepared tunnels are kept.  [default: OUT/examples]"),
        click.option("--start", type=click.Choice(["random", "shipped"]), default="random", show_default=True),
        click.option("--steps", type=click.IntRange(min=1), default=steps, show_default=True),
        click.option("--batch", type=click.IntRange(min=1), default=2, show_default=True, help="Blocks of 1.3 to 3 m."),
        click.option("--learning-rate", type=click.FloatRange(0, 1, min_open=True), default=0.005, show_default=True),
        click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True),
        threads_option,
    )

    def decorate(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@click.command()
@_shared(steps=5000)
@click.option("--size", type=click.Choice(["shipped", "paper"]), default="shipped", show_default=True)
@click.option(
    "--without", multiple=True, type=click.Choice(["multi-scale", "effm", "fmem"]), help="Leave a module out."
)
def mfpnet(size: str, without: tuple[str, ...], **options: Any) -> None:
    """Train MFPNet, keeping its checkpoint and weights in the folder OUT."""
    from models.points.mfpnet import CONFIGS, MFPNet

    left_out: dict[str, Any] = {name.replace("-", "_"): False for name in without}
    _train("mfpnet", lambda: MFPNet(replace(CONFIGS[size], **left_out)), **options)


@click.command("filter")
@_shared(steps=3000)
@click.option("--no-offset", is_flag=True, help="Plain PointNet++.")
def offset_filter(no_offset: bool, **options: Any) -> None:
    """Train the offset-feature filter, keeping its checkpoint and weights in the folder OUT."""
    from models.points.offset_filter import FilterConfig, OffsetFilter

    _train("filter", lambda: OffsetFilter(FilterConfig(offset=not no_offset)), **options)


def _train(
    name: str, build: "Callable[[], MFPNet | OffsetFilter]", out: Path, data: tuple[Path, ...], **options: Any
) -> None:
    import torch
    from safetensors.torch import load_file

    from pipelines.training.loop import Plan
    from pipelines.training.points.networks import WEIGHT_DECAY, train_network
    from pipelines.training.points.prepare import prepare_examples
    from serving.catalogue import SHIPPED_WEIGHTS

    torch.manual_seed(options["seed"])
    torch.set_num_threads(options["threads"] or torch.get_num_threads())
    network, weights = build(), out / f"{name}.safetensors"
    if options["start"] == "shipped":
        try:
            network.load_state_dict(load_file(SHIPPED_WEIGHTS / weights.name))
        except RuntimeError as fault:
            raise click.UsageError("The shipped weights fit only the shipped network. Give --start random.") from fault
    simulated = options["simulated"] if options["simulated"] is not None else 0 if data else 500
    examples = prepare_examples(data, simulated, options["examples"] or out / "examples", click.echo)
    plan = Plan(options["steps"], options["learning_rate"], WEIGHT_DECAY, options["seed"])
    click.echo(f"Training on {len(examples):,} sections of tunnel.")
    train_network(network, examples, plan, weights, batch=options["batch"], report=click.echo)
    click.echo(f"Wrote {weights}")
