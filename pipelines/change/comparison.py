"""Two stored inspections compared. Their scans are compared once, and the outcome is kept until either changes."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pipelines import spans
from pipelines.change import steps
from pipelines.change.hazards import Followed, follow_hazards
from pipelines.change.matching import NoMatchError, SameRing
from pipelines.change.pairs import Verdict
from pipelines.change.stated import Statements, same_ring, statements
from pipelines.change.steps import StepChanges, compare_scans
from pipelines.errors import InputError
from pipelines.store.derived import Tables, derived
from pipelines.store.digests import digest_of_values
from pipelines.synopsis import Synopsis

FRAMES = ("rings", "earlier", "pairs", "segments", "courses", "remeasured")


@dataclass(frozen=True)
class Counts:
    """`joints` are those of the shared rings: each is `compared` or not, and of those some `changed`."""

    rings: int = 0
    joints: int = 0
    compared: int = 0
    changed: int = 0
    worse: int = 0
    segments: int = 0
    median_detection_mm: float | None = None


@dataclass(frozen=True, eq=False)
class Digest:
    """The little that an overview needs.

    `shared_m` are the stretches of the later scan whose rings were paired, and `before_m` their ends in the earlier.
    `changed` holds the pair that changed most at each joint that did, and `compared` counts `joints` by ring.
    """

    refusal: str | None
    counts: Counts
    shared_m: tuple[tuple[float, float], ...] = ()
    before_m: tuple[float, float] = (np.nan, np.nan)
    changed: pd.DataFrame | None = None
    compared: pd.DataFrame | None = None
    courses: pd.DataFrame | None = None
    remeasured: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Comparison:
    before: Synopsis
    after: Synopsis
    stated: SameRing | None

    @classmethod
    def of(cls, before: Synopsis, after: Synopsis, stated: Statements | None = None) -> "Comparison":
        if before.record.id == after.record.id:
            raise InputError(f"{after.record.name} cannot be compared with itself. Choose another inspection.")
        for it in (before, after):
            if it.fault:
                raise InputError(f"{it.record.name}: {it.fault}")
        stated = statements(after.workspace) if stated is None else stated
        return cls(before, after, same_ring(stated, before, after) if before.scan and after.scan else None)

    @property
    def key(self) -> str:
        return digest_of_values(steps.VERSION, self.before.key, self.after.key, repr(self.stated))

    @property
    def simulated(self) -> bool:
        return self.before.simulated or self.after.simulated

    @property
    def has_rings(self) -> bool:
        return all(it.scan and it.scan.rings for it in (self.before, self.after))

    @property
    def has_footage(self) -> bool:
        return bool(self.before.footage and self.after.footage)

    @property
    def refusal(self) -> str | None:
        """Why two scans could not be compared."""
        return self.digest.refusal

    @cached_property
    def steps(self) -> StepChanges | None:
        """None without two scans whose rings could be paired."""
        if not self.has_rings or "refusal" in (tables := self._tables).facts:
            return None
        return StepChanges(tables.facts["opposite"], tuple(tables.facts["notes"]), **tables.frames)

    @cached_property
    def hazards(self) -> list[Followed]:
        """Each once, gravest first: a hazard that both runs saw is the later one's."""
        found = (it for it in follow_hazards((self.before, self.after)) if not it.seen_again_by)
        return sorted(found, key=lambda it: (-it.hazard.level.rank, list(steps.Course).index(it.course)))

    @cached_property
    def digest(self) -> Digest:
        if not self.has_rings:
            return Digest(None, Counts())
        tables = derived(self.after.workspace, f"change-digest/{self._slot}", self.key, self._digested)
        if refusal := (facts := tables.facts).get("refusal"):
            return Digest(refusal, Counts())
        shared_m = tuple(map(tuple, facts["shared_m"]))
        return Digest(None, Counts(**facts["counts"]), shared_m, tuple(facts["before_m"]), **tables.frames)

    @property
    def _slot(self) -> str:
        return f"{self.before.record.id}-{self.after.record.id}"

    @cached_property
    def _tables(self) -> Tables:
        def make() -> Tables:
            before, after = self.before.inspection().scan, self.after.inspection().scan
            assert before and after
            try:
                found = compare_scans(before, after, self.stated)
            except NoMatchError as refusal:
                return Tables({"refusal": str(refusal)})
            facts = {"opposite": found.opposite, "notes": found.notes}
            return Tables(facts, {name: getattr(found, name) for name in FRAMES})

        return derived(self.after.workspace, f"change/{self._slot}", self.key, make)

    def _digested(self) -> Tables:
        if (found := self.steps) is None:
            return self._tables
        joints = by_joint(found.pairs)
        changed, compared = (joints["verdict"] == Verdict.CHANGED), (joints["verdict"] != Verdict.NOT_COMPARED)
        counts = Counts(
            rings=len(found.rings),
            joints=len(joints),
            compared=int(compared.sum()),
            changed=int(changed.sum()),
            worse=len(found.pairs.loc[found.pairs["worse"], ["ring", "joint"]].drop_duplicates()),
            segments=len(found.segments),
            median_detection_mm=float(found.pairs["detection_mm"].median()) if compared.any() else None,
        )
        middle_m, half_m = found.rings["chainage_m"].to_numpy(), found.rings["length_m"].to_numpy() / 2
        shared_m = spans.merged(np.column_stack([middle_m - half_m, middle_m + half_m]), slack_m=0.01)
        then_m, reach_m = found.rings["before_chainage_m"], float(half_m.max())
        before_m = float(then_m.min()) - reach_m, float(then_m.max()) + reach_m
        frames = {
            "changed": joints[changed].reset_index(names="pair"),
            "compared": joints[compared]
            .groupby("ring")
            .agg(chainage_m=("chainage_m", "mean"), joints=("joint", "size")),
            "courses": found.courses,
            "remeasured": found.remeasured,
        }
        return Tables({"counts": asdict(counts), "shared_m": shared_m.tolist(), "before_m": before_m}, frames)


def most_changed_first(pairs: pd.DataFrame) -> pd.DataFrame:
    """Those that changed by size, then the others, then those not compared."""
    order = pairs.assign(changed=pairs["verdict"] == Verdict.CHANGED, size_mm=pairs["change_mm"].abs())
    return pairs.loc[order[["changed", "size_mm"]].sort_values(["changed", "size_mm"], ascending=False).index]


def by_joint(pairs: pd.DataFrame) -> pd.DataFrame:
    """The pair that speaks for each joint, most changed first."""
    return most_changed_first(pairs).drop_duplicates(["ring", "joint"])
