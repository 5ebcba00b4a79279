"""Moving, adding and removing joints on the unrolled wall."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from app.dashboard import access, data, links, markup
from app.dashboard.charts.wall import shading_reach_mm, wall_image
from app.dashboard.components import mount
from app.dashboard.look import KIND
from app.dashboard.views import dialogs
from app.dashboard.views.edit import number_ring
from app.dashboard.views.panels import shade_switch, window_m
from app.dashboard.views.signing import attempted
from pipelines import correcting
from pipelines.chainage import LAST_RING, clock_position, format_chainage
from pipelines.correcting import WallSpot
from pipelines.inspection import FACE_REACH_M, GradedScan
from pipelines.scan.wall_map import WallMap
from pipelines.store.inspections import Record

SHOWN_M, STEP_M = 7.2, 4.8
# Beyond the widest ring, so that a joint which leaves the picture still has both of its ends.
JOINT_REACH_M = 5.5
EDITOR, PICK = "joint_editor", "joint_pick"
HINTS = (
    "Drag a joint to move it.",
    "Click a joint to remove it.",
    "Click the wall to add one.",
    "Scroll to zoom, and drag the wall to pan.",
)


@dataclass(frozen=True)
class Pick:
    """What was clicked in the picture named `scene`: a joint, as its ring and number, and a spot on the wall."""

    scene: str
    joint: tuple[int, int] | None = None
    spot: WallSpot | None = None


def joint_editor(record: Record, scan: GradedScan) -> None:
    wall_map = WallMap.read(scan.result.folder)
    if scan.summary.radius_m is None:
        markup.notice("This tunnel is not circular, so it has no joints to correct.")
        return
    if wall_map is None:
        markup.notice(correcting.ANALYSE_FIRST)
        return
    along_m = _place(scan)
    start_m, end_m = window_m(scan, along_m, SHOWN_M / 2)
    shade = _toolbar(record, scan, along_m, start_m, end_m)
    picture = scan.result.wall(start_m, end_m)
    if min(picture.offset_mm.shape) < 2:
        markup.notice("The wall was not seen here.")
        return
    scene = f"{scan.result.folder.name} {scan.anchor.origin_ring} {start_m:.2f}"
    pick = st.session_state.get(PICK)
    pick = pick if pick and pick.scene == scene else Pick(scene)
    joints = scan.joints_between(start_m - JOINT_REACH_M, end_m + JOINT_REACH_M)
    rings = scan.rings[(scan.rings["end_m"] > start_m) & (scan.rings["start_m"] < end_m)]
    view = {
        "scene": scene,
        "image": wall_image(picture, shading_reach_mm(picture, shade)),
        "span": [float(picture.along_m[0]) - 0.005, float(picture.along_m[-1]) + 0.005],
        "radius": scan.summary.radius_m,
        "rings": rings[["ring", "start_m", "end_m"]].to_numpy(float).tolist(),
        "joints": _lines(joints[joints["ring"].between(rings["ring"].min(), rings["ring"].max() + 1)]),
        "waiting": _waiting(record, scan, wall_map, start_m, end_m),
        "joint": pick.joint,
        "spot": pick.spot,
    }

    def picked() -> None:
        if got := st.session_state[EDITOR].picked:
            joint, spot = got["joint"] and tuple(map(int, got["joint"])), got["spot"] and tuple(map(float, got["spot"]))
            st.session_state[PICK] = Pick(got["scene"], joint, spot)

    left, right = st.columns([4, 1.1])
    with left:
        mount("wall", EDITOR, view, on_picked_change=picked)
    with right:
        _actions(record, scan, pick, joints)


def _place(scan: GradedScan) -> float:
    along_m = links.asked_number("at")
    if along_m is None or not 0 <= along_m <= scan.summary.length_m:
        along_m = min(SHOWN_M, scan.summary.length_m) / 2
        _go(along_m)
    return along_m


def _go(along_m: float) -> None:
    st.query_params["at"] = f"{along_m:.2f}"


def _toolbar(record: Record, scan: GradedScan, along_m: float, start_m: float, end_m: float) -> str:
    """Returns what the wall is shaded by."""
    rings, length_m = scan.rings, scan.summary.length_m
    with st.container(horizontal=True, vertical_alignment="center"):
        ends = " to ".join(format_chainage(scan.anchor.origin_m + end) for end in (start_m, end_m))
        markup.heading("Unrolled wall", f"{ends}; from above, crown in the middle")
        middle_m = (start_m + end_m) / 2
        st.button("Lower", on_click=_go, args=(max(middle_m - STEP_M, 0),), disabled=start_m <= 0)
        if len(rings):
            ring = rings.iloc[int((rings["along_m"] - along_m).abs().argmin())]

            def go_to_ring() -> None:
                _go(rings["along_m"].iloc[int((rings["ring"] - st.session_state["go_to_ring"]).abs().argmin())])

            st.session_state["go_to_ring"] = int(ring["ring"])
            reach = 2 * LAST_RING
            hidden: Any = {"label_visibility": "collapsed", "width": 150}
            st.number_input("Ring", -reach, reach, key="go_to_ring", on_change=go_to_ring, **hidden)
        st.button("Higher", on_click=_go, args=(min(middle_m + STEP_M, length_m),), disabled=end_m >= length_m)
        if len(rings) and dialogs.opened(f"Anchor ring {ring['ring']}"):
            number_ring(record, scan, ring)
        return shade_switch(scan)


def _actions(record: Record, scan: GradedScan, pick: Pick, joints: pd.DataFrame) -> None:
    spot, on_joint = pick.spot, None
    own = joints[(joints["ring"] == pick.joint[0]) & (joints["joint"] == pick.joint[1])] if pick.joint else joints[:0]
    if len(own):
        kind, ring, on_joint = own["kind"].iloc[0], own["ring"].iloc[0], _spot_on(own, spot)
        markup.heading(f"{KIND[kind]} joint", f"rings {ring - 1} and {ring}" if kind == "inter" else f"ring {ring}")
    elif spot:
        markup.heading("New joint")
    else:
        for hint in HINTS:
            markup.quiet(hint)
        return
    if spot:
        at = format_chainage(scan.anchor.origin_m + spot[0], 2)
        markup.quiet(f"{'To' if on_joint else 'At'} {at}, {spot[1]:.1f}° ({clock_position(spot[1])})")
    else:
        markup.quiet("To move it, drag it or click where it belongs.")
    choices: dict[str, tuple[str, WallSpot | None, WallSpot | None]]
    if on_joint:
        choices = {"Move joint": (kind, on_joint, spot)} if spot else {"Remove joint": (kind, on_joint, None)}
    else:
        choices = {f"Add {KIND[each].lower()} joint": (each, None, spot) for each in KIND}
    with st.form("joint", border=False):
        skew_deg = None
        if spot and not (on_joint and kind == "inter"):
            hint = "How far an intra-ring joint turns clockwise across its ring, as the key's sides do."
            skew_deg = st.number_input("Skew (°)", -15.0, 15.0, None, 0.1, "%g", placeholder="As found", help=hint)
        name = access.name_field("joint")
        chosen = [
            edit for label, edit in choices.items() if st.form_submit_button(label, type="primary", width="stretch")
        ]

        def edit(who: str) -> None:
            correcting.edit_joint(data.workspace(), record, scan, *chosen[0], who, skew_deg)

        if st.form_submit_button("Leave it", width="stretch") or (chosen and attempted(name, edit)):
            del st.session_state[PICK]
            st.rerun()


def _spot_on(joint: pd.DataFrame, near: WallSpot | None) -> WallSpot:
    """An inter-ring joint's vertex at the angle of `near`, or an intra-ring joint's middle."""
    along_m, angle_deg = joint["along_m"].to_numpy(), joint["angle_deg"].to_numpy()
    if joint["kind"].iloc[0] == "inter":
        vertex = np.abs(angle_deg - (near[1] if near else 0)).argmin()
        return float(along_m[vertex]), float(angle_deg[vertex])
    return float(along_m.mean()), float((np.unwrap(angle_deg, period=360).mean() + 180) % 360 - 180)


def _lines(joints: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            "id": own[["ring", "joint"]].iloc[0].tolist(),
            "seen": bool(own["seen"].mean() > 0.5),
            "points": np.column_stack([own["along_m"], np.unwrap(own["angle_deg"], period=360)]).round(3).tolist(),
        }
        for _, own in joints.groupby(["ring", "joint"])
    ]


def _waiting(record: Record, scan: GradedScan, wall_map: WallMap, start_m: float, end_m: float) -> list[dict[str, Any]]:
    """The edits that have not been measured yet: lines to be added, and single points on those to be removed."""
    marks = []
    for edit in (edit for edit in record.wanted_scan.joints if edit not in record.options.scan.joints):
        for point, adding in ((edit.remove, False), (edit.add, True)):
            if point is None:
                continue
            along_m, angle = wall_map.unroll(point)
            line = [[along_m, math.degrees(angle)]]
            rings = scan.rings[(scan.rings["start_m"] <= along_m) & (along_m < scan.rings["end_m"])]
            if adding and edit.kind == "inter":
                line = [[along_m, -180], [along_m, 180]]
            elif adding and len(rings):
                further_m, turned = wall_map.unroll(edit.towards) if edit.towards else (along_m + 1, angle)
                lean = math.remainder(turned - angle, math.tau) / (further_m - along_m)
                line = [[at, math.degrees(angle + lean * (at - along_m))] for at in rings[["start_m", "end_m"]].iloc[0]]
            if start_m - FACE_REACH_M < along_m < end_m + FACE_REACH_M:
                marks.append({"points": line})
    return marks
