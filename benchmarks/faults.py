"""Kill Tunnelscope at seeded moments, and do each other fault to it, checking that nothing is lost.

    python benchmarks/faults.py [--kills 100] [--seed 1] [--skip-others]

The inputs are tiny and simulated. The worker and TorchServe are real; the language server is the tests' stand-in.
The full disk is a small tmpfs in a mount namespace of its own, which needs Linux and `unshare`.
"""

import argparse
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.faults import mishaps
from tests.faults.kills import Kills
from tests.faults.trial import Trial, tiny_scan
from tests.kept import unpack_format_1

VICTIMS = {"the worker": 45, "a TorchServe worker": 10, "TorchServe": 10, "the language server": 20, "everything": 15}
OTHERS = (mishaps.damage_the_cache, mishaps.move_an_input, mishaps.analyse_twice_at_once, mishaps.press_ctrl_c)
DISK_MB, LEAVING_MB = 128, (0, 2, 6, 12, 20)


def report(title: str, trial: Trial) -> None:
    print(f"{title}: passed", *(f"  {count:4d} {what}" for what, count in sorted(trial.counts.items())), sep="\n")


def full_disk(folder: Path) -> None:
    """Within the namespace."""
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "small", folder / "disk"], check=True)
    with Trial(folder / "disk" / "workspace", inputs(folder), subprocess.DEVNULL) as trial:
        trial.analyze_to_the_end()
        trial.counts["analyses stopped by a full disk"] = sum(mishaps.fill_the_disk(trial, mb) for mb in LEAVING_MB)
        report("Full disk", trial)


def inputs(folder: Path) -> list[Path]:
    return [folder / "scan.las", folder / "run.mp4"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--skip-others", action="store_true", help="only the kills")
    parser.add_argument("--full-disk-in", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    # A shell has its background jobs, and so their children, ignore Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if given.full_disk_in:
        return full_disk(given.full_disk_in)
    folder = Path(tempfile.mkdtemp(prefix="tunnelscope-faults-"))
    print(f"Working in {folder}, which is kept if a check fails.")
    scan, video = inputs(folder)
    tiny_scan(scan)
    # With a byte more than the kept workspace's own copy, whose results would otherwise be used.
    video.write_bytes(next(unpack_format_1(folder / "kept").rglob("run.mp4")).read_bytes() + b"\0")
    with (folder / "log.txt").open("w") as log:
        if given.kills:
            victims = random.Random(given.seed).choices(list(VICTIMS), list(VICTIMS.values()), k=given.kills)
            with Trial(folder / "kills", inputs(folder), log) as trial:
                kills = Kills(trial, given.seed)
                kills.run(victims, print)
                kills.kill_torchserve_as_it_starts()
                kills.ctrl_c()
                report(f"{given.kills} kills, then TorchServe as it starts, then Ctrl-C on serve", trial)
        if not given.skip_others:
            with Trial(folder / "others", inputs(folder), log) as trial:
                for fault in OTHERS:
                    fault(trial)
                report(", ".join(fault.__name__.replace("_", " ") for fault in OTHERS).capitalize(), trial)
            (folder / "disk").mkdir()
            subprocess.run(["unshare", "-rm", sys.executable, __file__, "--full-disk-in", folder], check=True)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
