"""Scores as text and as JSON."""

from collections.abc import Sequence
from dataclasses import asdict

from pipelines.evaluation.measures import Measure, baseline_measures, step_measures, structure_measures
from pipelines.evaluation.steps import ScanScore

TITLES = {
    "plain": "Plain: trolley, points at most 6 mm apart, joints with a groove",
    "hard": "Hard: tripod, points over 6 mm apart, or joints without a groove",
    "structure": "Joints and rings, all tunnels",
}
TUNNEL_HEADER = (
    f"{'':<64}{'error, mm':>14}{'position, mm':>14}{'measured, %':>14}\n"
    f"{'seed':>5} {'design':<19}{'scan, mm':<13}{'inter/intra':<20}{'steps':>6}{'mean':>7}{'max':>7}"
    f"{'  inter  intra' * 2}  faults"
)


def _sections(scores: Sequence[ScanScore]) -> dict[str, list[Measure]]:
    steps = {"plain": step_measures(scores, plain=True), "hard": step_measures(scores, plain=False)}
    return steps | {"structure": structure_measures(scores)}


def _value(measure: Measure) -> str:
    decimals = {"": 0, "%": 1}.get(measure.unit, 2)
    return "-" if measure.value is None else f"{measure.value:.{decimals}f}"


def _target(measure: Measure) -> str:
    if measure.least is None:
        return "" if measure.most is None else "none" if measure.most == 0 else f"at most {measure.most:g}"
    return f"at least {measure.least:g}" if measure.most is None else f"{measure.least:g} to {measure.most:g}"


def tunnel_line(score: ScanScore) -> str:
    """One row under `TUNNEL_HEADER`."""
    spec, steps = score.spec, {measure.key: measure for measure in step_measures([score], plain=None)}
    shown = ("step_mean", "step_largest", "inter_position", "intra_position", "inter_coverage", "intra_coverage")
    faults = [f"{m.name.lower()} {_value(m)}" for m in structure_measures([score]) if m.passed is False]
    lining = f"{spec.inter_groove}/{spec.intra_groove}" if spec.segmented else "no segments"
    return (
        f"{spec.seed:>5} {spec.design.name if spec.segmented else spec.section:<19}"
        f"{f'{spec.scanner} {spec.spacing_mm:.1f}':<13}{lining:<20}{steps['step_mean'].count:>6}"
        f"{''.join(f'{_value(steps[key]):>7}' for key in shown)}  {score.failure or '; '.join(faults)}"
    ).rstrip()


def summary_text(scores: Sequence[ScanScore]) -> str:
    lines, verdicts = [], []
    for section, measures in _sections(scores).items():
        lines += ["", TITLES[section], f"  {'':<36}{'value':>8}{'':<5}{'of':>7}  target"]
        for m in measures:
            verdict = {True: "pass", False: "MISS", None: "no data"}[m.passed] if _target(m) else ""
            lines.append(f"  {m.name:<36}{_value(m):>8} {m.unit:<4}{m.count:>7}  {_target(m):<13}{verdict}".rstrip())
            verdicts.append(verdict)
    methods = baseline_measures(scores)
    lines += ["", "Inter-ring joints, beside the paper's baselines"]
    lines.append(f"  {'':<16}" + "".join(f"{f'{m.name}, {m.unit}':>25}" for m in methods["tunnelscope"]))
    for name, measures in methods.items():
        lines.append(f"  {name.replace('_', ' ').capitalize():<16}" + "".join(f"{_value(m):>25}" for m in measures))
    met, missed, untested = map(verdicts.count, ("pass", "MISS", "no data"))
    lines += ["", f"Simulated tunnels: {len(scores)}. Targets met: {met}, missed: {missed}, without data: {untested}."]
    return "\n".join(lines)


def summary_document(scores: Sequence[ScanScore]) -> dict[str, object]:
    """The same figures for `json.dumps`, with each tunnel's spec."""

    def keyed(measures: list[Measure]) -> dict[str, object]:
        return {measure.key: asdict(measure) | {"passed": measure.passed} for measure in measures}

    return {
        **{section: keyed(measures) for section, measures in _sections(scores).items()},
        "baselines": {name: keyed(measures) for name, measures in baseline_measures(scores).items()},
        "tunnels": [
            {"spec": asdict(score.spec), "failure": score.failure}
            | {m.key: m.value for m in step_measures([score], None) + structure_measures([score])}
            for score in scores
        ],
    }
