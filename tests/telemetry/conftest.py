from contextlib import ExitStack

import pytest

from browsing import chromium, new_page
from kspfly.rpc.serving import ServeSettings, start_bridge


@pytest.fixture
def server(tmp_path):
    """A bridge in this process that also offers the parade task."""
    settings = ServeSettings(
        listen="127.0.0.1:0", log_dir=tmp_path / "logs", tasks={"parade": "recorded:Parade"}
    )
    with ExitStack() as cleanup:
        yield start_bridge(settings, cleanup)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with new_page(browser, 1280, 800) as page:
        yield page


@pytest.fixture
def phone(browser):
    with new_page(browser, 412, 800, has_touch=True, is_mobile=True) as page:
        yield page
