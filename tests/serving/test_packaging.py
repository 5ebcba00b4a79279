from zipfile import ZipFile

from serving.catalogue import SEGMENTER, Lane
from serving.packaging import package


def test_packing_leaves_a_temporary_folder_of_the_models_name_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    theirs = tmp_path / SEGMENTER.endpoint(Lane.BATCH) / "checkpoint"
    theirs.parent.mkdir()
    theirs.write_text("a week of training")
    with ZipFile(tmp_path / package(SEGMENTER, Lane.BATCH, tmp_path)) as archive:
        assert archive.read(SEGMENTER.weights().name) == SEGMENTER.weights().read_bytes()
    assert theirs.read_text() == "a week of training"
