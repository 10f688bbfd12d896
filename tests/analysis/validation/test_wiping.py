"""The check `wiped`. Each witness is run on the simulator, whose memory is then read."""

import json
import re
import shutil

import pytest
from support import BINARY_TOY, ROOT, TOY, TOY_FIELD, sampled
from ucurve import api
from ucurve.simulator import core_for

SOURCE = """
%s program f(secret k: scalar[4], x: field) -> (r: field) {
    %s
    r, s = 1, x
    for bit in k {
        cswap(bit, r, s)
        r, s = r^2 + 0x5, r * s - x
        cswap(bit, r, s)
    }
    %s
}"""
EXITS = "reject if x == 0", "check x != 1"
MACHINES = {
    "microecc": ("dualfield", TOY, {}, EXITS),
    "coprocessor": ("picoblaze-d82", BINARY_TOY, TOY_FIELD | {"datapath.digit": 4}, EXITS),
    "kummer": ("kummer-a2-w68", "gaudry_schost", {"key.bits": 4}, ("", "")),
    "clusters": ("kummer-a4-w68", "gaudry_schost", {"key.bits": 4}, ("", "")),
}


def wiping_verdict(result):
    return next(verdict for verdict in result.verdicts if verdict.check == "wiped")


def memory_after(rom, *jobs):
    """The status, and all the places but the results."""
    image = rom._image
    core, entry = core_for(image), image.entries[0]
    status = [core.run(entry, job, 100_000).status for job in jobs][-1]
    results = [port.location for port in entry.outputs if status == "ok"]
    return status, [core.peek(at) or 0 for at in image.target.usable_slots() if at not in results]


def assert_shows_a_secret(rom, verdict):
    one, other = verdict.witness
    assert {**one, "k": 0} == {**other, "k": 0}
    (status, memory), (same_status, other_memory) = memory_after(rom, one), memory_after(rom, other)
    assert status == same_status and memory != other_memory
    assert f"`{status}`" in verdict.reason


@pytest.fixture
def build(write, brief_self_check):
    def build(name, declared="", **options):
        target, curve, overrides, exits = MACHINES[name]
        path = write("f.uc", SOURCE % (declared, *exits))
        return api.build(path, target, curve=curve, level=1, overrides=overrides, **options)

    return build


@pytest.mark.parametrize("name", MACHINES)
def test_a_compiled_program_is_proved_to_wipe(build, name):
    result = build(name).verify()
    assert result.wiped is True and result.passed


@pytest.mark.parametrize("name", sampled(["microecc", "coprocessor", "kummer"], ["coprocessor"]))
def test_a_residue_fails_only_an_entry_that_claims_to_wipe(build, tmp_path, name):
    build(name, wipe=False).save(tmp_path / "rom")
    rom = api.load(tmp_path / "rom")
    result = rom.verify()
    assert result.wiped is False and result.passed
    assert_shows_a_secret(rom, wiping_verdict(result))

    path = tmp_path / "rom" / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["entries"][0]["wipes"] = True
    path.write_text(json.dumps(manifest))
    result = api.load(tmp_path / "rom").verify()
    assert result.wiped is False and not result.passed


@pytest.mark.thorough
def test_the_first_releases_ladder_leaves_its_key_when_it_rejects(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "release" / "0.1.0" / "coprocessor", tmp_path / "rom")
    rom = api.load(folder)
    verdict = wiping_verdict(rom.verify())
    assert verdict.holds is False and not verdict.fails and "`rejected`" in verdict.reason
    assert_shows_a_secret(rom, verdict)


def test_the_source_may_make_the_claim(build, tmp_path):
    build("microecc", wipe=False).save(tmp_path / "rom")
    path = tmp_path / "rom" / "sources" / "f.uc"
    path.write_text(path.read_text().replace("program", "wiping program"))
    result = api.load(tmp_path / "rom").verify()
    assert (result.equivalent, result.wiped, result.passed) == (True, False, False)


@pytest.mark.thorough
def test_the_scratch_space_must_be_cleared_in_both_banks(build, tmp_path):
    build("microecc", "wiping").save(tmp_path / "rom")
    path = tmp_path / "rom" / "program.asm"
    text = path.read_text()
    products = re.findall(r"^ +MUL .*= 0.*\n", text, re.M)
    assert len(products) == 2
    for product in products:
        path.write_text(text.replace(product, product.replace("MUL", "SUB")))
        result = api.asm(path, "dualfield").verify()
        assert result.equivalent and result.wiped is False and not result.passed
        assert "scratch space" in wiping_verdict(result).reason


HEAD = """
.curve p256
.input  k, A0, scalar[8], secret
.input  x, A1
.output r, B0
.status A2
.data   A3, 0
        MOV  A2, #OK
"""
CLEAR = "MOV A0, A3"
REJECT = "CEQ x, #0\nJF on\nMOV A2, #REJECTED\n{}\nEND\non: MOV r, k\n" + CLEAR
ASSEMBLY = {
    "cleared": (f"MOV r, k\n{CLEAR}", True),
    "a public value": (f"MOV r, k\nADD B1, x, x\n{CLEAR}", True),
    "a public choice": (
        f"MOV r, k\n{CLEAR}\nMOV B1, #1\nCEQ x, #7\nJT on\nMOV B1, #2\non:",
        True,
    ),
    "the key": ("MOV r, k", False),
    "a secret choice of constants": (
        f"MOV r, k\nMOV B1, #1\nBIT k, #3\nJT on\nMOV B1, #2\non: {CLEAR}",
        False,
    ),
    "a secret choice of ends": (
        f"MOV r, k\nBIT k, #3\nJT on\nMOV B1, #1\n{CLEAR}\nEND\non: MOV B1, #2\n{CLEAR}",
        False,
    ),
    "a write on one arm": (f"MOV r, k\nBIT k, #3\nJT on\nMOV B1, #2\non: {CLEAR}", False),
    "one key": (f"MOV r, k\nCEQ k, #201\nJT on\n{CLEAR}\non:", False),
    "a count of rounds": (
        "MOV r, k\nMOV B1, #0\n"
        "again: CEQ k, #0\nJT on\nSUB k, k, #1\nADD B1, B1, #1\nJMP again\non:",
        False,
    ),
    "every exit": (REJECT.format(f"{CLEAR}\nMOV r, A3"), True),
    "the key when it rejects": (REJECT.format(f"MOV r, k\n{CLEAR}"), False),
}


@pytest.fixture
def assemble(write):
    return lambda body: api.asm(write("f.asm", f"{HEAD}{body}\nEND\n"), "microecc16")


@pytest.mark.parametrize("name", ASSEMBLY)
def test_assembly(assemble, name):
    body, expected = ASSEMBLY[name]
    rom = assemble(body)
    verdict = wiping_verdict(rom.verify())
    assert verdict.holds is expected and not verdict.fails
    if not expected:
        assert_shows_a_secret(rom, verdict)


def test_a_rejected_job_must_clear_the_result_of_the_job_before(assemble):
    rom = assemble(REJECT.format(CLEAR))
    verdict = wiping_verdict(rom.verify())
    assert verdict.holds is False and "the job before it shows in B0 (`r`)" in verdict.reason
    earlier, job = verdict.witness
    assert memory_after(rom, earlier, job) != memory_after(rom, job)


@pytest.mark.parametrize(
    "body",
    [
        f"MOV r, k\nMOV A2, k\n{CLEAR}",
        f"MOV r, k\nOUT k\n{CLEAR}",
        f"MOV r, k\nBIT k, #0\nJF on\nRET\non: {CLEAR}",
        # Only a square root of 5 would show this one.
        f"MOV r, k\nMUL B1, x, x\nCEQ B1, #5\nJT on\n{CLEAR}\non: MUL B1, A3, A3",
    ],
)
def test_what_no_job_shows_is_not_passed(assemble, body):
    assert not assemble(body).verify().wiped


def test_an_entry_without_secrets_may_copy_anothers(write):
    text = """
        .curve p256
        .entry load
        .input k, A0, scalar[256], secret
        END
        .entry copy
        MOV B0, A0
        END
        .entry other
        MOV B1, #1
        END"""
    verdicts = api.asm(write("f.asm", text), "microecc16").verify().verdicts
    assert [v.holds for v in verdicts if v.check == "wiped"] == [False, None, True]


def test_an_edited_assembly_still_claims_to_wipe(write, tmp_path):
    source, folder = write("f.uc", SOURCE % ("", "", "")), tmp_path / "rom"
    api.build(source, "dualfield", curve=TOY, level=1).save(folder)
    assembly = folder / "program.asm"
    assembly.write_text(assembly.read_text().replace("\nwipe:", "\nwipe:   END\n"))
    verdict = wiping_verdict(api.asm(assembly, folder).verify())
    assert (verdict.holds, verdict.fails) == (False, True)
