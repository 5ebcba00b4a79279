"""Options that commands share."""

from collections.abc import Callable

import click

# Beyond any inspection camera, so it takes every frame.
MOST_FPS = 1000
SERVICES = ("dashboard", "worker", "models")

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8501, show_default=True, metavar="N", help="0 takes any free one."
)

host_option = click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    metavar="ADDRESS",
    help="Where to listen; 0.0.0.0 is everywhere. Beyond loopback, people sign in.",
)

model_port_option = click.option(
    "--model-port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="TorchServe's inference port.  [default: any free one]",
)


def fps_option(default: float) -> Callable:
    return click.option(
        "--fps",
        type=float,
        default=default,
        show_default=True,
        callback=_positive,
        metavar="N",
        help="Frames of video to analyse each second, at most.",
    )


def _positive(context: click.Context, option: click.Parameter, value: float) -> float:
    """Not click.FloatRange, which lets nan through."""
    if not 0 < value <= MOST_FPS:
        raise click.BadParameter(f"Give a number above 0, up to {MOST_FPS}.")
    return value
