"""Two inspections side by side: which rings they share, what moved, and which hazards are new."""

import io
import zipfile
from collections.abc import Sequence
from itertools import chain

import streamlit as st

from app.dashboard import access, data, links, markup
from app.dashboard.access import Role
from app.dashboard.look import LEVEL
from app.dashboard.markup import Headline
from app.dashboard.views import proof
from app.dashboard.views.changes import comparison_of, show_changes
from app.dashboard.views.signing import attempted
from app.dashboard.views.widgets import distinct
from pipelines.change.comparison import Comparison
from pipelines.change.hazards import Followed, same_in
from pipelines.change.history import earlier_than, in_time, scanned_alike
from pipelines.change.matching import SameRing
from pipelines.change.pairs import FALSE_RATE
from pipelines.change.stated import state_same_ring
from pipelines.change.steps import Course
from pipelines.errors import InputError
from pipelines.grading import Status
from pipelines.reports import words
from pipelines.reports.change import comparison_files, comparison_notes, hazards_words, scans_words
from pipelines.reports.footage import range_words
from pipelines.store.live import replays
from pipelines.synopsis import Synopsis

# Each survey in a trend is one more comparison to work out and to hold in memory.
TREND_SURVEYS = 6


def show() -> None:
    replayed = replays(data.workspace())
    synopses = [it for it in data.synopses() if not it.fault and it.record.id not in replayed]
    if len(synopses) < 2:
        markup.title("Compare")
        markup.notice("Comparing needs two inspections of one tunnel. Add another, with the same line and its date.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        title = st.container()
        before, after = _chosen(synopses)
        buttons = st.container(horizontal=True, width="content")
    with title:
        markup.title("Compare", badges=[markup.SIMULATED] * any(it.simulated for it in (before, after) if it))
    if before is None:
        markup.notice(
            f"No earlier inspection shares a line, track and stretch with {after.record.name}. Choose one above."
        )
        return
    with st.spinner("Matching the rings. This is done once.", show_time=True):
        comparison = comparison_of(before, after)
        markup.headlines(_headlines(comparison))
    others = [it for it in earlier_than(after, synopses) if scanned_alike(it, after) and it is not before]
    surveys = [before, *others[: TREND_SURVEYS - 2]]
    with buttons:
        _match_form(comparison)
        archive = lambda: _zipped([Comparison.of(it, after) for it in surveys])  # noqa: E731
        st.download_button("Download tables", archive, "comparison.zip", "application/zip", on_click="ignore")
    markup.notes(comparison_notes(comparison))
    if comparison.steps and len(comparison.steps.pairs):
        show_changes(comparison, surveys)
    else:
        markup.notice(scans_words(comparison))
    if before.footage or after.footage:
        _hazards(comparison)


def _chosen(synopses: Sequence[Synopsis]) -> tuple[Synopsis | None, Synopsis]:
    """By default the latest survey that has an earlier one, or else the latest run that has."""
    newest = sorted(synopses, key=in_time, reverse=True)
    by_id = {it.record.id: it for it in newest}
    if (after := by_id.get(st.query_params.get("after", ""))) is None:
        surveyed = (it for it in newest if any(scanned_alike(other, it) for other in earlier_than(it, synopses)))
        after = next(chain(surveyed, (it for it in newest if earlier_than(it, synopses))), newest[0])
    del by_id[after.record.id]
    earlier = earlier_than(after, synopses)
    before = by_id.get(st.query_params.get("before", "")) or next(iter(earlier), None)

    def choice(name: str, label: str, options: Sequence[Synopsis], chosen: Synopsis | None, kept: dict) -> None:
        labels = {it.record.id: f"{label}: {it.record.name}, {it.record.when}" for it in options}
        st.session_state[name] = chosen.record.id if chosen else None
        st.selectbox(
            label,
            list(labels),
            0 if chosen else None,
            distinct(labels).__getitem__,
            key=name,
            on_change=lambda: st.query_params.from_dict(kept | {name: st.session_state[name] or ""}),
            placeholder=f"{label} inspection",
            label_visibility="collapsed",
            width=340,
        )

    choice("before", "Earlier", list(dict.fromkeys([*earlier, *by_id.values()])), before, {"after": after.record.id})
    choice("after", "Later", newest, after, {})
    return before, after


def _headlines(comparison: Comparison) -> list[Headline]:
    counts, steps, found = comparison.digest.counts, comparison.steps, []
    if steps and comparison.after.scan:
        detail = f"of {comparison.after.scan.rings:,}" + ", scanned in opposite directions" * steps.opposite
        found.append(Headline("Rings matched", f"{counts.rings:,}", detail))
    if counts.median_detection_mm is None:
        found.append(Headline("Joints changed", "Unknown", "", Status.NOT_MEASURED))
    else:
        detail = f"of {counts.compared:,} compared; {counts.joints - counts.compared:,} unknown"
        found += [
            Headline(
                "Joints changed", f"{counts.changed:,}", detail, Status.NEAR_LIMIT if counts.changed else Status.OK
            ),
            Headline("Segments moved", f"{counts.segments:,}", "", Status.NEAR_LIMIT if counts.segments else Status.OK),
            Headline(
                "Detection limit", f"{counts.median_detection_mm:.2f} mm", f"median, at {FALSE_RATE:.0%} false alarms"
            ),
        ]
    courses = [it.course for it in comparison.hazards]
    if comparison.has_footage:
        new, unknown = courses.count(Course.NEW), courses.count(Course.UNKNOWN)
        status = Status.NEAR_LIMIT if new else Status.NOT_MEASURED if unknown else Status.OK
        found.append(Headline("New video hazards", f"{new:,}", f"{unknown:,} not compared" * bool(unknown), status))
    return found


def _match_form(comparison: Comparison) -> None:
    before, after, stated = comparison.before, comparison.after, comparison.stated
    if not (comparison.has_rings and access.may(Role.OPERATOR)):
        return
    with st.popover("State the match"), st.form("same_ring", border=False):
        markup.quiet("Where the rings cannot be told apart, name one whole ring that both scans hold.")
        rings = [
            st.number_input(f"Its number in the {which} scan", value=getattr(stated, name, None), step=1)
            for which, name in (("earlier", "before"), ("later", "after"))
        ]
        opposite = st.checkbox("Their ring numbers rise in opposite directions", bool(stated and stated.opposite))
        name = access.name_field("same_ring")
        with st.container(horizontal=True):
            save = st.form_submit_button("Match by this ring", type="primary")
            forget = st.form_submit_button("Find it from the linings", disabled=stated is None)

        def state(who: str) -> None:
            if save and None in rings:
                raise InputError("Give the ring's number in both scans.")
            same = SameRing(int(rings[0] or 0), int(rings[1] or 0), opposite) if save else None
            state_same_ring(before, after, same, who)

        if (save or forget) and attempted(name, state):
            st.rerun()


def _hazards(comparison: Comparison) -> None:
    markup.heading("Video hazards", hazards_words(comparison).removeprefix("Video hazards: "))
    if not comparison.hazards:
        return
    choices, earlier, later = st.columns(3, gap="medium")

    def label(it: Followed) -> str:
        where = range_words(it.hazard.from_m, it.hazard.to_m)
        return markup.literal(f"{words.COURSE[it.course]}: {it.hazard.what}, {where} · {LEVEL[it.hazard.level]}")

    with choices, st.container(height=360 if len(comparison.hazards) > 6 else "content", border=False):
        labels = distinct(dict(enumerate(map(label, comparison.hazards))))
        place = st.radio("Hazard", list(labels), format_func=labels.__getitem__, label_visibility="collapsed")
    for column, run, which in ((earlier, comparison.before, "Earlier"), (later, comparison.after, "Later")):
        with column:
            _sighting(comparison.hazards[place], run, which)


def _sighting(followed: Followed, run: Synopsis, which: str) -> None:
    if hazard := followed.hazard if run is followed.run else same_in(run, followed.hazard):
        links.to_moment(run.record.id, hazard.number, hazard.best_s).show(f"{which}: open this moment")
        proof.show_frame(run, hazard.number, hazard.kind, hazard.best_s)
    elif followed.course != Course.UNKNOWN:
        markup.notice(f"{which}: the place was in view, and none was detected.")
    elif followed.hazard.from_m is None:
        markup.unknown_panel(f"{which}: unknown, since this hazard has no chainage.")
    else:
        markup.unknown_panel(f"{which}: unknown, since the place was not wholly in view.")


def _zipped(comparisons: Sequence[Comparison]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in comparison_files(comparisons).items():
            archive.writestr(name, text)
    return buffer.getvalue()


if __name__ == "__main__":
    show()
