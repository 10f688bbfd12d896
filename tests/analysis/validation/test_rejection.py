"""The check `constant rejection`. Each witness is run on the simulator."""

import pytest
from support import BINARY_TOY, TOY, TOY_FIELD
from ucurve import api
from ucurve.analysis.validation.torsion import small_order_points
from ucurve.language import load_curve

MACHINES = {
    "dualfield": ("dualfield", TOY, {}),
    "coprocessor": ("picoblaze-d82", BINARY_TOY, TOY_FIELD | {"datapath.digit": 4}),
}
POWER = "for bit in k { r = r^2; if bit { r = r * x; %s } }"
PROGRAMS = {
    "in a loop": (POWER % "leaky reject if r == 0", False),
    "range checks": ("reject if k == 0 or k >= 200; reject if x == 3; " + POWER % "", True),
    "a range check last": ("reject if x == 3; " + POWER % "" + "; reject if k > 9", True),
    "one test at the end": ("reject if x == 3; " + POWER % "" + "; reject if r == 5", True),
    "two bits": ("leaky reject if k[0]; r = x^5 + 1; reject if k[1]", False),
    "a range that another input excuses": (
        "leaky reject if k > 100 and x == 0; r = x^5 + 1; reject if r == 1",
        False,
    ),
    "after a loop of secret length": (
        "leaky while k > 0 { k, r = k - 1, r * x }; reject if x == 0",
        False,
    ),
    "after a loop of public length": (
        "while j > 0 { j, r = j - 1, r * x }; reject if r == field(k)",
        True,
    ),
}


def rejection_verdict(result):
    return next(verdict for verdict in result.verdicts if verdict.check == "constant_rejection")


def assert_shows_a_difference(rom, verdict):
    one, other = verdict.witness
    assert {**one, "k": 0} == {**other, "k": 0}
    first, second = rom.run(one), rom.run(other)
    assert first.status == second.status == "rejected" and first.cycles != second.cycles


@pytest.fixture
def build(write, brief_self_check):
    def build(body, name="dualfield"):
        ports = "(secret k: scalar[8], x: field, j: scalar[3]) -> (r: field)"
        path = write("f.uc", f"program f{ports} {{ r = 1; {body} }}")
        target, curve, overrides = MACHINES[name]
        return api.build(path, target, curve=curve, level=1, overrides=overrides)

    return build


@pytest.mark.parametrize(
    ("program", "machine"),
    [(program, "dualfield") for program in PROGRAMS]
    + [("in a loop", "coprocessor"), ("range checks", "coprocessor")],
)
def test_rejected_jobs_are_compared(build, program, machine):
    body, expected = PROGRAMS[program]
    rom = build(body, machine)
    result = rom.verify()
    assert result.constant_rejection is result.constant_cycles is result.passed is expected
    if not expected:
        assert_shows_a_difference(rom, rejection_verdict(result))


def test_a_detector_that_never_fires_is_undecided_and_passes(build):
    result = build(POWER % "leaky reject if r^970 * r^970 * x == 0x123 and r == 0").verify()
    assert (result.constant_rejection, result.constant_cycles, result.passed) == (None, True, True)
    assert "jobs with edge values" in rejection_verdict(result).reason


def test_inputs_beyond_their_types_count_if_they_are_public(write):
    text = """
        .curve p256
        .input  k, A0, scalar[8], secret, checked
        .input  j, A1, scalar[4], checked
        .status A2
                MOV  A2, #REJECTED
                CGT  k, #255
                JT   done
                CGT  j, #15
                JF   good
                BIT  k, #2
                JT   done
                ADD  B0, k, k
                END
        good:   MOV  A2, #OK
        done:   END"""
    rom = api.asm(write("f.asm", text), "microecc16")
    verdict = rejection_verdict(rom.verify())
    assert verdict.holds is False and verdict.witness[0]["j"] > 15 and verdict.witness[0]["k"] < 256
    assert_shows_a_difference(rom, verdict)


def test_a_point_of_order_8_is_found(write, brief_self_check):
    text = """
    use library.x25519
    program f(secret k: scalar[4], x: field) -> (r: field) on curve25519 {
        reject if x * (x^2 - 1) == 0
        P: xz = (x, 1)
        if k[0] { P = xDBL(P) }
        for i in 0..3 {
            P = xDBL(P)
            leaky reject if P.Z == 0
        }
        r = P.X
    }"""
    rom = api.build(write("f.uc", text), "dualfield", level=1)
    verdict = rejection_verdict(rom.verify())
    assert verdict.holds is False and verdict.witness[0]["x"] in ORDER_8
    assert_shows_a_difference(rom, verdict)


ORDER_8 = {
    325606250916557431795983626356110631294008115727848805560023387167927233504,
    39382357235489614581723060781553021112529911719440698176882885853963445705823,
}
"""The x of Curve25519's points of order 8."""


@pytest.mark.thorough
def test_the_points_of_small_order_include_the_twists():
    xs = {x for x, _ in small_order_points(load_curve("curve25519"))}
    assert xs - ORDER_8 == {0, 1, 2**255 - 20}  # -1 has order 4 on the twist
    assert xs & ORDER_8
    curve = load_curve("b163")
    assert (0, curve.field.power(curve.numbers["b"], 1 << 162)) in small_order_points(curve)
