import numpy as np
import pytest

from pipelines.request import Options, Request
from pipelines.run import run_inspection
from pipelines.store.workspace import Workspace
from pipelines.video import stages
from pipelines.video.frames import FRAMES_FILE
from tests.bags import filming, write_bag
from tests.builders import write_video


class Counting:
    """Sees a flame as large as a pixel of the picture is bright, so that each frame's result is its own."""

    calls = 0

    def predict(self, arrays):
        self.calls += 1
        labels = np.zeros((64, 200), np.uint8)
        labels[:40, : 30 + arrays["picture"][-1, -1, 0] // 2] = 5
        return {"labels": labels, "scores": np.full_like(labels, 250)}


@pytest.mark.parametrize("kind", ["video", "bag"])
def test_an_interrupted_analysis_resumes_to_the_same_result(tmp_path, monkeypatch, kind):
    def analyse(workspace, progress=lambda *_: None):
        segmenter = Counting()
        monkeypatch.setattr(stages, "predictor", lambda *_: segmenter)
        run_inspection(workspace, Request(files=(path,), options=Options(describe=False)), progress)
        return next(workspace.root.glob(f"stages/hazards/*/{FRAMES_FILE}")).read_bytes(), segmenter.calls

    def interrupt(fraction, message):
        if "hazards" in message and next(looked) == 20:
            raise KeyboardInterrupt

    if kind == "video":
        path = write_video(tmp_path / "run.mp4", times_s=np.arange(60) / 10)
    else:
        pictures = np.random.default_rng(0).integers(0, 255, (60, 32, 32, 3), np.uint8)
        path = write_bag(tmp_path / "run", "mcap", filming(pictures))
    whole, calls = analyse(Workspace.open(tmp_path / "unbroken"))
    broken, looked = Workspace.open(tmp_path / "broken"), iter(range(99))
    with pytest.raises(KeyboardInterrupt):
        analyse(broken, interrupt)
    (kept,) = broken.root.rglob(FRAMES_FILE)
    kept.write_bytes(kept.read_bytes()[:-9])  # as a kill leaves it
    assert (calls, analyse(broken)) == (30, (whole, 11))
