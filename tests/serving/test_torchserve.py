"""The predictors' contract, in process and through a real TorchServe, and what the client outlasts."""

import os
import signal
import socket
import threading
from contextlib import suppress

import numpy as np
import psutil
import pytest
import urllib3

from models.classes import PictureClass
from models.points.inputs import FEATURES, OFFSET_FEATURES
from pipelines.video.analyse import analyse_video
from pipelines.video.frames import read_frames
from serving import wire
from serving.catalogue import ENHANCER, FILTER, MFPNET, SEGMENTER, WEIGHTS_VARIABLE, Lane, ModelError
from serving.client import ServedPredictor
from serving.folder import ServerFolder
from serving.launcher import torchserve
from tests.footage import corridor, fire_clip
from tests.waiting import eventually, has_ended

# So that keys are renewed many times during these tests.
KEY_LIFE_MIN = 0.1


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    def keep_up():
        with suppress(ModelError):
            running.keep_up()

    with torchserve(ServerFolder(tmp_path_factory.mktemp("models") / "server"), key_life_min=KEY_LIFE_MIN) as running:
        threading.Thread(target=keep_up, daemon=True).start()
        yield running
        started = psutil.Process(running.process.pid).children(recursive=True)
    eventually(lambda: all(map(has_ended, started)))
    assert not running.folder.keys_file.exists()


@pytest.fixture(params=["in process", *Lane])
def predictor(request):
    if request.param == "in process":
        return lambda model: model.load()
    folder = request.getfixturevalue("server").folder
    return lambda model: ServedPredictor(folder, model, request.param if model is SEGMENTER else Lane.BATCH, 120)


def test_the_contract(predictor):
    segmenter, enhancer = predictor(SEGMENTER), predictor(ENHANCER)
    # A view with negative strides, and one larger than TorchServe's own limit on a request and a response.
    mirrored, large = corridor(fire=True)[0][:, ::-1], np.tile(corridor(fire=False)[0] // 4, (9, 12, 1))

    maps, expected = segmenter.predict({"picture": mirrored}), SEGMENTER.load().predict({"picture": mirrored})
    assert {name: array.dtype for name, array in maps.items()} == {"labels": np.uint8, "scores": np.uint8}
    assert all(np.array_equal(maps[name], expected[name]) for name in expected)
    assert np.median(np.nonzero(maps["labels"] == PictureClass.FLAME)[1]) > maps["labels"].shape[1] / 2

    brighter = enhancer.predict({"picture": large})["picture"]
    assert brighter.shape == large.shape and brighter.mean() > 1.5 * large.mean()

    for model in (segmenter, enhancer):
        with pytest.raises(ValueError, match="must be uint8"):
            model.predict({"picture": mirrored.astype(np.float32)})
        with pytest.raises(ValueError, match="named 'picture'"):
            model.predict({"image": mirrored})


@pytest.mark.parametrize(("model", "width"), [(MFPNET, len(FEATURES)), (FILTER, OFFSET_FEATURES)])
def test_the_point_contract(predictor, model, width):
    rng = np.random.default_rng(0)
    block = {"places": rng.random((2000, 3)) * 2, "features": rng.normal(size=(width, 2000)).astype(np.float32).T}
    answer, expected = predictor(model).predict(block), model.load().predict(block)
    assert answer.keys() == expected.keys() and all(np.array_equal(answer[name], expected[name]) for name in answer)
    assert {(len(array), array.dtype.name) for array in answer.values()} == {(2000, "float16")}
    with pytest.raises(ValueError, match=rf"`features` \(n, {width}\)"):
        predictor(model).predict({"places": block["places"]})
    with pytest.raises(ValueError, match="must be finite"):
        predictor(model).predict(block | {"places": block["places"] * np.nan})


def test_workers_killed_in_mid_run_cost_no_frame(server, tmp_path):
    video, killed = fire_clip(tmp_path / "run.mp4"), []

    def kill_once(fraction, _):
        if fraction > 0.3 and not killed:
            killed.extend(eventually(lambda: server.ready_workers("segmenter")))
            for worker in killed:
                os.kill(worker, signal.SIGKILL)

    for name, segmenter, progress in (
        ("served", ServedPredictor(server.folder, SEGMENTER), kill_once),
        ("local", SEGMENTER.load(), lambda *_: None),
    ):
        (tmp_path / name).mkdir()
        analyse_video(video, 10, segmenter, tmp_path / name, progress)
    assert killed and not set(killed) & set(server.ready_workers("segmenter"))
    assert len(read_frames(tmp_path / "served")) == 70
    assert read_frames(tmp_path / "served") == read_frames(tmp_path / "local")


def test_a_live_frame_is_answered_while_every_batch_worker_is_held_up(server):
    held = [psutil.Process(worker) for worker in eventually(lambda: server.ready_workers("segmenter"))]
    (live,) = eventually(lambda: server.ready_workers("segmenter-live"))
    assert all(worker.nice() >= min(psutil.Process(live).nice() + 1, 19) for worker in held)
    try:
        for worker in held:
            worker.suspend()
        assert "labels" in ServedPredictor(server.folder, SEGMENTER, Lane.LIVE, 120).predict(
            {"picture": corridor(True)[0]}
        )
    finally:
        for worker in held:
            worker.resume()


def post(server, body, headers):
    url = f"{server.folder.address('inference')}/predictions/enhancer"
    return urllib3.request("POST", url, body=body, headers=headers | {"Content-Type": wire.CONTENT_TYPE}, timeout=120)


def key(server):
    with suppress(ValueError):  # it is being rewritten
        return server.folder.key("inference")


def test_keys_are_needed_renewed_and_kept_out_of_sight(server):
    arrays, first = {"picture": corridor(True)[0]}, eventually(lambda: key(server))
    second = eventually(lambda: (now := key(server)) != first and now)
    assert post(server, wire.encode(arrays), {}).status == 400
    assert post(server, wire.encode(arrays), first.header()).status == 400
    assert "picture" in ServedPredictor(server.folder, ENHANCER).predict(arrays)

    processes = psutil.Process(server.process.pid).children(recursive=True)
    in_sight = server.folder.log_file.read_text() + repr([process.cmdline() for process in processes]) + repr(first)
    assert first.secret not in in_sight and second.secret not in in_sight
    assert server.folder.path.stat().st_mode & 0o077 == 0
    listening = [c.laddr.ip for process in processes for c in process.net_connections() if c.status == "LISTEN"]
    assert {address.removeprefix("::ffff:") for address in listening} == {"127.0.0.1"}


def test_a_body_that_is_no_arrays_is_refused_in_words(server):
    response = eventually(
        lambda: (now := key(server)) and (r := post(server, b"hello", now.header())).status != 400 and r
    )
    assert (response.status, b"safetensors" in response.data) == (422, True)


def test_other_weights_than_the_servers_are_refused(server, tmp_path, monkeypatch):
    (tmp_path / "segmenter.safetensors").write_bytes(b"other")
    monkeypatch.setenv(WEIGHTS_VARIABLE, str(tmp_path))
    with pytest.raises(ModelError, match="other weights"):
        ServedPredictor(server.folder, SEGMENTER).predict({"picture": corridor(True)[0]})


def test_a_server_that_cannot_start_tells_its_callers_why(tmp_path):
    folder = ServerFolder(tmp_path)
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(ModelError),
        torchserve(folder, taken.getsockname()[1]),
    ):
        pass
    with pytest.raises(ModelError, match="Choose another with --model-port"):
        ServedPredictor(folder, SEGMENTER).predict({"picture": corridor(True)[0]})


def test_callers_wait_out_one_death_during_the_start_and_are_told_of_a_second(tmp_path, monkeypatch):
    monkeypatch.setattr("serving.launcher.java_home", lambda: tmp_path / "no java")
    folder, faults = ServerFolder(tmp_path / "server"), []
    for _ in range(2):
        with pytest.raises(ModelError, match="while it was starting"), torchserve(folder, models=[ENHANCER]):
            pass
        faults.append(folder.fault())
    assert faults[0] is None and "while it was starting" in faults[1]
