"""Depfiles, under real Make and Ninja, and rebuilds that touch nothing."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, TOY, built
from ucurve import api

MAIN = 'use "f.uc"\nprogram main(x: field) -> (r: field) { r = f(x) }'
FORMULA = "formula f(x: field) -> (r: field) { r = x + x }"
PSM = "RL s0\n"
BRIEFLY = (
    "import ucurve.workflows.building.selfcheck as s; s._MOST_JOBS = 1; import ucurve.cli.__main__"
)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MAKEFLAGS", raising=False)


def stamps():
    paths = [Path(), *Path().rglob("*")]
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def age_everything():
    """Backdates all files, so that the next one written is newer, however coarse the clock."""
    for path, (_, time) in stamps().items():
        os.utime(path, ns=(time - 10**7, time - 10**7))


def needed(depfile="rom.d"):
    return set(re.findall(r"^(.*):$", Path(depfile).read_text(), re.M))


@pytest.fixture
def project(tool, write, tmp_path, monkeypatch):
    """Runs the manual's own file, and tells which programs that ran. Yosys only copies."""
    for name, command in {
        "ucurve": f'exec "{sys.executable}" -c "{BRIEFLY}" "$@" -O 0',
        "yosys": "cp rom/program.v top.json",
    }.items():
        write(f"bin/{name}", f"#!/bin/sh\necho ran {name}\n{command}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    page = (ROOT / "docs/make.md").read_text("utf-8")
    for language, file in (("make", "Makefile"), ("ninja", "build.ninja")):
        write(file, re.search(rf"```{language}\n(.*?)```", page, re.S)[1])
    for name, text in {"top.v": "", "main.uc": MAIN, "f.uc": FORMULA}.items():
        write(name, text)
    return lambda program: re.findall(
        r"^ran (\w+)", subprocess.check_output([tool(program)], text=True), re.M
    )


@pytest.mark.thorough
def test_the_manuals_makefile(project, write):
    assert project("make") == ["ucurve", "yosys"]
    assert project("make") == []
    age_everything()
    write("f.uc", FORMULA)
    assert project("make") == ["ucurve"]
    assert project("make") == []
    age_everything()
    write("f.uc", FORMULA.replace("+", "*"))
    assert project("make") == ["ucurve", "yosys"]
    write("main.uc", MAIN.replace('use "f.uc"', FORMULA.replace("+", "*")))
    Path("f.uc").unlink()
    assert project("make") == ["ucurve"]
    assert project("make") == []


@pytest.mark.thorough
def test_the_manuals_ninja_file(project, write):
    assert project("ninja") == ["ucurve"]
    assert project("ninja") == []
    write("f.uc", FORMULA)
    assert project("ninja") == ["ucurve"]
    assert project("ninja") == []


def test_all_that_a_build_read_is_listed(brief_self_check, write):
    write("main.uc", MAIN), write("f.uc", FORMULA)
    write("base.toml", 'extends = "dualfield"'), write("t/mine.toml", 'extends = "../base.toml"')
    write("curve.uc", re.search(r"^curve .*?}", TOY.read_text(), re.S | re.M)[0])
    api.build("main.uc", "t/mine.toml", curve="curve.uc", level=0).save("rom", depfile="rom.d")
    library = {path.as_posix() for path in (ROOT / "programs/prelude").glob("*.uc")}
    library.add((ROOT / "isa/targets/dualfield.toml").as_posix())
    own = {"main.uc", "f.uc", "curve.uc", "t/mine.toml", "t/../base.toml"}
    assert needed() == own | library

    write("main.asm", '.include "end.asm"'), write("end.asm", "END")
    api.asm("main.asm", "rom", curve="curve.uc").save("other", depfile="other/deps.d")
    own = {"main.asm", "end.asm", "curve.uc", "rom/manifest.json"}
    assert needed("other/deps.d") == own | {name for name in library if name.endswith(".uc")}


def test_the_targets_and_a_template(ucurve, write):
    write("u.psm", PSM), write("form.v", "{begin template}\n{INIT_00}")
    options = "-t kcpsm6 -o rom -f coe --template form.v --name a --depfile rom.d"
    ucurve("asm", "u.psm", *options.split())
    targets = "rom/manifest.json rom/a_program.mem rom/a_program.coe rom/a_u.v"
    assert Path("rom.d").read_text().startswith(f"{targets}:")
    assert {"u.psm", "form.v"} < needed()


def test_a_folder_does_not_depend_on_itself(write):
    api.asm(write("u.psm", PSM), "kcpsm6").save("rom")
    api.asm("u.psm", "rom").save("rom", depfile="rom.d")
    assert needed() == {"u.psm"}


def test_the_schedule_file(brief_self_check, write):
    write("k.uc", "program k(x: field) -> (r: field) { r = x * x }")

    def build():
        rom = api.build("k.uc", "kummer-a1-w34", curve="gaudry_schost", schedule="k.json", effort=0)
        rom.save("rom", depfile="rom.d")
        return rom

    build(), age_everything()
    before = stamps()
    with pytest.raises(api.UserError, match=r"k\.json, which the build reads"):
        build().save("rom", depfile="k.json")
    assert "k.json" in needed() and stamps() == before


@pytest.mark.parametrize("odd", ["a b", "a#b", "a$b", "a:b", "a%b", "a[b]", "a*", "(é)", "a'b"])
def test_make_reads_odd_names(tool, write, odd):
    source = write(f"{odd}.psm", PSM)
    decoy = write("ab.psm", PSM)
    api.asm(source.name, "kcpsm6").save(f"{odd}.out", depfile="rom.d")
    write("Makefile", "include rom.d\n%.json:\n\t@echo stale\n")

    def is_stale():
        command = [tool("make"), "-s", f"{odd}.out/manifest.json"]
        return subprocess.check_output(command, text=True) == "stale\n"

    os.utime(decoy, (2**31, 2**31))
    assert not is_stale()
    os.utime(source, ns=(later := stamps()[Path("Makefile")][1] + 10**9, later))
    assert is_stale()
    source.unlink()
    assert is_stale()


@pytest.mark.parametrize("odd", ["a;b", "a=b", "a|b", "a\\b", "a\nb", "a\tb", "~a", "a(b)", "a&"])
def test_names_that_make_cannot_express(write, odd):
    rom = api.asm(write(odd, PSM).name, "kcpsm6")
    with pytest.raises(api.UserError, match="Make cannot express"):
        rom.save("rom", depfile="rom.d")
    assert os.listdir() == [odd]


@pytest.mark.parametrize(
    "depfile",
    ["u.psm", "link", "t.toml", "rom", "rom/manifest.json", "rom/sources", "x/../rom/program.lst"],
)
def test_the_depfile_overwrites_nothing(write, depfile):
    write("t.toml", 'extends = "kcpsm6"')
    Path("link").symlink_to(write("u.psm", PSM))
    before = stamps()
    with pytest.raises(api.UserError, match="would be in the way of"):
        api.asm("u.psm", "t.toml").save("rom", depfile=depfile)
    assert stamps() == before


def test_doing_it_all_again_touches_nothing(write):
    write("rom/sources/toy.uc", TOY.read_bytes())  # the user's own, where the copy belongs
    form = write("form.v", "{begin template}\n{INIT_00}")

    def everything():
        built(TOY, "dualfield", level="0").save("rom", ["coe"], name="a", depfile="rom/rom.d")
        api.load("rom").save_rtl("rom/rtl")
        api.convert("rom/a_program.coe", "rom/other.mem")
        api.asm("u.psm", "kcpsm6", templates=[form]).save("pico")

    write("u.psm", PSM)
    everything(), age_everything()
    before = stamps()
    everything()
    assert stamps() == before


def test_only_what_changes_is_touched(write):
    api.asm(write("u.psm", PSM), "kcpsm6").save("rom", depfile="rom.d")
    write("u.psm", f"{PSM}; a remark"), age_everything()
    before = stamps()
    api.asm(Path("u.psm").absolute(), "kcpsm6").save("rom", depfile="rom.d")
    touched = {path.as_posix() for path, stamp in stamps().items() if stamp != before[path]}
    assert touched == {"rom", "rom/manifest.json", "rom/sources", "rom/sources/u.psm"}
