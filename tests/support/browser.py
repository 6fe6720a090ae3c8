"""Headless Chromium, which fails a test on any script error, and on any request that leaves the server."""

import re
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


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def press(scope, name):
    button(scope, name).click()


def labelled(scope, label):
    return scope.get_by_label(label, exact=True)


def fill(scope, values):
    for label, value in values.items():
        labelled(scope, label).fill(str(value))


def choose(scope, label, files):
    """`files` maps each name to its text or its bytes."""
    contents = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    labelled(scope, label).set_input_files([{"name": n, "mimeType": "", "buffer": b} for n, b in contents.items()])


def confirm(page, name):
    press(page.get_by_role("dialog"), name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def downloaded(page, name, within=None):
    """Presses the button, and returns the saved file's name and its bytes."""
    with page.expect_download() as download:
        press(within or page, name)
    return download.value.suggested_filename, download.value.path().read_bytes()


def opened(page, kind, other_than=""):
    """Waits for the page of a job, a batch or a schedule, and returns its id."""
    page.wait_for_url(lambda url: re.search(f"s/{kind}_\\w+$", url) and not url.endswith(f"/{other_than}"))
    return page.url.rpartition("/")[2]


def expect_state(page, state):
    expect(page.locator(".status.large .badge")).to_have_text(state)


def offer_key(page, key):
    labelled(page, "API key").fill(key)
    labelled(page, "API key").press("Enter")


def sign_in(page, key):
    """A key that is accepted loads the page anew, and a click before that would be lost."""
    offer_key(page, key)
    expect(button(page, "Sign out")).to_be_visible()


def record_requests(page):
    """Returns a list that gets the method and the path of each later call of the API."""
    made = []
    page.on("request", lambda each: "/v1/" in each.url and made.append(f"{each.method} {each.url.split('/v1/')[1]}"))
    return made
