"""Every speed benchmark in turn, each beside its baseline. Run it from the repository's root, on idle cores.

    .venv/bin/python -m benchmarks FOLDER [NAME...]

FOLDER keeps the simulated inputs between runs, about 16 GB.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

COMMAND = Path(sys.executable).with_name("tunnelscope")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME")
    arguments = parser.parse_args()
    folder, video = arguments.folder, arguments.folder / "run.mp4"
    benchmarks = {
        "scan": [folder],
        "video": ["rate", video, "--repeats", "2"],
        "endpoints": [],
        "reports": [],
        "change": ["--count", "2", "--py4dgeo"],
        "growth": [],
        "pages": [folder / "pages"],
    }
    if unknown := set(arguments.names) - set(benchmarks):
        parser.error(f"{', '.join(unknown)}: choose from {', '.join(benchmarks)}.")
    folder.mkdir(parents=True, exist_ok=True)
    if not video.exists():
        filming = ["--seed", "1000001", "--seconds", "10", "--fps", "30", "--lighting", "dark"]
        subprocess.run([COMMAND, "simulate-video", video, *filming], check=True)
    started = time.perf_counter()
    subprocess.run([COMMAND, "--help"], check=True, stdout=subprocess.DEVNULL)
    print(f"--help: {time.perf_counter() - started:.2f} s")
    failed = []
    for name in arguments.names or benchmarks:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *benchmarks[name]]).returncode:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
