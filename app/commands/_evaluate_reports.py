"""`tunnelscope evaluate reports`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.commands._picture_options import threads_option

if TYPE_CHECKING:
    from pipelines.training.language.scoring import Trial


@click.command()
@click.option("--simulated", type=click.IntRange(min=0), default=120, show_default=True, help="Held-out corridors.")
@click.option(
    "--data",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Pictures with reports.",
)
@click.option("--elsewhere", multiple=True, type=Path, help="A segmenter's set, of places that are no cabin.")
@click.option("--most-elsewhere", type=click.IntRange(min=1), default=50, show_default=True, help="From each such set.")
@click.option("--untuned", is_flag=True, help="Also score the embedded base without its adapter.")
@threads_option
def reports(
    simulated: int,
    data: tuple[Path, ...],
    elsewhere: tuple[Path, ...],
    most_elsewhere: int,
    untuned: bool,
    threads: int | None,
) -> None:
    """Score scene reports, from the language model that `analyze` would use."""
    import torch

    from pipelines.describe.route import BASE_VARIABLE, describer
    from pipelines.errors import InputError
    from pipelines.predictors import predictor
    from pipelines.simulate.corridor import HELD_OUT_SEEDS
    from pipelines.store.workspace import Workspace
    from pipelines.training.language import examples
    from pipelines.training.language.scoring import TUNED, UNTUNED, run_trials
    from serving.catalogue import SEGMENTER
    from serving.language.embedded import Embedded

    if threads is not None:
        torch.set_num_threads(threads)
    chosen = describer(Workspace.open())
    if chosen is None:
        raise InputError(f"There is no language model to score. Unset {BASE_VARIABLE}.")
    describers = {TUNED: chosen}
    if untuned:
        if not isinstance(chosen, Embedded):
            raise click.UsageError("--untuned is for the embedded model. On vLLM, ask for the base by its name.")
        describers = {UNTUNED: Embedded(chosen.base, None)} | describers
    known = {"Held-out simulated corridors": examples.simulated(HELD_OUT_SEEDS, simulated)}
    known |= {str(folder): examples.reported(folder) for folder in data}
    others = {str(path): examples.elsewhere(path, most_elsewhere) for path in elsewhere}
    click.echo(f"Scoring {chosen.model}.")
    for name, own in (known | others).items():
        if own:
            with click.progressbar(own, label=f"\n{name}: {len(own):,} pictures") as shown:
                trials = run_trials(shown, predictor(SEGMENTER, None), describers if name in known else {TUNED: chosen})
            _show(trials, table=name in known)


def _show(trials: "list[Trial]", table: bool) -> None:
    from pipelines.training.language.scoring import CORRECTED, contradicts, figures

    if table:
        columns = figures(trials)
        click.echo(" " * 10 + "".join(f"{name:>11}" for name in columns))
        for row in columns[CORRECTED]:
            click.echo(f"{row:10}" + "".join(f"{column[row]:11.1f}" for column in columns.values()))
    final = [(report, trial) for trial in trials if (report := trial.written[CORRECTED])]
    unlike = [report.cabin for report, trial in final if trial.truth.cabin == "unknown"]
    doubted = [thing in trial.truth.objects for report, trial in final for thing in report.unconfirmed]
    click.echo(f"Unlike the four cabins: {len(unlike)}, of which reported as unknown: {unlike.count('unknown')}")
    click.echo(f"Corrected reports that contradict their masks: {sum(contradicts(it, t.masks) for it, t in final)}")
    click.echo(f"Unconfirmed hazards: {len(doubted)}, of which true: {sum(doubted)}")
    click.echo(f"Written from the masks alone: {sum(report.model is None for report, _ in final)}")
