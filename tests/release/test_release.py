"""What users stored with a release still opens: its build folders, targets, schedules and evidence.

The files in each version's folder were written by that release. Never write them again.
"""

import json
import shutil
from pathlib import Path

import pytest
from support import PRIMES, multiples, openssl_multiple, sampled
from ucurve import api
from ucurve.api.rom import contents_of
from ucurve.build_folder.evidence import subject_of
from ucurve.isa.layers import leaves

RELEASE = Path(__file__).parent / "0.1.0"
P127 = 2**127 - 1
P256_G = openssl_multiple("p256", 1)
TOY_MULTIPLES = list(multiples((2, 737), -3, 1019))

JOBS = {
    "microecc": ({"k": 6, "x": 5}, {"r": pow(35, -1, PRIMES["p192"])}),
    "dualfield": ({"k": 77}, dict(zip(("qx", "qy"), TOY_MULTIPLES[76], strict=True))),
    "routine": (
        {"P.X": 1, "P.Z": 0, "Q.X": 9, "Q.Z": 1, "D.X": 9, "D.Z": 1},
        {"R.X": 1, "R.Z": 0, "S.X": 324, "S.Z": 36},
    ),
    "kummer": ({"k": 3**50, "x": 7}, {"r": pow(7, 3**50, P127)}),
    "kummer-a4": ({"k": 0}, None),
    "coprocessor": ({"k": 1008}, {"qx": 23, "qy": 23 ^ 1330}),
    "pattern": ({"x": 0b110}, {"r": 0b1010}),
    "assembly": (
        {"x": P256_G["qx"], "y": P256_G["qy"]},
        {"r": pow(P256_G["qy"], 256, PRIMES["p256"])},
    ),
    "picoblaze": ({"in_00": [4, 0], "in_02": [0x3C]}, {"out_01": ord("C")}),
}
REBUILDS = {
    "microecc": ("sources/inverse.uc", "microecc.toml", {"curve": "p192"}),
    "dualfield": (
        "sources/library/coz_ladder.uc",
        "dualfield.toml",
        {"curve": "toy.uc", "level": 1},
    ),
    "routine": (
        "sources/ladder.uc",
        "dualfield.toml",
        {"routine": "xDBLADD", "pins": {"P.X": "A0"}},
    ),
    "kummer": ("sources/power.uc", "kummer.toml", {}),
    "coprocessor": (
        "sources/library/ld_ladder.uc",
        "coprocessor.toml",
        {"curve": "binary_toy.uc", "program": "ld_ladder", "level": 1},
    ),
}


@pytest.fixture
def stored(tmp_path):
    """A copy, since commands add to a folder."""
    return shutil.copytree(RELEASE, tmp_path / "stored")


def manifest_of(folder):
    return json.loads((folder / "manifest.json").read_text("utf-8"))


def assert_computes(rom, name):
    inputs, outputs = JOBS[name]
    result = rom.run(inputs)
    assert result.status == "ok"
    if outputs:
        assert result.outputs == outputs
    else:  # the neutral element of gaudry_schost, in any scale
        scale = result.outputs["qx"] * pow(-11, -1, P127)
        assert list(result.outputs.values()) == [c * scale % P127 for c in (-11, 22, 19, 3)]
    return result


@pytest.mark.parametrize("name", JOBS)
def test_a_folder_runs_in_its_cycles(stored, name):
    result = assert_computes(api.load(stored / name), name)
    assert result.cycles == (manifest_of(stored / name)["entries"][0]["cycles"] or 152)


@pytest.mark.parametrize(
    "name", sampled(sorted(JOBS.keys() - {"picoblaze"}), ["coprocessor", "pattern"])
)
def test_a_folder_verifies_as_it_did(stored, name):
    then = json.loads((stored / name / "evidence/verify.json").read_text("utf-8"))
    now = api.load(stored / name).verify()
    assert now.passed
    for check in ("equivalent", "ensures", "constant_cycles", "constant_opcodes"):
        assert getattr(now, check) == then[check]


@pytest.mark.parametrize("name", JOBS)
def test_a_folder_disassembles_to_its_words(stored, name):
    folder = stored / name
    (own,) = [*folder.glob("program.asm"), *folder.glob("program.psm")]
    listing = stored / f"again{own.suffix}"
    listing.write_text(api.disasm(folder), "utf-8")
    words = contents_of(api.load(folder)).image.digest
    assert contents_of(api.asm(listing, folder)).image.digest == words
    assert contents_of(api.asm(own, folder)).image.digest == words


@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize("name", REBUILDS)
def test_a_folder_is_rebuilt_in_place_from_its_copies(stored, name):
    folder, (source, target, options) = stored / name, REBUILDS[name]
    if options.get("curve", "").endswith(".uc"):
        options = options | {"curve": folder / manifest_of(folder)["source"]["curve_file"]}
    if name == "kummer":
        options = {"schedule": folder / "sources/schedule.json", "locked": True}
    api.build(folder / source, stored / "targets" / target, **options).save(folder)
    assert_computes(api.load(folder), name)
    assert not list(folder.rglob("*.bak"))


@pytest.mark.parametrize("name", ["microecc", "dualfield", "kummer", "coprocessor", "picoblaze"])
def test_a_target_file_means_what_it_meant(name):
    image = contents_of(api.load(RELEASE / name)).image
    target_file = RELEASE / "targets" / f"{name}.toml"
    (own,) = [*(RELEASE / name).glob("program.asm"), *(RELEASE / name).glob("program.psm")]
    again = contents_of(api.asm(own, target_file)).image
    ours, theirs = (
        {key: value for key, value in leaves(each.target.table()) if value is not None}
        for each in (again, image)
    )
    assert (ours, again.digest) == (theirs, image.digest)


@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize("locked", [True, False])
@pytest.mark.parametrize(
    ("name", "source"),
    [("kummer", "sources/power.uc"), ("kummer-a4", "sources/library/kummer_ladder_clustered.uc")],
)
def test_a_schedule_file_gives_the_same_rom(stored, name, source, locked):
    folder, file = stored / name, stored / "schedule.json"
    rom = api.build(folder / source, folder, schedule=file, locked=locked, wipe=False)
    assert rom.warnings == []
    assert contents_of(rom).image.digest == contents_of(api.load(folder)).image.digest
    assert file.read_bytes() == (RELEASE / "schedule.json").read_bytes()


@pytest.mark.parametrize(
    "file", sorted(RELEASE.glob("*/evidence/*.json")), ids=lambda f: f"{f.parts[-3]}-{f.stem}"
)
def test_evidence_still_speaks_of_its_folder(file):
    subject = subject_of(contents_of(api.load(file.parent.parent)))
    assert json.loads(file.read_text("utf-8")).items() >= subject.items()


def test_the_report_shows_all_the_evidence(stored):
    page = api.report(stored / "dualfield", {}).read_text("utf-8")
    for verdict in ("ZADDC", "tested on 11 jobs", "flip", "data-weight"):
        assert verdict in page
    assert "stale" not in page.partition("</style>")[2]
