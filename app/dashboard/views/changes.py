"""The joints of a comparison: along the tunnel, the largest changes, and one round its ring and through time."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from app.dashboard import data, links, markup
from app.dashboard.charts import change
from app.dashboard.look import KIND
from app.dashboard.markup import Badge
from app.dashboard.views.widgets import plot
from pipelines.chainage import clock_position, format_chainage
from pipelines.change.comparison import Comparison, most_changed_first
from pipelines.change.history import in_time
from pipelines.change.trends import PAIR, rates, steps_through_time
from pipelines.reports import words
from pipelines.synopsis import Synopsis

ROWS_SHOWN = 200


def comparison_of(before: Synopsis, after: Synopsis) -> Comparison:
    """Shared between viewers, with whatever of it has been read."""
    comparison = Comparison.of(before, after)
    return (
        comparison
        if any(it.footage and it.footage.running for it in (before, after))
        else _kept(comparison.key, comparison)
    )


def show_changes(comparison: Comparison, surveys: Sequence[Synopsis]) -> None:
    """`surveys` are the earlier ones for the trend."""
    assert comparison.steps
    pairs, rings = comparison.steps.pairs, _by_ring(comparison.key, comparison)
    chosen = _chosen(pairs, rings)

    def choose(pair: int) -> None:
        both = {"before": comparison.before.record.id, "after": comparison.after.record.id}
        st.query_params.from_dict(both | {"ring": str(pairs.at[pair, "ring"]), "pair": str(pair)})

    left, right = st.columns((3, 2), gap="medium")
    with left:
        markup.heading("Along the tunnel", "click a ring to see it")
        plot(change.along(rings, rings[rings["ring"] == chosen["ring"]].iloc[0]), "overview", choose)
    with right:
        _largest(comparison, choose)
    label, status = change.VERDICT[chosen["verdict"]]
    place = words.where_words(chosen, comparison.after)
    markup.heading(
        place[0].upper() + place[1:],
        f"{words.pair_words(chosen)}: {words.change_words(chosen)}",
        [Badge(label, status)],
    )
    segments = comparison.steps.segments
    moved = segments[segments["ring"].isin((chosen["first_ring"], chosen["ring"]))].to_dict("records")
    markup.notes(f"Ring {it['ring']}: {words.moved_words(it).lower()}, against its neighbours." for it in moved)
    left, right = st.columns((3, 2), gap="medium")
    with left:
        own = pairs[(pairs["ring"] == chosen["ring"]) & (pairs["kind"] == chosen["kind"])]
        plot(change.round_the_ring(own, _readings(comparison, chosen), chosen), "shape", choose)
        with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
            links.to_reading(comparison.after.record.id, chosen["ring"], chosen["reading"]).show(
                "Open in the later survey"
            )
            then = chosen["before_ring"]
            links.to_ring(comparison.before.record.id, then).show(f"Open in the earlier survey, as ring {then}")
            for other in most_changed_first(
                pairs[(pairs["ring"] == chosen["ring"]) & (pairs["kind"] != chosen["kind"])]
            )[:1].itertuples():
                st.button(f"Show its {other.kind}-ring joints", on_click=choose, args=(other.Index,))
    with right:
        _trend(comparison, surveys, chosen)


@st.cache_resource(max_entries=12, show_spinner=False)
def _kept(key: str, _comparison: Comparison) -> Comparison:
    return _comparison


@st.cache_resource(max_entries=4, show_spinner=False)
def _by_ring(key: str, _comparison: Comparison) -> pd.DataFrame:
    """The pair that speaks for each ring, most changed first."""
    assert _comparison.steps
    return most_changed_first(_comparison.steps.pairs).drop_duplicates("ring")


def _chosen(pairs: pd.DataFrame, rings: pd.DataFrame) -> pd.Series:
    ring, pair = map(links.asked_number, ("ring", "pair"))
    if pair is not None and pair in pairs.index and pairs.at[int(pair), "ring"] == ring:
        return pairs.iloc[int(pair)]
    asked = rings[rings["ring"] == ring]
    return (asked if len(asked) else rings).iloc[0]


def _largest(comparison: Comparison, choose: Callable[[int], None]) -> None:
    changed = comparison.digest.changed
    assert changed is not None
    markup.heading("Changed joints", f"the largest {ROWS_SHOWN}" * (len(changed) > ROWS_SHOWN))
    if changed.empty:
        markup.notice("No change was detected in the joints that were compared.")
        return
    changed = changed.head(ROWS_SHOWN)
    table = pd.DataFrame(
        {
            "Ring": changed["ring"],
            "Chainage": changed["chainage_m"].map(format_chainage),
            "Clock": changed["angle_deg"].map(clock_position),
            "Joint": changed["kind"].map(KIND),
            "Change, mm": changed["change_mm"],
            "Step": changed["worse"].map({True: "Larger", False: "Smaller"}),
        }
    )

    def selected() -> None:
        for row, _ in st.session_state["events"].selection.cells:
            choose(int(changed["pair"].iloc[row]))

    config = {
        "Change, mm": st.column_config.NumberColumn(format="%+.2f"),
        "Ring": st.column_config.NumberColumn(format="%d"),
    }
    st.dataframe(
        table, hide_index=True, column_config=config, key="events", on_select=selected, selection_mode="single-cell"
    )


def _readings(comparison: Comparison, chosen: pd.Series) -> pd.DataFrame:
    scan = data.inspection(comparison.after.record).scan
    assert scan and comparison.steps
    readings = scan.readings_of(chosen["ring"])
    return comparison.steps.with_earlier(readings[readings["kind"] == chosen["kind"]])


def _trend(comparison: Comparison, surveys: Sequence[Synopsis], chosen: pd.Series) -> None:
    latest_first = sorted(surveys, key=in_time, reverse=True)
    with st.spinner("Matching the earlier surveys. This is done once."):
        steps = steps_through_time([comparison_of(it, comparison.after) for it in latest_first], chosen["ring"])
    steps = steps[(steps[PAIR] == chosen[PAIR]).all(axis=1)]
    if steps.empty:
        markup.unknown_panel("No earlier survey measured these two segments, so their trend is unknown.")
        return
    limits = comparison.after.limits
    trend = "a rate needs the surveys' dates; set them on each inspection"
    for rate in rates(steps).dropna().itertuples():
        trend = f"{rate.rate_mm_per_year:+.2f} ± {rate.rate_sigma_mm_per_year:.2f} mm a year"
    markup.heading(f"Trend over {len(steps)} surveys", trend)
    plot(change.through_time(steps, limits.step_mm(chosen["kind"]), limits.near_limit_share), "sections")
