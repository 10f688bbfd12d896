"""The synthesised areas that ship, and the pictures of docs/exploring.md."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

from ucurve import api

from .harness import ROOT, options, picture
from .synthesis import yosys

PAGE = ROOT / "docs" / "exploring.md"
DIGITS = (1, 4, 8, 16, 28, 41, 82)


@picture("sweeps/areas.json")
def areas(file: Path) -> None:
    """The shipped areas. The coprocessor's picture is drawn from them, so they come first."""
    yosys()
    file.unlink(missing_ok=True)
    points = api.explore(
        "ld_ladder",
        "picoblaze-d82@b163",
        program="ld_ladder",
        level=1,
        overrides={"datapath.digit": DIGITS},
        synthesise=file,
        jobs=options.jobs,
    )
    for point in points:
        assert point.area, point.error or point.area_source


def draw(file: Path) -> None:
    """Draw a picture with the command that the page gives for it."""
    page = PAGE.read_text("utf-8").replace("\\\n", "")
    (arguments,) = re.findall(rf"^ucurve (explore .*) --plot {re.escape(file.name)}$", page, re.M)
    command = [sys.executable, "-m", "ucurve.cli", *shlex.split(arguments)]
    subprocess.run([*command, "--plot", str(file), "--jobs", str(options.jobs)], check=True)


@picture("docs/pictures/kummer.png")
def kummer(file: Path) -> None:
    draw(file)


@picture("docs/pictures/coprocessor.png")
def coprocessor(file: Path) -> None:
    draw(file)
