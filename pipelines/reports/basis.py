"""What a figure rests on: the limits, the method, the model versions and the dates that go out with every report."""

from pipelines.change.pairs import FALSE_RATE
from pipelines.grading import HIGH_MULTIPLE
from pipelines.inspection import Inspection
from pipelines.limits import Limits
from pipelines.reports.summary import model_versions

SIMULATED = "Holds simulated data, which describes no real tunnel."
METHOD = {
    "Steps": (
        "A step is the difference in radius between two segments at their joint, from surfaces fitted to the scan on "
        "each side. It is positive where the ring at the higher chainage, or the clockwise segment, lies further out. "
        "A step over its limit exceeds tolerance, which does not mean unsafe. Its level is medium, or high from "
        f"{HIGH_MULTIPLE:g} times the limit."
    ),
    "Change": (
        "Rings of two surveys are matched by their steps, keys, bolt pockets and widths. Readings between each two "
        "segments are pooled, and their change is held against a detection limit set so that at most "
        f"{FALSE_RATE:.0%} of unchanged joints are flagged. Movement that leaves the steps as they were is not seen."
    ),
    "Video": (
        "A network marks flames, seepage, debris and pits in sampled frames; nearness to a worker or to flammables "
        "raises the level. It misses some hazards and raises false ones. A hazard is new only where an earlier run had "
        "its place in view. One that a later run did not see again stays open until a person closes it."
    ),
    "Coverage": (
        "Lengths are measured against the stretch from end to end of all that was inspected, not the whole line. "
        "Nothing is known about places and readings that were hidden, not scanned or not filmed. Clock positions look "
        "towards rising chainage."
    ),
}


def limits_words(limits: Limits) -> str:
    return (
        f"Inter-ring step {limits.inter_ring_mm:g} mm; intra-ring step {limits.intra_ring_mm:g} mm; ovality "
        f"{limits.ovality_permille:g} per mille; a hazard is high within {limits.worker_high_m:g} m of a worker, and "
        f"medium within {limits.worker_medium_m:g} m of one or {limits.flammable_medium_m:g} m of flammables; a flame "
        "is always high"
    )


def models_words(inspection: Inspection) -> str:
    models = [f"{job.replace('_', ' ')} {model}" for job, model in model_versions(inspection).items() if model]
    stages = {f"{result.stage.name} stage {result.stage.version}" for result in inspection.record.results}
    return "; ".join([*models, *sorted(stages)])
