"""What an inspection found, as badges."""

from app.dashboard.look import LEVEL
from app.dashboard.markup import Badge
from pipelines.synopsis import Synopsis


def finding_badges(synopsis: Synopsis) -> list[Badge]:
    scan, footage = synopsis.scan, synopsis.footage
    return ([Badge(scan.finding, scan.status)] if scan else []) + (
        [Badge(footage.finding, LEVEL[footage.level].style)] if footage else []
    )
