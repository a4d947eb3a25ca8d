"""Each test runs in an empty folder whose path has a space and an accent, and finds the build's programs on PATH."""

import os
import subprocess
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--build", required=True, help="the build folder")
    parser.addoption("--sanitize", default="", help="the sanitizers that it was built with")


@pytest.fixture
def build(request):
    return Path(request.config.getoption("--build")).resolve()


@pytest.fixture
def unsanitized(request):
    if request.config.getoption("--sanitize"):
        pytest.skip("a sanitized driver loads only into a sanitized program")


@pytest.fixture
def run(build, tmp_path, monkeypatch):
    folder = tmp_path / "déjà vu"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", f"{build}/bin:{build}/tests/tools:{os.environ['PATH']}")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(build / "vendors"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Path("work.cl").write_text("kernel void work(global int *v) { v[get_global_id(0)] += 7; }\n")

    def run(*words, status=0, env=None):
        environment = {**os.environ, **(env or {})}
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", env=environment, timeout=200)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
