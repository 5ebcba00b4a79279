"""Options that the commands for the picture models share."""

import click


def _aliases(_ctx: click.Context, _option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    aliases = {}
    for pair in pairs:
        name, _, kind = pair.rpartition("=")
        if not name or not kind:
            raise click.BadParameter(f"'{pair}' is not NAME=CLASS, as in 'hard hat=worker'.")
        aliases[name] = kind
    return aliases


alias_option = click.option(
    "--alias",
    "aliases",
    multiple=True,
    callback=_aliases,
    metavar="NAME=CLASS",
    help="Read a COCO or LabelMe label as a class, `background` or `ignore`.",
)
threads_option = click.option("--threads", type=click.IntRange(min=1), help="[default: one a core]")
