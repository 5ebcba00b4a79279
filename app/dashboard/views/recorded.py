"""The hazards of one recorded inspection, handled as alarms are. They never sound, nor go to the webhook."""

from dataclasses import replace
from typing import Any

import streamlit as st

from app.board import MOST_ROWS, handling_fields, site_zone
from app.dashboard import data, links, markup
from app.dashboard.look import KIND
from app.dashboard.views.alarms import Target, alarm_list
from app.dashboard.views.widgets import distinct
from pipelines.control.cameras import on_line
from pipelines.control.handling import State
from pipelines.control.hazards import hazard_handlings, step_id, whole_step
from pipelines.inspection import Inspection
from pipelines.reports.footage import clock_words, event_words
from pipelines.reports.summary import place
from pipelines.store import inspections
from pipelines.store.live import replays


def show() -> None:
    workspace = data.workspace()
    demos = replays(workspace)
    records = {record.id: record for record in inspections.newest_first(workspace) if record.id not in demos}
    if not records:
        markup.notice("There is no inspection yet. Add one, and its hazards are listed here.")
        return
    ids, asked = list(records), st.query_params.get("id")
    labels = distinct({own: " · ".join(filter(None, (it.name, it.line, str(it.when)))) for own, it in records.items()})
    shown_first = ids.index(asked) if asked in ids else 0
    chosen = st.selectbox("Inspection", ids, shown_first, labels.__getitem__, label_visibility="collapsed", width=520)
    st.query_params["id"] = chosen
    inspection, zone = data.inspection(records[chosen]), site_zone(workspace)
    handlings = hazard_handlings(workspace, inspection)
    steps = {step_id(event): event for event in inspection.scan.events.to_dict("records")} if inspection.scan else {}

    def urgency(key: str) -> tuple[bool, bool, int, bool]:
        state = handlings[key].state
        return state.closed, state == State.SHELVED, -handlings[key].level.rank, state != State.OPEN

    keys = sorted(handlings, key=urgency)[:MOST_ROWS]
    words = _footage_rows(inspection) | {key: _step_row(inspection, steps[key]) for key in keys if key in steps}

    def find(wanted: list[str]) -> dict[str, Target]:
        found = {
            key: it for key, it in hazard_handlings(workspace, inspection).items() if key in wanted and key in words
        }
        for key in found.keys() & steps.keys():
            assert inspection.scan
            found[key] = replace(found[key], subject=whole_step(inspection.scan, steps[key]))
        return {key: Target(f"{words[key]['what']} · {words[key]['where']}", it) for key, it in found.items()}

    mark = {"mark": "Simulated" * inspection.simulated}
    shown = {
        "title": "Hazards",
        "about": f"{sum(not handling.state.closed for handling in handlings.values()):,} not closed",
        "empty": "None was detected in what was analysed.",
        "count": len(handlings),
        "rows": [{"key": key} | words[key] | mark | handling_fields(handlings[key], zone) for key in keys],
    }
    alarm_list(f"recorded_{chosen}", shown, find)


def _step_row(inspection: Inspection, event: dict[Any, Any]) -> dict[str, Any]:
    return {
        "what": f"{KIND[event['kind']]} step of {event['step_mm']:+.1f} mm",
        "where": on_line(inspection.record, place(event["ring"], event["chainage_m"], event["angle_deg"])),
        "when": f"± {event['sigma_mm']:.2f} mm · limit {event['limit_mm']:g} mm",
        "link": links.to_reading(inspection.record.id, event["ring"], event["reading"]).query,
    }


def _footage_rows(inspection: Inspection) -> dict[str, dict[str, Any]]:
    rows = {}
    for footage in inspection.footage:
        source = footage.source
        for placed in footage.events:
            (what, where), best_s = event_words(placed), placed.event.best.time_s
            rows[placed.id] = {
                "what": what,
                "where": on_line(inspection.record, where),
                "when": source.name + f" at {clock_words(best_s)}" * (source.kind != "picture"),
                "picture": source.media.exists() and data.still_address(inspection.record, source.number, best_s),
                "link": links.to_moment(inspection.record.id, source.number, best_s).query,
            }
    return rows
