"""`tunnelscope simulate`."""

import sys
from pathlib import Path

import click


@click.command()
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True, help="Decides all that is not given.")
@click.option("--length", "length_m", type=float, metavar="M", help="Metres of tunnel.  [default: 12]")
@click.option("--scanner", type=click.Choice(["trolley", "tripod"]))
@click.option("--spacing", "spacing_mm", type=float, metavar="MM", help="Millimetres between points.")
@click.option("--noise", "noise_mm", type=float, metavar="MM", help="Standard deviation of range.")
@click.option("--design", metavar="NAME|FILE", help="A shipped ring design, or a TOML file with one.")
@click.option("--section", type=click.Choice(["circular", "horseshoe", "quasi_rectangular"]))
@click.option("--segments/--no-segments", "segmented", default=None, help="Whether the lining is made of rings.")
@click.option("--groove", type=click.Choice(["square", "chamfered", "bare", "line"]), help="How joints show.")
@click.option("--intensity", type=click.Choice(["reflectance", "raw", "decibel", "signed", "byte", "none"]))
@click.option("--clutter", type=float, help="Amount of fittings: 1 is ordinary, 0 is none.")
def simulate(out: Path, seed: int, **choices: object) -> None:
    """Write a simulated scan to OUT (.las or .laz), and its truth beside it."""
    from pipelines.simulate.files import truth_path, write_scan
    from pipelines.simulate.spec import random_spec

    overrides = {name: value for name, value in choices.items() if value is not None}
    # Whoever names a ring design or a groove wants to see rings, whatever the seed drew.
    if overrides.keys() & {"design", "groove"} and overrides.setdefault("section", "circular") != "horseshoe":
        overrides.setdefault("segmented", True)
    spec = random_spec(seed, **overrides)
    with click.progressbar(length=1000, label="Scanning", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        truth = write_scan(spec, out, lambda share: bar.update(round(1000 * share) - bar.pos))
    lining = f"{len(truth.rings['ring'])} rings of {spec.design.name}" if spec.segmented else "no segments"
    click.echo(
        f"Wrote {out}: {spec.length_m:g} m of {spec.section.replace('_', '-')} tunnel, {lining}, by {spec.scanner}."
    )
    click.echo(f"Its truth is in {truth_path(out)}.")
