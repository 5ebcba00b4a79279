"""A stand-in for vLLM, over real HTTP. As a program it takes `vllm serve`'s arguments."""

import json
import os
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIELDS = {"cabin": "water_service", "space": "curved", "lighting": "dim", "left": [], "right": [], "people": []}


def fields(**changes):
    return FIELDS | {"level": "none"} | changes


def completion(content, **message):
    return 200, {"choices": [{"message": {"content": content} | message, "finish_reason": "stop"}]}


def answering(**changes):
    return completion(json.dumps(fields(**changes)))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(lambda: (200, {"data": [{"id": self.server.model}]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        known = self.path == "/v1/chat/completions" and request["model"] == self.server.model
        self._send(lambda: self.server.reply(request) if known else (404, {}))

    def _send(self, reply):
        given = self.headers["Authorization"]
        status, body = reply() if given == f"Bearer {self.server.key}" else (401, {"error": f"{given} is wrong"})
        with suppress(OSError):
            self.send_response(status)
            self.end_headers()
            for piece in [json.dumps(body).encode()] if isinstance(body, dict) else body:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass


def _server(reply, model, key, port=0):
    server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
    server.reply, server.model, server.key, server.requests = reply, model, key, []
    server.url = f"http://127.0.0.1:{server.server_port}"
    return server


@contextmanager
def language_server(reply=lambda _: answering(), model="tunnelscope", key="s3cret"):
    """`reply` gives a status, and JSON or pieces of bytes."""
    with _server(reply, model, key) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def configured(monkeypatch, reply=lambda _: answering()):
    with language_server(reply) as server:
        monkeypatch.delenv("TUNNELSCOPE_LANGUAGE_MODEL", raising=False)
        monkeypatch.setenv("TUNNELSCOPE_VLLM_URL", server.url)
        monkeypatch.setenv("TUNNELSCOPE_VLLM_KEY", server.key)
        yield server


if __name__ == "__main__":
    after = dict(zip(sys.argv, sys.argv[1:], strict=False))
    name = json.loads(after["--lora-modules"])["name"] if "--lora-modules" in after else after["serve"]
    _server(lambda _: answering(), name, os.environ["VLLM_API_KEY"], int(after["--port"])).serve_forever()
