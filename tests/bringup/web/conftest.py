import pytest

from browser import chromium, has_chromium
from support import need


@pytest.fixture(scope="session")
def driver():
    need(has_chromium(), "needs chromium and chromedriver")
    with chromium() as started:
        yield started
