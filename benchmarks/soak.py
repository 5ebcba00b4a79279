"""The long live run of docs/watch.md. Run from the repository's root: `python -m benchmarks.soak --help`."""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import click
import psutil
import urllib3
from streamlit.proto.BackMsg_pb2 import BackMsg
from websockets.sync.client import connect

from pipelines.control.alarms import current_alarms
from pipelines.predictors import workspace_server
from pipelines.store.workspace import WORKSPACE_VARIABLE, Workspace
from tests.cameras import PASSWORD, camera
from tests.footage import corridor
from tests.receiver import receiver
from tests.waiting import eventually

# What the camera does in each minute: a fire, and in two minutes out of five a failure shortly before it.
FIRE_S, FAILURE_S, QUIET_S, MINUTE_S = 10, 15, 10, 60
FAILURES = {1: "drop", 3: "stall"}
# Memory is level if the last fifth of the run holds no more than this above the second fifth.
LEVEL_WITHIN = 0.05


@click.command()
@click.option("--minutes", default=70, show_default=True, type=click.IntRange(2))
@click.option("--viewers", default=5, show_default=True)
@click.option("--fps", default=2, show_default=True)
def main(minutes: int, viewers: int, fps: int) -> None:
    """Run `serve` and `watch` on a simulated RTSP camera that shows a fire each minute, and drops or stalls.

    A viewer is no browser: it holds a session of the control room and asks for what that page does, as often.
    No language model writes reports unless TUNNELSCOPE_LANGUAGE_MODEL names one.
    """
    clips = {"clear": corridor(False), "fire": corridor(True)}
    asked: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, receiver() as hook, ExitStack() as stack:
        workspace, done = Workspace.open(Path(scratch)), threading.Event()
        source = stack.enter_context(camera("rtsp", clips, fps, simulated=False))
        Path(scratch, "site.toml").write_text(f'webhook_url = "{hook.url}"\n', encoding="utf-8")
        serve, served = stack.enter_context(_running(workspace, "serve", "--port", "0"))
        url = eventually(lambda: re.search(r"http://\S+", served.read_text()), 300)[0]
        server = workspace_server(workspace)
        eventually(server.addresses_file.exists, 300)
        first_key = server.key("inference")
        watch, watched = stack.enter_context(_running(workspace, "watch", source.url, "--fps", str(fps)))
        eventually(lambda: "Watching" in watched.read_text(), 300)
        crowd = [threading.Thread(target=_view, args=(url, fps, asked, done), daemon=True) for _ in range(viewers)]
        stack.callback(done.set)
        for viewer in crowd:
            viewer.start()

        fires_at, failures, memory_mb, started_s = [], 0, defaultdict(list), time.monotonic()
        for minute in range(minutes):
            if failure := FAILURES.get(minute % 5):
                source.showing, failures = failure, failures + 1
            time.sleep(FAILURE_S)
            source.showing = "clear"
            time.sleep(QUIET_S)
            source.showing = "fire"
            fires_at.append(datetime.now(UTC))
            time.sleep(FIRE_S)
            source.showing = "clear"
            time.sleep(max(started_s + MINUTE_S * (minute + 1) - time.monotonic(), QUIET_S))
            held_mb = _memory_mb(serve, watch)
            for name, size_mb in held_mb.items():
                memory_mb[name].append(size_mb)
            sizes = ", ".join(f"{name} {size_mb:.0f}" for name, size_mb in held_mb.items())
            click.echo(f"Minute {minute + 1}: {len(hook.messages)} messages; MB: {sizes}")

        cases, viewing = current_alarms(workspace), sum(viewer.is_alive() for viewer in crowd)
        renewed = server.key("inference").secret != first_key.secret
        expired = first_key.expires_at is not None and first_key.expires_at < datetime.now(UTC)
        leaked = PASSWORD in served.read_text() + watched.read_text() + json.dumps(hook.messages)
        unanswered = watched.read_text().count("No answer from the model server")
        alive = serve.poll() is None and watch.poll() is None

    flames = [case for case in cases if case.alarm and case.alarm.kind == "flame"]
    after_s = ([(case.raised_at - fire_at).total_seconds() for case in flames] for fire_at in fires_at)
    in_time_s = ([delay_s for delay_s in own if 0 <= delay_s <= FIRE_S] for own in after_s)
    delays_s = [min(own) for own in in_time_s if own]
    posted = {message["alarm"] for message in hook.messages} & {case.key for case in flames}
    losses = {it["id"] for it in hook.messages if it["type"] == "fault" and it["alarm"].startswith("camera:")}
    click.echo(
        f"\n{len(delays_s)} of {minutes} fires alarmed, by {len(flames)} alarms; {len(posted)} reached the webhook."
    )
    if delays_s:
        click.echo(f"Delay: median {statistics.median(delays_s):.1f} s, longest {max(delays_s):.1f} s.")
    click.echo(f"{failures} drops and stalls raised {len(losses)} alarms. {unanswered} gaps for want of the model.")
    click.echo(f"Other alarms: {[case.what for case in cases if case not in flames]}.")
    click.echo(f"The first key was renewed: {renewed}. It has expired: {expired}. The password leaked: {leaked}.")
    click.echo(f"{viewing} of {viewers} viewers stayed. Their requests: {dict(asked)}.")
    level = all([_is_level(name, sizes_mb) for name, sizes_mb in memory_mb.items()])  # noqa: C419 - each one prints
    held = len(delays_s) == len(posted) == minutes and len(losses) >= failures and viewing == viewers
    passed = held and level and alive and not leaked
    click.echo(f"{'PASSED' if passed else 'FAILED'}{'' if expired else ', but too short to outlast a key'}.")
    sys.exit(not passed)


@contextmanager
def _running(workspace: Workspace, *arguments: str) -> Iterator[tuple[subprocess.Popen, Path]]:
    """Yields the command's process, and the file that holds what it prints."""
    command, log = Path(sys.executable).with_name("tunnelscope"), workspace.root / f"{arguments[0]}.log"
    environment = os.environ | {WORKSPACE_VARIABLE: str(workspace.root)}
    environment.setdefault("TUNNELSCOPE_LANGUAGE_MODEL", "none")
    with log.open("wb") as out, subprocess.Popen([command, *arguments], env=environment, stdout=out, stderr=out) as run:
        try:
            yield run, log
        finally:
            run.terminate()


def _view(url: str, fps: int, asked: Counter[str], done: threading.Event) -> None:
    pool, fetched, cameras = urllib3.PoolManager(timeout=10, retries=False), set(), []

    def get(path: str) -> bytes:
        with suppress(urllib3.exceptions.HTTPError):
            if (answer := pool.request("GET", url + path)).status == 200:
                asked["answered"] += 1
                return answer.data
        asked["failed"] += 1
        return b""

    with connect(f"{url.replace('http', 'ws', 1)}/_stcore/stream", subprotocols=["streamlit"], max_queue=None) as page:
        page.send(BackMsg(rerun_script={"page_name": "live"}).SerializeToString())
        for turn in count():
            if turn % fps == 0:
                get("/control/board?brief")
                board = json.loads(get("/control/board") or '{"cameras": [], "rows": []}')
                cameras = board["cameras"]
                for picture in {row["picture"] for row in board["rows"] if "picture" in row} - fetched:
                    fetched.add(picture)
                    get(picture)
                page.ping()  # raises if the session is gone
            for shown in cameras:
                get(f"/footage/{shown['id']}/0/latest")
            if done.wait(1 / fps):
                return


def _memory_mb(serve: subprocess.Popen, watch: subprocess.Popen) -> dict[str, float]:
    """Resident, with what is swapped out."""
    dashboard = psutil.Process(serve.pid)
    java = [child for child in dashboard.children(recursive=True) if child.name() == "java"]
    workers = [worker for own in java for worker in own.children(recursive=True)]
    groups = {
        "watch": [psutil.Process(watch.pid)],
        "dashboard": [dashboard],
        "TorchServe": java,
        "its workers": workers,
        "others": [child for child in dashboard.children(recursive=True) if child not in java + workers],
    }
    return {
        name: sum(sum(getattr(own.memory_full_info(), part, 0) for part in ("rss", "swap")) for own in members) / 1e6
        for name, members in groups.items()
    }


def _is_level(name: str, sizes_mb: list[float]) -> bool:
    fifth = max(len(sizes_mb) // 5, 1)
    early_mb, late_mb = statistics.median(sizes_mb[fifth : 2 * fifth]), statistics.median(sizes_mb[-fifth:])
    click.echo(f"Memory of {name}: {early_mb:.0f} MB in the second fifth, {late_mb:.0f} MB in the last.")
    return late_mb <= (1 + LEVEL_WITHIN) * early_mb


if __name__ == "__main__":
    main()
