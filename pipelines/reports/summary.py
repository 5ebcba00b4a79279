"""An inspection in brief: as the data of `summary.json`, and in words."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from pipelines.chainage import clock_position, format_chainage
from pipelines.grading import KINDS, Status
from pipelines.inspection import NOT_ANALYSED, GradedScan, Inspection
from pipelines.store.inspections import Input


def summary(inspection: Inspection) -> dict[str, Any]:
    record, scan = inspection.record, inspection.scan
    seconds: dict[str, float] = {}
    for result in record.results:
        seconds[result.stage.name] = round(seconds.get(result.stage.name, 0) + result.seconds, 3)
    return {
        "id": record.id,
        "name": record.name,
        "line": record.line,
        "analysed_at": record.analysed_at.isoformat(timespec="seconds"),
        "simulated": inspection.simulated,
        "finding": finding(inspection),
        "inputs": [_input(inspection, item) for item in record.inputs],
        "chainage": {
            "start_m": record.anchor.origin_m,
            "assumed": record.anchor.start_chainage_m is None,
            "first_ring": record.anchor.origin_ring,
            "first_ring_assumed": record.anchor.first_ring is None,
            "reversed": record.options.scan.reverse,
        }
        if scan
        else None,
        "limits": inspection.limits.model_dump(),
        "coverage": {
            "scan": _coverage(scan) if scan else None,
            "video": {"duration_s": sum(video.summary.duration_s for video in inspection.videos), "analysed_s": 0.0}
            if inspection.videos
            else None,
        },
        "scan": _scan(scan) if scan else None,
        "versions": {
            "tunnelscope": version("tunnelscope"),
            "stages": {result.stage.name: result.stage.version for result in record.results},
            "models": {"point_labels": scan.summary.labeller if scan else None, "video_hazards": None},
        },
        "from_cache": all(result.from_cache for result in record.results),
        "seconds": seconds,
        "stages": [
            {"stage": r.stage.name, "input": r.input, "seconds": round(r.seconds, 3), "from_cache": r.from_cache}
            for r in record.results
        ],
        "notes": inspection.notes,
    }


def finding(inspection: Inspection) -> str:
    """The one line that a list of inspections shows. It claims nothing about what was not measured."""
    scan = inspection.scan
    if scan is None:
        return NOT_ANALYSED
    if not scan.has_steps:
        return "No steps measured"
    places = len(scan.events)
    if places:
        return "1 place exceeds tolerance" if places == 1 else f"{places:,} places exceed tolerance"
    return "No measured step exceeds tolerance"


def place(ring: int, chainage_m: float, angle_deg: float) -> str:
    return f"ring {ring}, {format_chainage(chainage_m)}, {round(angle_deg)}° ({clock_position(angle_deg)} o'clock)"


def extent(scan: GradedScan) -> str:
    start_m = scan.anchor.origin_m
    return f"{format_chainage(start_m)} to {format_chainage(start_m + scan.summary.length_m)}"


def _input(inspection: Inspection, item: Input) -> dict[str, Any]:
    described = {"name": item.path.name, **asdict(item), "path": str(item.path)}
    if item.kind == "scan":
        return described | {"status": "analysed"}
    video = next(video for video in inspection.videos if video.source == item.path)
    facts = video.summary.model_dump(include={"codec", "width", "height", "duration_s"})
    return described | {"status": "not_analysed", "reason": NOT_ANALYSED, "hazard_level": "unknown"} | facts


def _coverage(scan: GradedScan) -> dict[str, Any]:
    by_kind = {kind: scan.coverage(kind) for kind in KINDS}
    return {
        "length_m": round(scan.summary.length_m, 3),
        "sections": len(scan.sections),
        "rings": len(scan.rings),
        **{kind: asdict(coverage) | {"share": coverage.share} for kind, coverage in by_kind.items()},
        "not_measured_reasons": scan.reasons(),
    }


def _scan(scan: GradedScan) -> dict[str, Any]:
    return scan.summary.model_dump(mode="json", exclude={"notes", "simulated", "labeller"}) | {
        "readings_by_status": {status.value: int((scan.readings["status"] == status).sum()) for status in Status},
        "events": len(scan.events),
    }
