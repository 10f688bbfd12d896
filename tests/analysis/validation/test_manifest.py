"""The check `manifest`: each edit of a key that a host reads must fail it."""

import json
import shutil

import pytest
from support import BINARY_TOY, ROOT, TOY, TOY_FIELD, sampled
from ucurve import api
from ucurve.simulator import core_for

SOURCE = """
param rounds = 2
program f(secret k: scalar[4], x: field = 0x7, y: field) -> (r: field) {
    r = y
    for i in 0..rounds { r = r^2 * x + y }
    if k[1] { r = r * x }
}"""
MACHINES = {
    "microecc": ("dualfield", TOY, {}),
    "coprocessor": ("picoblaze-d82", BINARY_TOY, TOY_FIELD | {"datapath.digit": 4}),
    "kummer": ("kummer-a2-w68", "gaudry_schost", {"key.bits": 4}),
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    home = tmp_path_factory.mktemp("originals")
    (home / "f.uc").write_text(SOURCE)
    for name, (target, curve, overrides) in MACHINES.items():
        rom = api.build(home / "f.uc", target, curve=curve, level=1, overrides=overrides)
        rom.save(home / name)
    api.asm(ROOT / "examples" / "power.asm", "kummer-a2-w136").save(home / "assembly")
    return home


@pytest.fixture
def copy(originals, tmp_path):
    """Without its assembly, a compiled folder is judged by its words and its source alone."""

    def copy(name, keeps_assembly=False):
        folder = shutil.copytree(originals / name, tmp_path / name)
        if not keeps_assembly:
            (folder / "program.asm").unlink(missing_ok=True)
            (folder / "program.psm").unlink(missing_ok=True)
        return folder

    return copy


def edit(folder, key, change):
    """`key` is a path such as `entries.0.cycles`, and `change` a value or a function."""
    path = folder / "manifest.json"
    holder = manifest = json.loads(path.read_text())
    *parents, last = [int(part) if part.isdigit() else part for part in key.split(".")]
    for part in parents:
        holder = holder[part]
    holder[last] = change(holder[last]) if callable(change) else change
    path.write_text(json.dumps(manifest))


def failure(folder):
    result = api.load(folder).verify()
    assert result.manifest is False and not result.passed
    return next(v for v in result.verdicts if v.check == "manifest" and v.holds is False)


@pytest.mark.parametrize("name", [*MACHINES, "assembly"])
def test_an_unedited_folder_passes(copy, name):
    assert api.load(copy(name, keeps_assembly=True)).verify().manifest is True


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["dualfield", "coprocessor", "kummer-a4", "picoblaze", "routine"])
def test_a_folder_of_the_first_release_passes(tmp_path, name):
    folder = shutil.copytree(ROOT / "tests" / "release" / "0.1.0" / name, tmp_path / name)
    assert api.load(folder).verify().manifest is True


@pytest.mark.parametrize("name", MACHINES)
def test_wrong_cycles_are_shown_by_a_job(copy, name):
    edit(folder := copy(name), "entries.0.cycles", lambda cycles: cycles + 1)
    verdict = failure(folder)
    assert f"takes {api.load(folder).run(verdict.witness[0]).cycles:,} cycles" in verdict.reason


@pytest.mark.parametrize("name", MACHINES)
@pytest.mark.parametrize("kept", sampled([slice(1, None), slice(-1)], [slice(-1)]))
def test_a_missing_clobber(copy, name, kept):
    edit(folder := copy(name), "entries.0.clobbers", lambda clobbers: clobbers[kept])
    assert "which the manifest says is kept" in failure(folder).reason


EDITS = [
    ("words", lambda words: words - 1, "`words`"),
    ("memories.program.width", 33, "bits, and not"),
    ("memories.data_a.depth", 16, "bits, and not"),
    ("memories.program.defined", [[1, 5]], "word 0 of `program`"),
    ("memories.program.defined", lambda ranges: [*ranges, [9, 3]], "lies outside"),
    ("memories.data_a.filler", 1 << 40, "`filler`"),
    ("curve.constants.n", "0x3cd", "the curve's `n`"),
    ("curve.name", "p256", "`curve` is toy"),
    ("curves", ["p256"], "`curves`"),
    ("field.modulus", "0x3fd", "`field`"),
    ("parameters.rounds", "3", "`rounds` is 2"),
    ("source", None, "no `source`"),
    ("entries", lambda entries: entries * 2, "same name"),
    ("entries.0.status.codes", {"ok": 0, "rejected": 1, "alarm": 2}, "`rejected` is 0"),
    ("entries.0.status.codes", lambda codes: codes | {"busy": 3}, "only 3"),
    ("entries.0.status.place.slot", "A33", "and not A33"),
    ("entries.0.clobbers", lambda names: [*names, "C1"], "no place"),
    ("entries.0.inputs.0.secret", False, "secret only in the source"),
    ("entries.0.inputs.1.secret", True, "secret only in the manifest"),
    ("entries.0.inputs.0.random", True, "random"),
    ("entries.0.inputs.0.bits", 5, "another type"),
    ("entries.0.inputs.1.bits", 9, "`bits`"),
    ("entries.0.inputs.1.default", "0x8", "another default"),
    ("entries.0.outputs.0.name", "q", "has the port"),
]


@pytest.mark.parametrize(("key", "change", "reason"), sampled(EDITS, slice(None, None, 3)))
def test_an_edited_key(copy, key, change, reason):
    edit(folder := copy("microecc"), key, change)
    assert reason in failure(folder).reason


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("entries.0.inputs.0.secret", lambda secret: not secret),
        ("entries.0.inputs.0.bits", 3),
        ("entries.0.outputs.0.encoding", "plain"),
        ("entries.0.address", 1),
    ],
)
def test_assembly_is_held_to_its_own_declarations(copy, key, change):
    edit(folder := copy("assembly", keeps_assembly=True), key, change)
    assert "in program.asm" in failure(folder).reason


def test_an_edited_default_in_data_memory(copy):
    folder = copy("coprocessor")
    register = api.load(folder)._image.entries[0].inputs[1].location.address
    lines = (folder / "data.mem").read_text().splitlines()
    first = next(n for n, line in enumerate(lines) if not line.startswith(("/", "@")))
    assert int(lines[first + register], 16) == 7
    lines[first + register] = lines[first + register][:-1] + "6"
    (folder / "data.mem").write_text("\n".join(lines))
    assert "holds 0x6, and the default of `x` is 0x7" in failure(folder).reason


def bit_flips(image):
    """Flips each bit of the last words in turn, where the wiping is."""
    for address in sorted(image.program.written, reverse=True):
        for name in image.target.programs:
            for bit in range(8):
                image.memories[name].words[address] ^= 1 << bit
                yield
                image.memories[name].words[address] ^= 1 << bit


@pytest.mark.parametrize("leaky", sampled(["", "leaky"], [""]))
def test_a_rom_that_overwrites_a_kept_input(write, tmp_path, brief_self_check, leaky):
    """Where the time varies, the manifest calls every register clobbered, but a default stays."""
    target, curve, overrides = MACHINES["coprocessor"]
    overrides = overrides | {"datapath.registers": 11}  # so that x is one bit from a wiped register
    source = write("f.uc", SOURCE.replace("if k", f"{leaky} if k"))
    rom = api.build(source, target, curve=curve, level=1, overrides=overrides)
    assert rom.verify().manifest is True
    rom.save(folder := tmp_path / "rom")
    stated = (folder / "manifest.json").read_bytes()

    image, job = rom._image, {"k": 2, "x": 7, "y": 9}
    x, outputs = image.entries[0].inputs[1].location, rom.run(job).outputs
    for _ in bit_flips(image):
        core = core_for(image)
        if core.run(image.entries[0], job, 10_000).outputs == outputs and core.peek(x) != 7:
            break
    else:
        pytest.fail("no flipped bit overwrites x")
    rom.save(folder)
    (folder / "manifest.json").write_bytes(stated)
    assert f"overwrites the input `x` in r{x.address}" in failure(folder).reason


def test_cycles_that_another_entry_can_change_are_not_passed(write):
    text = """
        .curve p256
        .data A0, 0
        .entry test
        CEQ A0, #0
        JT done
        MUL B0, #2, #2
        done: END
        .entry set
        MOV A0, #1
        END"""
    rom = api.asm(write("f.asm", text), "microecc16")
    stated = rom.entries["test"]
    rom.run(entry="set")
    assert stated is not None and rom.run(entry="test").cycles != stated
    assert not rom.verify().manifest
