"""Each pair of segments through several surveys, all seen as the latest sees it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pipelines.change.comparison import Comparison

PAIR = ["ring", "joint", "from_angle_deg"]
"""Names a pair of segments in every comparison that has the same later survey."""
DAYS_A_YEAR = 365.25


def steps_through_time(comparisons: Sequence[Comparison], ring: int | None = None) -> pd.DataFrame:
    """A row for each pair in each survey that measured it: `PAIR`, its place, inspection, date, step_mm and sigma_mm.

    The comparisons share their later survey and are latest first. Each covers readings of its own, so the steps are
    the latest less each change, and not means over different places. `day` is NaN where the date was not stated.
    """
    tables: list[pd.DataFrame] = []
    for it in comparisons:
        if it.steps:
            pairs = it.steps.pairs if ring is None else it.steps.pairs[it.steps.pairs["ring"] == ring]
            tables.append(pairs.dropna(subset="change_mm").assign(survey=len(tables), **_dated(it, "before")))
    if not tables:
        return pd.DataFrame(columns=[*PAIR, "kind", "inspection", "date", "day", "step_mm", "sigma_mm"])
    earlier = pd.concat(tables, ignore_index=True)
    earlier["after_mm"] = earlier.groupby(PAIR)["after_mm"].transform("first")
    latest = earlier.drop_duplicates(PAIR).assign(change_mm=0.0, survey=-1, **_dated(comparisons[0], "after"))
    table = pd.concat([latest, earlier]).sort_values([*PAIR, "survey"], ascending=[True, True, True, False])
    # A change's variance is that of two surveys.
    table = table.assign(step_mm=table["after_mm"] - table["change_mm"], sigma_mm=table["sigma_mm"] / np.sqrt(2))
    place = ["kind", "chainage_m", "angle_deg", "first_segment", "second_segment"]
    return table[[*PAIR, *place, "inspection", "date", "day", "step_mm", "sigma_mm"]].reset_index(drop=True)


def rates(through_time: pd.DataFrame) -> pd.DataFrame:
    """`PAIR`, rate_mm_per_year and rate_sigma_mm_per_year: a weighted straight line through the surveys with dates."""
    dated = through_time.dropna(subset="day")
    years, weight = (dated["day"] - dated["day"].max()) / DAYS_A_YEAR, dated["sigma_mm"] ** -2
    terms = {"w": 1, "t": years, "tt": years**2, "s": dated["step_mm"], "ts": years * dated["step_mm"]}
    terms["ss"] = dated["step_mm"] ** 2
    by_pair = [dated[name] for name in PAIR]
    sums = pd.DataFrame({name: weight * term for name, term in terms.items()}).groupby(by_pair).sum()
    spread = (sums["tt"] - sums["t"] ** 2 / sums["w"]).where(dated["day"].groupby(by_pair).nunique() > 1)
    slope = (sums["ts"] - sums["t"] * sums["s"] / sums["w"]) / spread
    # Movement that was not steady makes the rate less sure than the surveys are.
    misfit = sums["ss"] - sums["s"] ** 2 / sums["w"] - slope**2 * spread
    scatter = (misfit / (dated.groupby(PAIR).size() - 2).clip(lower=1)).clip(lower=1)
    return pd.DataFrame({"rate_mm_per_year": slope, "rate_sigma_mm_per_year": np.sqrt(scatter / spread)}).reset_index()


def _dated(comparison: Comparison, which: str) -> dict[str, Any]:
    record = getattr(comparison, which).record
    day = float(record.surveyed_on.toordinal()) if record.surveyed_on else np.nan
    return {"inspection": record.name, "date": record.when.isoformat(), "day": day}
