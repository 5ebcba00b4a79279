"""`tunnelscope analyze`."""

from datetime import datetime
from pathlib import Path
from typing import get_args

import click

from app.commands._options import fps_option
from pipelines.chainage import LAST_RING, Anchor, parse_chainage
from pipelines.scan.settings import Labels, ScanSettings, Units, UpAxis


@click.command(short_help="Analyse scans, videos, pictures and bags as one inspection.")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False), metavar="FILE...")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Also write the tables to this folder.")
@click.option("--labelled-cloud", is_flag=True, help="With --out, also write each scan with every point's label.")
@click.option("--name", default="", help="The inspection's name.  [default: the first file's]")
@click.option("--line", default="", help="The line that it belongs to.")
@click.option("--track", default="", help="Which track or bore of the line, such as Up. Each has its own chainage.")
@click.option("--start-chainage", metavar="K12+345.6", help="Chainage at the lower end.  [default: 0, assumed]")
@click.option(
    "--first-ring",
    type=click.IntRange(-LAST_RING, LAST_RING),
    metavar="N",
    help="Number of the ring at the lower end.  [default: 1, assumed]",
)
@click.option("--reverse", is_flag=True, help="Let chainage rise towards the end that was recorded first.")
@click.option("--design", metavar="NAME|FILE", help="The ring design.  [default: found from the scan]")
@click.option("--units", type=click.Choice(get_args(Units)), help="Of the coordinates.  [default: the file's, else m]")
@click.option("--up", type=click.Choice(get_args(UpAxis)), help="The vertical axis.  [default: z, if the floor agrees]")
@click.option(
    "--labels",
    type=click.Choice(get_args(Labels)),
    default="both",
    show_default=True,
    help="Who labels the points. Geometry is quicker, and knows no classes of fitting.",
)
@click.option(
    "--limits", type=click.Path(path_type=Path), metavar="FILE", help="Limits as TOML.  [default: the workspace's]"
)
@click.option("--speed", type=float, multiple=True, metavar="M_PER_S", help="The camera's; negative if chainage falls.")
@click.option(
    "--video-start", multiple=True, metavar="K12+345.6", help="Where a video starts.  [default: the lower end]"
)
@click.option(
    "--positions", type=click.Path(path_type=Path), multiple=True, metavar="FILE", help="CSV of time_s and chainage_m."
)
@click.option(
    "--topic", multiple=True, metavar="NAME", help="A camera or the odometry in a ROS bag.  [default: the likeliest]"
)
@fps_option(5)
@click.option("--no-describe", is_flag=True, help="Write no scene reports.")
@click.option(
    "--date", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="The survey's.  [default: not stated]"
)
@click.option("--cluster", metavar="HOST:PORT|auto", help="Spread the work over this Ray cluster.")
def analyze(
    files: tuple[Path, ...],
    out: Path | None,
    labelled_cloud: bool,
    name: str,
    line: str,
    track: str,
    start_chainage: str | None,
    first_ring: int | None,
    reverse: bool,
    design: str | None,
    units: Units | None,
    up: UpAxis | None,
    labels: Labels,
    limits: Path | None,
    speed: tuple[float, ...],
    video_start: tuple[str, ...],
    positions: tuple[Path, ...],
    topic: tuple[str, ...],
    fps: float,
    no_describe: bool,
    date: datetime | None,
    cluster: str | None,
) -> None:
    """Analyse scans, videos, pictures, ROS bags and folders of them as one inspection, and store it for the dashboard.

    Scans are measured for steps between segments, diameters and ovality. Videos and pictures are searched for hazards.
    Give --speed, --video-start or --positions once for all the videos, or once for each in their order.
    A bag with odometry needs no speed.
    Exits 0 when the analysis ran, whatever it found.
    """
    if labelled_cloud and out is None:
        raise click.UsageError("--labelled-cloud needs a folder to write to. Give --out.")
    from app.terminal import progress_line, show_stored
    from pipelines.cluster import joined
    from pipelines.inspection import read_inspection
    from pipelines.limits import read_limits
    from pipelines.line import prepare
    from pipelines.predictors import configured_server
    from pipelines.request import Options, Request
    from pipelines.run import run_inspection
    from pipelines.store import inspections
    from pipelines.store.designs import find_design
    from pipelines.store.workspace import Workspace
    from pipelines.video.positions import placements

    workspace = Workspace.open()
    anchor = Anchor(None if start_chainage is None else parse_chainage(start_chainage), first_ring)
    starts_m = [parse_chainage(text) for text in video_start]
    ring_design = None if design is None else find_design(workspace, design)
    options = Options(
        scan=ScanSettings(reverse, ring_design, units, up, labels=labels),
        anchor=anchor,
        limits=None if limits is None else read_limits(limits),
        fps=fps,
        placements=placements(positions, starts_m, speed, anchor.start_chainage_m, reverse),
        describe=not no_describe,
        surveyed_on=date.date() if date else None,
        track=track.strip(),
        topics=topic,
    )
    # Read now, so that a fault in the workspace's limits does not wait for the analysis.
    graded_against = options.limits or workspace.limits()
    request = Request(files=files, name=name, line=line, options=options)
    with joined(cluster) as nodes, progress_line() as progress:
        stored = run_inspection(workspace, request, progress, configured_server(), nodes)
    show_stored(workspace, stored, graded_against, out)
    if labelled_cloud and out:
        from pipelines.reports.cloud import write_labelled_clouds

        inspection = read_inspection(workspace, inspections.find(workspace, stored), graded_against)
        for path in write_labelled_clouds(inspection, out):
            click.echo(f"Wrote {path}.")
    prepare(workspace, stored)
