"""Frees the space of old live recordings, if the site asks for that. What shows a hazard always stays."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import av
import numpy as np
from filelock import FileLock, Timeout

from pipelines.control.alarms import current_alarms
from pipelines.errors import InputError
from pipelines.site import site_settings
from pipelines.store.atomic import replacing
from pipelines.store.live import LiveRun, alarms_of, live_runs
from pipelines.store.workspace import Workspace
from pipelines.video.frames import each_frame
from pipelines.video.read import Recording, open_recording
from pipelines.video.scenes import HAZARDS

# Enough to see the camera come up to a hazard, and leave it.
AROUND_S = 10.0


def trim_old_recordings(workspace: Workspace) -> None:
    """A recording with an alarm that nobody has closed stays whole, however old it is."""
    try:
        days = site_settings(workspace).keep_recordings_days
    except InputError:
        return
    if days is None:
        return
    needed = {case.handling.inspection for case in current_alarms(workspace)}
    for inspection, run in live_runs(workspace).items():
        # It may be deleted meanwhile, be in another process's hands, or not be readable, and is then left as it is.
        with suppress(FileNotFoundError, Timeout, InputError):
            if inspection in needed or run.removal_mark.exists() or not run.video.exists() or run.is_running():
                continue
            if (datetime.now(UTC) - run.last_heard_at()) / timedelta(days=1) > days:
                with FileLock(run.folder / "trimming.lock", blocking=False):
                    alarms_s = [alarm.time_s for alarm in alarms_of(workspace, inspection).values()]
                    _trim(run, np.sort([*alarms_s, *_sightings_s(run)]))


def _trim(run: LiveRun, kept_s: np.ndarray) -> None:
    """Copies what is kept without encoding it again, and on the run's own clock."""
    if len(kept_s):
        with (
            replacing(run.video) as draft,
            open_recording(run.video) as whole,
            av.open(str(draft), "w", format="mp4") as trimmed,
        ):
            stream = trimmed.add_stream_from_template(whole.stream)
            for number, (start_s, end_s, packets) in enumerate(_groups(whole)):
                near = np.searchsorted(kept_s, end_s + AROUND_S, "right") > np.searchsorted(kept_s, start_s - AROUND_S)
                # The first group too, or players would start their clock at the first hazard.
                for packet in packets if number == 0 or near else ():
                    packet.stream = stream
                    trimmed.mux(packet)
    else:
        run.video.unlink(missing_ok=True)
    run.removal_mark.touch()


def _groups(recording: Recording) -> Iterator[tuple[float, float, list[av.Packet]]]:
    """From one key frame to the next, with the first and last time in it."""

    def timed(packets: list[av.Packet]) -> tuple[float, float, list[av.Packet]]:
        start_s, end_s = (float((it.pts or 0) * (it.time_base or 0)) for it in (packets[0], packets[-1]))
        return start_s, end_s, packets

    group: list[av.Packet] = []
    for packet in recording.packets():
        if packet.is_keyframe and group:
            yield timed(group)
            group = []
        group.append(packet)
    if group:
        yield timed(group)


def _sightings_s(run: LiveRun) -> Iterator[float]:
    """Of any hazard, however brief: limits that are changed later may make an event of it."""
    return (frame.time_s for frame in each_frame(run.folder) if any(seen.kind in HAZARDS for seen in frame.objects))
