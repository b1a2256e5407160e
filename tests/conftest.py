import gc
import os
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings
from inspect_ai.model import _model
from matplotlib.figure import Figure

from standoff import garbage, keys
from standoff.cli import main
from standoff.errors import StandoffError
from standoff.subjects import retries
from standoff.subjects.embedded.flan_t5 import model_folder
from standoff.subjects.model_files import gguf_for
from standoff.subjects.model_names import STARTERS
from tests.support import repeated_work
from tests.support.browsers import chromium, firefox, launched_chromium
from tests.support.coding_agents import why_not_runnable
from tests.support.endpoint import Endpoint
from tests.support.tools import SHARED

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(garbage.ALLOCATIONS_BETWEEN_COLLECTIONS)
repeated_work.remember()


@cache
def why_unavailable(marker):
    if marker == "docker":
        if not shutil.which("docker"):
            return "Docker is not installed"
        asked = subprocess.run(["docker", "info", "-f", "{{.OSType}}"], capture_output=True)
        return None if b"linux" in asked.stdout else "no Docker engine for Linux containers answers"
    if marker == "coding_agents":
        return why_not_runnable()
    if marker == "shared":
        return None if SHARED.is_dir() else "there is no ../shared"
    if marker == "browser":
        return None if chromium() else "no Chromium is on the PATH"
    if marker == "firefox":
        return None if firefox() and find_spec("websockets") else "needs Firefox and the dev extra"
    if marker == "axe":
        return None if find_spec("axe_playwright_python") else "needs axe-core, from the dev extra"
    if marker == "ray":
        return None if sys.platform == "linux" and find_spec("ray") else "needs Ray, on Linux"
    if marker == "frameworks":
        return None if find_spec("agents") and find_spec("pydantic_ai") else "needs the dev extra"
    if marker == "starter":
        try:
            for starter in STARTERS:
                gguf_for(starter.removeprefix("local/"))
            model_folder()
        except StandoffError as error:
            return f"a starter model or the judge is not to be had: {error.message}"
    return None


def pytest_runtest_setup(item):
    """Skip a test whose real parts are missing, unless STANDOFF_TEST_ALL is set."""
    for marker in item.iter_markers():
        if reason := why_unavailable(marker.name):
            (pytest.fail if os.environ.get("STANDOFF_TEST_ALL") else pytest.skip)(reason)


def pytest_sessionfinish():
    gc.freeze()  # Or pytest and Python each collect several times before they exit.


@pytest.fixture(autouse=True)
def own_folder_and_environment(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(keys, "_keys", {})
    monkeypatch.setattr(keys, "_short", {})
    before = dict(os.environ)
    for name in [name for name in before if name.endswith(("_API_KEY", "_BASE_URL"))]:
        del os.environ[name]
    if not any(map(request.node.get_closest_marker, ("starter", "docker"))):  # These download.
        for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"):
            os.environ.pop(name, None)  # Each client would load them.
    os.environ["NO_PROXY"] = "127.0.0.1,localhost"
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(autouse=True)
def charts_drawn_only_to_be_read(request, monkeypatch):
    """Drawing takes longer than the rest of a small run."""
    draw = Figure.savefig

    def save(figure, target, **options):
        if not isinstance(target, Path):
            return draw(figure, target, **options)
        target.write_text("Not drawn. Mark the test with `charts`.", "utf-8")

    if request.path.parent.name != "reporting" and not request.node.get_closest_marker("charts"):
        monkeypatch.setattr(Figure, "savefig", save)


@pytest.fixture
def endpoint():
    _model._models.clear()  # Inspect remembers a name's address, and each test has a new one.
    server = Endpoint()
    os.environ.update(server.environment)
    yield server
    server.close()


@pytest.fixture
def impatient(monkeypatch):
    """The same retry logic, on a shorter clock."""
    monkeypatch.setattr(retries, "PATIENCE", 2.0)
    monkeypatch.setattr(retries, "RATE_LIMIT_PATIENCE", 3.0)
    monkeypatch.setattr(retries, "FIRST_BACKOFF", 0.002)


@pytest.fixture
def cli():
    def invoke(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return invoke


@pytest.fixture(scope="module")
def browser():
    """One Chromium for a file. Its loop holds the thread, so runs and servers must come first."""
    with launched_chromium() as launched:
        yield launched
