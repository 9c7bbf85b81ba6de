import pytest

from tests.api.support import LINE, Api


@pytest.fixture
def api(server):
    with Api(server.url) as client:
        yield client


@pytest.fixture
def session(api):
    return api.session(lines=[LINE])
