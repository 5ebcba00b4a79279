"""What an inspection found, as badges."""

from app.dashboard.look import LEVEL
from app.dashboard.markup import Badge
from pipelines.grading import Status
from pipelines.inspection import Inspection
from pipelines.reports.footage import footage_finding
from pipelines.reports.summary import scan_finding
from pipelines.video.scenes import worst


def finding_badges(inspection: Inspection) -> list[Badge]:
    badges = []
    if scan := inspection.scan:
        status = Status.EXCEEDS if len(scan.events) else Status.OK if scan.has_steps else Status.NOT_MEASURED
        badges.append(Badge(scan_finding(scan), status))
    if footage := inspection.footage:
        badges.append(Badge(footage_finding(footage), LEVEL[worst(item.level for item in footage)].style))
    return badges
