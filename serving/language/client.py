"""The production route: OpenAI-style chat requests to vLLM."""

import base64
import json
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
import urllib3

from models.language.answer import MOST_TOKENS, TUNED_QUESTION, UNTUNED_QUESTION, Answer
from models.language.picture import QWEN_SIZE, prepared
from serving.language.files import Progress
from serving.language.reply import MALFORMED, Reply

# Enough for vLLM to batch, and few enough that several workers can share it.
MOST_AT_ONCE = 4
TRIES = 3
CONNECT_WITHIN_S = 3.0
LARGEST_REPLY_BYTES = 1 << 20
JPEG_QUALITY = 95
_WORTH_RETRYING = frozenset({408, 429, 500, 502, 503, 504})
_REMEDIES = {401: "Check the key.", 403: "Check the key.", 404: "Check the address and the model's name."}


def chat_request(model: str, picture: np.ndarray) -> dict[str, Any]:
    """A name with a slash is the hub's, so a model without an adapter, which needs the task explained."""
    shown = cv2.cvtColor(prepared(picture, QWEN_SIZE), cv2.COLOR_RGB2BGR)
    jpeg = base64.b64encode(cv2.imencode(".jpg", shown, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes())
    content = [
        {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{jpeg.decode()}"}},
        {"type": "text", "text": UNTUNED_QUESTION if "/" in model else TUNED_QUESTION},
    ]
    schema = {"name": "scene_report", "schema": Answer.model_json_schema()}
    return {
        "model": model,
        "messages": [{"role": "user", "content": content}],
        "response_format": {"type": "json_schema", "json_schema": schema},
        "temperature": 0,
        "repetition_penalty": 1.0,
        "max_completion_tokens": MOST_TOKENS,
    }


@dataclass(frozen=True)
class Served:
    """`deadline_s` is for one picture, retries included. A fault never quotes the server, which might echo the key."""

    url: str
    model: str
    key: str = field(default="", repr=False)
    deadline_s: float = 30.0
    first_pause_s: float = 0.5

    def describe(self, pictures: Sequence[np.ndarray], progress: Progress) -> list[Reply]:
        with (
            urllib3.PoolManager(maxsize=MOST_AT_ONCE, retries=False) as pool,
            ThreadPoolExecutor(MOST_AT_ONCE) as threads,
        ):
            return list(threads.map(lambda picture: self._ask(pool, picture), pictures))

    def endpoint(self, path: str) -> str:
        return f"{self.url.rstrip('/').removesuffix('/v1')}/v1/{path}"

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.key}"} if self.key else {}

    def _ask(self, pool: urllib3.PoolManager, picture: np.ndarray) -> Reply:
        request, end_s = chat_request(self.model, picture), time.monotonic() + self.deadline_s
        for tried in range(TRIES):
            reply, passing = self._try(pool, request, end_s)
            pause_s = self.first_pause_s * 2**tried
            if not passing or tried + 1 == TRIES or time.monotonic() + pause_s >= end_s:
                break
            time.sleep(pause_s)
        return reply

    def _try(self, pool: urllib3.PoolManager, request: dict[str, Any], end_s: float) -> tuple[Reply, bool]:
        """The reply, and whether its fault may pass."""
        timeout = urllib3.Timeout(total=max(end_s - time.monotonic(), 0.01), connect=CONNECT_WITHIN_S)
        try:
            with pool.request(
                "POST",
                self.endpoint("chat/completions"),
                json=request,
                headers=self.headers(),
                timeout=timeout,
                preload_content=False,
            ) as response:
                status, body = response.status, b""
                # By the piece: a socket's timeout starts afresh with every byte.
                while len(body) <= LARGEST_REPLY_BYTES and (piece := response.read1(1 << 16)):
                    body += piece
                    if time.monotonic() > end_s:
                        raise TimeoutError
        except (TimeoutError, urllib3.exceptions.ReadTimeoutError):
            return Reply(fault=f"The language server gave no answer in {self.deadline_s:g} s."), False
        except (OSError, urllib3.exceptions.HTTPError):
            return Reply(fault="The language server could not be reached."), True
        if status != 200:
            fault = f"The language server answered with status {status}. {_REMEDIES.get(status, 'See its log.')}"
            return Reply(fault=fault), status in _WORTH_RETRYING
        return _read(body), False


def _read(body: bytes) -> Reply:
    try:
        choice = json.loads(body)["choices"][0]
        if choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            return Reply(fault="The language model refused to describe the picture.")
        return Reply.of(choice["message"]["content"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return Reply(fault=MALFORMED)
