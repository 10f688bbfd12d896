"""No command puts a secret that it is given into the build folder, or what depends on it."""

import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from specimens import saved
from support import TOY, sampled
from ucurve import api
from ucurve.analysis.campaigns import runner
from ucurve.cli.commands import app

KEYS = 0x2B5, 0x181
ACCEPTED = [
    "run rom k={k} --trace",
    "run rom --inputs jobs.csv --vcd waves.vcd",
    "debug rom k={k}",
    "report rom k={k} -o page.html",
    "leakage rom k={k} --traces 8 -j 1",
    "faults rom k={k} --model skip --sample 8 -j 1",
    "build double_add -t dualfield -c toy.uc -O 1 --inputs jobs.csv -o rom --depfile rom/rom.d",
    "cosim rom k={k} --simulator icarus --vcd waves.vcd",
]
REFUSED = [
    "run rom k={k} --vcd rom/waves.vcd",
    "run rom --inputs jobs.csv --vcd rom/../rom/evidence/waves.vcd",
    "cosim rom k={k} --vcd rom/waves.vcd",
    "report rom k={k}",
    "leakage rom k={k} -o rom/traces",
    "leakage . k={k}",
]


@pytest.fixture
def folder_after(tmp_path, monkeypatch, write):
    """Runs a command on a new copy of a build whose path and time depend on the key."""
    monkeypatch.setitem(sys.modules, "ucurve.analysis.leakage.plot", None)  # which is slow

    def folder_after(line, key):
        home = write(f"{key}/jobs.csv", f"k\n{key}\n").parent
        shutil.copy(TOY, home)
        original = saved("double_add", "dualfield", TOY)
        rom = shutil.copytree(original, home / "rom", ignore=shutil.ignore_patterns("evidence"))
        monkeypatch.chdir(home)
        before = snapshot(rom)
        CliRunner().invoke(app, line.format(k=key).split(), "continue\n", catch_exceptions=False)
        return {name: text for name, text in snapshot(rom).items() if before.get(name) != text}

    return folder_after


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize("line", sampled(ACCEPTED, slice(-2)))
def test_the_folder_is_the_same_for_any_key(folder_after, line, tool):
    if line.startswith("cosim"):
        tool("vvp")
    first, second = (folder_after(line, key) for key in KEYS)
    assert first == second
    assert not any(f"{KEYS[0]:#x}".encode() in text for text in first.values())


@pytest.mark.parametrize("line", [line for line in ACCEPTED if line.endswith("-j 1")])
def test_an_interrupted_campaign_leaves_nothing_there(folder_after, line, monkeypatch):
    def interrupted(pool, numbers):
        yield next(in_order(pool, numbers))
        raise KeyboardInterrupt

    in_order = runner._in_order
    monkeypatch.setattr(runner, "_in_order", interrupted)
    assert folder_after(line, KEYS[0]) == {}


@pytest.mark.parametrize("line", REFUSED)
def test_an_output_that_shows_the_key_is_refused_there(tmp_path, monkeypatch, write, line):
    write("jobs.csv", "k\n5\n")
    rom = shutil.copytree(saved("double_add", "dualfield", TOY), tmp_path / "rom")
    monkeypatch.chdir(rom if " . " in line else tmp_path)
    before = snapshot(rom)
    with pytest.raises(api.UserError, match="would betray `k`, and is in the build folder"):
        CliRunner().invoke(app, line.format(k=5).split(), catch_exceptions=False)
    assert snapshot(rom) == before


def test_the_report_says_why_leakage_saved_no_figures(folder_after):
    folder_after("leakage rom k={k} --traces 8 -j 1", KEYS[0])
    page = api.report(Path("rom")).read_text("utf-8")
    assert "could betray" in page and "no leak found" not in page
