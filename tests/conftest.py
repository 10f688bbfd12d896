import gc
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["rotation"]

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as the command does
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile all of ucurve
os.environ["UCURVE_VERIFY_IR"] = "1"
os.environ["UCURVE_CACHE"] = str(Path(__file__).parent.parent / "build" / "cache")

DEBIAN_PACKAGES = {
    "vvp": "iverilog",
    "chromedriver": "chromium-driver",
    "ninja": "ninja-build",
    "srec_cat": "srecord",
    **dict.fromkeys(("icebram", "icepack", "iceunpack", "icebox_vlog"), "fpga-icestorm"),
}
"""The packages that are not named after their program."""


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


class AlreadyTested(dict):
    """Stands for `build`'s memory of the programs that have met their contracts."""

    def __contains__(self, key):
        return True

    def __missing__(self, key):
        return SimpleNamespace(passes=1, obstacle=None, jobs=[])


@pytest.fixture
def brief_self_check(monkeypatch):
    """Cuts a build's own tests short, for a test that compares the ROM with something better."""
    monkeypatch.setattr("ucurve.workflows.building.selfcheck._MOST_JOBS", 1)
    monkeypatch.setattr("ucurve.workflows.building.contract_check._passed", AlreadyTested())


@pytest.fixture
def ucurve(tmp_path):
    """Runs the command in a scratch folder."""

    def ucurve(*arguments, status=0):
        command = [sys.executable, "-m", "ucurve.cli", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        if "--json" in arguments:
            done.records = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return ucurve


@pytest.fixture
def tool():
    """The path of an outside program. Without it the test is skipped, or in CI it fails."""

    def tool(name):
        if path := shutil.which(name):
            return path
        reason = f"needs {name}, from the Debian package {DEBIAN_PACKAGES.get(name, name)}"
        return (pytest.fail if os.environ.get("UCURVE_REQUIRE_TOOLS") else pytest.skip)(reason)

    return tool


@pytest.fixture
def golden():
    """Compares text with a stored file. UCURVE_UPDATE=1 rewrites the file instead."""

    def golden(path: Path, text: str):
        if os.environ.get("UCURVE_UPDATE"):
            path.write_text(text, "utf-8")
        assert text == path.read_text("utf-8")

    return golden
