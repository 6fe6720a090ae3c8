"""A receiver of webhooks, on loopback."""

import base64
import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import wait_for

SECRET = f"whsec_{base64.b64encode(b'only for these tests, 32 bytes.!').decode()}"
WEBHOOK_SETTINGS = {"webhook_secret": SECRET, "webhook_networks": "127.0.0.1/32", "webhook_timeout_seconds": 100}


@dataclass
class Delivery:
    path: str
    headers: dict
    body: bytes

    @property
    def event(self):
        return json.loads(self.body)


class Receiver:
    """Gives its `answers` in turn, and then 200. "hang" never answers, and "drip" never finishes."""

    def __init__(self, *answers, location=None, tls=None):
        self.deliveries, self.closing = [], threading.Event()
        receiver, remaining = self, list(answers)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, answer = (
                    self.rfile.read(int(self.headers["Content-Length"])),
                    remaining.pop(0) if remaining else 200,
                )
                receiver.deliveries.append(Delivery(self.path, dict(self.headers), body))
                if answer == "hang":
                    receiver.closing.wait()
                elif answer == "drip":
                    self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                    while not receiver.closing.wait(0.05):
                        self.wfile.write(b".")
                else:
                    self.send_response(answer)
                    self.send_header("Location", location or "/")
                    self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/hook?token=private-words"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def wait(self, count=1):
        wait_for(lambda: len(self.deliveries) >= count, f"{count} webhooks")
        return self.deliveries

    def told(self, count):
        return sorted((delivery.event["type"], delivery.event["data"]["id"]) for delivery in self.wait(count))
