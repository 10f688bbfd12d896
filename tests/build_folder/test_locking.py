"""Several processes and one build folder."""

import subprocess
import sys
from pathlib import Path

import pytest
from ucurve import api
from ucurve.build_folder import loading

SOURCES = {
    "one": ".curve p256\n.data A1, 1\n.data B1, 1\n.output r, B2\nADD B2, A1, A1\nEND\n",
    "two": ".curve p256\n.data A1, 20\n.data B1, 300\n.output r, A3\nADD A3, B1, B1\nEND\n",
}
RESULTS = {"one": 2, "two": 600}
SAVING = """
import sys
from ucurve import api
roms = [api.asm(f"{name}.asm", "microecc16") for name in sys.argv[2:]]
for _ in range(int(sys.argv[1])):
    for rom in roms:
        rom.save("rom", depfile="rom.d")
        assert not rom.warnings, rom.warnings
"""
DYING = """
import os, sys
from ucurve import api
moves, replace = iter(range(int(sys.argv[1]))), os.replace
os.replace = lambda *paths: os._exit(9) if next(moves, None) is None else replace(*paths)
api.asm("two.asm", "microecc16").save("rom")
"""


@pytest.fixture(autouse=True)
def builds(tmp_path, monkeypatch, write):
    """What a folder holds after each build alone. `rom` has the first."""
    monkeypatch.chdir(tmp_path)
    for name, text in SOURCES.items():
        api.asm(write(f"{name}.asm", text).name, "microecc16").save(name)
    api.asm("one.asm", "microecc16").save("rom")
    return {name: snapshot(name) for name in SOURCES}


def snapshot(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def result():
    return api.load("rom").run().outputs["r"]


@pytest.mark.parametrize(
    ("writers", "rounds"), [(2, 5), pytest.param(6, 100, marks=pytest.mark.long)]
)
def test_parallel_builds_succeed_and_readers_see_whole_ones(builds, writers, rounds):
    orders = [("one", "two"), ("two", "one")] * (writers // 2)
    command = [sys.executable, "-c", SAVING, str(rounds)]
    children = [subprocess.Popen([*command, *order]) for order in orders]
    seen = {result()}
    while any(child.poll() is None for child in children):
        seen.add(result())
    assert [child.returncode for child in children] == [0] * writers
    assert seen <= set(RESULTS.values())
    assert snapshot("rom") in builds.values()


def test_a_reader_that_meets_a_build_reads_again(monkeypatch):
    fill = loading._fill

    def build_meanwhile(path, memory):
        monkeypatch.setattr(loading, "_fill", fill)
        fill(path, memory)
        api.asm("two.asm", "microecc16").save("rom")

    monkeypatch.setattr(loading, "_fill", build_meanwhile)
    assert result() == RESULTS["two"]


@pytest.mark.parametrize(("moves", "survivor"), [(0, "one"), (3, "two")])
def test_a_killed_build_leaves_a_whole_one_and_blocks_nobody(builds, moves, survivor):
    assert subprocess.run([sys.executable, "-c", DYING, str(moves)], check=False).returncode == 9
    assert result() == RESULTS[survivor]
    api.asm("one.asm", "microecc16").save("rom")
    assert snapshot("rom") == builds["one"]


def test_a_folder_that_cannot_be_locked_loads_and_takes_an_unchanged_build(monkeypatch):
    def read_only(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("filelock.FileLock", read_only)  # no mode would stop root
    assert result() == RESULTS["one"]
    api.asm("one.asm", "microecc16").save("rom")
    with pytest.raises(api.UserError, match="cannot write rom: Permission denied"):
        api.asm("two.asm", "microecc16").save("rom")
