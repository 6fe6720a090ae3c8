"""Does the control plane slow down with 100,000 finished and 10,000 waiting jobs? Against one with 100 in all."""

import asyncio
import random
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import uvloop
from sqlalchemy import select, text, update

from benchmarks.rig import report, running_cluster, timed, wait_until_completed
from jobs.ledger.database import Now
from jobs.ledger.tables import installation, jobs
from jobs.tasks.reconcile import reconcile
from tests.support.cluster import Cluster

ROUNDS = 5
CALLS = 100
POLLERS = 20
POLL_SECONDS = 4


def copy_finished(cluster: Cluster, job_id: str, copies: int) -> None:
    """Of a job that was really rendered, with its events and its objects' rows."""
    names = ", ".join(column.name for column in jobs.c if column.name not in ("number", "id"))
    new_id = "'video_' || md5(n::text)"
    statements = [
        f"INSERT INTO jobs (id, {names}) SELECT {new_id}, {names} FROM jobs, series WHERE id = :job",
        f"INSERT INTO events SELECT {new_id}, seq, type, created_at, data FROM events, series WHERE job_id = :job",
        f"INSERT INTO objects SELECT {new_id}, kind, segment, part, fingerprint, key || n, size, sha256 "
        "FROM objects, series WHERE job_id = :job",
    ]
    for first in range(0, copies, 10_000):
        series = f"WITH series AS (SELECT generate_series({first + 1}, {min(first + 10_000, copies)}) AS n) "
        with cluster.services.db.write() as connection:
            for statement in statements:
                connection.execute(text(series + statement), {"job": job_id})


def fill(cluster: Cluster, finished: int, waiting: int) -> dict[str, str]:
    """Returns some jobs to ask about. The worker stands still in the job before those that wait."""
    done = wait_until_completed(cluster, cluster.submit(num_frames=17))["id"]
    copy_finished(cluster, done, finished - 1)
    running, _ = cluster.hold("block")
    first = cluster.shots(cluster.submit_batch([{}] * waiting))[0]
    with cluster.services.db.read() as connection:
        connection.execute(text("ANALYZE"))  # As autovacuum would, within a minute.
    cluster.beat.kill()  # Reconcile is timed here.
    last = cluster.get("/v1/videos", limit=1)["first_id"]
    return {"a finished": done, "a running": running, "the first waiting": first, "the last waiting": last}


def operations(cluster: Cluster, ids: dict[str, str]) -> dict[str, Callable[[], float]]:
    def submit() -> float:
        seconds, job_id = timed(cluster.submit)
        # The job is deleted before the next, so that the small installation stays small.
        cluster.http.delete(f"/v1/videos/{job_id}")
        return seconds

    def whole_reconcile() -> float:
        # After a gap in its runs, it would leave out the search for expired leases.
        with cluster.services.db.write() as connection:
            connection.execute(update(installation).values(steady_since=0, reconcile_began_at=Now()))
        return timed(partial(reconcile, cluster.services, cluster.dispatcher))[0]

    calls = {f"Status of {which} job": partial(cluster.job, job_id) for which, job_id in ids.items()}
    calls["List"] = partial(cluster.get, "/v1/videos")
    calls["List of completed jobs"] = partial(cluster.get, "/v1/videos", status="completed")
    return {"Submit": submit, "Reconcile": whole_reconcile} | {
        name: lambda call=call: timed(call)[0] for name, call in calls.items()
    }


def compare(name: str, small: Callable[[], float], large: Callable[[], float]) -> bool:
    rounds = [[(small(), large()) for _ in range(CALLS // (5 if name == "Submit" else 1))] for _ in range(ROUNDS)]
    medians = [[1000 * statistics.median(side) for side in zip(*pairs, strict=True)] for pairs in rounds]
    few, many = map(statistics.median, zip(*medians, strict=True))
    return report(f"{name}, {many:.2f} ms over {few:.2f} ms", [many / few for few, many in medians], 1.5, "")


async def poll(port: int, job_ids: list[str]) -> float:
    """Replies a second. On bare sockets, since a full client would take more of the machine than the server."""

    async def ask_again_and_again() -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        count = 0
        while time.monotonic() < deadline:
            writer.write(f"GET /v1/videos/{random.choice(job_ids)} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
            count += 1
        writer.close()
        return count

    deadline = time.monotonic() + POLL_SECONDS
    pollers = (ask_again_and_again() for _ in range(POLLERS))
    return sum(await asyncio.gather(*pollers)) / POLL_SECONDS


def main() -> None:
    with ExitStack() as stack:
        sides = []
        for finished, waiting in ((90, 10), (100_000, 10_000)):
            cluster = stack.enter_context(running_cluster(lease_seconds=30))
            ids = fill(cluster, finished, waiting)
            sides.append(operations(cluster, ids))
        met = [compare(name, *(side[name] for side in sides)) for name in sides[0]]
        for status in ("completed", "queued"):
            with cluster.services.db.read() as connection:
                job_ids = list(connection.scalars(select(jobs.c.id).where(jobs.c.status == status)))
            rates = [uvloop.run(poll(cluster.http.base_url.port, job_ids)) for _ in range(3)]
            met += [report(f"Polls a second, each of a random {status} job", rates, 500, "", at_least=True)]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
