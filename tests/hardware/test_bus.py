"""The bus wrappers: their handshakes, their registers, and what a host cannot get out of them."""

import subprocess
from random import Random

import pytest
from buses import (
    ALARM,
    BUSES,
    CLEAR,
    CLEARING,
    ENTRY,
    IDLE,
    INPUT,
    IRQ_ENABLE,
    IRQ_PENDING,
    LOADING,
    OK,
    OUTPUT,
    REJECTED,
    RUNNING,
    SIGNATURE,
    STATE,
)
from support import ROOT, TOY, sampled
from ucurve import api

KEY = 0x5EC2E7C0FFEE1234
TINY = {
    "data.element_bits": 64,
    "data.slots": 16,
    "map.modulus": 11,
    "map.inverse": 12,
    "map.degree": 13,
    "map.scratch": [14, 15],
    **{f"cycles.{name}": 6 for name in ("integer", "test", "io")},
    "cycles.add": 12,
    "cycles.mul": 81,
}
"""One word to a slot, which takes two accesses, the upper half first."""

# Nothing here wipes, and `spy` does all that a careless or hostile entry could.
CARELESS = """
.prime 1019
.data B0, 0
.data B1, 77
.data B2, 1

.entry keyed
.input key, A0, scalar[64], secret
.input verdict, A1, scalar[64]
.output echo, A1, scalar[64]
.status A2
        IADD A3, A0, B0     ; a working copy
        IADD B1, A0, B0     ; one over a constant
        MUL  A4, A0, B2
        IADD A2, A1, B0
        END

.entry spy
.output "key", A0, scalar[64]
.output copy, A3, scalar[64]
.output product, A4, scalar[64]
.output constant, B1, scalar[64]
        END

.entry silent
.output "key", A0, scalar[64]
.status A2
        END
"""
KEYED, SPY, SILENT = range(3)
AS_BUILT = [0, 0, 0, 0, 0, 0, 0, 77]


def halves(*values):
    return [half for value in values for half in divmod(value, 1 << 32)]


@pytest.fixture
def careless(write):
    return api.asm(write("main.asm", CARELESS), "dualfield", overrides=TINY)


@pytest.fixture(params=BUSES)
def host(request, on_bus, careless):
    return on_bus(careless, request.param)


def begin(host, entry, *words):
    assert host.state_after(CLEARING) == IDLE
    assert all(host.accesses([(ENTRY, entry), *((INPUT, word) for word in words)])[0])


def outputs(host):
    return list(iter(lambda: host.read(OUTPUT), None))


def spied(host):
    begin(host, SPY)
    assert host.state_after(RUNNING) == OK
    return outputs(host)


def test_a_job_takes_its_public_inputs_first_and_gives_each_output_once(host):
    begin(host, KEYED, *halves(1, KEY)[:-1])
    assert host.read(STATE) == LOADING and host.read(OUTPUT) is None
    assert host.write(INPUT, halves(KEY)[-1])
    assert host.read(STATE) == RUNNING and host.read(OUTPUT) is None
    assert host.state_after(RUNNING) == OK
    assert outputs(host) == halves(1) and outputs(host) == []
    assert host.read(STATE) == OK


def test_only_a_status_of_one_opens_the_outputs(host):
    for verdict, state in [
        (0, REJECTED),
        (2, ALARM),
        (3, ALARM),
        (1 << 32 | 1, ALARM),
        (KEY, ALARM),
    ]:
        begin(host, KEYED, *halves(verdict, KEY))
        assert (host.state_after(RUNNING), outputs(host)) == (state, [])
        host.write(CLEAR, 1)


def test_the_status_of_an_earlier_job_does_not_count(host):
    begin(host, KEYED, *halves(1, KEY))
    assert host.state_after(RUNNING) == OK
    host.write(CLEAR, 1)
    begin(host, SILENT)
    assert (host.state_after(RUNNING), outputs(host)) == (REJECTED, [])


@pytest.mark.parametrize("ending", ["clear", "reset"])
def test_no_later_job_finds_a_key(host, ending):
    """Whether the key's job was half loaded, cut short at any instruction, or done."""
    for words, cycles in [(3, 0), (4, 0), (4, 20), (4, 40), (4, 90), (4, 200)]:
        begin(host, KEYED, *halves(1, KEY)[:words])
        host.sleep(cycles)
        assert not host.write(ENTRY, SPY) and not host.write(ENTRY, KEYED)
        if ending == "clear":
            host.write(CLEAR, 1)
        else:
            host.reset()
        assert host.read(STATE) == CLEARING and host.read(OUTPUT) is None
        assert not host.write(ENTRY, SPY)
        assert spied(host) == AS_BUILT
        host.write(CLEAR, 1)


def test_the_spy_would_find_the_key_without_the_wrapper(careless):
    careless.run({"key": KEY, "verdict": 1})
    found = careless.run(entry="spy").outputs
    assert found["key"] == found["copy"] == found["constant"] == KEY


def test_what_is_refused_changes_nothing(host):
    assert not any(host.write(ENTRY, number) for number in (3, 1 << 16, 2**32 - 1))
    assert not any(host.write(register, 0) for register in (SIGNATURE, STATE, INPUT, OUTPUT))
    assert host.accesses(reads=[ENTRY, INPUT, OUTPUT, CLEAR])[1] == [None] * 4
    assert host.read(STATE) == IDLE

    begin(host, KEYED, 0)
    for register in (INPUT, CLEAR):
        assert not any(host.write(register, 2, strobes) for strobes in range(0xF))
    assert host.accesses([(INPUT, word) for word in (1, 0, 0, 5)])[0] == [True] * 3 + [False]
    assert host.state_after(RUNNING) == OK
    assert not host.write(INPUT, 5) and not host.write(OUTPUT, 5)
    assert outputs(host) == halves(1)


def test_axi_refuses_an_address_within_a_word(on_bus, careless):
    host = on_bus(careless, "axi4-lite")
    assert not host.write(ENTRY + 1, SPY) and host.read(STATE + 2) is None
    assert host.read(STATE) == IDLE


def test_reads_and_writes_at_once(host):
    signature = host.read(SIGNATURE)
    begin(host, SPY)
    assert host.state_after(RUNNING) == OK
    writes, reads = [(IRQ_ENABLE, 0), (STATE, 0)] * 10, [OUTPUT, SIGNATURE] * 8
    accepted, read = host.accesses(writes, reads)
    assert accepted == [True, False] * 10
    assert (read[::2], read[1::2]) == (AS_BUILT, [signature] * 8)


def test_the_interrupt(host):
    begin(host, KEYED, *halves(0, KEY))
    assert host.read(IRQ_PENDING) == 0
    assert not host.sleep(300) and host.read(IRQ_PENDING) == 1
    assert host.write(IRQ_ENABLE, 1) and host.irq and host.read(IRQ_ENABLE) == 1
    assert host.write(IRQ_PENDING, 0) and host.irq
    assert host.write(IRQ_PENDING, 1) and not host.sleep(50)
    assert host.read(STATE) == REJECTED

    host.write(CLEAR, 1)
    begin(host, KEYED, *halves(1, KEY))
    assert not host.irq and host.sleep(300) and host.read(STATE) == OK
    assert host.write(CLEAR, 1) and not host.irq
    host.reset()
    assert host.read(IRQ_ENABLE) == 0


@pytest.mark.thorough
@pytest.mark.parametrize("seed", sampled(range(6), [0], pytest.mark.long))
@pytest.mark.parametrize("bus", BUSES)
def test_nothing_that_a_host_sees_depends_on_the_key(on_bus, careless, bus, seed):
    """The same random accesses, after a job with one key and with another."""

    def seen(key):
        host, random, answers = on_bus(careless, bus), Random(seed), []
        moves = [
            lambda: host.write(random.randrange(0, 32, 4), random.randrange(3)),
            lambda: host.accesses(reads=random.choices(range(0, 32, 4), k=4)),
            lambda: host.accesses([(INPUT, random.randrange(3))] * random.randrange(4)),
            lambda: host.write(ENTRY, random.choice([KEYED, SPY, SPY, SILENT])),
            lambda: host.sleep(random.choice([10, 250])),
            lambda: outputs(host),
            lambda: host.reset() if random.randrange(2) else host.write(CLEAR, 1),
        ]
        for _ in range(4):
            host.write(CLEAR, 1)
            begin(host, KEYED, *halves(random.randrange(3), key)[: random.choice([3, 4, 4])])
            answers += [move() for move in random.choices(moves, [1, 1, 1, 4, 4, 3, 1], k=40)]
            host.write(CLEAR, 1)
            answers.append(spied(host))
        return answers

    assert seen(KEY) == seen(KEY ^ (2**64 - 1))


def test_a_kummer_key_does_not_outlast_its_job(on_bus, write):
    """No program can wipe the key register. `spy` swaps 3 and 5 by its top bit."""
    text = """
        .curve gaudry_schost
        first = 0
        second = 1
        .entry keyed
        .input k, key, scalar[4], secret
        .output "first", first, scalar[8]
        .entry spy
        .output "first", first, scalar[8]
        .data first, 3
        .data second, 5
        READ  cswap, first, second
        WAIT  7
        WRITE cswap, first, second
        END
    """
    rom = api.asm(write("main.asm", text), "kummer-a2-w136", overrides={"key.bits": 4})
    host = on_bus(rom, "wishbone")
    begin(host, KEYED, 1, 1, 1, 1)
    assert host.state_after(RUNNING) == OK and outputs(host) == [0, 0, 0, 0, 5]
    host.write(CLEAR, 1)
    assert spied(host) == [0, 0, 0, 0, 3]


BUILDS = {
    "microecc16": lambda: api.asm(ROOT / "examples/on_curve.asm", "microecc16"),
    "ecc576": lambda: api.build(TOY, "ecc576", level=0),
    "kummer": lambda: api.build(ROOT / "examples/power.uc", "kummer-a1-w34", level=1),
    "coprocessor": lambda: api.asm(ROOT / "examples/cube.psm", "picoblaze-d82"),
}


@pytest.mark.parametrize(
    ("name", "bus"),
    sampled(
        [(name, bus) for name in BUILDS for bus in BUSES],
        [("microecc16", "wishbone"), ("coprocessor", "axi4-lite")],
        pytest.mark.long,
    ),
)
def test_lint_is_clean(tool, tmp_path, name, bus):
    BUILDS[name]().save_rtl(tmp_path, bus=bus)
    command = [tool("verilator"), "--lint-only", "-Wall", "-f", "files.f"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_command_keeps_the_folder_fit_for_cosim(tool, ucurve, careless, tmp_path):
    tool("iverilog")
    careless.save(tmp_path / "rom", name="mine")
    ucurve("rtl", "rom", "--bus", "wishbone")
    assert "mine_ucurve_wishbone.v" in (tmp_path / "rom/rtl/mine_files.f").read_text()
    rom = api.load(tmp_path / "rom")
    (job,) = rom.cosim(values={"key": 5, "verdict": 1}, rtl=tmp_path / "rom/rtl")
    assert job.passed
    rom.save_rtl(tmp_path / "rom/rtl")
    assert not list(tmp_path.glob("rom/rtl/*guard*"))


@pytest.mark.parametrize(
    ("text", "target", "bus", "message"),
    [
        (".curve p256\nEND", "microecc16", "axi", "unknown bus `axi`"),
        ("JUMP 000", "kcpsm3", "wishbone", "needs entries with ports"),
        (".curve p256\n.input x, stream\nIN A0\nEND", "dualfield", "wishbone", "`x` .* a stream"),
    ],
)
def test_what_cannot_be_wrapped(write, tmp_path, text, target, bus, message):
    with pytest.raises(api.UserError, match=message):
        api.asm(write("main", text), target).save_rtl(tmp_path / "rtl", bus=bus)
    assert not (tmp_path / "rtl").exists()
