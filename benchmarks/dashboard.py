"""How soon the dashboard shows a batch of 2,000 shots, in a browser with an empty cache, and what it loads for that."""

import sys

from playwright.sync_api import Browser

from benchmarks.rig import report, running_cluster, spread
from tests.support.batches import submit
from tests.support.browser import chromium, record_requests
from tests.support.cluster import Cluster
from tests.support.waiting import wait_for

SHOTS = 2000
TAKES = 3
RENDERED = 30
OPENINGS = 7
# This returns the milliseconds from the start of the navigation until the page has the element.
TIME_OF = """(selector) => new Promise((resolve) => {
  const look = () => (document.querySelector(selector) ? resolve(performance.now()) : requestAnimationFrame(look));
  look();
})"""


def open_board(browser: Browser, cluster: Cluster, batch_id: str) -> tuple[float, float, int, int]:
    """Returns the seconds to the shots and to the first picture, the pictures loaded, and those near the view."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        made = record_requests(page := context.new_page())
        page.goto(f"{cluster.url}/#/batches/{batch_id}", wait_until="commit")
        shots, picture = (page.evaluate(TIME_OF, selector) / 1000 for selector in (".shot .card", ".shot img"))
        page.wait_for_timeout(2000)
        near = "all => all.filter((each) => each.getBoundingClientRect().top <= innerHeight + 200).length"
        loaded = sum("variant=thumbnail" in each for each in made)
        return shots, picture, loaded, page.locator("job-thumbnail").evaluate_all(near)


def main() -> None:
    with running_cluster(lease_seconds=30) as cluster, chromium() as browser:
        batch_id = submit(cluster, [{"name": f"shot {number}"} for number in range(SHOTS)], takes=TAKES)
        wait_for(lambda: cluster.get(f"/v1/batches/{batch_id}")["counts"]["completed"] >= RENDERED, "the first page")
        cluster.steer(batch_id, "pause")
        shots, pictures, loaded, near = zip(
            *(open_board(browser, cluster, batch_id) for _ in range(OPENINGS)), strict=True
        )
    met = [report(f"{SHOTS} shots of {TAKES} takes, to the board", shots, 1, "s")]
    print(f"To the first picture: {spread(pictures, 's')}")
    met.append(report(f"Pictures loaded, where {max(near)} are in or near the view", max(loaded), max(near), ""))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
