"""How one track stands: its counts of findings and changes, and how much of it was covered."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pipelines import spans
from pipelines.change.findings import Attempt
from pipelines.change.steps import Course
from pipelines.reports.words import length_words, share_words
from pipelines.synopsis import Synopsis
from pipelines.video.scenes import Level


@dataclass(frozen=True)
class Standing:
    """Of one track. `known_m` runs from end to end of what was ever inspected: a line's length is not known."""

    line: str
    track: str
    inspections: int
    latest: date
    simulated: bool
    open: int
    high: int
    new: int
    worse: int
    not_compared: int
    joints_compared: int
    joints_changed: int
    known_m: float
    scanned_m: float
    filmed_m: float
    readings: int
    measured: int
    judged: bool
    """Whether any step was measured or any picture was usable, without which no finding means nothing."""
    refilmed: bool
    """Whether two runs had a place in view."""

    @property
    def name(self) -> str:
        return " · ".join(filter(None, (self.line, self.track)))

    @property
    def compared(self) -> bool:
        return bool(self.joints_compared or self.open > self.not_compared or self.refilmed)

    @property
    def cells(self) -> dict[str, str]:
        """By heading. A count that rests on nothing is not given as 0."""

        def count(value: int, known: bool) -> str:
            return f"{value:,}" if known else "unknown"

        def length(length_m: float) -> str:
            return f"{length_words(length_m)} ({share_words(length_m, self.known_m)})" if length_m else "none"

        changed = f"{self.joints_changed:,} of {self.joints_compared:,}" if self.joints_compared else "unknown"
        return {
            **{"Line": self.name + " (simulated)" * self.simulated, "Latest": str(self.latest)},
            **{"Open": count(self.open, self.judged), "High": count(self.high, self.judged)},
            **{"New": count(self.new, self.compared), "Worse": count(self.worse, self.compared)},
            **{"Joints changed": changed, "Scanned": length(self.scanned_m), "Filmed": length(self.filmed_m)},
        }


def standing_of(track: list[Synopsis], counts: dict, attempts: Sequence[Attempt]) -> Standing:
    """`track` is oldest first. `counts` are by what is counted, then by inspection."""
    own, newest = {it.record.id for it in track}, track[-1].record
    scans = [it.scan for it in track if it.scan]
    scanned = spans.merged([span for scan in scans if not scan.assumed for span in scan.seen])
    runs = [[(part.from_m, part.to_m) for part in it.watched if part.usable] for it in track]
    filmed = spans.merged([span for run in runs for span in run])
    ends_m = [end_m for scan in scans if not scan.assumed for end_m in (scan.start_m, scan.end_m)]
    ends_m += [end_m for it in track for part in it.watched for end_m in (part.from_m, part.to_m)]
    # A scan whose chainage is assumed lies nobody knows where, unless it was matched to an earlier one.
    repeats = {it.after for it in attempts if not it.refusal}
    loose = [it.scan for it in track if it.scan and it.scan.assumed and it.record.id not in repeats]

    def count(name: str) -> int:
        return sum(counts[name].get(it, 0) for it in own)

    return Standing(
        line=newest.line or newest.name,
        track=newest.track,
        inspections=len(track),
        latest=newest.when,
        simulated=any(it.simulated for it in track),
        open=count("open"),
        high=count("high"),
        new=count(Course.NEW),
        worse=count(Course.WORSE),
        not_compared=count(Course.UNKNOWN),
        joints_compared=count("compared"),
        joints_changed=count("changed"),
        known_m=max(ends_m, default=0) - min(ends_m, default=0) + sum(scan.end_m - scan.start_m for scan in loose),
        scanned_m=spans.length_m(scanned) + sum(scan.measured_m for scan in loose),
        filmed_m=spans.length_m(filmed),
        readings=sum(scan.readings for scan in scans),
        measured=sum(scan.measured for scan in scans),
        judged=any(scan.measured for scan in scans) or any(map(_has_pictures, track)),
        refilmed=sum(spans.length_m(spans.merged(run)) for run in runs) > spans.length_m(filmed) + 1,
    )


def _has_pictures(synopsis: Synopsis) -> bool:
    footage = synopsis.footage
    return bool(synopsis.hazards or (footage and (footage.analysed_s or footage.level != Level.UNKNOWN)))
