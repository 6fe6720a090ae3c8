import pytest

from tests.conftest import needing_programs
from tests.support.browser import chromium, page_at


# This is not for the whole run, because Playwright keeps an event loop running, beside which `asyncio.run` fails.
@pytest.fixture(scope="module")
def browser():
    with needing_programs(), chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, cluster):
    with page_at(browser, cluster.url) as page:
        yield page
