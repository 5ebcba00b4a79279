"""The demo's inspections: simulated scans, analysed like any other."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pipelines.chainage import Anchor
from pipelines.store import jobs
from pipelines.store.jobs import Job, State
from pipelines.store.workspace import Workspace

if TYPE_CHECKING:
    from pipelines.run import Progress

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
SAMPLES = {
    "metro": Sample(
        "Metro tunnel", Anchor(12_345.6, 301), 1, _TROLLEY | _METRO | {"length_m": 30.0, "spacing_mm": 7.0}
    ),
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


def make_sample(workspace: Workspace, job: Job, progress: "Progress") -> str:
    """Simulate the job's scan into its folder and analyse it. Returns the inspection's id."""
    # Imported here: queueing must not hold up the demo's first page.
    from pipelines.request import Options, Request
    from pipelines.run import run_inspection
    from pipelines.simulate.files import write_scan
    from pipelines.simulate.spec import random_spec

    key = json.loads(job.task)["sample"]
    sample, path = SAMPLES[key], job.folder / f"simulated-{key}.laz"
    progress(0, "Simulating the scan")
    write_scan(
        random_spec(sample.seed, **sample.tunnel),
        path,
        lambda done: progress(SIMULATION_SHARE * done, "Simulating the scan"),
    )
    request = Request(files=(path,), name=sample.name, line=LINE, options=Options(anchor=sample.anchor))
    return run_inspection(
        workspace, request, lambda done, message: progress(SIMULATION_SHARE + (1 - SIMULATION_SHARE) * done, message)
    )
