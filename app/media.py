"""What the player and the live view fetch. A request names an inspection and an input, and never a path."""

import base64
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response

from pipelines.chainage import format_chainage
from pipelines.errors import TunnelscopeError
from pipelines.inspection import limits_for
from pipelines.predictors import workspace_server
from pipelines.reports.footage import clock_words, findings
from pipelines.sources import source_of
from pipelines.store import inspections
from pipelines.store.inspections import Record
from pipelines.store.live import LiveRun, alarms_of
from pipelines.store.workspace import Workspace
from pipelines.video.frames import FRAMES_FILE, Frame, read_frames
from pipelines.video.pictures import as_jpeg
from pipelines.video.recorder import read_latest
from pipelines.video.result import Source
from pipelines.video.scenes import grade
from pipelines.video.stills import still
from serving.catalogue import ENHANCER, ModelError
from serving.client import ServedPredictor

# Another page may not embed these, nor have one taken for a script. Findings change with the limits, so none is kept.
HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}
# Someone is looking at an empty panel meanwhile, and the player asks again.
ENHANCE_WITHIN_S = 2.0
STOPPED = "This camera is no longer being watched"


@dataclass(frozen=True)
class _Asked:
    request: Request
    workspace: Workspace
    record: Record
    source: Source

    def seconds(self, name: str) -> float:
        value_s = float(self.request.query_params[name])
        if not 0 <= value_s < 1e9:
            raise ValueError(name)
        return value_s


def respond(workspace: Workspace, request: Request) -> Response:
    """For `/footage/{inspection}/{number:int}/{what}`, with `/{alarm:int}` after `alarms`."""
    # Browsers say who is asking. A page on another port of this machine is "same-site", and is refused too.
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return Response(status_code=403, headers=HEADERS)
    try:
        record = inspections.find(workspace, request.path_params["inspection"])
        source = source_of(workspace, record, request.path_params["number"])
        response = _ROUTES[request.path_params["what"]](_Asked(request, workspace, record, source))
    except ModelError:
        response = Response(status_code=503)
    except (TunnelscopeError, OSError, LookupError, ValueError):
        response = Response(status_code=404)
    response.headers.update(HEADERS)
    return response


def _file(asked: _Asked, path: Path) -> Response:
    """From disk and by ranges, so that an hour's recording opens at once."""
    if not (path.resolve().is_relative_to(asked.workspace.root) and path.is_file()):
        raise FileNotFoundError(path)
    return FileResponse(path)


def _frames(asked: _Asked) -> Response:
    """Those in a window of time, with the one before it, which speaks for the window's start."""
    folder = asked.source.folder
    frames, times_s = _stored_frames(folder, (folder / FRAMES_FILE).stat().st_size)
    first, last = np.searchsorted(times_s, (asked.seconds("start_s"), asked.seconds("end_s")), side="right")
    return JSONResponse(_described(asked, frames[max(first - 1, 0) : last]))


def _still(asked: _Asked) -> Response:
    return Response(as_jpeg(still(asked.source, asked.seconds("time_s"))), media_type="image/jpeg")


def _enhanced(asked: _Asked) -> Response:
    enhancer = ServedPredictor(workspace_server(asked.workspace), ENHANCER, patience_s=ENHANCE_WITHIN_S)
    picture = enhancer.predict({"picture": still(asked.source, asked.seconds("time_s"))})["picture"]
    return Response(as_jpeg(picture), media_type="image/jpeg")


def _latest(asked: _Asked) -> Response:
    latest = read_latest(LiveRun(asked.source.folder))
    unknown = "Waiting for the first picture" if latest is None else latest.frame.unknown and latest.frame.unknown.words
    state: dict[str, Any] = {"unknown": unknown if asked.source.running else STOPPED}
    if latest:
        picture = f"data:image/jpeg;base64,{base64.b64encode(latest.jpeg).decode()}"
        state |= {"frame": _described(asked, [latest.frame])[0], "picture": picture, "age_s": latest.age_s}
    return JSONResponse(state)


def _evidence(asked: _Asked) -> Response:
    return _file(asked, alarms_of(asked.workspace, asked.record.id)[asked.request.path_params["alarm"]].evidence)


def _described(asked: _Asked, frames: list[Frame]) -> list[dict[str, Any]]:
    source, limits = asked.source, limits_for(asked.workspace, asked.record)
    times_s = [frame.time_s for frame in frames]
    # A live run's newest frame may be later than the length that was read a moment before it.
    route = asked.record.placements[source.number].route(max([source.duration_s, *times_s]), source.odometry)
    described = []
    for frame, chainage_m in zip(frames, route.at(times_s) if route else [math.nan] * len(frames), strict=True):
        graded = grade(frame, limits)
        chainage = "no chainage" if math.isnan(chainage_m) else format_chainage(chainage_m)
        described.append(
            findings(graded, outlines=True)
            | {"time_s": frame.time_s, "chainage": chainage}
            | {"when": "" if source.kind == "picture" else f"{clock_words(frame.time_s)}.{int(frame.time_s * 10) % 10}"}
            | {"scene_words": "" if graded.scene == "none" else f"{graded.scene.replace('_', ' ')} scene"}
        )
    return described


@lru_cache(maxsize=4)
def _stored_frames(folder: Path, size_bytes: int) -> tuple[list[Frame], np.ndarray]:
    """`size_bytes` is part of the key, since a live run's file grows."""
    frames = read_frames(folder)
    return frames, np.array([frame.time_s for frame in frames])


_ROUTES: dict[str, Callable[[_Asked], Response]] = {
    "video": lambda asked: _file(asked, asked.source.media),
    "frames": _frames,
    "still": _still,
    "enhanced": _enhanced,
    "latest": _latest,
    "alarms": _evidence,
}
