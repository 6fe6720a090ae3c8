import pytest

from tests.support.studio import open_studio


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with open_studio(tmp_path_factory.mktemp("studio")) as opened:
        yield opened
