"""One API process with 10 open streams and with 1,000: its queries, its memory, and how soon an event arrives.

Half of the streams follow one job each, and the others all jobs. The queries are counted in PostgreSQL's log.
"""

import asyncio
import re
import resource
import sys
import time

import psutil
import uvloop

from benchmarks.rig import MB, report, running_cluster
from tests.support.cluster import REQUEST, Cluster
from tests.support.team import Member

WATCH_SECONDS = 10


async def measure(cluster: Cluster, member: Member, count: int) -> float:
    """Returns the statements in a second."""
    batch_id = member.make("batches", jobs=[REQUEST] * (count // 2))
    rows = member.read(f"batches/{batch_id}/manifest", format="json")["data"]
    streams = []
    for path in (each for row in rows for each in (f"/v1/videos/{row['id']}/events", "/v1/events")):
        reader, writer = await asyncio.open_connection("127.0.0.1", cluster.http.base_url.port, limit=1 << 20)
        headers = f"Host: 127.0.0.1\r\nAccept: text/event-stream\r\nAuthorization: {member.headers['Authorization']}"
        writer.write(f"GET {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        await reader.readuntil(b"retry:")
        streams.append((reader, writer))
    await asyncio.sleep(1)
    start = len(cluster.postgres.log.read_text())
    await asyncio.sleep(WATCH_SECONDS)
    rate = (
        len(re.findall(r"LOG:  (?:statement|execute).*SELECT", cluster.postgres.log.read_text()[start:]))
        / WATCH_SECONDS
    )
    memory = psutil.Process(cluster.api.pid).memory_info().rss / MB
    member.post(f"/v1/batches/{batch_id}/cancel")
    began = time.monotonic()
    await asyncio.gather(*(reader.readuntil(b"event: video.cancelled") for reader, _ in streams))
    seconds = time.monotonic() - began
    print(f"{count} streams: {rate:.1f} queries a second, {memory:.0f} MB; cancels reach all in {seconds:.2f} s")
    for _, writer in streams:
        writer.close()
    return rate


def main() -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with running_cluster(lease_seconds=30, api_keys="operator", api_key="operator") as cluster:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 4096), most_files))
        cluster.api.kill()
        cluster.api.options["env"]["PGOPTIONS"] = "-c log_statement=all"
        cluster.heal()
        cluster.worker.kill()
        member = Member(cluster.http)
        few, many = (uvloop.run(measure(cluster, member, count)) for count in (10, 1000))
    sys.exit(not report("Queries with 1,000 streams, over those with 10", many / few, 1.1, ""))


if __name__ == "__main__":
    main()
