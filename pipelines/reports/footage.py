"""Footage as rows, and its events in words."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from pipelines.chainage import format_chainage
from pipelines.video.footage import Footage, PlacedEvent
from pipelines.video.frames import Seen
from pipelines.video.scenes import Graded, worst


def frame_rows(footage: Footage) -> Iterator[dict[str, Any]]:
    """The lines of `frames.jsonl`."""
    for graded, chainage_m in zip(footage.frames, footage.chainages_m.tolist(), strict=True):
        yield _frame_row(footage, graded, chainage_m)


def scene_rows(footage: Footage) -> Iterator[dict[str, Any]]:
    """The lines of `scenes.jsonl`."""
    for graded, report in zip(footage.reported_frames, footage.reports, strict=True):
        chainage_m = float(footage.route.at([report.time_s])[0]) if footage.route else math.nan
        yield _frame_row(footage, graded, chainage_m) | {
            "cabin": report.cabin,
            "space": report.space,
            "lighting": report.lighting,
            "people": report.people,
            "unconfirmed": [{"class": thing.kind, "side": thing.side} for thing in report.unconfirmed],
            "text": report.text,
            "corrections": [
                {
                    "action": it.action,
                    "field": it.field,
                    "class": it.kind,
                    "from": it.said,
                    "to": it.shown,
                    "text": it.text,
                }
                for it in report.corrections
            ],
            "model": report.model,
            "fault": report.fault,
        }


def _frame_row(footage: Footage, graded: Graded, chainage_m: float) -> dict[str, Any]:
    return {
        "source": footage.source.name,
        "time_s": _time_s(footage, graded.frame.time_s),
        "chainage_m": None if math.isnan(chainage_m) else round(chainage_m, 3),
    } | findings(graded)


def findings(graded: Graded, outlines: bool = False) -> dict[str, Any]:
    levels = {hazard.seen: hazard.level for hazard in graded.hazards}

    def described(seen: Seen) -> dict[str, Any]:
        fields = {"class": seen.kind, "side": seen.side, "box": seen.box, "score": seen.score, "pixels": seen.pixels}
        return fields | {"level": levels.get(seen)} | ({"outline": seen.outline} if outlines else {})

    return {
        "objects": [described(seen) for seen in graded.frame.objects],
        "scene": graded.scene,
        "hazard_level": graded.level,
        "reason": graded.frame.unknown,
        "size": graded.frame.size,
    }


def event_rows(footage: Footage) -> Iterator[dict[str, Any]]:
    """Rows of `hazards.csv`."""
    for placed in footage.events:
        event, place = placed.event, placed.place
        where = (
            {"chainage_m": place.chainage_m, "from_chainage_m": place.from_m, "to_chainage_m": place.to_m}
            if place
            else {}
        )
        yield where | {
            "id": placed.id,
            "class": event.kind,
            "level": event.level.value,
            "start_s": _time_s(footage, event.start_s),
            "end_s": _time_s(footage, event.end_s),
            "best_s": _time_s(footage, event.best.time_s),
            "source": footage.source.name,
            "side": event.best.hazard.seen.side,
            "near": event.best.hazard.near,
            "score": event.best.hazard.seen.score,
            "frames": event.frames,
        }


def gap_rows(footage: Footage) -> Iterator[dict[str, Any]]:
    """Rows of `gaps.csv`."""
    for gap in footage.gaps:
        ends_m = footage.route.at((gap.start_s, gap.end_s)) if footage.route else (None, None)
        yield {
            "source": footage.source.name,
            "start_s": _time_s(footage, gap.start_s),
            "end_s": _time_s(footage, gap.end_s),
            "start_chainage_m": ends_m[0],
            "end_chainage_m": ends_m[1],
            "reason": str(gap.unknown),
        }


def footage_status(footage: Footage) -> dict[str, Any]:
    """What the summary says about one input."""
    source = footage.source
    width, height = next((graded.frame.size for graded in footage.frames if graded.frame.size), (None, None))
    status = "unusable" if not footage.usable_frames else "partly_analysed" if footage.gaps else "analysed"
    facts = {"name": source.name, "status": status, "hazard_level": footage.level, "width": width, "height": height}
    return (
        facts
        | ({} if source.kind == "picture" else {"codec": source.codec, "fps": source.fps})
        | footage_coverage([footage])
    )


def footage_coverage(everything: Sequence[Footage]) -> dict[str, Any]:
    return {
        "duration_s": round(sum(footage.source.duration_s for footage in everything), 3),
        "analysed_s": round(sum(footage.analysed_s for footage in everything), 3),
        "frames": sum(len(footage.frames) for footage in everything),
        "usable_frames": sum(footage.usable_frames for footage in everything),
    }


def footage_finding(everything: Sequence[Footage]) -> str:
    """It claims nothing about what was not seen."""
    levels = [placed.event.level for footage in everything for placed in footage.events]
    if len(levels) == 1:
        return f"1 hazard, level {levels[0]}"
    if levels:
        return f"{len(levels):,} hazards, worst level {worst(levels)}"
    if not any(footage.usable_frames for footage in everything):
        return "Hazards unknown: no usable picture"
    found = "No lasting hazard" if any(footage.brief_sightings for footage in everything) else "No hazard"
    return f"{found} detected{' in the part that was analysed' * any(footage.gaps for footage in everything)}"


def footage_extent(everything: Sequence[Footage]) -> list[str]:
    """How much there is, in a phrase for each kind."""
    duration_s = sum(footage.source.duration_s for footage in everything)
    analysed_s = sum(footage.analysed_s for footage in everything)
    pictures = sum(footage.source.kind == "picture" for footage in everything)
    return [
        *["live now"] * any(footage.source.running for footage in everything),
        *[f"{clock_words(analysed_s)} of {clock_words(duration_s)} of video analysed"] * (duration_s > 0),
        *[f"{pictures:,} picture{'s' * (pictures > 1)}"] * (pictures > 0),
    ]


def event_words(placed: PlacedEvent) -> tuple[str, str]:
    """What and where."""
    hazard, place = placed.event.best.hazard, placed.place
    ends_m = (place.from_m, place.to_m) if place else (None, None)
    return hazard_words(hazard.seen.kind, hazard.seen.side, hazard.near), range_words(*ends_m)


def hazard_words(kind: str, side: str, near: str | None) -> str:
    """As in "Road pit on the left, near a worker"."""
    neighbour = "" if near is None else f", near {'a ' * (near != 'debris')}{near}"
    return f"{kind.replace('_', ' ').capitalize()} on the {side}{neighbour}"


def range_words(from_m: float | None, to_m: float | None) -> str:
    """In whole metres, rounded outwards: it is read over the radio."""
    if from_m is None or to_m is None:
        return "no chainage"
    return " to ".join(format_chainage(end_m, decimals=0) for end_m in (math.floor(from_m), math.ceil(to_m)))


def clock_words(time_s: float) -> str:
    """As a player shows it."""
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02d}:{seconds:02d}" if minutes >= 60 else f"{minutes}:{seconds:02d}"


def _time_s(footage: Footage, time_s: float) -> float | None:
    return None if footage.source.kind == "picture" else time_s
