"""Options that commands share."""

import click

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8501, show_default=True, metavar="N", help="0 takes any free one."
)
