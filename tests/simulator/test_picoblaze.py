"""Both controllers against Xilinx's descriptions, written out here a second time."""

import json
from random import Random

import pytest
from support import ROOT
from ucurve import api
from ucurve.simulator import core_for

BOTH = pytest.mark.parametrize("target", ["kcpsm3", "kcpsm6"])


class Recorder(api.Peripheral):
    def __init__(self, interrupt_at=None, holds=0):
        self.interrupt_at, self.holds, self.events = interrupt_at, holds, []

    def read(self, port, cycle):
        self.events.append(("read", port, cycle))
        return port ^ 0xFF

    def write(self, port, value, cycle):
        self.events.append(("write", port, value, cycle))

    def write_constant(self, port, value, cycle):
        self.events.append(("constant", port, value, cycle))

    def acknowledge(self, cycle):
        self.events.append(("acknowledge", cycle))
        self.holds -= 1
        if self.holds < 0:
            self.interrupt_at = None


@pytest.fixture
def assemble(write):
    def assemble(code, target="kcpsm6", peripheral=None, **overrides):
        settings = {f"controller.{key}": value for key, value in overrides.items()}
        rom = api.asm(write("t.psm", code.replace(" / ", "\n")), target, overrides=settings)
        rom.attach(peripheral)
        return rom

    return assemble


def reference(name, a, b, z, c, is_kcpsm6):
    """The register, Z and C after an instruction."""
    left = {"SLA": c, "RL": a // 128, "SLX": a % 2, "SL0": 0, "SL1": 1}
    right = {"SRA": c, "SRX": a // 128, "RR": a % 2, "SR0": 0, "SR1": 1}
    odd = f"{a & b:b}".count("1") % 2
    r, carry = {
        "AND": (a & b, 0),
        "OR": (a | b, 0),
        "XOR": (a ^ b, 0),
        "ADD": (a + b, a + b > 255),
        "ADDCY": (a + b + c, a + b + c > 255),
        **dict.fromkeys(["SUB", "COMPARE"], (a - b, a < b)),
        **dict.fromkeys(["SUBCY", "COMPARECY"], (a - b - c, a < b + c)),
        "TEST": (a & b, odd),
        "TESTCY": (a & b, odd != c),
        **{shift: (2 * a + bit, a // 128) for shift, bit in left.items()},
        **{shift: (a // 2 + 128 * bit, a % 2) for shift, bit in right.items()},
    }[name]
    zero = r % 256 == 0 and (z or not (is_kcpsm6 and name.endswith("CY")))
    return a if name.startswith(("TEST", "COMPARE")) else r % 256, bool(zero), bool(carry)


SHIFTS = ["SLA", "RL", "SLX", "SL0", "SL1", "SRA", "SRX", "RR", "SR0", "SR1"]
ARITHMETIC = ["AND", "OR", "XOR", "ADD", "ADDCY", "SUB", "SUBCY", "COMPARE", "TEST"]
FLAG_SETTERS = {
    (False, False): (1, 0),
    (True, False): (0, 0),
    (False, True): (2, 255),
    (True, True): (1, 255),
}
"""Two bytes whose sum leaves Z and C so."""


def names_of(target):
    only_on_kcpsm6 = ["TESTCY", "COMPARECY"] if target == "kcpsm6" else []
    return SHIFTS + ARITHMETIC + only_on_kcpsm6


@BOTH
def test_the_flags_of_every_opcode(assemble, target):
    load = " / ".join(f"INPUT s{n}, 0{n}" for n in range(4)) + " / ADD s2, s3"
    values = [0, 1, 0x55, 0x7F, 0x80, 0xFE, 0xFF]
    for name in names_of(target):
        for second in [""] if name in SHIFTS else [", s1", ", 7F"]:
            rom = assemble(f"{load} / {name} s0{second} / end: JUMP end", target)
            for a, b in ((a, b) for a in values for b in (values if second == ", s1" else [0x7F])):
                for (z, c), (x, y) in FLAG_SETTERS.items():
                    state = rom.run({"in_00": a, "in_01": b, "in_02": x, "in_03": y}).controller
                    expected = reference(name, a, b, z, c, target == "kcpsm6")
                    assert (state.registers[0], state.zero, state.carry) == expected, (
                        name,
                        a,
                        b,
                        z,
                        c,
                    )


@BOTH
@pytest.mark.parametrize("seed", range(4))
def test_long_runs_of_generated_code(assemble, target, seed):
    random, lines = Random(seed), []
    registers, scratchpad, z, c, skips = [0] * 4, [0] * 64, False, False, 0
    for number in range(400):
        name = random.choice([*names_of(target), "LOAD", "LOAD", "STORE", "FETCH", "JUMP"])
        x, y, byte = random.randrange(4), random.randrange(4), random.randrange(256)
        second, b = random.choice([(f"s{y}", registers[y]), (f"{byte:02X}", byte)])
        if name == "JUMP":
            condition, holds = random.choice([("Z", z), ("NZ", not z), ("C", c), ("NC", not c)])
            lines += [f"JUMP {condition}, over{number}", f"LOAD s{x}, s{y}", f"over{number}:"]
            registers[x], skips = registers[x if holds else y], skips + holds
        elif name in ("STORE", "FETCH"):
            lines.append(f"{name} s{x}, (s{y})")
            cell = registers[y] % 64
            registers[x] = scratchpad[cell] = registers[x] if name == "STORE" else scratchpad[cell]
        else:
            lines.append(f"{name} s{x}" if name in SHIFTS else f"{name} s{x}, {second}")
            is_kcpsm6 = target == "kcpsm6"
            after = (
                (b, z, c) if name == "LOAD" else reference(name, registers[x], b, z, c, is_kcpsm6)
            )
            registers[x], z, c = after
    rom = assemble("\n".join([*lines, "end: JUMP end"]), target)
    result = rom.run()
    state = result.controller
    assert (list(state.registers[:4]), state.zero, state.carry) == (registers, z, c)
    assert (list(state.scratchpad), result.cycles) == (scratchpad, 2 * (rom.words - skips))


def test_strobes_come_in_the_second_clock(assemble):
    code = "INPUT s0, 0F / OUTPUT s0, (s0) / OUTPUTK 5A, 3 / INPUT s1, (s0) / end: JUMP end"
    result = assemble(code, peripheral=(hardware := Recorder())).run()
    assert hardware.events == [
        ("read", 0x0F, 1),
        ("write", 0xF0, 0xF0, 3),
        ("constant", 3, 0x5A, 5),
        ("read", 0xF0, 7),
    ]
    assert (result.outputs, result.cycles) == ({"out_F0": 0xF0, "outk_3": 0x5A}, 10)


def test_banks_hwbuild_and_computed_jumps(assemble):
    code = """LOAD s0, 11 / STAR s1, s0 / STAR s2, 22 / REGBANK B / HWBUILD s3 / STORE s1, 85
        LOAD s4, F0 / LOAD s5, table'lower / CALL@ (s4, s5)
        LOAD s5, end'lower / end: JUMP@ (s4, s5)
        table: LOAD&RETURN s6, 66"""
    state = assemble(code, hwbuild=0x42, scratchpad=128).run().controller
    assert [bank[:7].hex() for bank in state.banks] == ["11000000000000", "00112242f00a66"]
    assert (state.bank, state.carry, state.scratchpad[5], state.address) == (1, True, 0x11, 10)


@pytest.mark.parametrize(("target", "s0", "cycles"), [("kcpsm3", 0, 1024), ("kcpsm6", 7, 4096)])
def test_the_counter_wraps_through_the_filler(assemble, target, s0, cycles):
    result = assemble("COMPARE s1, 01 / end: JUMP Z, end / LOAD s1, 01 / LOAD s0, 07", target).run()
    assert (result.controller.registers[0], result.cycles) == (s0, 2 * (cycles + 2))


@pytest.mark.parametrize(("target", "levels"), [("kcpsm3", 31), ("kcpsm6", 30)])
def test_the_stack(assemble, target, levels):
    rom = assemble(
        "INPUT s0, 00 / CALL down / end: JUMP end / down: SUB s0, 01 / CALL NZ, down / RETURN",
        target,
    )
    assert rom.run({"in_00": levels}).cycles == 2 * (3 + 3 * levels)
    result = rom.run({"in_00": levels + 1})
    assert (result.status, result.address) == ("error", 4)
    assert "stack overflow" in result.error
    assert "stack underflow" in assemble("RETURN NZ", target).run().error


HANDLER = "isr: OUTPUT s0, 01 / {} / RETURNI ENABLE / ADDRESS 3FF / JUMP isr"
COUNTER = "ENABLE INTERRUPT / " + "ADD s0, 01 / " * 9 + "end: JUMP end / " + HANDLER.format("")


@BOTH
@pytest.mark.parametrize("raised", [0, 1, 2, 3, 8, 9, 20, 21, 500, 501])
def test_an_interrupt_is_sampled_in_the_first_clock(assemble, target, raised):
    result = assemble(COUNTER, target, hardware := Recorder(raised)).run()
    sampler = (raised + 1) // 2  # the instruction that sees it
    slot = 2 * sampler + 2
    assert hardware.events == [("acknowledge", slot + 1), ("write", 1, min(sampler, 9), slot + 5)]
    assert (result.controller.registers[0], result.cycles) == (
        9,
        slot + 8 + 2 * max(1, 10 - sampler),
    )


@BOTH
def test_a_level_that_stays_high_lets_nothing_else_run(assemble, target):
    assemble(COUNTER, target, hardware := Recorder(4, holds=2)).run()
    assert [event[2] for event in hardware.events if event[0] == "write"] == [2, 2, 2]


def test_a_disabled_interrupt_waits(assemble):
    code = "DISABLE INTERRUPT / LOAD s0, 05 / ENABLE INTERRUPT / LOAD s0, 06 / end: JUMP end / "
    assemble(code + HANDLER.format(""), peripheral=(hardware := Recorder(0))).run()
    assert hardware.events == [("acknowledge", 7), ("write", 1, 5, 11)]


def test_a_write_may_raise_the_interrupt(assemble):
    class Doorbell(Recorder):
        def write(self, port, value, cycle):
            super().write(port, value, cycle)
            self.interrupt_at = cycle + 1 if port == 2 else self.interrupt_at

    assemble(
        COUNTER.replace("ADD s0, 01", "OUTPUT s0, 02", 1), peripheral=(bell := Doorbell())
    ).run()
    assert bell.events[1:] == [("acknowledge", 7), ("write", 1, 1, 11)]


@pytest.mark.parametrize(("target", "seen"), [("kcpsm3", 1), ("kcpsm6", 0)])
def test_only_kcpsm3_shows_the_flags_of_an_abandoned_instruction(assemble, target, seen):
    code = "ENABLE INTERRUPT / LOAD s0, FF / ADDCY s0, 01 / end: JUMP end / "
    code += HANDLER.format("ADDCY s1, 00 / COMPARE s1, 80")
    state = assemble(code, target, Recorder(2)).run().controller
    assert (state.registers[:2], state.zero, state.carry) == (
        bytes([0, seen]),
        target == "kcpsm3",
        True,
    )


@pytest.mark.parametrize(("raised", "seen"), [(4, 0xAA), (6, 0xBB), (8, 0xBB)])
def test_an_abandoned_regbank_still_switches_the_bank(assemble, raised, seen):
    code = """LOAD s0, AA / STAR s0, BB / ENABLE INTERRUPT / LOAD s1, s1 / REGBANK B
        stay: JUMP stay / isr: OUTPUT s0, 20 / RETURNI DISABLE / ADDRESS 3FF / JUMP isr"""
    result = assemble(code, peripheral=Recorder(raised)).run()
    assert (result.outputs, result.controller.bank) == ({"out_20": seen}, 1)


def test_the_stack_keeps_the_bank_from_before_an_abandoned_regbank(assemble):
    code = "ENABLE INTERRUPT / REGBANK B / stay: JUMP stay / ADDRESS 3FF / RETURNI DISABLE"
    image = assemble(code)._image
    states = []
    for limit in (4, 6):  # on entering the handler, and on leaving it
        core = core_for(image)
        core.peripheral = Recorder(0)
        states.append(core.run(image.entries[0], {}, limit).controller)
    assert [(state.address, state.bank) for state in states] == [(0x3FF, 1), (1, 0)]


@pytest.mark.parametrize("line", ["STAR s0, 55", "LOAD s0, 55", "STORE s1, 00", "HWBUILD s0"])
def test_other_abandoned_instructions_do_nothing_on_kcpsm6(assemble, line):
    code = f"LOAD s1, 07 / ENABLE INTERRUPT / {line} / ADDRESS 3FF / stay: JUMP stay"
    state = assemble(code, peripheral=Recorder(0), hwbuild=1).run().controller
    assert [bank[0] for bank in state.banks] == [0, 0]
    assert (state.scratchpad[0], state.carry, state.bank) == (0, False, 0)


def test_a_write_is_too_late_to_take_the_interrupt_back(assemble):
    class Clearing(Recorder):
        def write(self, port, value, cycle):
            self.interrupt_at = None

    code = "ENABLE INTERRUPT / OUTPUT s0, 00 / end: JUMP end / ADDRESS 3FF / RETURNI DISABLE"
    assert assemble(code, peripheral=(hardware := Clearing(2))).run().cycles == 10
    assert hardware.events == [("acknowledge", 5)]


def test_returni_restores_the_bank(assemble):
    code = """ENABLE INTERRUPT / LOAD s0, 01 / end: JUMP end
        isr: REGBANK B / LOAD s0, 02 / RETURNI DISABLE"""
    state = assemble(code, peripheral=Recorder(0), interrupt_vector=3).run().controller
    assert (state.bank, state.banks[0][0], state.banks[1][0], state.interrupts_enabled) == (
        0,
        1,
        2,
        False,
    )


def test_a_reset_keeps_the_registers(assemble):
    rom = assemble("ADDCY s0, FF / REGBANK B / end: JUMP end")
    assert [rom.run().controller.banks[0][0] for _ in range(3)] == [0xFF, 0xFE, 0xFD]


@pytest.mark.parametrize(
    ("code", "address", "message"),
    [("RL s0 / INST 14001", 1, "illegal word 14001"), ("a_: RL s0 / JUMP a_", 0, "limit of 1,001")],
)
def test_errors(assemble, code, address, message):
    result = assemble(code).run(max_cycles=1001)
    assert (result.status, result.address) == ("error", address)
    assert message in result.error


def test_the_command_feeds_ports_and_prints_writes(ucurve, write):
    ucurve("asm", ROOT / "examples/hello.psm", "-t", "kcpsm6", "-o", "rom")
    jobs = write("jobs.csv", 'IN_00,in_02,out_01\n"4, 4, 0",0x3C,0x43\n0,60,0\n')
    first, second = ucurve("run", "rom", "--inputs", jobs, "--json", status=1).records
    assert bytes(int(event["value"], 16) for event in first["writes"]) == b"Hi 3C"
    assert first["cycles"] - second["cycles"] == 2 * 2 * 3
    assert (first["passed"], second["mismatches"]) == (True, {"out_01": "0x0"})


def test_the_command_raises_interrupts(ucurve, write):
    ucurve("asm", write("t.psm", COUNTER.replace(" / ", "\n")), "-t", "kcpsm3", "-o", "rom")
    output = ucurve("run", "rom", "--interrupt", 100, "--interrupt", 4, "--json").stdout
    assert [event["cycle"] for event in json.loads(output)["writes"]] == [11, 107]
