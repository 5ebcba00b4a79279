"""`tunnelscope simulate-video`."""

import sys
from pathlib import Path

import click

CABINS = ("comprehensive", "power_communication", "high_voltage", "water_service", "segmented_tunnel")
SPACES = ("straight", "curved", "ramp", "partitioned")
LIGHTINGS = ("bright", "dim", "dark")


@click.command("simulate-video", short_help="Write a simulated robot's video, with its truth.")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--seed", type=click.IntRange(min=0), default=1, show_default=True, help="Decides all that is not given.")
@click.option("--seconds", type=float, default=30.0, show_default=True)
@click.option("--fps", type=float, default=10.0, show_default=True)
@click.option("--size", type=(int, int), default=(640, 480), metavar="WIDTH HEIGHT", help="[default: 640 480]")
@click.option("--speed", "speed_m_per_s", type=float, metavar="M_PER_S", help="[default: 0.5 to 1]")
@click.option("--start-chainage", metavar="K12+345.6", help="Where the robot sets off.")
@click.option("--reverse", is_flag=True, help="Drive towards falling chainage.")
@click.option("--cabin", type=click.Choice(CABINS))
@click.option("--space", type=click.Choice(SPACES))
@click.option("--lighting", type=click.Choice(LIGHTINGS))
@click.option("--hazards/--no-hazards", default=True, show_default=True, help="Flames, pits, seepage and debris.")
def simulate_video(
    out: Path, seed: int, fps: float, size: tuple[int, int], reverse: bool, hazards: bool, **choices: str | float | None
) -> None:
    """Write a simulated run through a corridor to OUT (.mp4), and its truth and position log beside it."""
    from pipelines.chainage import parse_chainage
    from pipelines.simulate.corridor import Cabin, Lighting, Space, random_run
    from pipelines.simulate.corridor.files import positions_path, truth_path, write_video

    overrides: dict[str, object] = {name: value for name, value in choices.items() if value is not None}
    for name, kind in (("cabin", Cabin), ("space", Space), ("lighting", Lighting)):
        if name in overrides:
            overrides[name] = kind(str(overrides[name]))
    if "start_chainage" in overrides:
        overrides["start_chainage_m"] = parse_chainage(str(overrides.pop("start_chainage")))
    if not hazards:
        overrides["hazards"] = ()
    spec = random_run(seed, direction=-1 if reverse else 1, **overrides)
    with click.progressbar(length=1000, label="Filming", file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
        write_video(spec, out, fps, size, lambda share: bar.update(round(1000 * share) - bar.pos))
    place = f"{spec.cabin}, {spec.space}, {spec.lighting}".replace("_", " ")
    click.echo(f"Wrote {out}: {spec.seconds:g} s over {spec.length_m:.1f} m ({place}).")
    click.echo(f"Its truth is in {truth_path(out)}, and its position log in {positions_path(out)}.")
