"""The description of Caliptra's engine, against runs that were recorded on its makers' RTL."""

import json
from pathlib import Path

import pytest
from ucurve import api
from ucurve.isa import load_target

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
