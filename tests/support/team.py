"""Members of a team, and the events that a client is streamed."""

import json
import uuid
from contextlib import contextmanager

import httpx


class Member(httpx.Client):
    """A client with the key of a new owner. `admin` is a client that may make keys."""

    def __init__(self, admin, role="member", **terms):
        self.name = f"owner-{uuid.uuid4().hex[:8]}"
        self.key = admin.post("/v1/keys", json={"owner": self.name, "role": role}).raise_for_status().json()
        admin.patch(f"/v1/owners/{self.name}", json=terms).raise_for_status()
        # No connection is kept, so the client needs no closing.
        headers = {"Authorization": f"Bearer {self.key['key']}", "Connection": "close"}
        super().__init__(base_url=admin.base_url, headers=headers, timeout=60, trust_env=False)

    def make(self, route, **fields):
        reply = self.post(f"/v1/{route}", json=fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["id"]

    def read(self, route, **params):
        return self.get(f"/v1/{route}", params=params).raise_for_status().json()


@contextmanager
def streamed(client, path, last_id=None):
    """Yields an iterator of the stream's events, each with its `id` if it has one."""
    headers = {"Accept": "text/event-stream"} | ({} if last_id is None else {"Last-Event-ID": str(last_id)})
    with client.stream("GET", path, headers=headers) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream"), reply.read()
        yield _events(reply.iter_lines())


def _events(lines):
    fields = {}
    for line in lines:
        name, _, value = line.partition(": ")
        fields[name] = value
        if not line:
            if "data" in fields:
                event = json.loads(fields["data"])
                assert fields["event"] == event["type"]
                yield event | {"id": fields.get("id")}
            fields = {}
