import json
import os

import pytest
from support import ROOT, TOY, built, openssl_multiple
from ucurve import api
from ucurve.files.outputs import digest


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def edit_line(path, number, change):
    lines = path.read_text().splitlines()
    lines[number] = f"{change(int(lines[number], 16)):X}"
    path.write_text("\n".join(lines))


@pytest.fixture
def ladder(tmp_path):
    built("hamburg_ladder", "microecc16", "p256").save(tmp_path / "ladder")
    return tmp_path / "ladder"


def test_a_host_can_work_from_the_manifest(ladder):
    manifest = json.loads((ladder / "manifest.json").read_text())
    (entry,) = manifest["entries"]
    assert (manifest["format"], manifest["curve"]["name"], entry["address"]) == (1, "p256", 0)
    assert entry["cycles"] == api.load(ladder).run({"k": 9}).cycles
    k = entry["inputs"][0]
    assert (k["name"], k["secret"], k["default"], k["place"]["words"]) == ("k", True, None, 16)
    assert entry["status"]["codes"] == {"rejected": 0, "ok": 1, "alarm": 2}
    assert entry["status"]["place"]["slot"] in entry["clobbers"]
    constants = {
        line.split()[1].rstrip(",")
        for line in (ladder / "program.asm").read_text().splitlines()
        if line.startswith(".data")
    }
    assert constants
    assert not constants & set(entry["clobbers"])
    assert manifest["files"].keys() == snapshot(ladder).keys() - {"manifest.json"}


def test_the_memory_files_are_the_truth(ladder):
    right = openssl_multiple("p256", 9)
    assert api.load(ladder).run({"k": 9}).outputs == right
    edit_line(ladder / "program.mem", 2, lambda _: 0x78000000)
    error = api.load(ladder).run({"k": 9}).error
    assert "address 2, sources/library/hamburg_ladder.uc:" in error
    assert ".word 0x78000000" in api.disasm(ladder)


@pytest.mark.parametrize("word", [59 * 16, 53 * 16, 46 * 16 + 1])
def test_an_edited_reduction_table_changes_the_products(ladder, word):
    edit_line(ladder / "data_b.mem", word, lambda value: value ^ 1)
    assert api.load(ladder).run({"k": 9}).outputs != openssl_multiple("p256", 9)


def test_a_patch_at_the_end_of_a_memory_file_counts(ladder):
    with (ladder / "program.mem").open("a") as file:
        file.write("@1 2\n")
    assert api.load(ladder)._image.program.words[1] == 2


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("program.mem", lambda text: text[:90], "no word for address 10"),
        ("program.mem", lambda text: "0x" + text, "program.mem:1:1: error: .* not a hexadecimal"),
        ("program.mem", lambda text: text[:-3], "may be cut short"),
        ("data_a.mem", lambda text: "1" + text, "wider than the memory's 16 bits"),
        ("data_a.mem", lambda text: text + "0", "beyond the memory's 1024 words"),
        ("manifest.json", lambda text: text[:500], "manifest is damaged"),
        ("manifest.json", lambda text: text.replace('"words": 16', '"words": 3'), "is not a slot"),
        (
            "manifest.json",
            lambda text: text.replace('"format": 1', '"format": 2', 1),
            "later ucurve",
        ),
    ],
)
def test_damage_is_named(ladder, name, change, message):
    (ladder / name).write_text(change((ladder / name).read_text()))
    with pytest.raises(api.UserError, match=message):
        api.load(ladder)


def test_memory_files_may_be_saved_in_other_ways(ladder):
    path = ladder / "program.mem"
    words = path.read_text().lower().split()
    text = f"// mine\r\n@5 {' '.join(words[5:])}\r\n/* and\r\nthen */ @0 {' '.join(words[:5])}"
    path.write_bytes(text.encode("utf-16"))
    assert api.load(ladder).run({"k": 9}).outputs == openssl_multiple("p256", 9)


def test_a_failed_write_leaves_the_old_build(ladder, monkeypatch):
    before, write_bytes = snapshot(ladder), type(ladder).write_bytes

    def full_disk(path, data):
        if path.name == "program.lst":
            raise OSError(28, "No space left on device")
        return write_bytes(path, data)

    monkeypatch.setattr(type(ladder), "write_bytes", full_disk)
    with pytest.raises(api.UserError, match="No space left"):
        built(TOY, "dualfield").save(ladder)
    assert snapshot(ladder) == before


def test_a_write_that_was_killed_half_way_is_completed(ladder, tmp_path, monkeypatch):
    moves, replace = iter(range(3)), os.replace

    def dying(*paths):
        if next(moves, None) is None:
            raise KeyboardInterrupt
        replace(*paths)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", dying)
        built(TOY, "dualfield").save(ladder)
    assert api.load(ladder).name == "mix"
    built(TOY, "dualfield").save(tmp_path / "clean")
    assert snapshot(ladder) == snapshot(tmp_path / "clean")


def test_a_rebuild_removes_only_its_own_files(ladder):
    built(TOY, "dualfield").save(ladder, ["coe"])
    (ladder / "notes.txt").write_text("mine")
    (ladder / "data_a.coe").write_text("edited")
    built(TOY, "dualfield").save(ladder)
    assert {name for name in snapshot(ladder) if name.endswith(("txt", "coe"))} == {
        "notes.txt",
        "data_a.coe",
    }


def test_a_strangers_file_is_not_overwritten(write, tmp_path):
    write("program.asm", "; mine")
    with pytest.raises(api.UserError, match="did not write"):
        built(TOY, "dualfield").save(tmp_path)
    assert snapshot(tmp_path) == {"program.asm": b"; mine"}


def test_a_manifest_cannot_make_a_build_delete_outside_the_folder(ladder, write):
    outside, path = write("precious", "x"), ladder / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["files"]["../precious"] = digest(b"x")
    path.write_text(json.dumps(manifest))
    built(TOY, "dualfield").save(ladder)
    assert outside.exists()


def test_assembly_taken_over_by_hand_is_never_lost(ladder):
    path = ladder / "program.asm"
    path.write_text(mine := path.read_text() + "; my own remark\n")
    api.asm(path, ladder).save(ladder)
    assert path.read_text() == mine
    assert (ladder / "sources/library/prelude/curves.uc").exists()
    assert api.load(ladder).run({"k": 9}).outputs == openssl_multiple("p256", 9)
    built(TOY, "dualfield").save(ladder)
    assert (ladder / "program.asm.1.bak").read_text() == mine


@pytest.mark.thorough
def test_builds_are_the_same_bytes_anywhere(ucurve, write, tmp_path, monkeypatch):
    for seed, place in enumerate(("one", "other/deeper")):
        monkeypatch.setenv("PYTHONHASHSEED", str(seed))
        source = write(f"{place}/ladder.uc", (ROOT / "examples/ladder.uc").read_bytes())
        ucurve("build", source, "-t", "dualfield", "-o", f"{place}/out")
    files = snapshot(tmp_path / "one/out")
    assert files == snapshot(tmp_path / "other/deeper/out")
    for local in (tmp_path, ROOT):
        assert not any(str(local).encode() in data for data in files.values())


def test_odd_file_names_stay_text(write, tmp_path):
    source = write('a";END.uc' if os.name != "nt" else "a;END.uc", TOY.read_bytes())
    rom = api.build(source, "dualfield")
    rom.save(tmp_path / "out")
    assert api.asm(tmp_path / "out/program.asm", "dualfield").words == rom.words


def test_a_source_that_lies_where_its_copy_belongs_stays_the_users(write, tmp_path):
    mine = write("sources/mine.uc", TOY.read_bytes())
    api.build(mine, "dualfield").save(tmp_path)
    built(TOY, "dualfield").save(tmp_path)
    assert mine.read_bytes() == TOY.read_bytes()


def test_an_edited_include_file_is_kept(write, tmp_path):
    source = write("f.uc", "formula f(x: field) -> (r: field) { r = x^2 }")
    rom, include = api.build(source, "microecc16", routine="f", level=1), tmp_path / "f/program.inc"
    rom.save(include.parent)
    include.write_text(mine := include.read_text() + "; my own remark\n")
    rom.save(include.parent)
    assert (tmp_path / "f/program.inc.1.bak").read_text() == mine


def test_a_copy_that_was_edited_and_built_in_place_is_kept(tmp_path):
    built(TOY, "dualfield").save(tmp_path)
    copy = tmp_path / "sources/toy.uc"
    copy.write_text(mine := copy.read_text() + "# my work")
    api.build(copy, tmp_path).save(tmp_path)
    built(TOY, "dualfield").save(tmp_path)
    assert (tmp_path / "sources/toy.uc.1.bak").read_text() == mine


def test_the_copied_sources_build_again(write, tmp_path):
    write("common/f.uc", "formula f(x: field) -> (r: field) { r = x + 1 }")
    main = write(
        "project/n.uc", 'use "../common/f.uc"\nprogram n(x: field) -> (r: field) { r = f(x) }'
    )
    api.build(main, "dualfield").save(tmp_path / "out")
    assert api.build(tmp_path / "out/sources/main/n.uc", "dualfield").run({"x": 1}).outputs == {
        "r": 2
    }
