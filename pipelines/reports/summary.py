"""An inspection in brief: as the data of `summary.json`, and in words."""

from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from pipelines.chainage import clock_position, format_chainage
from pipelines.grading import KINDS, Status
from pipelines.inspection import GradedScan, Inspection
from pipelines.reports.footage import footage_coverage, footage_finding, footage_status
from pipelines.store.inspections import Input
from pipelines.video.footage import Footage


def summary(inspection: Inspection) -> dict[str, Any]:
    record, scan = inspection.record, inspection.scan
    footage = {item.source.number: item for item in inspection.footage}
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
        "inputs": [_input(item, footage.get(number)) for number, item in enumerate(record.inputs)],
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
            "video": footage_coverage(inspection.footage) if footage else None,
        },
        "scan": _scan(scan) if scan else None,
        "versions": {
            "tunnelscope": version("tunnelscope"),
            "stages": {result.stage.name: result.stage.version for result in record.results},
            "models": model_versions(inspection),
        },
        "from_cache": record.from_cache,
        "seconds": seconds,
        "stages": [
            {"stage": r.stage.name, "input": r.input, "seconds": round(r.seconds, 3), "from_cache": r.from_cache}
            for r in record.results
        ],
        "notes": inspection.notes,
    }


def model_versions(inspection: Inspection) -> dict[str, str | None]:
    """By what each does. None where the inspection had no use for it."""
    writers = {report.model for item in inspection.footage for report in item.reports if report.model}
    return {
        "point_labels": inspection.scan.summary.labeller if inspection.scan else None,
        "video_hazards": ", ".join(sorted({item.source.model for item in inspection.footage})) or None,
        "scene_reports": ", ".join(sorted(writers)) or None,
    }


def finding(inspection: Inspection) -> str:
    """The one line that a list of inspections shows. It claims nothing about what was not measured."""
    scan, footage = inspection.scan, inspection.footage
    return ". ".join(([scan_finding(scan)] if scan else []) + ([footage_finding(footage)] if footage else []))


def scan_finding(scan: GradedScan) -> str:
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


def _input(item: Input, footage: Footage | None) -> dict[str, Any]:
    described = {"name": item.path.name, **asdict(item), "path": str(item.path)}
    return described | (footage_status(footage) if footage else {"status": "analysed"})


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
