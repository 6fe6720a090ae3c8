"""Does the control plane slow down with 100,000 finished and 10,000 waiting jobs of 100 owners?

It is compared with an installation that has 100 jobs of two owners.
"""

import asyncio
import hashlib
import random
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import httpx
import uvloop
from sqlalchemy import select, text, update

from benchmarks.rig import report, running_cluster, timed, wait_until_completed
from jobs.ledger.db.database import Now
from jobs.ledger.db.tables import installation, jobs
from jobs.tasks.reconcile import reconcile
from tests.support.cluster import REQUEST, Cluster
from tests.support.team import Member

ROUNDS = 5
CALLS = 100
POLLERS = 20
POLL_SECONDS = 4
KEYS = {"api_keys": "operator", "api_key": "operator"}
PROMPT = (
    "A red ball rolls slowly across the wet cobblestones of a narrow harbour street at dawn, while gulls circle over "
    "the fishing boats and thin mist lifts from the water. The camera tracks low beside it, with shallow depth of "
    "field, warm light from a bakery window, soft reflections in the puddles and fine film grain."
)
FILTERS = (
    *("q=harbour", "q=shot+77777", "q=wolf", "q=red+ball+harbour+wolf", "q=wolf&status=completed"),
    *("q=ball&status=failed", "model=demo", "model=ltx", "kind=film", "user=user+700", "user=nobody"),
    *("user=nobody&status=completed", "metadata.scene=1", "metadata.scene=2", "created_before=2000-01-01"),
    *("created_after=2100-01-01", "status=failed"),
)


def copy_finished(cluster: Cluster, job_id: str, copies: int, owners: list[str]) -> None:
    """Copies a job that was really rendered, with its events and its objects' rows. The owners take turns."""
    owner = "(CAST(:owners AS text[]))[1 + n % cardinality(CAST(:owners AS text[]))]"
    varied = {
        "id": "'video_' || md5(n::text)",
        "owner": owner,
        "user": "'user ' || n % 1000",
        "created_at": "created_at - 60 * n",
    }
    names = [column.name for column in jobs.c if column.name != "number"]
    quoted, values = (
        ", ".join(f'"{name}"' for name in names),
        ", ".join(varied.get(name, f'"{name}"') for name in names),
    )
    statements = [
        f"INSERT INTO jobs ({quoted}) SELECT {values} FROM jobs, series WHERE id = :job ORDER BY n",
        "INSERT INTO findable SELECT copy.number, copy.owner, model, copy.kind, copy.created_at, 'shot ' || n, labels, "
        "prompt || ' ' || md5(n::text) FROM findable JOIN jobs USING (number), series, jobs AS copy "
        f"WHERE jobs.id = :job AND copy.id = {varied['id']} ORDER BY n",
        f"INSERT INTO events SELECT {varied['id']}, seq, type, created_at, data, 0 "
        "FROM events, series WHERE job_id = :job",
        f"INSERT INTO objects SELECT {varied['id']}, kind, segment, part, fingerprint, key || n, size, sha256 "
        "FROM objects, series WHERE job_id = :job",
    ]
    for first in range(0, copies, 10_000):
        series = f"WITH series AS (SELECT generate_series({first + 1}, {min(first + 10_000, copies)}) AS n) "
        with cluster.services.db.write() as connection:
            for statement in statements:
                connection.execute(text(series + statement), {"job": job_id, "owners": owners})


def fill(cluster: Cluster, finished: int, waiting: int, owners: int) -> tuple[httpx.Client, dict[str, str]]:
    """Returns a member, and some of its jobs to ask about. The worker stands still in a job before those that wait."""
    members = [Member(cluster.http) for _ in range(owners)]
    request = REQUEST | {"prompt": PROMPT, "metadata": {"scene": 1, "client": "a studio"}}
    done = wait_until_completed(cluster, members[0].make("videos", **request))["id"]
    copy_finished(cluster, done, finished - 1, [member.name for member in members])
    gate, running = cluster.faults.gate("block"), members[0].make("videos", **request)
    gate.reached()
    batches = [member.make("batches", jobs=[{}] * (waiting // owners), defaults=request) for member in members]
    with cluster.services.db.read() as connection:
        connection.execute(text("ANALYZE"))  # As autovacuum would, within a minute.
    cluster.beat.kill()  # Reconcile is timed here.
    first, *_, last = cluster.shots(batches[0])
    ids = {"a finished": done, "a running": running, "its first waiting": first, "its last waiting": last}
    return cluster.client_with(members[0].key["key"]), ids


def timer(client: httpx.Client, path: str) -> Callable[[], float]:
    return lambda: timed(lambda: client.get(f"/v1/{path}").raise_for_status())[0]


def operations(cluster: Cluster, member: httpx.Client, ids: dict[str, str]) -> dict[str, Callable[[], float]]:
    def submit() -> float:
        seconds, reply = timed(lambda: member.post("/v1/videos", json=REQUEST))
        # The job is deleted before the next, so that the small installation stays small.
        member.delete(f"/v1/videos/{reply.json()['id']}")
        return seconds

    def whole_reconcile() -> float:
        # After a gap in its runs, it would leave out the search for expired leases.
        with cluster.services.db.write() as connection:
            connection.execute(update(installation).values(steady_since=0, reconcile_began_at=Now()))
        return timed(partial(reconcile, cluster.services, cluster.dispatcher))[0]

    paths = {f"Status of {which} job": f"videos/{job_id}" for which, job_id in ids.items()}
    paths |= {"List": "videos", "List of completed jobs": "videos?status=completed", "Usage": "usage"}
    calls = {"Submit": submit, "Reconcile": whole_reconcile, "An admin's list": timer(cluster.http, "videos")}
    return calls | {name: timer(member, path) for name, path in paths.items()}


def time_filters(cluster: Cluster, member: httpx.Client) -> bool:
    """A filter that matches nothing is the worst case, because it must look at every job."""
    owner, middle = member.get("/v1/me").json()["name"], f"video_{hashlib.md5(b'50000').hexdigest()}"
    of_admin = (f"owner={owner}", f"owner={owner}&status=failed", "owner=nobody", f"before={middle}")
    met = []
    for who, client, queries in (("An admin", cluster.http, (*FILTERS, *of_admin)), ("A member", member, FILTERS)):
        for query in queries:
            times = [1000 * timer(client, f"videos?{query}")() for _ in range(15)]
            met.append(report(f"{who}, {query}", times, 100, "ms"))
    return all(met)


def compare(name: str, small: Callable[[], float], large: Callable[[], float]) -> bool:
    rounds = [[(small(), large()) for _ in range(CALLS // (5 if name == "Submit" else 1))] for _ in range(ROUNDS)]
    medians = [[1000 * statistics.median(side) for side in zip(*pairs, strict=True)] for pairs in rounds]
    few, many = map(statistics.median, zip(*medians, strict=True))
    return report(f"{name}, {many:.2f} ms over {few:.2f} ms", [many / few for few, many in medians], 1.5, "")


async def poll(port: int, key: str, job_ids: list[str]) -> float:
    """Replies a second. On bare sockets, since a full client would take more of the machine than the server."""

    async def ask_again_and_again() -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        count = 0
        while time.monotonic() < deadline:
            writer.write(f"GET /v1/videos/{random.choice(job_ids)} HTTP/1.1\r\n{headers}\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
            count += 1
        writer.close()
        return count

    headers = f"Host: 127.0.0.1\r\nAuthorization: {key}\r\n"
    deadline = time.monotonic() + POLL_SECONDS
    pollers = (ask_again_and_again() for _ in range(POLLERS))
    return sum(await asyncio.gather(*pollers)) / POLL_SECONDS


def main() -> None:
    with ExitStack() as stack:
        sides = []
        for sizes in ((90, 10, 2), (100_000, 10_000, 100)):
            cluster = stack.enter_context(running_cluster(lease_seconds=30, **KEYS))
            member, ids = fill(cluster, *sizes)
            sides.append(operations(cluster, member, ids))
        met = [compare(name, *(side[name] for side in sides)) for name in sides[0]]
        met.append(time_filters(cluster, member))
        own = select(jobs.c.id).where(jobs.c.owner == member.get("/v1/me").json()["name"])
        for status in ("completed", "queued"):
            with cluster.services.db.read() as connection:
                job_ids = list(connection.scalars(own.where(jobs.c.status == status)))
            for who, client in (("the operator's", cluster.http), ("a member's", member)):
                port, key = client.base_url.port, client.headers["Authorization"]
                rates = [uvloop.run(poll(port, key, job_ids)) for _ in range(3)]
                met += [report(f"Polls a second of {status} jobs, with {who} key", rates, 500, "", at_least=True)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
