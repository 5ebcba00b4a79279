"""Watching a camera: analyse its newest frame, raise alarms, and keep the run as an inspection."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import partial

import numpy as np

from pipelines.control.growth import Growth
from pipelines.control.webhook import alarm_message
from pipelines.errors import InputError
from pipelines.limits import Limits
from pipelines.request import Options, Request
from pipelines.store import inspections
from pipelines.store.atomic import replacing
from pipelines.store.inspections import Input
from pipelines.store.live import Alarm, LiveRun, RunFacts, add_alarm
from pipelines.store.workspace import Workspace
from pipelines.video.camera import CONNECT_WITHIN_S, READ_WITHIN_S, Arrival, Camera
from pipelines.video.detect import detect
from pipelines.video.events import Event, Tracker
from pipelines.video.feed import GAP_EVERY_S, Feed
from pipelines.video.footage import place_event
from pipelines.video.frames import Unknown
from pipelines.video.pictures import as_jpeg
from pipelines.video.positions import Placement
from pipelines.video.read import shot_of
from pipelines.video.recorder import recording
from pipelines.video.scenes import grade
from serving.catalogue import SEGMENTER, Lane, Predictor
from serving.client import PATIENCE_S, ServedPredictor
from serving.folder import ServerFolder

DAY_S = 86_400.0


@dataclass(frozen=True)
class Watch:
    """What to do. `announce` hears each alarm before it is stored; `report` hears when the picture is lost or back."""

    name: str
    line: str
    fps: float
    placement: Placement
    limits: Limits
    announce: Callable[[Alarm], None]
    report: Callable[[Unknown | None], None]
    seconds: float = math.inf
    zone: tzinfo | None = None
    track: str = ""


def await_picture(camera: Camera) -> Arrival:
    """A camera that never answers is a slip in its address, and no run."""
    if arrival := camera.take(CONNECT_WITHIN_S + READ_WITHIN_S):
        return arrival
    raise InputError(
        f"{camera.address.name} gave no picture: {camera.fault}. "
        "Check the address and the password, and that it sends RTSP, MJPEG, MPEG-TS, MP4, Matroska or FLV."
    )


def live_segmenter(server: ServerFolder, arrival: Arrival) -> Predictor:
    """Returns once the server has answered for this frame, which also warms its worker."""
    patient = ServedPredictor(server, SEGMENTER, Lane.LIVE, PATIENCE_S[Lane.BATCH])
    detect(patient, shot_of(arrival.frame, 0))
    return ServedPredictor(server, SEGMENTER, Lane.LIVE)


def watch_by_the_day(
    workspace: Workspace,
    camera: Camera,
    segmenter: Predictor,
    watch: Watch,
    stop: threading.Event,
    day_s: float = DAY_S,
) -> str:
    """A run for each day, so that retention can remove the old ones of a watch that never ends. Returns the last."""
    started_s, first = time.monotonic(), await_picture(camera)
    while True:
        gone_s, placement = time.monotonic() - started_s, watch.placement
        if placement.chainage_m is not None and placement.speed_m_per_s:
            moved = {"chainage_m": placement.chainage_m + placement.speed_m_per_s * gone_s}
            placement = placement.model_copy(update=moved)
        day = replace(watch, placement=placement, seconds=min(watch.seconds - gone_s, day_s))
        inspection = watch_camera(workspace, camera, segmenter, day, stop, first)
        if stop.is_set() or time.monotonic() - started_s >= watch.seconds - GAP_EVERY_S:
            return inspection
        # The camera may be lost just now. The next day then starts with a gap, and the old frame gives only its size.
        first = Arrival(first.frame, time.monotonic())


def watch_camera(
    workspace: Workspace,
    camera: Camera,
    segmenter: Predictor,
    watch: Watch,
    stop: threading.Event,
    first: Arrival | None = None,
) -> str:
    """Runs until `stop` is set or the time is up. Returns the inspection's id.

    `first` gives the recording's size and the run's start, where the camera has been heard from before.
    """
    arrival = None if first else await_picture(camera)
    first = first or arrival
    assert first is not None
    facts = RunFacts(
        camera=camera.address.name,
        started_at=datetime.now(UTC),
        fps=watch.fps,
        model=SEGMENTER.version(),
        simulated=camera.simulated,
        demo=camera.demo,
    )
    height, width, _ = shot_of(first.frame, 0).picture.shape
    with workspace.faults():
        run = LiveRun.create(workspace)
        with run.lock(), recording(run, (width, height)) as recorder:
            run.save(facts)
            inspection = _store(workspace, run, facts, watch)
            tracker, feed, was = Tracker(watch.limits), Feed(camera, segmenter, first.at_s, watch.fps), None
            growth, alarm = (
                Growth(workspace, inspection, tracker),
                partial(_raise_alarm, workspace, inspection, run, watch),
            )
            for frame, picture in feed.frames(arrival, watch.seconds, stop):
                for event in tracker.feed(grade(frame, watch.limits)):
                    alarm(event, frame.time_s, picture)
                for event in growth.grown(frame.time_s):
                    alarm(event, frame.time_s, picture, grown=True)
                feed.hurry = tracker.is_unsure
                recorder.add(frame, picture, feed.now_s() - frame.time_s)
                if frame.unknown != was:
                    watch.report(was := frame.unknown)
            run.amend(ended_at=datetime.now(UTC))
    return inspection


def _store(workspace: Workspace, run: LiveRun, facts: RunFacts, watch: Watch) -> str:
    request = Request(
        files=(run.folder,),
        name=watch.name.strip() or f"{facts.camera}, {facts.started_at.astimezone(watch.zone):%Y-%m-%d %H:%M}",
        line=watch.line,
        options=Options(fps=watch.fps, track=watch.track.strip(), placements=(watch.placement,)),
    )
    with workspace.writing() as database:
        return inspections.save(workspace, database, request, [Input(run.folder, "live", run.folder.name, 0)], [])


def _raise_alarm(
    workspace: Workspace,
    inspection: str,
    run: LiveRun,
    watch: Watch,
    event: Event,
    time_s: float,
    picture: np.ndarray | None,
    grown: bool = False,
) -> None:
    assert picture is not None  # only a frame with a sighting raises one
    route = watch.placement.route(time_s)
    placed = place_event(event, 0, route, watch.limits)
    alarm = Alarm(
        event=placed.id,
        kind=event.kind,
        level=event.level,
        side=event.best.hazard.seen.side,
        near=event.best.hazard.near,
        time_s=time_s,
        from_m=placed.place.from_m if placed.place else None,
        to_m=placed.place.to_m if placed.place else None,
        evidence=run.folder / f"{placed.id}-{event.level}-{round(1000 * time_s)}.jpg",
        raised_at=datetime.now(UTC),
        heading=int(route.headings[np.searchsorted(route.times_s, event.best.time_s)]) if route and placed.place else 0,
    )
    watch.announce(alarm)
    with replacing(alarm.evidence) as draft:
        draft.write_bytes(as_jpeg(picture))
    facts, record = run.facts(), inspections.find(workspace, inspection)
    real = not (facts.demo or facts.simulated)
    add_alarm(workspace, inspection, alarm, alarm_message(record, alarm, grown) if real else None)
