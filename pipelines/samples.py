"""The demo's inspections: simulated scans and a robot run, analysed like any other."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipelines.chainage import Anchor
from pipelines.request import Options, Request
from pipelines.store import jobs
from pipelines.store.jobs import Job, State
from pipelines.store.workspace import Workspace
from pipelines.video.positions import read_log
from serving.folder import ServerFolder

if TYPE_CHECKING:
    from pipelines.work import Progress

JOB_KIND = "sample"
LINE = "Demo line"
SIMULATION_SHARE = 0.4


@dataclass(frozen=True)
class Sample:
    """`tunnel` overrides what the simulator draws from `seed`."""

    name: str
    anchor: Anchor
    seed: int
    tunnel: dict[str, Any]

    def simulate(self, stem: Path, progress: "Progress") -> tuple[Path, Options]:
        # Imported here: queueing must not hold up the demo's first page.
        from pipelines.simulate.files import write_scan
        from pipelines.simulate.spec import random_spec

        path = stem.with_suffix(".laz")
        write_scan(random_spec(self.seed, **self.tunnel), path, lambda done: progress(done, "Simulating the scan"))
        return path, Options(anchor=self.anchor)


@dataclass(frozen=True)
class RobotRun:
    """Past seepage, a pit beside boxes, and a fire that breaks out near a worker. The seed was not trained on."""

    name: str
    start_m: float

    def simulate(self, stem: Path, progress: "Progress") -> tuple[Path, Options]:
        from models.classes import PictureClass as Kind
        from pipelines.simulate.corridor import HELD_OUT_SEEDS, Cabin, Item, Lighting, RunSpec, Space
        from pipelines.simulate.corridor.files import positions_path, write_video

        def item(kind: Kind, ahead_m: float, across: float, **more: Any) -> Item:
            return Item(kind, self.start_m + ahead_m, across, seed=round(10 * ahead_m), **more)

        hazards = item(Kind.SEEPAGE, 6, -0.4), item(Kind.ROAD_PIT, 13, 0.3), item(Kind.FLAME, 23, -0.55, start_s=17.0)
        props = (
            *(item(Kind.ROAD_CONE, 4, 0.8), item(Kind.PRESSURE_GAUGE, 8, 1), item(Kind.DISTRIBUTION_BOX, 10, -1)),
            *(item(Kind.BOX, 13.4, 0.9), item(Kind.SAFETY_INDICATOR, 16, -1), item(Kind.FIRE_EQUIPMENT, 20, 0.9)),
            item(Kind.WORKER, 23.4, 0.5),
        )
        corridor = HELD_OUT_SEEDS + 3, Cabin.POWER_COMMUNICATION, Space.STRAIGHT, Lighting.DIM
        spec = RunSpec(*corridor, 22.0, 0.9, start_chainage_m=self.start_m, hazards=hazards, props=props)
        path = stem.with_suffix(".mp4")
        write_video(spec, path, progress=lambda done: progress(done, "Simulating the robot's run"))
        return path, Options(placements=(read_log(positions_path(path)),))


_TROLLEY = {"scanner": "trolley", "intensity": "reflectance", "noise_mm": 0.5, "clutter": 1.0, "people": 0}
_METRO = {
    "design": "5.5x1.2-key22.5",
    "key_layout": "staggered",
    "groove": "square",
    "pockets": "both",
    "grouted_share": 0.0,
    "hidden_joint": False,
    "ring_shift_mm": 1.5,
    "segment_step_mm": 2.5,
    "ovality_permille": 5.0,
    "defect_share": 0.12,
}
SAMPLES: dict[str, Sample | RobotRun] = {
    "metro": Sample(
        "Metro tunnel", Anchor(12_345.6, 301), 1, _TROLLEY | _METRO | {"length_m": 30.0, "spacing_mm": 7.0}
    ),
    "robot": RobotRun("Robot run in a cable corridor", 12_900.0),
    "horseshoe": Sample(
        "Horseshoe tunnel without rings",
        Anchor(13_020.0),
        2,
        _TROLLEY | {"section": "horseshoe", "design": "5.9x1.2-key16", "length_m": 20.0, "spacing_mm": 12.0},
    ),
}


def queue_samples(workspace: Workspace) -> None:
    """Queue those that this workspace has not got and is not waiting for."""
    # A job left running belongs to a demo that is still up, or to one that was stopped, whose job will be failed.
    running = [State.RUNNING] if workspace.root.is_dir() and jobs.worker_is_alive(workspace) else []
    had = {job.task for job in jobs.in_states(workspace, State.QUEUED, State.DONE, *running) if job.kind == JOB_KIND}
    for job in jobs.in_states(workspace, *{State.FAILED, State.RUNNING} - {*running}):
        if job.kind == JOB_KIND:
            jobs.update(workspace, job.id, State.DISMISSED, job.message)
    for key, sample in SAMPLES.items():
        if (task := json.dumps({"sample": key})) not in had:
            jobs.submit(workspace, JOB_KIND, task, f"{sample.name} (simulated)")


def make_sample(workspace: Workspace, job: Job, progress: "Progress", server: ServerFolder | None) -> str:
    """Simulate the job's files into its folder and analyse them. Returns the inspection's id."""
    from pipelines.run import run_inspection
    from pipelines.work import part_of

    key = json.loads(job.task)["sample"]
    progress(0, "Starting the simulator")
    path, options = SAMPLES[key].simulate(job.folder / f"simulated-{key}", part_of(progress, 0, SIMULATION_SHARE))
    request = Request(files=(path,), name=SAMPLES[key].name, line=LINE, options=options)
    return run_inspection(workspace, request, part_of(progress, SIMULATION_SHARE, 1 - SIMULATION_SHARE), server)
