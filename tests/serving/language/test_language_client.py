"""The client and the launcher, over real HTTP."""

import base64
import itertools
import sys
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest

from serving.catalogue import ModelError
from serving.language.client import MOST_AT_ONCE, TRIES, Served
from serving.language.files import SHIPPED_ADAPTER, Adapter
from serving.language.launcher import Launch, Launched, lists_model, vllm
from tests import language
from tests.language import answering, completion, language_server

RED, BLACK = np.full((48, 64, 3), (200, 0, 0), np.uint8), np.zeros((48, 64, 3), np.uint8)


def ask(server, pictures=(RED,), **changes):
    settings = {"url": server.url, "model": server.model, "key": server.key, "first_pause_s": 0.01} | changes
    return Served(**settings).describe(pictures, None)


def picture_in(request):
    head, _, data = request["messages"][0]["content"][0]["image_url"]["url"].partition(",")
    assert head == "data:image/jpeg;base64"
    return cv2.imdecode(np.frombuffer(base64.b64decode(data), np.uint8), cv2.IMREAD_COLOR_RGB)


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/"])
def test_a_request_names_the_adapter_and_carries_the_picture_and_the_schema(suffix):
    with language_server(lambda _: answering(left=["flame", "worker", "flame"])) as server:
        (reply,) = ask(server, url=server.url + suffix)
    assert reply.answer.left == ("worker", "flame")
    (request,) = server.requests
    assert picture_in(request).mean(axis=(0, 1)).argmax() == 0
    schema = request["response_format"]["json_schema"]["schema"]
    assert "road_cone" in schema["properties"]["left"]["items"]["enum"]
    assert schema["additionalProperties"] is False


def test_a_base_without_an_adapter_has_the_task_explained():
    with language_server(model="Qwen/Qwen2-VL-7B-Instruct") as server:
        ask(server)
    assert "water_service (a thick pipe" in server.requests[0]["messages"][0]["content"][1]["text"]


@pytest.mark.parametrize(
    ("bad", "words", "tries"),
    [
        (completion("I cannot help with that."), "not a report", 1),
        (completion(None, refusal="No."), "refused", 1),
        (completion(None), "not a report", 1),
        (completion('{"cabin":"water_se'), "not a report", 1),
        (answering(cabin="<img src=x>"), "not a report", 1),
        ((200, [b"<html>"]), "not a report", 1),
        ((200, {"choices": []}), "not a report", 1),
        ((200, itertools.repeat(b" " * 65536)), "not a report", 1),
        ((400, {}), "status 400", 1),
        ((503, {}), "status 503", TRIES),
    ],
)
def test_a_fault_costs_its_own_picture_alone(bad, words, tries):
    with language_server(lambda request: answering() if picture_in(request).any() else bad) as server:
        before, failed, after = ask(server, [RED, BLACK, RED])
    assert before.answer and after.answer and not failed.answer
    assert words in failed.fault
    assert len(server.requests) == 2 + tries


def test_a_passing_fault_is_retried():
    replies = iter([(429, {}), (502, {}), answering()])
    with language_server(lambda _: next(replies)) as server:
        assert ask(server)[0].answer


@pytest.mark.parametrize("dripping", [False, True])
def test_the_deadline_holds_for_a_silent_server_and_a_slow_one(dripping):
    over = threading.Event()
    drops = (b" " for _ in iter(lambda: over.wait(0.02), True))
    with language_server(lambda _: (200, drops) if dripping else over.wait() and answering()) as server:
        (reply,) = ask(server, deadline_s=0.3)
        over.set()
    assert "no answer in 0.3 s" in reply.fault


def test_a_wrong_key_or_name_or_a_stopped_server_is_named_without_the_key():
    with language_server() as server:
        (keyed,), (named,) = ask(server, key="guess"), ask(server, model="other")
    assert "Check the key" in keyed.fault and "guess" not in keyed.fault
    assert "model's name" in named.fault
    assert "could not be reached" in ask(server)[0].fault


def test_requests_run_side_by_side_up_to_a_bound():
    together, inside, counts = threading.Barrier(MOST_AT_ONCE, timeout=20), [], []

    def reply(_):
        inside.append(1)
        counts.append(len(inside))
        together.wait()
        time.sleep(0.05)
        inside.pop()
        return answering()

    with language_server(reply) as server:
        assert all(reply.answer for reply in ask(server, [RED] * 3 * MOST_AT_ONCE))
    assert max(counts) == MOST_AT_ONCE


def test_a_launched_server_is_found_by_its_folder_and_ends_with_its_launcher(tmp_path):
    program, folder = tmp_path / "vllm", tmp_path / "server"
    program.write_text(f"#!{sys.executable} -P\n{Path(language.__file__).read_text()}")
    program.chmod(0o755)
    launch = Launch(program, "Qwen/Qwen2-VL-2B-Instruct", Adapter.read(SHIPPED_ADAPTER))
    with vllm(folder, launch) as process:
        found = Launched.running_in(folder)
        assert found.describe([RED], lambda *_: None)[0].answer
        assert found.model == launch.model and launch.adapter.digest in found.model
        child, address = psutil.Process(process.pid), (folder / "server.json").read_text()
        assert child.environ()["VLLM_API_KEY"] not in " ".join(child.cmdline())
        assert (folder / "server.json").stat().st_mode & 0o077 == 0
    assert process.poll() is not None
    (folder / "server.json").write_text(address)  # as a killed launcher leaves it
    assert Launched.running_in(folder) is None
    with pytest.raises(ModelError, match="vLLM is not ready"):
        found.describe([RED], lambda *_: None)


def test_readiness_needs_the_key_and_the_model():
    with language_server() as server:
        asked = [(server.model, server.key), ("other", server.key), (server.model, "guess")]
        assert [lists_model(Served(server.url, *pair)) for pair in asked] == [True, False, False]
