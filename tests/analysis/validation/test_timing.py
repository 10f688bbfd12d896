"""Constant time of hand-written assembly. Each witness is run on the simulator."""

import pytest
from support import BINARY_TOY, TOY, TOY_FIELD, sampled
from ucurve import api
from ucurve.analysis.validation.machine import items_of
from ucurve.analysis.validation.runs import ends_of, machine_for

HEAD = """
.curve p256
.input  k, A, scalar[256], secret
.input  x, A
.input  j, A, scalar[4]
.output r, B
.var    B, t, i
.var    A, status
.status status
        MOV  r, x
        MOV  status, #OK
"""
BRANCH = "BIT {0}, #200\nJT set\n{1}\nJMP done\nset: {2}\nJMP done\ndone:"
PROGRAMS = {
    "straight": ("MUL r, x, x", (True, True, True)),
    "balanced": (BRANCH.format("k", "ADD r, x, x", "ADD t, x, x"), (True, True, False)),
    "other opcode": (BRANCH.format("k", "ADD r, x, x", "SUB r, x, x"), (True, False, False)),
    "unbalanced": (BRANCH.format("k", "ADD r, x, x", "MUL r, x, x"), (False, False, False)),
    "public": (BRANCH.format("x", "ADD r, x, x", "MUL r, x, x"), (True, True, True)),
    "made up for": (
        "BIT k, #3\nJT on\nMUL r, x, x\non: JF done\nMUL t, x, x\ndone:",
        (True, False, False),
    ),
    "one key": ("CEQ k, #123456789\nJT done\nMUL r, x, x\ndone:", (False, False, False)),
    "rejecting": (
        "CGT k, #n\nJF done\nMOV status, #REJECTED\nEND\ndone: MUL r, x, x",
        (True, True, True),
    ),
    "public loop": (
        "again: CEQ j, #0\nJT done\nSUB j, j, #1\nMUL r, x, x\nJMP again\ndone:",
        (True, True, True),
    ),
    "leading zeros": (
        "MOV i, #256\nagain: SUB i, i, #1\nBIT k, i\nJT done\nCEQ i, #0\nJF again\ndone:",
        (False, False, False),
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_three_verdicts(write, name):
    body, expected = PROGRAMS[name]
    rom = api.asm(write("f.asm", f"{HEAD}{body}\nEND\n"), "microecc16")
    result = rom.verify()
    assert (result.constant_cycles, result.constant_opcodes, result.constant_addresses) == expected
    assert result.equivalent is None and result.passed is expected[0]
    if not expected[0]:
        one, other = result.verdicts[2].witness
        assert {**one, "k": 0} == {**other, "k": 0}
        assert rom.run(one).cycles != rom.run(other).cycles
        assert result.verdicts[2].line.split()[-2] in ("JT", "JF")


def test_a_leak_that_no_input_was_found_for_is_undecided(write):
    body = "MUL t, x, x\nMUL t, t, k\nMUL t, t, k\nCEQ t, #5\nJT done\nMUL r, x, x\ndone:"
    result = api.asm(write("f.asm", f"{HEAD}{body}\nEND\n"), "microecc16").verify()
    assert result.constant_cycles is None and not result.passed


def test_a_secret_that_reaches_a_branch_only_in_later_rounds_is_seen(write):
    body = """
        MOV  t, #0
        MOV  i, #0
        MOV  B30, #0
    again:
        CEQ  t, #0
        JT   on
        MUL  r, x, x
    on: ADD  t, i, #0
        ADD  i, B30, #0
        ADD  B30, k, #0
        CEQ  j, #0
        SUB  j, j, #1
        JF   again"""
    assert (
        not api.asm(write("f.asm", f"{HEAD}{body}\nEND\n"), "microecc16").verify().constant_cycles
    )


@pytest.mark.parametrize(
    ("target", "curve", "overrides"),
    [("dualfield", TOY, {}), ("picoblaze-d82", BINARY_TOY, TOY_FIELD | {"datapath.digit": 4})],
)
@pytest.mark.parametrize("word", ["", "leaky"])
def test_a_compiled_branch_is_constant_unless_it_is_leaky(write, target, curve, overrides, word):
    text = f"""program f(secret k: scalar[8], x: field) -> (r: field) {{
        r = x
        for bit in k {{ {word} if bit {{ r = r * x * r + 1 }} }}
    }}"""
    result = api.build(
        write("f.uc", text), target, curve=curve, level=1, overrides=overrides
    ).verify()
    assert result.equivalent
    assert result.constant_cycles is result.constant_opcodes is result.passed is (not word)


@pytest.mark.parametrize("controllers", [1, 2])
def test_delay_loops_that_are_skipped_still_count(
    write, monkeypatch, brief_self_check, controllers
):
    text = "program f(secret k: bit, x: field) -> (r: field) { r = x; leaky if k { r = x^7 } }"
    overrides = {"controller.count": controllers}
    rom = api.build(write("f.uc", text), "picoblaze-d1", curve="k163", level=1, overrides=overrides)
    machine, job = machine_for(rom._image), {"k": 1, "x": 0x1234}
    (end,) = ends_of(machine, rom._image.entries[0], job)
    assert machine.skipped_steps > 100 and end.cycles == rom.run(job).cycles
    result = rom.verify()
    assert (result.equivalent, result.constant_cycles) == (True, False)
    monkeypatch.setattr("ucurve.analysis.validation.picoblaze.delays.Delays.skip", lambda _: False)
    (stepped,) = ends_of(machine_for(rom._image), rom._image.entries[0], job)
    assert stepped.cells == end.cells
    assert items_of(stepped.opcodes) == items_of(end.opcodes)
    assert items_of(stepped.addresses) == items_of(end.addresses)


UNSHOWN = {
    "a spin": f"{HEAD}BIT k, #0\nspin: JT spin\nEND\n",
    "a key from another entry": """
        .curve p256
        .entry load
        .input k, A0, scalar[256], secret
        END
        .entry sign
        .output r, B0
        SUB B0, #0, #0
        BIT A0, #0
        JT done
        MUL B0, #2, #2
        done: END""",
    "an input that is the modulus": """
        .curve p256
        .input modulus, A46, scalar[256], secret
        MUL B0, #2, #2
        END""",
    "a value beyond its type": """
        .curve p256
        .input k, A0, scalar[8], secret, checked
        CGT A0, #255
        JF done
        MUL B0, #2, #2
        done: END""",
}


@pytest.mark.parametrize("name", sampled(UNSHOWN, slice(1, None)))
def test_what_escapes_the_analysis_is_not_passed(write, name):
    assert not api.asm(write("f.asm", UNSHOWN[name]), "microecc16").verify().constant_cycles
