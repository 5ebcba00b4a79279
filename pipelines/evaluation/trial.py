"""Simulate a tunnel, analyse its file as a user's would be, and score the result."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pipelines.errors import TunnelscopeError
from pipelines.evaluation.steps import ScanScore, score_failure, score_scan
from pipelines.scan.analyse import measure_scan
from pipelines.scan.settings import ScanSettings
from pipelines.simulate.files import write_scan
from pipelines.simulate.spec import TunnelSpec


def run_trial(spec: TunnelSpec) -> ScanScore:
    """The analysis gets the file and default settings, and no hint."""
    with TemporaryDirectory(prefix="tunnelscope-evaluate-") as folder:
        scan, out = Path(folder, f"tunnel-{spec.seed}.las"), Path(folder, "result")
        truth = write_scan(spec, scan)
        out.mkdir()
        try:
            result = measure_scan([scan], ScanSettings(), out)
        except TunnelscopeError as fault:
            return score_failure(str(fault), truth)
        return score_scan(result, truth)
