"""Across lines and inspections: what is open, new or worse, what was covered, and where is worst."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pipelines.change.findings import Attempt, findings_of
from pipelines.change.history import series
from pipelines.change.steps import Course
from pipelines.control.handling import State
from pipelines.reports.standing import Standing, standing_of
from pipelines.reports.states import states_of
from pipelines.reports.words import length_words, share_words
from pipelines.store.inspections import newest_first
from pipelines.store.live import replays
from pipelines.store.workspace import Workspace
from pipelines.synopsis import Synopsis, synopsis_of
from pipelines.video.scenes import Level

WORST_PLACES = 10
# One segment out of place shows at the joints on all four of its sides, and these are one place to visit.
ONE_PLACE_M = 2.0


@dataclass(frozen=True, eq=False)
class Overview:
    """`findings` are worst first, with `state`, and `open` unless closed or superseded. See `Findings`."""

    inspections: dict[str, Synopsis]
    """Those that it covers."""
    everything: dict[str, Synopsis]
    """With those that they were compared against."""
    findings: pd.DataFrame
    changed: pd.DataFrame
    """At each place, those of its latest comparison."""
    ever_changed: pd.DataFrame
    compared: pd.DataFrame
    attempts: tuple[Attempt, ...]

    @property
    def simulated(self) -> bool:
        return any(self.everything[it].simulated for it in (*self.inspections, *(it.before for it in self.attempts)))

    @cached_property
    def open(self) -> pd.DataFrame:
        return self.findings[self.findings["open"]]

    @cached_property
    def tracks(self) -> list[Standing]:
        """Those with most to attend to first."""
        flags = {"open": True, "high": self.open["level"] == Level.HIGH}
        flags |= {course.value: self.open["course"] == course for course in (Course.NEW, Course.WORSE, Course.UNKNOWN)}
        counts = pd.DataFrame(flags).groupby(self.open["inspection"]).sum().to_dict()
        counts["changed"] = self.changed["after"].value_counts().to_dict()
        counts["compared"] = self.compared.groupby("after")["joints"].sum().to_dict()
        found = [standing_of(track, counts, self.attempts) for track in series(self.inspections.values())]
        return sorted(found, key=lambda it: (-it.high, -it.new - it.worse, -it.open, it.name))

    def total(self, field: str) -> float:
        return sum(getattr(it, field) for it in self.tracks)

    @property
    def headlines(self) -> list[tuple[str, str, str]]:
        """Label, value and detail of: open, new or worse, joints changed, scanned, filmed."""
        total = self.total
        found = f"{total('open'):,}", f"of which {total('high'):,} high" if total("high") else "none high"
        parts = [f"of which {total('new'):,} new" if total("new") + total("worse") else "detected"]
        parts += [f"{total('not_compared'):,} not compared"] * bool(total("not_compared"))
        grown = f"{total('new') + total('worse'):,}", "; ".join(parts)
        changed = f"{total('joints_changed'):,}", f"of {total('joints_compared'):,} compared"
        measured = f", {share_words(total('measured'), total('readings'))} of readings measured"
        extent = f"of {length_words(total('known_m'))}"
        return [
            ("Open findings", *(found if total("judged") else ("Unknown", "no step measured, no usable picture"))),
            ("New or worse", *(grown if total("compared") else ("Unknown", "nothing to compare with"))),
            ("Joints changed", *(changed if total("joints_compared") else ("Unknown", "no two surveys compared"))),
            ("Scanned", length_words(total("scanned_m")), extent + measured * bool(total("readings"))),
            ("Filmed", length_words(total("filmed_m")), extent),
        ]

    @property
    def nothing_open(self) -> str:
        """What to say where there is no worst place."""
        if self.total("judged"):
            return "Nothing is open in what was measured and filmed."
        return "No step was measured and no picture was usable, so the tunnel's state is unknown."

    @cached_property
    def worst(self) -> pd.DataFrame:
        """The worst open finding at each of the worst places, with the count of `others` there."""
        inspection, chainage_m = pd.factorize(self.open["inspection"])[0], self.open["chainage_m"].to_numpy()
        is_step, left = self.open["reading"].notna().to_numpy(), np.ones(len(self.open), bool)
        rows: list[int] = []
        others = []
        while left.any() and len(rows) < WORST_PLACES:
            row = int(left.argmax())
            left[row] = False
            near = left & is_step & is_step[row] & (inspection == inspection[row])
            near &= np.abs(chainage_m - chainage_m[row]) <= ONE_PLACE_M
            left &= ~near
            rows.append(row)
            others.append(int(near.sum()))
        return self.open.iloc[rows].assign(others=others)

    @property
    def notes(self) -> Iterator[str]:
        """What makes the counts less than whole; users should see each one."""
        for it in self.inspections.values():
            if it.fault:
                yield f"{it.record.name} is left out, so its findings are unknown. {it.fault}"
        for attempt in self.attempts:
            if attempt.refusal:
                before, after = (self.everything[it].record.name for it in (attempt.before, attempt.after))
                yield f"{after} was not compared with {before}, so a finding of both counts twice. {attempt.refusal}"


def overview_of(workspace: Workspace, synopses: Sequence[Synopsis], only: Collection[str] | None = None) -> Overview:
    """`synopses` are all of the workspace's. With `only`, it covers those ids, and no other supersedes a finding.

    Demo replays repeat another inspection's footage, so they are left out unless named.
    """
    repeated = replays(workspace) - set(only or ())
    everything = {it.record.id: it for it in synopses if it.record.id not in repeated}
    inspections = {own: it for own, it in everything.items() if only is None or own in only}
    found = findings_of(workspace, list(everything.values()))
    table = found.table[found.table["inspection"].isin(inspections)]
    states = np.full(len(table), State.OPEN.value, object)
    rows = table.groupby("inspection").indices
    for own, decided in states_of(workspace, inspections).items():
        own_rows = np.asarray(rows.get(own, []), int)
        states[own_rows] = [decided.get(hazard, State.OPEN.value) for hazard in table["id"].iloc[own_rows].tolist()]
    superseded = table["superseded_by"].isin(inspections)
    closed = np.isin(states, [state.value for state in State if state.closed])
    table = table.assign(state=states, superseded=superseded, open=~superseded & ~closed)
    attempts = tuple(it for it in found.attempts if it.after in inspections)
    ever, compared = (it[it["after"].isin(inspections)] for it in (found.changed, found.compared))
    changed, compared = (it[~it["superseded_by"].isin(inspections)] for it in (ever, compared))
    return Overview(inspections, everything, _worst_first(table), changed, ever, compared, attempts)


def prepare_overview(workspace: Workspace) -> None:
    """Make every synopsis and comparison that is not kept yet, so that no page has to."""
    overview_of(workspace, [synopsis_of(workspace, record) for record in newest_first(workspace)])


def _worst_first(table: pd.DataFrame) -> pd.DataFrame:
    """By level; then what is new or worse; then by share of the limit, which a hazard in view outranks."""
    rank = table["level"].map({level.value: level.rank for level in Level}).to_numpy(int)
    grown, gone = table["course"].isin((Course.NEW, Course.WORSE)), table["course"] == Course.NOT_SEEN_AGAIN
    share = (table["step_mm"].abs() / table["limit_mm"]).fillna(np.inf).to_numpy()
    return table.iloc[np.lexsort((-share, gone, ~grown, -rank))].reset_index(drop=True)
