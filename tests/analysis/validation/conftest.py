import pytest


@pytest.fixture(autouse=True)
def in_this_process(request, monkeypatch):
    """A child process takes half a second to start, and would not see a test's patches."""
    if not request.module.__name__.endswith("test_limits"):
        monkeypatch.setattr("ucurve.workflows.supervising.supervised", lambda work, *_: work())
