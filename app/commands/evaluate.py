"""`tunnelscope evaluate`."""

import json
from pathlib import Path
from typing import Any

import click

from app.commands._evaluate_pictures import enhancement, pictures
from app.commands._evaluate_points import points
from app.commands._evaluate_reports import reports

# Seeds from here up are kept out of development, so that the default run is a fair test.
FIRST_HELD_OUT_SEED = 4000


@click.command()
@click.option("--first-seed", type=click.IntRange(min=0), default=FIRST_HELD_OUT_SEED, show_default=True)
@click.option("--count", type=click.IntRange(min=1), default=24, show_default=True, help="24 cover every variation.")
@click.option("--length", "length_m", type=float, default=12.0, show_default=True, help="Metres of each tunnel.")
@click.option(
    "--json", "json_path", type=click.Path(dir_okay=False, path_type=Path), help="Also write the figures here."
)
def steps(first_seed: int, count: int, length_m: float, json_path: Path | None) -> None:
    """Score steps, joints and rings on simulated tunnels."""
    from pipelines.errors import InputError
    from pipelines.evaluation.report import TUNNEL_HEADER, summary_document, summary_text, tunnel_line
    from pipelines.evaluation.trial import run_trial
    from pipelines.simulate.spec import random_spec

    if json_path is not None and not json_path.parent.is_dir():
        raise InputError(f"{json_path} cannot be written: its folder does not exist. Create it, or choose another.")
    specs = [random_spec(seed, length_m=length_m) for seed in range(first_seed, first_seed + count)]
    click.echo(TUNNEL_HEADER)
    scores = []
    for spec in specs:
        scores.append(run_trial(spec))
        click.echo(tunnel_line(scores[-1]))
    click.echo(summary_text(scores))
    if json_path is not None:
        json_path.write_text(json.dumps(summary_document(scores), indent=1, allow_nan=False), encoding="utf-8")


@click.group(
    commands=[steps, points, pictures, enhancement, reports], params=list(steps.params), invoke_without_command=True
)
@click.pass_context
def evaluate(ctx: click.Context, **options: Any) -> None:
    """Score the analysis against known truth. With no command, runs `steps`."""
    if ctx.invoked_subcommand is None:
        ctx.invoke(steps, **options)
    elif any(ctx.get_parameter_source(name) is not click.core.ParameterSource.DEFAULT for name in options):
        raise click.UsageError(f"Put the options after `{ctx.invoked_subcommand}`.")
