import pytest
from app_driver import App


@pytest.fixture
def app(monkeypatch, tmp_path_factory):
    """A dashboard without a server, with no recent studies."""
    started = App(monkeypatch, tmp_path_factory.mktemp("recent") / "studies")
    yield started
    started.stop()
