import browsing
import pytest


@pytest.fixture(scope="session")
def server():
    with browsing.playground() as started:
        yield started
