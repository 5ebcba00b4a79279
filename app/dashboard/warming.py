"""Work done ahead of the first visit to each page."""

import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pkgutil import iter_modules

from app.dashboard import data, views
from app.dashboard.charts.strip import extent_m, strip
from app.dashboard.views.highlights import MOST
from pipelines.reports.overview import overview_of


def start_warming() -> None:
    """The tables are read in the background. The imports are not, since two threads importing pandas can fail."""
    for module in iter_modules(views.__path__, f"{views.__name__}."):
        import_module(module.name)

    def quietly() -> None:
        with suppress(Exception):  # the page that needs it meets the same fault, and shows it
            warm()

    threading.Thread(target=quietly, name="warming", daemon=True).start()


def warm(progress: Callable[[float], object] = lambda done: None) -> None:
    """Grade, compare and read into memory whatever is not yet."""
    synopses = data.synopses(progress)
    tracks = [track for line in data.all_lines() for track in line.tracks]
    for track in tracks:
        strip(track, extent_m(track), {})
    overview = overview_of(data.workspace(), synopses)
    # Those that the worst places lead to.
    likeliest = [overview.inspections[own] for own in overview.worst["inspection"][:1]]
    for track in tracks[:1]:
        likeliest += [*track.surveys[:1], *(it.run for it in track.hazards[:MOST])]
    for synopsis in dict.fromkeys(likeliest):
        if scan := data.inspection(synopsis.record).scan:
            scan.readings_between(0, 0)
            scan.joints_between(0, 0)
