import pytest
from support import P256
from ucurve import api
from ucurve.simulator import core_for


@pytest.fixture
def rom(write):
    return lambda text, **options: api.asm(
        write("p.asm", text), "microecc16", curve="p256", **options
    )


@pytest.mark.parametrize(
    ("text", "address", "cause"),
    [
        ("MOV A0, #1\nADD B0, A0, A7\nEND", 1, "read of slot A7, which was never written"),
        ("CALL 1\nCALL 2\nCALL 3\nCALL 4\nEND", 3, "stack overflow"),
        ("JMP 1\nRET", 1, "stack underflow"),
        ("JMP 1\n.word 0x78000000", 1, "illegal word 0x78000000"),
        ("JMP 1\n.word 0x80000000", 1, "the bank rule"),
        ("JMP 1\n.word 0x84000040", 1, "no slot A64"),
        ("MOV A0, #1\nMOV A1, #1", 1, "ran off its end"),
        ("JMP 100", 0, "ran off its end"),
        ("JT 0", 0, "which no instruction has set"),
        ("IN A0\nEND", 0, "input stream empty"),
        ("END\n.output r, A", 0, "`r` in slot A0 was never written"),
        ("JMP 0", 0, "limit of 10,000 cycles"),
    ],
)
def test_faults_name_the_address_and_the_line(rom, text, address, cause):
    result = rom(text).run(max_cycles=10_000)
    assert (result.status, result.outputs, result.address) == ("error", {}, address)
    assert cause in result.error
    assert f"address {address}, sources/p.asm:{address + 1}: " in result.error
    assert result.error.endswith(text.splitlines()[address])


def test_a_busy_core_gives_plain_integers(rom):
    """A core changes to GMP's integers after some jobs."""
    text = ".input x, A1\n.output r, B0\n.output s, stream\nMUL B0, A1, A1\nBIT B0, #0\nOUT B0\nEND"
    image = rom(text)._image
    core, (entry,), events = core_for(image), image.entries, []
    for x in range(2**200, 2**200 + 40):
        result = core.run(entry, {"x": x}, 10_000, events.append if x % 2 else None)
        values = [*result.outputs.values(), core.peek(entry.outputs[0].location)]
        assert [(type(value), value) for value in values] == [(int, x * x % P256)] * 3
    assert {type(value) for event in events for value in event.writes.values()} == {int}


def test_running_off_a_full_memory_is_a_fault(rom):
    result = rom("MOV A0, #1\n" * 8, overrides={"program.depth": 8}).run()
    assert (result.address, "ran off" in result.error) == (7, True)


def test_generated_code_reports_a_fault_as_stepping_does(rom):
    machine = rom("MOV A0, #1\nMUL B0, A0, A0\nCEQ B0, A9\nMOV A9, #1\nEND")
    results = [machine.run() for _ in range(20)]
    assert results[0].address == 2
    assert all(result == results[0] for result in results)


def test_the_cycle_model(rom):
    machine = rom("CALL 3\nJF 2\nEND\nMUL A0, #2, #3\nSUB B0, A0, A0\nCGT A0, B0\nRET")
    assert machine.run().cycles == machine.cycles == 7 * 8 + 401 + 2 * 46


def test_in_and_out_move_elements_in_order(rom):
    text = """.input u, stream
              .input v, stream
              .output difference, stream
              .output first, stream
              IN A0
              IN A1
              SUB B0, A0, A1
              OUT B0
              OUT A0
              END"""
    assert rom(text).run({"v": 5, "u": 3}).outputs == {"difference": P256 - 2, "first": 3}


def test_bit_takes_the_low_byte_of_its_index(rom):
    machine = rom(
        ".input i, A, scalar\n.status B0\nBIT #4, i\nMOV B0, #OK\nJT 4\nMOV B0, #ALARM\nEND"
    )
    assert [machine.run({"i": i}).status for i in (2, 258, 3)] == ["ok", "ok", "alarm"]


def test_memory_lasts_from_job_to_job(rom):
    machine = rom(".data A0, 0\n.output count, A0\nADD A0, A0, #1\nEND")
    assert [machine.run().outputs["count"] for _ in range(3)] == [1, 2, 3]


def test_a_program_may_change_the_modulus_in_a_hot_loop(rom):
    text = """.output r, A
              .var A, count
              MOV r, #0
              MOV count, #0
        loop: ADD r, r, #7
              ADD count, count, #1
              CEQ count, #20
              JF same
              MOV B46, #143
        same: CEQ count, #40
              JF loop
              END"""
    assert rom(text).run().outputs == {"r": 280 % 143}


def test_entries_have_their_own_ports(rom):
    text = """.entry double
              .input x, A0
              .output r, B0
              ADD B0, A0, A0
              END
              .entry square
              .input y, A1
              .output s, B1
              MUL s, y, y
              END"""
    machine = rom(text)
    assert machine.run({"x": 5}).outputs == {"r": 10}
    assert machine.run({"y": 5}, entry="square").outputs == {"s": 25}


@pytest.mark.parametrize(
    ("other_arm", "is_constant"), [("SUB A1, x, #1", True), ("MUL A1, x, #1", False)]
)
def test_cycles_are_reported_only_if_constant(rom, other_arm, is_constant):
    machine = rom(f".input x, B\nCEQ x, #0\nJT 4\nADD A1, x, #1\nEND\n{other_arm}\nEND")
    runs = {machine.run({"x": x}).cycles for x in (0, 1)}
    assert runs == {machine.cycles} if is_constant else (len(runs), machine.cycles) == (2, None)
