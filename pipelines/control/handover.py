"""What the next shift needs to know, in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

from pipelines.control.alarms import Case, current_alarms
from pipelines.control.cameras import watched_cameras
from pipelines.control.handling import NO_INSPECTION, Entry, Handling, State, deed
from pipelines.errors import InputError
from pipelines.store import decisions, outages
from pipelines.store.workspace import Workspace

NOTE = "handover"


@dataclass(frozen=True)
class Item:
    text: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class Handover:
    period: str
    sections: dict[str, list[Item]]

    def as_text(self) -> str:
        lines = ["Tunnelscope shift handover", self.period]
        for title, items in self.sections.items():
            lines += ["", f"{title} ({len(items)})"]
            for item in items:
                # On one line each, so that no note can pass for an entry of its own.
                lines += [f"  * {_flat(item.text)}", *(f"      | {_flat(detail)}" for detail in item.details)]
        return "\n".join([*lines, ""])


def handover(workspace: Workspace, shift: timedelta, zone: tzinfo) -> Handover:
    """Everything that is not closed, however old, and what happened during the `shift` that ends now. No demos."""
    now = datetime.now(UTC)
    start = now - shift
    cases = [case for case in current_alarms(workspace, closed_since=start) if not case.demo]
    with workspace.reading() as database:
        notes = [note for note in decisions.history(database, NO_INSPECTION, NOTE) if note.made_at >= start]
        failures = outages.since(database, start)

    def among(*states: State) -> list[Item]:
        return [_item(case, zone) for case in cases if case.handling.state in states]

    def lasting(outage: outages.Outage) -> str:
        end = f"to {time_words(outage.ended_at, zone)}" if outage.ended_at else "and not yet over"
        return f"From {time_words(outage.raised_at, zone)} {end}"

    sections = {
        "Notes": [Item(note.value["text"], (f"{note.who}, {time_words(note.made_at, zone)}",)) for note in notes],
        "Not acknowledged": among(State.OPEN),
        "In hand": among(State.ACKNOWLEDGED, State.ASSIGNED),
        "Shelved": among(State.SHELVED),
        "Closed in this shift": among(State.RESOLVED, State.DISMISSED),
        "Outages in this shift": [Item(f"{it.what}. {it.place}.", (lasting(it),)) for it in failures],
        "Cameras being watched": [
            Item(camera.label, (f"Since {time_words(camera.facts.started_at, zone)}",))
            for camera in watched_cameras(workspace)
            if camera.running and not camera.facts.demo
        ],
    }
    return Handover(f"{time_words(start, zone)} to {time_words(now, zone)}", sections)


def leave_note(workspace: Workspace, text: str, who: str) -> None:
    if not text.strip():
        raise InputError("The note is empty.")
    decisions.decide(workspace, NO_INSPECTION, NOTE, {"text": text.strip()}, who)


def time_words(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"


def state_words(handling: Handling, zone: tzinfo) -> str:
    state, last = handling.state, handling.entries[-1].action if handling.entries else None
    if state == State.SHELVED and last and last.until:
        return f"Shelved until {last.until.astimezone(zone):%a %H:%M %Z}"
    if state != State.OPEN:
        return f"Assigned to {handling.assignee}" if handling.assignee and not state.closed else state.capitalize()
    if last and handling.occurrence > last.occurrence:
        return "Raised again"
    return "Back from the shelf" if last and last.until else "Not acknowledged"


def history_words(entries: Iterable[Entry], zone: tzinfo) -> list[str]:
    """Who, what, when and why."""
    return [
        f"{entry.who} {deed(entry.action)}, {time_words(entry.made_at, zone)}"
        + f": {entry.action.why}" * bool(entry.action.why)
        for entry in entries
    ]


def raised_words(case: Case, zone: tzinfo) -> str:
    words = [time_words(case.raised_at, zone), case.camera]
    if case.outage:
        words.append(f"ended {time_words(case.outage.ended_at, zone)}" if case.outage.ended_at else "not yet over")
    return " · ".join(filter(None, words))


def _item(case: Case, zone: tzinfo) -> Item:
    handling = case.handling
    text = f"{handling.level.capitalize()}{' (simulated)' * case.simulated}: {case.what}. {case.where}."
    raised = f"{state_words(handling, zone)}. Raised {raised_words(case, zone)}"
    return Item(text, (raised, *history_words(handling.entries, zone)))


def _flat(text: str) -> str:
    return " ".join(text.split())
