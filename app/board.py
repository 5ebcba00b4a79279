"""What the control room and the alarm bar ask for each second."""

import time
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from itertools import islice
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from pipelines.control.alarms import Case, current_alarms
from pipelines.control.cameras import Watched, facts_of, on_line, watched_cameras
from pipelines.control.handling import Handling, State
from pipelines.control.handover import history_words, raised_words, state_words
from pipelines.control.sentinel import latest_checks
from pipelines.errors import InputError, TunnelscopeError
from pipelines.site import Site, site_settings
from pipelines.store import inspections
from pipelines.store.live import live_runs
from pipelines.store.workspace import Workspace
from pipelines.video.scenes import Level

HEADERS = {"Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store"}
# The most urgent come first, and a page with more is slow to draw.
MOST_ROWS = 200
MOST_ENTRIES = 10
# A demo is heard, but must not go on sounding on every page after its audience has left.
DEMO_SOUNDS_FOR = timedelta(minutes=2)
# Viewers share one list of alarms until something is stored, or for this long: a shelf may have run out.
SHARED_FOR_S = 3


def respond(workspace: Workspace, request: Request) -> Response:
    """With `?brief`, only what the alarm bar needs."""
    try:
        cases, cameras = _cases(workspace, _changes(workspace)), watched_cameras(workspace)
        board = _brief(cases, cameras) if "brief" in request.query_params else _whole(workspace, cases, cameras)
    except TunnelscopeError:
        return Response(status_code=503, headers=HEADERS)
    return JSONResponse(board, headers=HEADERS)


def site_zone(workspace: Workspace) -> tzinfo:
    """A slip in the settings is an alarm of its own, and must not hide the others. Every time names its zone."""
    try:
        return site_settings(workspace).zone
    except InputError:
        return Site().zone


def handling_fields(handling: Handling, zone: tzinfo) -> dict[str, Any]:
    return {
        "stamp": handling.stamp,
        "level": handling.level,
        "state": handling.state,
        "status": state_words(handling, zone),
        "history": history_words(handling.entries[-MOST_ENTRIES:], zone),
    }


def case_row(case: Case, zone: tzinfo) -> dict[str, Any]:
    handling = case.handling
    row = handling_fields(handling, zone) | {"key": case.key, "what": case.what, "where": case.where}
    row |= {"when": raised_words(case, zone), "mark": _case_mark(case)}
    if case.alarm:
        row["picture"] = f"/footage/{handling.inspection}/0/alarms/{handling.occurrence}"
        row["link"] = {"id": handling.inspection, "footage": "0", "t": f"{case.alarm.time_s:.3f}"}
    return row


def _brief(cases: list[Case], cameras: list[Watched]) -> dict[str, Any]:
    now = datetime.now(UTC)
    sounding = [
        case
        for case in cases
        if (case.handling.level, case.handling.state) == (Level.HIGH, State.OPEN)
        and not (case.demo and now - case.raised_at > DEMO_SOUNDS_FOR)
    ]
    first = sounding[0] if sounding else None
    return {
        "watching": bool(cameras),
        "sounding": [f"{case.key}@{case.handling.stamp}" for case in sounding],
        "words": f"{first.what} · {first.where}" if first else "",
        "mark": _case_mark(first) if first else "",
    }


def _whole(workspace: Workspace, cases: list[Case], cameras: list[Watched]) -> dict[str, Any]:
    zone = site_zone(workspace)
    return {
        "clock": f"{datetime.now(zone):%H:%M:%S %Z}",
        "health": [
            {"name": check.name, "brief": check.brief, "level": check.level}
            for check in latest_checks(workspace)
            if check.name
        ],
        "cameras": [_camera(camera) for camera in cameras or _last_run(workspace)],
        "count": len(cases),
        "rows": [case_row(case, zone) for case in cases[:MOST_ROWS]],
    }


def _camera(camera: Watched) -> dict[str, Any]:
    record, facts = camera.record, camera.facts
    return {
        "id": record.id,
        "name": record.name,
        "line": on_line(record, ""),
        "fps": facts.fps,
        "running": camera.running,
        "mark": _mark(facts.demo, facts.simulated),
        "stoppable": facts.demo and camera.running,
        "placed_by": "its log" if record.placements[0].log else "its speed",
    }


def _last_run(workspace: Workspace) -> list[Watched]:
    """It shows as ended."""
    try:
        newest = islice(live_runs(workspace).items(), 1)
        return [Watched(inspections.find(workspace, own), run, facts_of(run), False) for own, run in newest]
    except (OSError, ValueError):
        return []


def _case_mark(case: Case) -> str:
    return "Ended" if case.outage and case.outage.ended_at else _mark(case.demo, case.simulated)


def _mark(demo: bool, simulated: bool) -> str:
    return ", ".join(["Demo"] * demo + ["simulated"] * simulated).capitalize()


def _changes(workspace: Workspace) -> tuple:
    with workspace.reading() as database:
        stored = database.execute(
            """SELECT (SELECT max(id) FROM alarms), (SELECT max(id) FROM decisions), max(id), max(ended_at)
            FROM outages"""
        )
        return *stored.fetchone(), time.monotonic() // SHARED_FOR_S


@lru_cache(maxsize=1)
def _cases(workspace: Workspace, changes: tuple) -> list[Case]:
    return current_alarms(workspace)
