"""The demo's inspections: two simulated surveys and a robot run on one line, analysed like any other."""

import json
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipelines.chainage import Anchor
from pipelines.request import Options, Request
from pipelines.scan.settings import ScanSettings
from pipelines.store import jobs
from pipelines.store.jobs import Job, State
from pipelines.store.workspace import Workspace
from pipelines.video.positions import read_log
from serving.folder import ServerFolder

if TYPE_CHECKING:
    from pipelines.work import Progress

JOB_KIND = "sample"
LINE = "Demo metro line"
SIMULATION_SHARE = 0.4

START_M, FIRST_RING = 12_345.6, 301
# The story: a segment on the right-hand wall comes inwards, water gets in beside it, and further on a fire breaks out.
MOVING_RING, MOVING_SEGMENT = 8, 3
SEEPAGE_AT_M, FIRE_AT_M = START_M + 10.0, START_M + 23.0


@dataclass(frozen=True)
class Survey:
    """`tunnel` overrides what the simulator draws from `seed`."""

    name: str
    line: str
    days_ago: int
    anchor: Anchor
    seed: int
    tunnel: dict[str, Any]

    def simulate(self, stem: Path, progress: "Progress") -> tuple[Path, Options]:
        # Imported here: queueing must not hold up the demo's first page.
        from pipelines.simulate.files import write_scan
        from pipelines.simulate.spec import random_spec

        path, spec = stem.with_suffix(".laz"), random_spec(self.seed, **self.tunnel)
        write_scan(spec, path, lambda done: progress(done, "Simulating the scan"))
        return path, Options(scan=ScanSettings(reverse=spec.backwards), anchor=self.anchor)


@dataclass(frozen=True)
class RobotRun:
    """Past the seepage, up to a fire that breaks out near a worker. The seed was not trained on."""

    name: str
    line: str
    days_ago: int

    def simulate(self, stem: Path, progress: "Progress") -> tuple[Path, Options]:
        from models.classes import PictureClass as Kind
        from pipelines.simulate.corridor import HELD_OUT_SEEDS, Cabin, Item, Lighting, RunSpec, Space
        from pipelines.simulate.corridor.files import positions_path, write_video

        hazards = Item(Kind.SEEPAGE, SEEPAGE_AT_M, 0.45, seed=60), Item(Kind.FLAME, FIRE_AT_M, -0.55, 230, start_s=15.0)
        props = (
            Item(Kind.ROAD_CONE, START_M + 7, -0.8, seed=40),
            Item(Kind.DISTRIBUTION_BOX, START_M + 13, -1, seed=100),
            Item(Kind.SAFETY_INDICATOR, START_M + 16, -1, seed=160),
            Item(Kind.FIRE_EQUIPMENT, START_M + 20, 0.9, seed=200),
            Item(Kind.WORKER, FIRE_AT_M + 0.4, 0.5, seed=234),
        )
        tunnel = HELD_OUT_SEEDS + 3, Cabin.SEGMENTED_TUNNEL, Space.STRAIGHT, Lighting.BRIGHT
        spec = RunSpec(*tunnel, 20.0, 0.9, start_chainage_m=START_M + 2, hazards=hazards, props=props)
        path = stem.with_suffix(".mp4")
        write_video(spec, path, progress=lambda done: progress(done, "Simulating the robot's run"))
        return path, Options(placements=(read_log(positions_path(path)),))


_TROLLEY = {"scanner": "trolley", "intensity": "reflectance", "noise_mm": 0.5, "clutter": 1.0, "people": 0}
_METRO = _TROLLEY | {
    "length_m": 32.0,
    "spacing_mm": 8.0,
    "design": "5.5x1.2-key22.5",
    "key_layout": "staggered",
    "groove": "square",
    "pockets": "both",
    "grouted_share": 0.0,
    "hidden_joint": False,
    "ring_shift_mm": 1.5,
    "segment_step_mm": 2.0,
    "ovality_permille": 5.0,
    "defect_share": 0.0,
}
_FIRST = _METRO | {"moved": ((MOVING_RING, MOVING_SEGMENT, -5.0),)}
# From the other end, and stopping two rings short.
_SECOND = _METRO | {"moved": ((MOVING_RING, MOVING_SEGMENT, -12.5),), "survey": 1, "backwards": True}
_SECOND |= {"skipped_m": (2.4, 0.0)}
_ADIT = _TROLLEY | {"section": "horseshoe", "design": "5.9x1.2-key16", "length_m": 12.0, "spacing_mm": 14.0}
SAMPLES: dict[str, Survey | RobotRun] = {
    "first-survey": Survey("First survey", LINE, 190, Anchor(START_M, FIRST_RING), 1, _FIRST),
    "second-survey": Survey("Second survey", LINE, 7, Anchor(START_M + 2.4, FIRST_RING + 2), 1, _SECOND),
    "robot-run": RobotRun("Robot run", LINE, 0),
    "adit": Survey("Horseshoe adit without rings", "Demo adit", 30, Anchor(20.0), 2, _ADIT),
}


def queue_samples(workspace: Workspace) -> None:
    """Queue those that this workspace has not got and is not waiting for."""
    had = set()
    for job in jobs.in_states(workspace, *jobs.ACTIVE, *jobs.STOPPED, State.DONE):
        if job.kind != JOB_KIND:
            continue
        withdrawn = job.state in jobs.ACTIVE and json.loads(job.task)["sample"] not in SAMPLES  # an earlier version's
        if withdrawn or job.state in jobs.STOPPED:
            jobs.update(workspace, job.id, State.DISMISSED, job.message)
        else:
            had.add(job.task)
    for key, sample in SAMPLES.items():
        if (task := json.dumps({"sample": key})) not in had:
            jobs.submit(workspace, JOB_KIND, task, f"{sample.name} (simulated)")


def make_sample(workspace: Workspace, job: Job, progress: "Progress", server: ServerFolder | None) -> str:
    """Simulate the job's files into its folder and analyse them. Returns the inspection's id."""
    from pipelines.run import run_inspection
    from pipelines.work import part_of

    key = json.loads(job.task)["sample"]
    progress(0, "Starting the simulator")
    sample = SAMPLES[key]
    path, options = sample.simulate(job.folder / f"simulated-{key}", part_of(progress, 0, SIMULATION_SHARE))
    options = options.model_copy(update={"surveyed_on": date.today() - timedelta(sample.days_ago)})
    request = Request(files=(path,), name=sample.name, line=sample.line, options=options)
    return run_inspection(workspace, request, part_of(progress, SIMULATION_SHARE, 1 - SIMULATION_SHARE), server)
