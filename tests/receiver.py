"""A webhook on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "Token-8150"


class Receiver(ThreadingHTTPServer):
    """`messages` are those that it accepted. It answers with `status`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/{TOKEN}"
        self.status, self.messages, self.refused = 200, [], []


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, message = self.server.status, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        (self.server.messages if status == 200 else self.server.refused).append(message)
        self.server.headers = self.headers
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
