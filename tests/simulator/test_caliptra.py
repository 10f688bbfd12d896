"""The description of Caliptra's engine, against runs that were recorded on its makers' RTL."""

import json
from pathlib import Path

import pytest
from ucurve import api
from ucurve.isa import load_target
from ucurve.simulator import follower_for, probe_for

RUNS = json.loads((Path(__file__).parent / "recorded/caliptra.json").read_text())["cases"]
TARGET = load_target("caliptra")
COMMANDS = {command.code: name for name, command in TARGET.commands.items()}
P, R = TARGET.modulus, 2**432


@pytest.fixture
def assembled(tmp_path):
    def assemble(text):
        (path := tmp_path / "test.asm").write_text(text)
        return api.asm(path, "caliptra")

    return assemble


def registers(state, others):
    return {f"r{n}": int(state["regs"].get(str(n), f"{others[f'r{n}']:x}"), 16) for n in range(64)}


def as_assembly(run):
    """Every register is an input and an output."""
    lines = [f".entry {COMMANDS[run['initial']['command']]}", '.input "key", key, scalar[576]']
    for n in range(64):
        lines += [f'.input "r{n}", R{n}, scalar[384]', f'.output "r{n}", R{n}, scalar[384]']
    for address, word in (run["words"] or {"2": "0"}).items():
        lines += [f".org {address}", f".word 0x{word}"]
    return "\n".join(lines)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["name"])
def test_a_recorded_run(run, assembled):
    before = registers(run["initial"], {f"r{n}": 0 for n in range(64)})
    job = before | {"key": int(run["initial"].get("key", "0"), 16)}
    rom = assembled(as_assembly(run))
    result = rom.run(job)
    assert (result.status, result.cycles) == ("ok", run["cycles"])
    assert result.outputs == registers(run["final"], before)
    assert rom.cycles == run["cycles"]


def test_all_forty_two_are_there():
    kinds = [run["name"].partition(":")[0] for run in RUNS]
    assert (kinds.count("plain"), kinds.count("timing")) == (26, 16)


def check_key(*lines):
    return "\n".join([".routine curve_equation", *lines])


def product_stored_after(cycles):
    """A sum's stall keeps the product's word from stalling, and idle words fill its time."""
    idle = ["ADD R0, R0", "NOP"] * ((cycles - 1) // 4) + ["NOP"] * ((cycles - 1) % 4)
    return check_key("ADD R0, R0", "MUL R16, R17", *idle, "STP R57")


def run_check(rom):
    return rom.run({"x": 3, "y": R % P}, entry="check_key")


def test_a_product_is_stored_in_its_29th_cycle(assembled):
    rom = assembled(product_stored_after(29))
    assert run_check(rom).outputs == {"excess": 3}


@pytest.mark.parametrize(
    ("cycles", "address", "complaint"),
    [(26, 2342, "3 cycles too early"), (28, 2344, "1 cycle too early"), (30, 2344, "too late")],
)
def test_a_product_in_another_cycle_is_an_error_that_names_the_word(
    assembled, cycles, address, complaint
):
    rom = assembled(product_stored_after(cycles))
    result = run_check(rom)
    assert (result.status, result.address) == ("error", address)
    assert f"address {address}" in result.error and complaint in result.error
    assert complaint in "".join(rom.warnings)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (check_key(*["MUL R0, R0 || subtract = 1"] * 2), "hangs"),
        (".org 2348\nADD R0, R0", "ends with a word that stalls"),
        (".org 18\nMUL R0, R0 || subtract = 1", "`neutral_point` ends with a mixed word"),
        (".org 184\nADD R0, R0", "`ladder_step` ends with a word that stalls"),
    ],
)
def test_words_that_upset_the_controller(assembled, text, complaint):
    assert complaint in "".join(assembled(text).warnings)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (".org 1\nSTS R9", "word 1 must be 0"),
        (check_key("STS R3 || ADD R4, R5"), "another value in the field `a`"),
        (check_key(*["NOP"] * 23), "`curve_equation` is too long"),
        (".entry multiply\nNOP", "no command `multiply`"),
    ],
)
def test_what_the_assembler_refuses(assembled, text, complaint):
    with pytest.raises(api.UserError, match=complaint):
        assembled(text)


def test_a_sum_that_carries_and_is_large_is_not_reduced(assembled):
    rom, top = assembled(check_key("ADD R16, R17", "STS R57")), 2**384 - 1
    assert rom.run({"x": top, "y": top}, entry="check_key").outputs == {"excess": top - 1}
    assert rom.run({"x": top, "y": 1}, entry="check_key").outputs == {"excess": -P % 2**384}


@pytest.mark.parametrize("run", [r for r in RUNS if "8-15" in r["name"]], ids=lambda r: r["name"])
def test_a_follower_and_a_probe_step_to_the_same_end(run, assembled):
    before = registers(run["initial"], {f"r{n}": 0 for n in range(64)})
    job = before | {"key": int(run["initial"]["key"], 16)}
    image = assembled(as_assembly(run))._image
    follower, probe, (entry,) = follower_for(image), probe_for(image), image.entries
    followed = follower.run(entry, job, 10**6, [])
    probe.load_job(entry, job)
    probe.run_until(1_000)
    saved = probe.checkpoint()
    probe.run_until(5_000)
    probe.restore(saved)
    for _ in range(400):
        probe.step()
    probe.run_until(10**6)
    expected = registers(run["final"], before)
    assert {f"r{n}": follower.peek(f"R{n}") for n in range(64)} == expected
    assert (followed.cycles, probe.cycle) == (run["cycles"], run["cycles"])
    assert probe.result().outputs == expected


@pytest.mark.parametrize("run", RUNS[-4:], ids=lambda run: run["name"])
def test_any_bundle_disassembles_to_its_word(run, assembled):
    rom = assembled(as_assembly(run))
    text = rom._contents.disassembly.assembly()
    assert ".word" not in text
    assert assembled(text)._image.digest == rom._image.digest
