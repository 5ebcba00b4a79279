"""What the webhook is told, and how. Its address is often its only secret, so no message or fault holds it."""

from typing import Any
from urllib.parse import unquote

import urllib3

from pipelines.control.alarms import GROWN, radio_words
from pipelines.errors import InputError
from pipelines.reports.footage import hazard_words
from pipelines.site import site_settings
from pipelines.store import outbox
from pipelines.store.inspections import Record
from pipelines.store.live import Alarm
from pipelines.store.outages import Outage
from pipelines.store.workspace import Workspace

ANSWER_WITHIN_S = 10.0
LONGEST_PAUSE_S = 60.0


def alarm_message(record: Record, alarm: Alarm, grown: bool = False) -> dict[str, Any]:
    what, where = hazard_words(alarm.kind, alarm.side, alarm.near), radio_words(alarm, record)
    return {
        "type": "hazard",
        "alarm": f"{record.id}/{alarm.event}",
        "level": alarm.level,
        "text": f"{alarm.level.capitalize()}: {what}{GROWN * grown}. {where}.",
        "raised_at": alarm.raised_at.isoformat(),
        "class": alarm.kind,
        "side": alarm.side,
        "near": alarm.near,
        "camera": record.name,
        "line": record.line,
        "track": record.options.track,
        "from_chainage_m": alarm.from_m,
        "to_chainage_m": alarm.to_m,
    }


def outage_message(outage: Outage) -> dict[str, Any]:
    return {
        "type": "fault_ended" if outage.ended_at else "fault",
        "alarm": outage.service,
        "level": outage.level,
        "text": f"{'Ended' if outage.ended_at else outage.level.capitalize()}: {outage.what}. {outage.place}.",
        "raised_at": outage.raised_at.isoformat(),
        "ended_at": outage.ended_at.isoformat() if outage.ended_at else None,
    }


def deliver(workspace: Workspace) -> None:
    """Try each message that is due. With no webhook they are dropped, so that one set later gets no old alarms."""
    if not outbox.backlog(workspace).count:
        return
    try:
        url = site_settings(workspace).webhook_url
    except InputError:
        return  # they wait, and the settings raise an alarm of their own
    while letter := outbox.claim(workspace, for_s=2 * ANSWER_WITHIN_S):
        if url and (fault := _post(url, letter.message)):
            outbox.postpone(workspace, letter, min(2 ** (letter.tries - 1), LONGEST_PAUSE_S), fault)
            return
        outbox.remove(workspace, letter)


def _post(url: str, message: str) -> str:
    """Why it was not accepted, or nothing. A redirect is not followed: alarms go only where the site said."""
    try:
        headers, login = {"Content-Type": "application/json"}, urllib3.util.parse_url(url).auth
        headers |= urllib3.make_headers(basic_auth=unquote(login) if login else None)
        timeout = urllib3.Timeout(total=ANSWER_WITHIN_S)
        with urllib3.PoolManager(retries=False, timeout=timeout) as pool:
            answer = pool.request("POST", url, body=message.encode(), headers=headers, preload_content=False)
            answer.close()
    except urllib3.exceptions.SSLError:
        return "Its certificate is not trusted"
    except (urllib3.exceptions.HTTPError, OSError, ValueError):
        return "It cannot be reached, or does not answer in time"
    return "" if 200 <= answer.status < 300 else f"It answers with status {answer.status}"
