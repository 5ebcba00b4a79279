"""`tunnelscope evaluate points`."""

from pathlib import Path
from typing import Any, get_args

import click

from pipelines.scan.settings import Labels

# Seeds from here up are kept out of development.
FIRST_HELD_OUT_SEED = 6000


@click.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", type=click.Choice(["train", "validation", "test", "all"]), default="test", show_default=True)
@click.option("--first-seed", type=click.IntRange(min=0), default=FIRST_HELD_OUT_SEED, show_default=True)
@click.option("--count", type=click.IntRange(min=1), default=24, show_default=True, help="Of simulated tunnels.")
@click.option("--length", "length_m", type=float, default=8.0, show_default=True, help="Metres of each.")
@click.option("--varied", is_flag=True, help="Fit them out in other styles.")
@click.option("--no-intensity", is_flag=True, help="Withhold the intensity.")
@click.option(
    "--labels",
    type=click.Choice(get_args(Labels)),
    multiple=True,
    default=["both"],
    show_default=True,
    help="Repeat to compare.",
)
def points(folder: Path | None, part: Any, labels: tuple[Labels, ...], no_intensity: bool, **simulated: Any) -> None:
    """Score every point's label: on STSD or Seg2Tunnel in FOLDER, or else on simulated tunnels of three shapes."""
    from dataclasses import replace

    from pipelines.evaluation.labels import LabelScores, label_cloud
    from pipelines.training.points.sets import open_sections
    from pipelines.training.points.simulated import shaped_cloud

    if folder:
        clouds = (section.read() for section in open_sections(folder, part))
    else:
        first, count = simulated.pop("first_seed"), simulated.pop("count")
        clouds = (shaped_cloud(seed, **simulated) for seed in range(first, first + count))
    scores = {who: LabelScores() for who in labels}
    for cloud in clouds:
        click.echo(f"{cloud.name}: {len(cloud.xyz):,} points", err=True)
        for who, own in scores.items():
            own.add(cloud.label, label_cloud(replace(cloud, intensity=None) if no_intensity else cloud, who))
    columns = [own.figures() for own in scores.values()]
    click.echo(f"{folder or 'Simulated'!s:24}" + "".join(f"{who:>10}" for who in scores))
    for name in columns[0]:
        click.echo(f"{name:24}" + "".join(f"{'-' if own[name] is None else f'{own[name]:.2f}':>10}" for own in columns))
