"""Timing the scan analysis's stages, and telling users how far it is."""

import time

from pipelines.work import Progress

STAGES = {
    "read": (0.05, "Reading the scan"),
    "axis": (0.03, "Finding the axis"),
    "unroll": (0.09, "Unrolling the wall"),
    "label": (0.30, "Labelling points"),
    "wall": (0.14, "Telling fittings from the wall"),
    "rings": (0.05, "Finding rings"),
    "segments": (0.11, "Finding segments"),
    "joints": (0.08, "Placing joints"),
    "steps": (0.09, "Measuring steps"),
    "views": (0.06, "Saving the views"),
}
"""Each stage's usual share of the time, and what users are told."""


class Clock:
    def __init__(self, progress: Progress) -> None:
        self.seconds: dict[str, float] = {}
        self._progress = progress
        self._stage, self._since, self._share = "", 0.0, 0.0

    def start(self, stage: str) -> None:
        self.stop()
        self._stage, self._since, self._share = stage, time.perf_counter(), 0.0
        self.reach(0)

    def stop(self) -> None:
        if self._stage:
            self.seconds[self._stage] = round(time.perf_counter() - self._since, 3)

    def reach(self, share: float) -> None:
        """Never backwards, though a stage has several steps."""
        self._share = min(max(share, self._share), 1)
        before = list(STAGES.values())[: list(STAGES).index(self._stage)]
        own, text = STAGES[self._stage]
        self._progress(sum(part for part, _ in before) + own * self._share, text)
