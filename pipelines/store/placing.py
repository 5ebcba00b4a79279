"""Where a stored inspection lies: what its run stated, overlaid with what people decided."""

import sqlite3
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from itertools import cycle
from pathlib import Path

from pipelines.chainage import Anchor
from pipelines.request import Options
from pipelines.scan.settings import Point
from pipelines.store import corrections, decisions
from pipelines.store.cache import Stage
from pipelines.store.corrections import Correction, Mark, Pin, overruled, standing
from pipelines.store.workspace import Workspace
from pipelines.video.pins import pinned
from pipelines.video.positions import Placement

DELETED = "deleted"


@dataclass(frozen=True)
class Placing:
    """One inspection's row, within a transaction."""

    workspace: Workspace
    database: sqlite3.Connection
    row: sqlite3.Row

    @cached_property
    def options(self) -> Options:
        return Options.model_validate_json(self.row["options"])

    @cached_property
    def corrections(self) -> tuple[Correction, ...]:
        return corrections.read(self.database, self.row["id"])

    @property
    def stated_at(self) -> datetime:
        return self.options.stated_at or datetime.fromisoformat(self.row["analysed_at"])

    @cached_property
    def anchor(self) -> Anchor:
        stated = self.options.anchor
        values, since = asdict(stated), 0
        # One for the lower end of the other direction says nothing about this one.
        for made in decisions.history(self.database, self.row["id"], "anchor")[::-1]:
            if made.value["reverse"] == (self.options.stated_scan or self.options.scan).reverse:
                later = self.stated_at > made.made_at
                values = {name: own if later and own is not None else made.value[name] for name, own in values.items()}
                since = made.id
                break
        marks = standing((each for each in self.corrections if each.id > since), Mark)[::-1]
        for name, said in (("start_chainage_m", "chainage_m"), ("first_ring", "ring")):
            for mark in marks:
                if getattr(mark, said) is not None and not overruled(getattr(stated, name), getattr(mark.over, name)):
                    values[name] = getattr(self._anchor_from(mark), name)
                    break
        return Anchor(**values)

    def placements(self, videos: Sequence[str]) -> tuple[dict[str, Placement], dict[str, set[str | None]]]:
        """By digest: each video's placement, and the inspections whose rings it is pinned to."""
        placements, since = dict(zip(videos, cycle(self.options.placements))), dict.fromkeys(videos, 0)
        for made in decisions.history(self.database, self.row["id"], "placement"):
            since[made.value["digest"]] = made.id
            if not self.options.placements or made.made_at > self.stated_at:
                placements[made.value["digest"]] = Placement.model_validate(made.value["placement"])
        pinned_to: dict[str, set[str | None]] = {}
        for video in videos:
            made_since = (each for each in self.corrections if each.id > since[video])
            if pins := [pin for pin in standing(made_since, Pin) if pin.digest == video]:
                placement = placements.get(video, Placement())
                if speeds := [pin.speed_m_per_s for pin in pins if pin.speed_m_per_s is not None]:
                    placement = placement.model_copy(update={"speed_m_per_s": speeds[-1]})
                if not placement.log and placement.speed_m_per_s is None:
                    placement = Placement(log=pins[-1].odometry)
                places = {pin.time_s: self._chainage_of(pin) for pin in pins}
                placements[video] = pinned(placement, places, pins[-1].duration_s)
                pinned_to[video] = {pin.scan for pin in pins}
        return placements, pinned_to

    @cached_property
    def _scan_folder(self) -> Path | None:
        asked = "SELECT stage, version, key FROM results WHERE inspection = ? AND stage = 'scan'"
        row = self.database.execute(asked, (self.row["id"],)).fetchone()
        return Stage(*row).folder(self.workspace) if row else None

    def _locate(self, point: Point) -> tuple[float, int | None] | None:
        """`along_m` and the ring's place in the scan; None while the scan's result is lost."""
        # Imported on use: most commands never need it, and it takes long to load.
        from pipelines.scan.centre_line import CentreLine

        try:
            line = CentreLine.read(self._scan_folder) if self._scan_folder else None
        except (OSError, ValueError):
            return None
        return (along_m := line.along(point), line.ring_at(along_m)) if line else None

    def _anchor_from(self, mark: Mark) -> Anchor:
        at, within = self._locate(mark.at), self._locate(mark.within)
        if at is None or within is None:
            return mark.gave
        return Anchor(
            None if mark.chainage_m is None else round(mark.chainage_m - at[0], 4),
            None if mark.ring is None or within[1] is None else mark.ring - within[1],
        )

    def _chainage_of(self, pin: Pin) -> float:
        """It follows its scan's anchor and direction, and stays where it last was once that scan is deleted."""
        if pin.scan is None or pin.at is None:
            return pin.chainage_m
        if row := self.database.execute("SELECT * FROM inspections WHERE id = ?", (pin.scan,)).fetchone():
            return Placing(self.workspace, self.database, row)._chainage_at(pin)
        left = (made.value["pins"] for made in decisions.history(self.database, pin.scan, DELETED))
        return next((at_m for pins in left for at, at_m in pins if tuple(at) == pin.at), pin.chainage_m)

    def _chainage_at(self, pin: Pin) -> float:
        found = pin.at and self._locate(pin.at)
        return round(self.anchor.origin_m + found[0], 4) if found else pin.chainage_m

    def pinned_places(self) -> list[tuple[Point | None, float]]:
        """The places in this scan that any video is pinned to, with their chainages."""
        asked = "SELECT value FROM decisions WHERE kind = ? AND json_extract(value, '$.scan') = ?"
        pins = (Pin.model_validate_json(value) for (value,) in self.database.execute(asked, (Pin.KIND, self.row["id"])))
        return [(pin.at, self._chainage_at(pin)) for pin in list(pins)]
