"""Hand-written commands, against values worked out from the manual."""

from itertools import pairwise

import pytest
from support import ROOT, TOY_FIELD
from ucurve import api
from ucurve.isa import Entry, Image, Port, load_target
from ucurve.simulator import Result
from ucurve.simulator.picoblaze.system import CoprocessorSystem
from ucurve.sweeps.published import published

PORTS = ";@.input a, r1\n;@.input b, r2\n;@.output r, r3\n"
WAIT = "LOAD s0, s0\n"
STOP = "LOAD s1, 43\nOUTPUT s1, 00\ndone: JUMP done\n"


@pytest.fixture
def run(write):
    def run(text, a=0, b=0, **overrides):
        path = write("main.psm", PORTS + "LOAD s0, 00\nLOAD s8, 80\n" + text)
        rom = api.asm(path, "picoblaze-d82", overrides=TOY_FIELD | overrides)
        return rom.run({"a": a, "b": b}, max_cycles=200)

    return run


@pytest.mark.parametrize(
    ("port", "a", "b", "result", "flag"),
    [
        ("02", 5, 0, 0, 0),
        ("22", 0b110, 0b011, 0b101, 1),
        ("22", 9, 9, 0, 0),
        ("42", 0, 0b1000011, 0b1111, 1),  # z^12 = z^3 + z
        ("40", 0b11, 0, 0b101, 1),
        ("62", 0x400, 0b11, 0x405, 1),
        ("82", 7, 9, 7, 1),
        ("A2", 3, 5, 0x7FE, 1),
        ("A2", 5, 3, 2, 0),
        ("C2", 0x10A, 0x400, 1, 1),
        ("C2", 11, 0x7FF, 0, 0),
    ],
)
def test_each_command_and_its_test(run, port, a, b, result, flag):
    command = f"OUTPUT s0, 01\nOUTPUT s8, {port}\n{WAIT}"
    assert run(command + STOP, a, b).outputs == {"r": result}
    assert run(command + "INPUT s2, 00\nOUTPUT s2, E0\n" + STOP, a, b).outputs == {"r": flag}


def test_select_takes_its_source_if_the_flag_is_set(run):
    assert run("OUTPUT s8, 01\nOUTPUT s0, 82\n" + STOP, 7, 9).outputs == {"r": 9}


@pytest.mark.parametrize(("port", "value"), [("EF", 0x8F), ("F0", 0x70), ("FF", 0x7F)])
def test_byte_has_a_signed_offset(run, port, value):
    assert run(f"OUTPUT s8, {port}\n" + STOP).outputs == {"r": value}


def test_a_running_command_shows_busy_and_the_old_flag(run):
    text = f"OUTPUT s0, 01\nOUTPUT s8, A2\nINPUT s2, 00\nOUTPUT s2, E0\n{STOP}"
    assert run(text, 3, 5).outputs == {"r": 2}


def test_the_second_controller_runs_one_cycle_behind():
    rom = api.asm(ROOT / "examples/cube.psm", "picoblaze-d82")
    result = rom.run({"x": 2})
    assert (result.outputs, result.cycles, rom.cycles) == ({"r": 0b1010}, 8, 8)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            "OUTPUT s0, 01\nOUTPUT s0, A2\n" + STOP.replace("LOAD s1, 43\n", ""),
            "2 cycles too early",
        ),
        ("OUTPUT s0, 22\n" + STOP, "reads the accumulator, which was never written"),
        ("OUTPUT s0, 09\n" + STOP, "reads r9, which was never written"),
        ("LOAD s1, 20\nOUTPUT s1, 01\n", "illegal command: port 01 with data 20"),
        ("here: JUMP here\n", "no command has had `stop`"),
        ("LOAD s1, 40\nOUTPUT s1, 01\n", "the output `r` in r3 was never written"),
        ("here: JUMP there\nthere: JUMP here\n", "still running"),
        (";@1 RETURN\n" + STOP, "address 000 of the second controller, sources/main.psm:6: stack"),
    ],
)
def test_broken_rules(run, text, error):
    assert error in run(text).error


@pytest.mark.parametrize(("padding", "cycles"), [(1, 16), (2, None)])
def test_cycles_are_constant_only_if_both_ways_take_as_long(write, padding, cycles):
    test = "LOAD s8, 80\nOUTPUT s8, 01\nINPUT s2, 00\nTEST s2, 01\nJUMP Z, other\nJUMP end\n"
    path = write("main.psm", f"{PORTS}{test}other:\n{WAIT * padding}end:\n{STOP}")
    assert api.asm(path, "picoblaze-d82").cycles == cycles


PAPERS_CYCLES = published().machines["picoblaze-d82"].cycles["GF(2^163)"]
OPERAND = 180
# Equations 2 and 3 of Guo et al. give these two.
SATURATING_DATAPATHS = 139
LEAST_CYCLES_A_RESULT = 540


class PapersDatapath:
    def run(self, entry, inputs, max_cycles):
        return Result("ok", {"qx": 0, "qy": 0}, PAPERS_CYCLES)

    def clobbered(self, entry):
        return []


def cycles_of_a_batch(datapaths):
    target = load_target("picoblaze-d82")
    entry = Entry("main", 0, (Port("k", "scalar", 163, target.location(1), secret=True),))
    image = Image(target, target.field, target.blank_memories(), [entry], {}, {})
    return (
        CoprocessorSystem(image, PapersDatapath, 1 << 20)
        .run(entry, [{"k": 1}] * datapaths)[-1]
        .delivered_at
    )


@pytest.mark.parametrize(("datapaths", "average"), [(1, 25_229), (2, 12_794.5), (4, 6_577.25)])
def test_the_papers_third_equation(datapaths, average):
    assert cycles_of_a_batch(datapaths) / datapaths == average
    assert average == ((2 * datapaths + 1) * OPERAND + PAPERS_CYCLES) / datapaths


def test_the_papers_second_equation():
    """From so many datapaths on, the bus is never idle."""
    saturated = [n for n in range(130, 150) if cycles_of_a_batch(n) == LEAST_CYCLES_A_RESULT * n]
    assert saturated == list(range(SATURATING_DATAPATHS, 150))
    assert saturated[0] == -(-PAPERS_CYCLES // OPERAND) + 1


def test_the_host_sends_a_public_input_only_when_it_changes(write):
    source = (
        "program f(secret k: field, x: field = 0x1234) -> (r: field, s: field) { r = k*x; s = k }"
    )
    rom = api.build(write("f.uc", source), "picoblaze-d82", curve="k163", level=1)
    jobs = write("jobs.csv", "k,x,r\n1,,0x1234\n1,,0x1234\n1,5,5\n2,5,10\n1,5,5\n1,,0x1234\n")
    done = list(rom.run_jobs(jobs, datapaths=1))
    assert all(job.passed for job in done)
    ends = [0] + [job.result.delivered_at for job in done]
    moved = [(b - a - rom.cycles) / OPERAND for a, b in pairwise(ends)]
    assert moved == [3, 3, 4, 3, 3, 4]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("dualfield", {"mode": "split"}, "has no bus"),
        ("picoblaze-d1", {"mode": "spilt"}, "did you mean `split`"),
        ("picoblaze-d1", {"mode": 3}, "needs an entry `f_verified`"),
        ("picoblaze-d1", {"mode": "split", "datapaths": 1}, "takes 2 to"),
        ("picoblaze-d1", {"datapaths": 0}, "cannot be 0"),
    ],
)
def test_wrong_modes(write, target, options, message):
    source = write("f.uc", "program f(x: field) -> (r: field) { r = x }")
    with pytest.raises(api.UserError, match=message):
        api.build(source, target, curve="k163", level=0).run_jobs(values={"x": 1}, **options)


def test_a_scalar_that_is_too_narrow_to_split(write):
    text = "program f(secret k: scalar[4]) -> (r: field) { r = field(k) }\n"
    text += "program f_join(u: field, v: field) -> (r: field) { r = u + v }"
    rom = api.build(write("f.uc", text), "picoblaze-d82", curve="k163", level=0)
    with pytest.raises(api.UserError, match="`k` is too narrow"):
        rom.run({"k": 5}, mode="split")


def test_assembly_in_a_build_folder_keeps_its_curve(write, tmp_path):
    source = write("f.uc", "program f(x: field) -> (r: field) { r = x^2 }")
    api.build(source, "picoblaze-d82", curve="b163", level=0).save(tmp_path / "rom")
    assert api.asm(tmp_path / "rom/program.psm", "picoblaze-d82").curve == "b163"
    other = api.asm(tmp_path / "rom/program.psm", "picoblaze-d82", curve="k163")
    assert "was built for `b163`" in other.warnings[0]


def test_asm_warns_of_code_for_a_faster_datapath():
    (warning,) = api.asm(ROOT / "examples/cube.psm", "picoblaze-d1").warnings
    assert "every run will fail" in warning and "busy datapath" in warning
