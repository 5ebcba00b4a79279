"""A workspace under trial, and the checks that nothing in it was lost."""

import json
import os
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

from pipelines.inspection import read_inspection
from pipelines.reports.export import output_files
from pipelines.store import cache, inspections, removal
from pipelines.store.workspace import Workspace
from tests.faults import decider as deciding
from tests.faults.processes import family, kill
from tests.kept import unpack_format_1

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("tunnelscope"))
NAME, KEPT = "Under fault", {"Survey", "Robot run", "Night watch"}


def tiny_scan(path):
    from pipelines.scan.designs import RingDesign
    from pipelines.simulate.files import write_scan
    from pipelines.simulate.spec import random_spec

    design = RingDesign("small", 3.0, 1.0, (22.5, *[67.5] * 5), 6.6)
    plain = {"scanner": "trolley", "groove": "square", "intensity": "reflectance", "noise_mm": 0.5, "clutter": 0.0}
    write_scan(random_spec(1, design=design, length_m=7.0, spacing_mm=11.0, people=0, **plain), path)
    return path


class Trial:
    """A copy of the kept workspace, in which `files` are analysed again and again while someone makes decisions."""

    def __init__(self, folder, files, log, labels="both"):
        self.labels = labels
        self.workspace, self.files, self.log = Workspace.open(unpack_format_1(folder)), tuple(files), log
        self.environment = os.environ | {"TUNNELSCOPE_WORKSPACE": str(folder), "TUNNELSCOPE_LANGUAGE_MODEL": "none"}
        # Or every process that is started again compiles its libraries again.
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)
        self.counts, self.decided, self.started, self.truth = Counter(), set(), [], None
        self.decider = self.hearing = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        kill([member for process in self.started if process.poll() is None for member in family(process)])
        for process in self.started:
            process.wait()

    def start(self, *arguments, **options):
        options = {"stdout": self.log, "stderr": self.log, "stdin": subprocess.DEVNULL} | options
        self.started.append(
            subprocess.Popen([*map(str, arguments)], env=self.environment, cwd=ROOT, start_new_session=True, **options)
        )
        return self.started[-1]

    def analyze(self, name=NAME, files=None, **options):
        arguments = (COMMAND, "analyze", *(files or self.files), "--name", name, "--labels", self.labels)
        return self.start(*arguments, stderr=subprocess.PIPE, encoding="utf-8", **options)

    def analyze_to_the_end(self, files=None):
        _, said = (run := self.analyze(files=files)).communicate()
        assert run.returncode == 0, said
        self.check_and_delete()

    def start_deciding(self):
        """In a process of its own, so that it can be killed in the middle of a write."""
        self.decider = decider = self.start(
            sys.executable, "-m", deciding.__name__, stdout=subprocess.PIPE, encoding="utf-8"
        )
        self.hearing = threading.Thread(target=lambda: [self.decided.add(line.strip()) for line in decider.stdout])
        self.hearing.start()

    def made(self):
        return [record for record in inspections.newest_first(self.workspace) if record.name not in KEPT]

    def outputs(self, record):
        files = output_files(read_inspection(self.workspace, record, self.workspace.limits()))
        return {name: text for name, text in files.items() if name != "summary.json"}

    def differs(self, record):
        """Only in reports that say that no language model wrote them. Any other difference fails."""
        found = self.outputs(record)
        self.truth = self.truth or found
        differing = [name for name in self.truth | found if found.get(name) != self.truth.get(name)]
        assert differing in ([], ["scenes.jsonl"]), f"{differing} differ from an unbroken run's."
        if differing:
            pairs = zip(found["scenes.jsonl"].splitlines(), self.truth["scenes.jsonl"].splitlines(), strict=True)
            assert all(row == true or json.loads(row)["model"] is None for row, true in pairs)
        return bool(differing)

    def check(self):
        """The workspace opens, every decision that was confirmed is in it, and all that shows is whole."""
        confirmed, workspace = set(self.decided), Workspace.open(self.workspace.root)
        with workspace.reading() as database:
            assert database.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
            stored = {who for (who,) in database.execute("SELECT who FROM decisions")}
        assert confirmed <= stored, f"Lost decisions: {confirmed - stored}"
        for folder in workspace.root.glob("stages/*/*"):
            assert cache.is_cached(workspace, cache.Stage(folder.parent.name, 0, folder.name)), folder
        assert {record.name for record in inspections.newest_first(workspace)} >= KEPT
        for record in self.made():
            self.differs(record)

    def check_and_delete(self):
        """Deleting frees the cache, so that the next round does all the work again."""
        self.check()
        made = self.made()
        assert made
        for record in made:
            assert not self.differs(record)
            removal.delete(self.workspace, record, "Trial")
            self.counts["results equal to an unbroken run's"] += 1
