"""What a person set aside is raised again once it is far larger: a real fire may start just where a false one was."""

import math
from collections.abc import Iterator
from contextlib import suppress

from pipelines.control.alarms import set_aside
from pipelines.store.workspace import Workspace, WorkspaceError
from pipelines.video.events import Event, Tracker, event_id

# Of area, so twice as wide and as tall. A lamp's glare varies less, and so does a steady fire's usual size.
GROWTH = 4.0
LOOK_EVERY_S = 1.0


class Growth:
    """Of one live run's events."""

    def __init__(self, workspace: Workspace, inspection: str, tracker: Tracker) -> None:
        self._workspace, self._inspection, self._tracker = workspace, inspection, tracker
        self._looked_s = -math.inf
        self._judged_pixels: dict[str, int] = {}

    def grown(self, time_s: float) -> Iterator[Event]:
        """Those in the frame that the tracker was last fed. Each is measured from its size when it was set aside."""
        if time_s - self._looked_s < LOOK_EVERY_S or not (in_view := self._tracker.in_view()):
            return
        self._looked_s = time_s
        for followed in in_view:
            key = event_id(followed.event, 0)
            # A database that cannot be read just now must not end the watch.
            with suppress(WorkspaceError):
                if not set_aside(self._workspace, self._inspection, key):
                    self._judged_pixels.pop(key, None)
                elif followed.trail.pixels >= GROWTH * self._judged_pixels.setdefault(key, followed.trail.most_pixels):
                    del self._judged_pixels[key]
                    yield followed.event
