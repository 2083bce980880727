import os
import re
from pathlib import Path

import pytest
from app_driver import App
from hypothesis import HealthCheck, settings

from segsight.cli.main import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_studies(tmp_path_factory):
    """No test sees or changes the recent studies of whoever runs it."""
    os.environ["SEGSIGHT_STUDIES"] = str(tmp_path_factory.mktemp("studies"))


@pytest.fixture(scope="session")
def data():
    """The folder of real public data, which is not part of the project."""
    if not os.environ.get("SEGSIGHT_TEST_DATA"):
        pytest.skip("SEGSIGHT_TEST_DATA does not name a folder of real data")
    return Path(os.environ["SEGSIGHT_TEST_DATA"])


@pytest.fixture
def command(capsys):
    """Runs the command line, and gives its exit status, its output and its messages."""

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return status, captured.out, re.sub("segsight is compiling.*\n", "", captured.err)

    return run


@pytest.fixture
def app(monkeypatch, tmp_path_factory):
    """A dashboard without a server, with no recent studies."""
    started = App(monkeypatch, tmp_path_factory.mktemp("recent") / "studies")
    yield started
    started.stop()
