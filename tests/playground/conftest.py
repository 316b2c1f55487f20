import browsing
import pytest


@pytest.fixture(scope="session")
def server():
    with browsing.serving("play") as started:
        yield started
