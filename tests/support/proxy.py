"""A TCP proxy on loopback that makes a server slow."""

import socket
import threading
import time
from contextlib import suppress


class Proxy:
    """Holds back the first `hold_count` connections that mention `hold`, and delivers them late, on `release`.
    With `pause`, it passes the first 8 MiB each way in 128 pieces or more, with that long between."""

    def __init__(self, port, hold=None, hold_count=0, pause=0):
        self.port, self.hold, self.hold_count, self.pause = port, hold, hold_count, pause
        self.held, self.late_replies = [], []
        self.release = threading.Event()
        self.listener = socket.create_server(("127.0.0.1", 0))
        # Or the kernel takes a whole upload at once, and the sender sees no progress afterwards.
        self.listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        self.sockets = [self.listener]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        for each in self.sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server = socket.create_connection(("127.0.0.1", self.port))
                self.sockets += [client, server]
                for source, target in ((client, server), (server, client)):
                    threading.Thread(target=self._pump, args=(source, target), daemon=True).start()

    def _pump(self, source, target):
        passed = 0
        with suppress(OSError):
            while data := source.recv(65536):
                if self.hold and self.hold in data and len(self.held) < self.hold_count:
                    self.held.append(target)
                    self.release.wait()
                if source in self.held:
                    self.late_replies.append(data)
                    continue
                if (passed := passed + len(data)) <= 8 << 20:
                    time.sleep(self.pause)
                target.sendall(data)
