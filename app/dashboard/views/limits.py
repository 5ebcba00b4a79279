"""The page that edits the workspace's limits and ring designs."""

import streamlit as st

from app.dashboard import access, data, markup
from app.dashboard.access import Role
from app.dashboard.views.designs import design_editor
from app.dashboard.views.signing import attempted
from app.dashboard.warming import warm
from pipelines.errors import InputError
from pipelines.limits import Limits, default_limits
from pipelines.site import site_settings
from pipelines.store import decisions

REGRADING = "The limits are stored. Regrading the inspections…"
FOOTAGE_LABELS = {
    "worker_high_m": "High: a worker within (m)",
    "worker_medium_m": "Medium: a worker within (m)",
    "flammable_medium_m": "Medium: a box or debris within (m)",
    "confirm_s": "An event must last (s)",
    "confirm_faint_s": "A faint flame must last (s)",
    "event_gap_s": "An event ends when unseen for (s)",
    "camera_view_m": "The camera sees ahead (m)",
}


def show() -> None:
    markup.title("Limits", "Saving regrades every inspection. Nothing is measured again.")
    if not access.may(Role.ADMINISTRATOR):
        markup.notice("Only an administrator can change these.")
    left, right = st.columns([3, 2], gap="large")
    with left:
        _limits_editor()
    with right:
        design_editor()


def _limits_editor() -> None:
    workspace, defaults, editing = data.workspace(), default_limits(), access.may(Role.ADMINISTRATOR)
    try:
        limits = workspace.limits()
    except InputError as fault:
        markup.fault(f"{fault} Saving here replaces it.")
        limits = defaults
    with st.form("limits", border=False):
        markup.heading(
            "Step tolerances",
            f"The dislocation paper's are {defaults.inter_ring_mm:g} mm and {defaults.intra_ring_mm:g} mm. "
            "They are tolerances, not safety limits.",
        )
        left, right = st.columns(2)
        inter = _positive(left, "Inter-ring, between rings (mm)", limits.inter_ring_mm)
        intra = _positive(right, "Intra-ring, between segments of a ring (mm)", limits.intra_ring_mm)
        markup.heading(
            "Amber band and ovality",
            f"{defaults.near_limit_share:.0%} and {defaults.ovality_permille:g} ‰ are Tunnelscope's own defaults, "
            "taken from no standard.",
        )
        left, right = st.columns(2)
        near = _positive(left, "Near limit above (% of the limit)", 100 * limits.near_limit_share, most=100.0)
        ovality = _positive(right, "Ovality limit (‰)", limits.ovality_permille)
        markup.heading(
            "Hazards in footage",
            "A flame is always high; any other hazard is low unless something is near. These are Tunnelscope's own "
            "defaults. A camera that is being watched keeps those that it started with.",
        )
        columns = [*st.columns(3), *st.columns(3), st.columns(3)[0]]
        footage = {
            name: _positive(column, label, getattr(limits, name))
            for column, (name, label) in zip(columns, FOOTAGE_LABELS.items(), strict=True)
        }
        name = access.name_field("limits") if editing else ""
        saved = st.form_submit_button("Save limits", type="primary", disabled=not editing)

    def save(who: str) -> None:
        steps = {"inter_ring_mm": inter, "intra_ring_mm": intra, "near_limit_share": round(near / 100, 6)}
        decisions.save_limits(
            workspace, Limits(**limits.model_dump() | steps | {"ovality_permille": ovality} | footage), who
        )

    if saved and attempted(name, save, Role.ADMINISTRATOR):
        _regrade()
        markup.notice("Limits saved.")
    with workspace.reading() as database:
        for made in decisions.history(database, decisions.SITE, decisions.LIMITS)[-1:]:
            when = made.made_at.astimezone(site_settings(workspace).zone)
            markup.quiet(f"Last saved here by {made.who}, {when:%Y-%m-%d %H:%M}.")
    markup.quiet(
        f"Kept in {workspace.limits_file}. " * editing + "An inspection that was analysed with --limits keeps its own."
    )


def _regrade() -> None:
    """Here and now, so that no other page has to."""
    bar = st.progress(0.0, REGRADING)
    warm(lambda done: bar.progress(done, REGRADING))
    bar.empty()


def _positive(column: st.delta_generator.DeltaGenerator, label: str, value: float, most: float | None = None) -> float:
    locked = not access.may(Role.ADMINISTRATOR)
    return column.number_input(label, min(0.1, value), most, float(value), 1.0, "%g", label, disabled=locked)


if __name__ == "__main__":
    show()
