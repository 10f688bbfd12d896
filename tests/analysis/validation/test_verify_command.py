"""`ucurve verify` needs only the folder."""

import json
import shutil

import pytest
from support import ROOT, TOY
from ucurve import api

MAIN = """use "parts/step.uc"
use library.prime_order
param rounds = 2
program f(secret k: scalar[4], x: field) -> (r: field) {
    r = x + L
    for i in 0..rounds { r = step(r, x) }
    if k[1] { r = r * x }
}"""
STEP = "formula step(r: field, x: field) -> (r: field) {\n    r = r^2 - a*x\n}"


@pytest.fixture
def folder(write, tmp_path, brief_self_check):
    write("work/parts/step.uc", STEP)
    source = write("work/main.uc", MAIN.replace("+ L", "+ field(L)"))
    api.build(source, "dualfield", curve=TOY, level=1, parameters={"rounds": 3}).save(
        tmp_path / "rom"
    )
    shutil.rmtree(tmp_path / "work")
    return tmp_path / "rom"


def test_the_verdicts_are_printed_and_saved(ucurve, folder):
    (record,) = ucurve("verify", "rom", "--json").records
    keys = ("equivalent", "constant_cycles", "constant_opcodes", "constant_addresses")
    assert [record[key] for key in keys] == [True, True, True, False]
    saved = json.loads((folder / "evidence" / "verify.json").read_text())
    assert len(saved.pop("context")) == 64
    assert saved == {"format": 1, "image": api.load(folder)._image.digest, **record}


def test_an_edited_word_is_named_with_its_source_line(ucurve, folder):
    image = api.load(folder)._image
    address = next(a for a, origin in image.origins.items() if origin.file.endswith("step.uc"))
    word, path = image.program.words[address], folder / "program.mem"
    path.write_text(path.read_text().replace(f"{word:08X}", f"{word ^ 2 << 27:08X}", 1))
    printed = ucurve("verify", "rom", status=1).stdout
    assert f"address {address}, sources/parts/step.uc:2: r = r^2 - a*x" in printed


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("parts/step.uc", "- a", "+ a"), ("library/prime_order.uc", "= bits(n)", "= bits(n) + 1")],
)
def test_the_folders_own_copies_are_the_source(folder, name, old, new):
    path = folder / "sources" / name
    path.write_text(path.read_text().replace(old, new))
    assert api.load(folder).verify().equivalent is False


def test_the_folders_own_prelude_gives_the_curve(write, tmp_path):
    source = write("f.uc", "program f(x: field) -> (r: field) { r = x * G.y }")
    api.build(source, "microecc16", level=1).save(tmp_path / "rom")
    path = tmp_path / "rom" / "sources" / "library" / "prelude" / "curves.uc"
    path.write_text(path.read_text() + "\n# as another release has it\n")
    assert api.load(tmp_path / "rom").verify().equivalent
    path.write_text(path.read_text().replace("0x4fe342e2", "-0x4fe342e2"))
    assert api.load(tmp_path / "rom").verify().equivalent is False


def test_a_missing_copy_is_named(folder):
    (folder / "sources" / "parts" / "step.uc").unlink()
    with pytest.raises(api.UserError, match=r"has no sources/parts/step\.uc"):
        api.load(folder).verify()


@pytest.mark.parametrize("home", ["work", "."])
def test_files_of_one_name_that_are_used_by_absolute_paths(write, tmp_path, brief_self_check, home):
    uses = ""
    for name, factor in (("one", 3), ("longer", 5)):
        write(f"{name}/factor.uc", f"const {name}_factor = {factor}")
        text = f"formula {name}(x: field) -> (r: field) {{ r = x^2 * {name}_factor }}"
        part = write(f"{name}/part.uc", f'use "factor.uc"\n{text}')
        uses += f'use "{part.as_posix()}"\n'
    text = uses + "program f(x: field) -> (r: field) { r = one(longer(x)) }"
    api.build(write(f"{home}/f.uc", text), "dualfield", curve=TOY, level=0).save(tmp_path / "rom")
    assert api.load(tmp_path / "rom").verify().equivalent


def test_hand_written_assembly_has_no_source_to_differ_from(tmp_path):
    result = api.asm(ROOT / "examples" / "on_curve.asm", "microecc16").verify()
    assert result.equivalent is None and result.passed


def test_routines_are_proved():
    routines = ["ZADDU", "ZADDC"]
    result = api.build("coz", "microecc32", routine=routines, level=1, wipe=True).verify()
    assert result.equivalent and result.ensures and result.constant_addresses
