"""`tunnelscope watch`."""

import math
import os
import signal
import threading
from functools import partial
from pathlib import Path

import click
from setproctitle import setproctitle

from app.commands._options import fps_option, model_port_option

ADDRESS_VARIABLE = "TUNNELSCOPE_CAMERA_URL"


@click.command(short_help="Watch a live camera for hazards.")
@click.argument("url", envvar=ADDRESS_VARIABLE)
@click.option("--name", default="", help="The inspection's name.  [default: the camera and the time]")
@click.option("--line", default="", help="The line that it belongs to.")
@click.option("--track", default="", help="Which track or bore of that line.")
@click.option("--start-chainage", metavar="K12+345.6", help="Where the camera is at the start.")
@click.option("--speed", type=float, metavar="M_PER_S", help="Negative towards falling chainage; 0 for a fixed camera.")
@fps_option(10)
@click.option("--seconds", type=click.FloatRange(0, min_open=True), metavar="S", help="[default: until Ctrl-C]")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="Write the tables here at the end.")
@model_port_option
def watch(
    url: str,
    name: str,
    line: str,
    track: str,
    start_chainage: str | None,
    speed: float | None,
    fps: float,
    seconds: float | None,
    out: Path | None,
    model_port: int,
) -> None:
    """Watch the camera at URL, print its alarms, and keep the run as an inspection. Ctrl-C ends it.

    URL is rtsp://..., http://... or a local camera's number. If it holds a password, put it in
    TUNNELSCOPE_CAMERA_URL instead, which keeps it out of the shell's history.
    """
    # First of all: any user of this machine can read a command line, and children inherit the environment.
    os.environ.pop(ADDRESS_VARIABLE, None)
    setproctitle("tunnelscope watch")

    from app.describing import live_reports
    from app.supervisor import keeping_watch, model_server
    from app.terminal import show_alarm, show_picture_state, show_stored
    from pipelines.chainage import parse_chainage
    from pipelines.describe.live import finish_reports
    from pipelines.site import site_settings
    from pipelines.store.workspace import Workspace
    from pipelines.video.camera import Address, Camera
    from pipelines.video.live import Watch, await_picture, live_segmenter, watch_by_the_day, watch_camera
    from pipelines.video.positions import Placement, checked_speed

    placement = Placement(
        chainage_m=None if start_chainage is None else parse_chainage(start_chainage),
        speed_m_per_s=None if speed is None else checked_speed(speed),
    )
    for note in placement.notes(None):
        click.echo(f"{note} Give both --start-chainage and --speed, which is 0 for a fixed camera.", err=True)
    workspace, stop = Workspace.open(), threading.Event()
    site = site_settings(workspace)
    announce, report = partial(show_alarm, site.zone), partial(show_picture_state, site.zone)
    plan = Watch(
        name, line, fps, placement, workspace.limits(), announce, report, seconds or math.inf, site.zone, track
    )
    follow = watch_by_the_day if site.keep_recordings_days else watch_camera
    with Camera(Address.parse(url)).opened() as camera:
        arrival = await_picture(camera)
        click.echo(f"{camera.address.name} answers. Waiting for the model server.")
        with model_server(workspace, model_port) as server:
            segmenter = live_segmenter(server, arrival)
            # From here on a signal ends the run between two frames, so that it is closed properly.
            usual = {sent: signal.signal(sent, lambda *_: stop.set()) for sent in (signal.SIGINT, signal.SIGTERM)}
            click.echo(f"Watching {camera.address.name}. Press Ctrl-C to stop.")
            with keeping_watch(workspace), live_reports(workspace):
                stored = follow(workspace, camera, segmenter, plan, stop)
    for sent, handler in usual.items():
        signal.signal(sent, handler)
    if out:
        finish_reports(workspace, stored)
    show_stored(workspace, stored, plan.limits, out)
