import json
import subprocess

import pytest
from support import ROOT, TOY, built
from ucurve import api

FORM = "{begin template}\nmodule {name}; // {psmname} {INIT_00}\n"


@pytest.fixture
def toy():
    return built(TOY, "dualfield", level="0")


def names(folder):
    return {path.name for path in folder.iterdir()}


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_files_and_what_is_in_them(toy, tmp_path):
    toy.save(tmp_path, ["verilog", "vhdl:prefix=own", "c-header", "vhdl-package"], name="Dh")
    unnamed = {name for name in names(tmp_path) if not name.startswith("Dh_")}
    assert unnamed == {"manifest.json", "program.asm", "program.lst", "sources"}
    for file, text in {
        "Dh_data_a.v": "module Dh_data_a_ram ",
        "Dh_program.vhd": "entity own_program_rom ",
        "Dh_program.h": "#ifndef DH_PROGRAM_H",
        "Dh_program.pkg.vhd": "package Dh_addresses ",
    }.items():
        assert text in (tmp_path / file).read_text()


def test_a_loaded_rom_keeps_its_name(toy, tmp_path):
    toy.save(tmp_path / "one", name="dh")
    api.load(tmp_path / "one").save(tmp_path / "two")
    manifest = json.loads((tmp_path / "two/manifest.json").read_text())
    assert (manifest["name"], manifest["memories"]["data_b"]["file"]) == ("dh", "dh_data_b.mem")
    outputs = api.load(tmp_path / "two").run({"x": 3, "y": 5}).outputs
    assert outputs["r"] == (3 + 5) ** 3 - 5 * 3 * 5


@pytest.mark.parametrize("name", ["", "1a", "a-b", "../a", "a_", "a__b", "é", "a\n", "a" * 33])
def test_bad_names(toy, tmp_path, name):
    with pytest.raises(api.UserError, match="cannot be named"):
        toy.save(tmp_path, name=name)
    assert not names(tmp_path)


def test_load_follows_the_manifest_within_the_folder(toy, tmp_path):
    toy.save(folder := tmp_path / "rom")
    (folder / "program.mem").rename(folder / "mine.mem")
    edit_manifest(folder, lambda m: m["memories"]["program"].update(file="mine.mem"))
    assert api.load(folder).words == toy.words
    for outside in ("../rom/mine.mem", str(folder / "mine.mem")):
        edit_manifest(folder, lambda m, file=outside: m["memories"]["program"].update(file=file))
        with pytest.raises(api.UserError, match="not within the folder"):
            api.load(folder)
    edit_manifest(folder, lambda m: m.update(name="a b"))
    with pytest.raises(api.UserError, match=r"damaged.*name"):
        api.load(folder)


def test_another_name_removes_the_unedited_files(toy, tmp_path):
    toy.save(tmp_path, ["coe"], name="a")
    (tmp_path / "a_program.coe").write_text("edited")
    toy.save(tmp_path, name="b")
    assert {name for name in names(tmp_path) if name.startswith("a_")} == {"a_program.coe"}
    toy.save(tmp_path)
    assert not any(name.startswith("b_") for name in names(tmp_path))


@pytest.mark.parametrize("stem", ["uart", "program", "data_a"])
def test_a_filled_template_outlasts_rebuilds(write, tmp_path, stem):
    source, out = write(f"{stem}.psm", "RL s0"), tmp_path / "out"
    with_form = api.asm(source, "kcpsm6", templates=[write("form.v", FORM)])
    with_form.save(out)
    with_form.save(out, name="a")
    for name in ("b", None):
        api.asm(source, "kcpsm6").save(out, name=name)
    assert (out / f"{stem}.v").read_text().startswith(f"module {stem}; // {stem} ")
    assert (out / f"a_{stem}.v").read_text().startswith(f"module a_{stem}; // {stem} ")


def test_a_memory_file_does_not_replace_a_filled_template(write, tmp_path):
    source, out = write("a_program.psm", "RL s0"), tmp_path / "out"
    api.asm(source, "kcpsm6", templates=[write("form.v", FORM)]).save(out)
    with pytest.raises(api.UserError, match=r"a_program\.v, which is a filled template"):
        api.asm(source, "kcpsm6").save(out, ["verilog"], name="a")


def test_cores_of_every_family_work_in_one_design(toy, tool, write, tmp_path):
    roms = {
        "a": toy,
        "ucurve": api.asm(ROOT / "examples/hello.psm", "kcpsm6"),
        "Cube": api.asm(ROOT / "examples/cube.psm", "picoblaze-d82"),
        "k": api.asm(write("k.asm", "END"), "kummer-a1-w34", curve="gaudry_schost"),
    }
    (project := tmp_path / "project").mkdir()
    for name, rom in roms.items():
        rom.save(folder := tmp_path / name, name=name)
        api.load(folder).save_rtl(folder / "rtl")
        for file in names(folder / "rtl") - {"checksums.txt"}:
            assert file.startswith(f"{name}_")
            text = (folder / "rtl" / file).read_text()
            write(project / file, text.replace("$finish;", "ended = 1;").replace(
                "integer    jobs,", "integer ended = 0, jobs,"
            ))  # fmt: skip
    benches = "".join(f"{name}_ucurve_bench {name}();\n" for name in roms)
    ended = " && ".join(f"{name}.ended" for name in roms)
    write(project / "top.v", f"module top;\n{benches}initial wait ({ended}) $finish;\nendmodule")
    sources = [word for n in roms for word in ("-f", f"{n}_files.f", f"{n}_ucurve_bench.v")]
    compiling = [tool("iverilog"), "-g2005", "-s", "top", "-o", "top", *sources, "top.v"]
    compiled = subprocess.run(compiling, cwd=project, capture_output=True, text=True, check=False)
    assert (compiled.returncode, compiled.stderr) == (0, "")
    printed = subprocess.check_output([tool("vvp"), "top"], cwd=project, text=True)
    assert printed.splitlines().count("PASS") == len(roms)


def test_cosim(toy, tool, tmp_path):
    tool("iverilog")
    toy.save(tmp_path, name="dh")
    (named := api.load(tmp_path)).save_rtl(core := tmp_path / "rtl")

    def agrees(rom, rtl):
        (job,) = rom.cosim(values={"x": 3, "y": 5}, simulator="icarus", rtl=rtl)
        return job.passed

    assert agrees(named, None) and agrees(named, core) and agrees(toy, core)
    config = core / "dh_ucurve_config.vh"
    config.write_text(config.read_text().replace("ADD_CYCLES 20", "ADD_CYCLES 21"))
    assert not agrees(named, core)
