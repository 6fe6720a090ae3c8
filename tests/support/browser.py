"""Headless Chromium, which fails a test on any script error, and on any request that leaves the server."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.programs import find_browser

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=60_000)


@contextmanager
def chromium():
    path = find_browser()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@contextmanager
def page_at(browser, url, **options):
    faults = []
    with browser.new_context(base_url=url, **options) as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith((url, "blob:", "data:")) or faults.append(request.url)
        )
        page.goto("/")
        yield page
    assert faults == []


def play_to_the_end(page):
    """Returns the seconds that it played."""
    return page.locator("video").evaluate(
        """async (video) => {
          Object.assign(video, {muted: true, currentTime: 0, playbackRate: 4});
          const ended = new Promise((resolve, reject) => {
            video.addEventListener("ended", () => resolve(video.currentTime), {capture: true});
            video.addEventListener("error", () => reject(video.error.message));
          });
          await video.play();
          return ended;
        }"""
    )
