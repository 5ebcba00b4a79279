"""Save one simulated scan in every format and variation, and compare each one's steps with those of a plain LAS."""

import csv
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from pipelines.scan.read import open_scan
from pipelines.simulate.files import write_scan
from pipelines.simulate.spec import random_spec

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.pipelines.scan.drawn import measure_files
from tests.pipelines.scan.forms import FORMS, las, try_form, turned

TOLERANCE_MM = 0.2


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.option("--seed", default=1, show_default=True)
@click.option("--length", "length_m", default=6.0, show_default=True)
@click.option("--spacing", "spacing_mm", default=10.0, show_default=True)
@click.option("--labels", default="both", show_default=True, help="As for analyze.")
@click.option("--only", default="", help="Just the forms whose name holds this.")
def steps(seed: int, length_m: float, spacing_mm: float, labels: str, only: str) -> None:
    """Exits 1 if a step differs by over 0.2 mm, or a message is not the one that is due."""
    failed = []
    with TemporaryDirectory() as scratch:
        spec = random_spec(seed, segmented=True, scanner="trolley", length_m=length_m, spacing_mm=spacing_mm)
        write_scan(spec, Path(scratch, "simulated.las"))
        xyz, intensity = _along_y(Path(scratch, "simulated.las"))
        expected = measure_files(Path(scratch), las(Path(scratch), xyz, intensity), labels=labels)
        click.echo(f"{len(xyz):,} simulated points\n\n| Form | Steps | Worst, mm | Measured in one only | Message |")
        click.echo("|---|---|---|---|---|")
        for name, form in FORMS.items():
            if only not in name:
                continue
            with TemporaryDirectory(dir=scratch) as folder:
                said, apart = try_form(form, Path(folder), xyz, intensity, expected, labels)
            figures = f"{apart.readings} | {apart.worst_mm:.3f} | {apart.unpaired}" if apart else " | | "
            click.echo(f"| {name} | {figures} | {form.message if form.message in said else f'WRONG: {said}'} |")
            failed += [name] * (form.message not in said or bool(apart and not apart.worst_mm <= TOLERANCE_MM))
    if failed:
        raise click.ClickException(f"Not the same: {'; '.join(failed)}")


@main.command()
@click.argument("table", type=click.Path(exists=True, path_type=Path))
def counts(table: Path) -> None:
    """Read each file that a TSV lists under `file`, and compare with its `points`, invalid returns included."""
    wrong = 0
    for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        read = sum(len(chunk.xyz) + chunk.dropped for chunk in open_scan(table.parent / row["file"]).chunks())
        wrong += row["points"] not in ("", str(read))
        click.echo(f"{row['file']}\t{row['points'] or 'not stated'}\t{read}")
    if wrong:
        raise click.ClickException(f"{wrong} counts differ")


def _along_y(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """From the origin, and rounded as the plain LAS stores it."""
    chunks = list(open_scan(path).chunks())
    xyz = np.concatenate([chunk.xyz for chunk in chunks])
    first, *_, last = (part.mean(axis=0) for part in np.array_split(xyz, 10))
    heading_deg = np.degrees(np.arctan2(*(last - first)[:2]))
    return turned(heading_deg)(xyz - first).round(4), np.concatenate([chunk.intensity for chunk in chunks])


if __name__ == "__main__":
    main()
