"""A test in JupyterLab runs in each browser, unless it names one. A plain page gets Chromium."""

import pytest

from tests.browser.driving import BROWSERS, Lab, browse, serve


def pytest_generate_tests(metafunc):
    named = [mark.args[0] for mark in metafunc.definition.iter_markers("parametrize")]
    if "lab" in metafunc.fixturenames and "browser_name" not in named:
        metafunc.parametrize("browser_name", BROWSERS)


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture
def page(browser_name):
    with browse(browser_name) as page:
        yield page


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def lab(page, server):
    yield Lab(page, server)
    page.close()  # or it could save its notebook once more
    server.clear()
