"""What people have decided about findings, without reading their inspections whole."""

from datetime import UTC, datetime

from pipelines.control import handling
from pipelines.control.alarms import current_alarms
from pipelines.control.handling import State
from pipelines.control.hazards import hazard_handlings
from pipelines.store.derived import Tables, derived
from pipelines.store.digests import digest_of_values
from pipelines.store.workspace import Workspace
from pipelines.synopsis import Synopsis


def states_of(workspace: Workspace, inspections: dict[str, Synopsis]) -> dict[str, dict[str, str]]:
    """By inspection and hazard, wherever someone has acted."""
    with workspace.reading() as database:
        query = "SELECT inspection, max(id) FROM decisions WHERE kind = ? GROUP BY inspection"
        latest = dict(map(tuple, database.execute(query, (handling.DECISION,))))
    now = datetime.now(UTC).timestamp()
    found = {}
    for own in latest.keys() & inspections.keys():
        synopsis = inspections[own]
        if synopsis.footage and synopsis.footage.running:
            cases = (case.handling for case in current_alarms(workspace, datetime.fromtimestamp(0, UTC)))
            found[own] = {it.subject.key: it.state.value for it in cases if it.inspection == own}
        elif not synopsis.fault:
            states = _decided(synopsis, latest[own])
            found[own] = {hazard: state for hazard, (state, until) in states.items() if until is None or now < until}
    return found


def _decided(synopsis: Synopsis, latest: int) -> dict[str, tuple[str, float | None]]:
    """Each state that is not open, and when it lapses. Kept, since finding them means reading the inspection."""

    def make() -> Tables:
        states = {}
        for hazard, it in hazard_handlings(synopsis.workspace, synopsis.inspection()).items():
            if it.state != State.OPEN:
                until = it.entries[-1].action.until
                states[hazard] = it.state.value, until.timestamp() if until else None
        return Tables(states)

    return derived(
        synopsis.workspace, f"states/{synopsis.record.id}", digest_of_values(synopsis.key, latest), make
    ).facts
