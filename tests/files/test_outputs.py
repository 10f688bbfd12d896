"""The one rule for outputs, on every command that writes a single file."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner
from specimens import specimen
from support import TOY, built, sampled
from ucurve import api
from ucurve.cli.commands import app
from ucurve.files.outputs import RECORD, OutputFile, OutputKind, update_file

pytestmark = pytest.mark.usefixtures("in_scratch", "brief_self_check")

WRITERS = {
    "run": ("out.vcd", "run rom k={n} x=12 --vcd out.vcd"),
    "cosim": ("out.vcd", "cosim rom k={n} x=12 --simulator icarus --vcd out.vcd"),
    "depfile": ("out.d", "asm u.psm -t kcpsm6 -o pico{n} --depfile out.d"),
    "convert": ("out.coe", "convert rom/program.mem out.coe --width {n}00"),
    "report": ("out.html", "report rom x={n} -o out.html"),
    "traces": ("out/traces.npy", "leakage rom x=12 --traces 8 --seed {n} -j 1 -o out"),
    "inputs": ("out/inputs.csv", "leakage rom x=12 --traces 8 --seed {n} -j 1 -o out"),
    "evidence": ("rom/evidence/faults.json", "faults rom x=12 --model skip --seed {n} -j 1"),
    "csv": ("out.csv", "explore f.uc -t dualfield -O 0 -p program.depth={n}00 --csv out.csv"),
    "plot": ("out.svg", "explore f.uc -t dualfield -O 0 -p cycles.dispatch={n} --plot out.svg"),
}
QUICK = ["run", "depfile", "convert", "traces", "inputs", "evidence"]


@pytest.fixture
def in_scratch(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "ucurve.analysis.leakage.plot", None)  # which is slow
    shutil.copytree(specimen("streams"), "rom", ignore=shutil.ignore_patterns("evidence"))
    write("u.psm", "RL s0\n")
    write("f.uc", "program f(x: field) -> (r: field) { r = x + x }")


def command(line):
    return CliRunner().invoke(app, line.split(), catch_exceptions=False)


def backups(path):
    return [backup.read_bytes() for backup in sorted(path.parent.glob(f"{path.name}.*.bak"))]


@pytest.mark.parametrize("writer", sampled(WRITERS, QUICK))
def test_only_an_edited_or_unrecorded_output_gets_a_backup(writer, tool, caplog):
    if writer == "cosim":
        tool("vvp")
    path, line = Path(WRITERS[writer][0]), WRITERS[writer][1]

    def run(n):
        """Gives whether the user was told of a backup."""
        caplog.clear()
        return f"{path.name}.1.bak" in command(line.format(n=n)).stderr + caplog.text

    run(1)
    first, inode = path.read_bytes(), path.stat().st_ino
    assert not run(1) and path.stat().st_ino == inode
    assert not run(2) and path.read_bytes() != first and not backups(path)

    path.write_bytes(b"my own")
    assert run(1) and path.read_bytes() == first and backups(path) == [b"my own"]

    (path.parent / RECORD).unlink()  # as the first release left its outputs
    for n in (2, 1, 2):
        run(n)
    assert backups(path) == [b"my own", first]


@pytest.mark.parametrize("writer", sampled(WRITERS, QUICK))
def test_a_file_of_another_kind_is_never_destroyed(writer, write):
    name, line = WRITERS[writer]
    path = write(name, "k,x\n1,2\n")
    if writer == "convert":
        command(line.format(n=1))
        assert backups(path) == [b"k,x\n1,2\n"]
        return
    if writer == "evidence":  # the verdict is given all the same
        assert "is there already" in command(line.format(n=1)).stderr
    else:
        with pytest.raises(api.UserError, match="is there already"):
            command(line.format(n=1))
    assert path.read_text() == "k,x\n1,2\n"


@pytest.mark.parametrize("name", ["run", "cosim"])
@pytest.mark.parametrize("output", ["jobs.csv", "rom/../jobs.csv", "link.vcd"])
def test_the_job_file_is_not_written(write, name, output):
    jobs = write("jobs.csv", "k,x\n1,2\n")
    Path("link.vcd").hardlink_to(jobs)
    with pytest.raises(api.UserError, match="is being read"):
        command(f"{name} rom --inputs jobs.csv --vcd {output}")
    assert jobs.read_text() == "k,x\n1,2\n"


def test_one_kind_of_output_does_not_replace_another():
    command(WRITERS["convert"][1].format(n=1))
    with pytest.raises(api.UserError, match="is no waveform"):
        command("run rom k=1 x=2 --vcd out.coe")


def test_an_empty_file_is_taken_for_a_placeholder(write):
    path = write("out.vcd", "")
    command("run rom k=1 x=2 --vcd out.vcd")
    assert path.stat().st_size and not backups(path)


@pytest.mark.parametrize("name", ["traces.part", "t.png"])
def test_leakage_deletes_nothing_of_the_users(write, name):
    path = write(f"out/{name}", "mine")
    with pytest.raises(api.UserError, match="is there already"):
        command(WRITERS["traces"][1].format(n=1))
    assert path.read_text() == "mine"


def test_a_plot_of_other_traces_is_set_aside(write):
    path = write("out/t.png", b"\x89PNG mine")
    command(WRITERS["traces"][1].format(n=1))
    assert not path.exists() and backups(path) == [b"\x89PNG mine"]


@pytest.mark.parametrize("name", ["program.mem", "data_a.coe", "program.lst", "manifest.json"])
def test_a_rebuild_keeps_an_edited_file_once(name):
    def build():
        rom = built(TOY, "dualfield")
        rom.warnings.clear()
        rom.save("toy", ["coe"])
        return [rom.warnings.pop() for _ in list(rom.warnings)]

    build()
    path = Path("toy", name)
    original = path.read_bytes()
    edited = original.replace(b"0\n", b"1\n", 1).replace(b'"level": "2"', b'"level": "1"') + b" "
    for _ in range(2):
        path.write_bytes(edited)
        (notice,) = build()
        assert notice.endswith(f"kept as {path}.1.bak") and path.read_bytes() == original
    assert not build() and backups(path) == [edited]


def test_an_edit_outlasts_a_save_in_place():
    path = Path("rom/data_a.mem")
    path.write_text(edited := path.read_text()[:-2] + "1\n")
    api.load("rom").save("rom", ["coe"])
    built(TOY, "dualfield").save("rom")
    assert backups(path) == [edited.encode()]


@pytest.mark.parametrize("name", ["program.mem", "checksums.txt"])
def test_rtl_keeps_an_edited_file(name):
    command("rtl rom")
    path = Path("rom/rtl", name)
    path.write_text(edited := path.read_text() + "// mine\n")
    assert f"{name}.1.bak" in command("rtl rom").stderr
    assert backups(path) == [edited.encode()]


def test_a_source_is_not_taken_for_a_memory_file(write):
    source = write("out/program.mem", "END\n")
    with pytest.raises(api.UserError, match="which it reads"):
        api.asm(source, "microecc16").save("out")
    assert source.read_text() == "END\n"


def test_a_rom_that_cannot_run_is_not_written(write):
    write("t.asm", ".curve gaudry_schost\nWRITE mult0, 0\nEND\n")
    with pytest.raises(api.UserError, match=r"will fail at address 0, sources/t\.asm:2: "):
        command("asm t.asm -t kummer-a1-w34 -o out --depfile out.d")
    assert not list(Path().glob("out*"))


def test_writers_in_one_folder_lose_nothing_of_each_other():
    def work(n):
        for content in (b"first", b"second"):
            OutputFile(Path(f"{n}.out"), OutputKind("text", b"", ""), notify=pytest.fail).write(
                content
            )
        update_file(log, lambda: log.read_bytes() + b"+")

    (log := Path("log")).touch()
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(24)))
    assert log.read_bytes() == b"+" * 24 and not list(Path().glob("*.bak"))


def test_waves_do_not_make_a_broken_requires_ok(write):
    source = "program f(x: field) -> (r: field) requires x != 0 { r = x + x }"
    api.build(write("g.uc", source), "dualfield", curve=TOY, level=0).save("g")
    done = command("run g x=0 --vcd out.vcd")
    assert done.exit_code == 1 and "requires" in done.output
