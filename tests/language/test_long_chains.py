"""Long chains of operators and deep nesting, which no pass may need a deep stack for."""

import sys

import pytest
from ucurve import api
from ucurve.analysis.symbolic.algebra import Algebra
from ucurve.analysis.symbolic.sampling import TermSampler
from ucurve.diagnostics import limits
from ucurve.fields import PrimeField
from ucurve.graphs import post_order
from ucurve.language import load_program
from ucurve.language import tree as t
from ucurve.language.explaining import explained_run
from ucurve.language.translator import Translator

P = 2**256 - 2**224 + 2**192 + 2**96 - 1
HEAD = "program f(x: field, y: field) -> (r: field) "
LENGTH = 1200


@pytest.fixture
def small_stack(monkeypatch):
    """A stack that `LENGTH` recursive calls overflow, so that the sources can stay short."""
    monkeypatch.setattr(limits, "STACK_FRAMES", 1000)
    assert sys.getrecursionlimit() < LENGTH


CHAINS = {
    "sum": ("x" + " + y - x" * (LENGTH // 2), 3 + 2 * (LENGTH // 2)),
    "product": ("x" + " * y" * LENGTH, 3 * 5**LENGTH % P),
    "literals": ("select(x == 3, 1, 2)" + " + 1" * LENGTH, 1 + LENGTH),
    "scalars": ("field(scalar(x)[0..4]" + " + scalar(y)[0..4]" * LENGTH + ")", 3 + 5 * LENGTH),
    "bits": ("field(x == 3" + " xor y == 5" * LENGTH + ")", 1),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_long_chain_is_checked_and_evaluated(write, small_stack, name):
    text, expected = CHAINS[name]
    program, job = load_program(write("f.uc", f"{HEAD}{{ r = {text} }}"), "p256"), {"x": 3, "y": 5}
    assert program.run(job).outputs == {"r": expected}
    assert Translator(program.curve.field).run(program.routine, job, P).outputs == {"r": expected}


def test_a_long_sum_is_built(write, small_stack):
    text, expected = CHAINS["sum"]
    rom = api.build(write("f.uc", f"{HEAD}{{ r = {text} }}"), "ecc256", level=0)
    assert rom.run({"x": 3, "y": 5}).outputs == {"r": expected}


def test_a_long_sum_is_proved(write, small_stack):
    total = "x" + " + x*y" * LENGTH
    head = f"formula f(x: field, y: field, z: field) -> (r: field) requires z == {total}"
    (proof,) = api.prove(write("f.uc", f"{head} ensures r == z {{ r = x + {LENGTH}*x*y }}"))
    assert proof.verdict == "proved"


def test_a_long_chain_of_terms_is_sampled(small_stack):
    algebra = Algebra(PrimeField(1019))
    term = x = algebra.symbol((0, 1018), secret=False)
    for _ in range(LENGTH):
        term = algebra.add(algebra.multiply(term, term), x)
    sampler = TermSampler()
    for result, start in zip(sampler.of(term), sampler.of(x), strict=True):
        expected = start
        for _ in range(LENGTH):
            expected = (expected**2 + start) % 1019
        assert result == expected


def test_a_long_rejection_names_the_part_that_decided(write, small_stack):
    condition = " or ".join(f"x == {n}" for n in range(LENGTH))
    program = load_program(write("f.uc", f"{HEAD}{{ reject if {condition}; r = y }}"))
    _, reason = explained_run(program, {"x": 7, "y": 0})
    assert reason.endswith("; `x == 7` is true")


def test_a_long_chain_of_two_operators_is_not_taken_apart(write):
    condition = "x == 0 xor " + " or ".join(f"x == {n}" for n in range(40)) + " xor y == 0" * 40
    text = f"{HEAD}{{ reject if {condition} or x == y; r = y }}"
    reject, _ = load_program(write("f.uc", text)).routine.body
    for part in t.joined_by(t.Operator.OR, reject.condition):
        assert t.names_in(part) <= {"x", "y"}


DEEP = limits.NESTING - 2
NESTED = {
    "brackets": ("r = " + "(y + " * DEEP + "x" + ")" * DEEP, 3 + 5 * DEEP),
    "arguments": ("r = " + "g(" * DEEP + "x" + ")" * DEEP, 3 + DEEP),
    "blocks": ("r = x; " + "if y != 0 { r = r + 1; " * DEEP + "}" * DEEP, 3 + DEEP),
}


@pytest.mark.parametrize("name", NESTED)
def test_the_deepest_nesting_is_evaluated(write, name):
    body, expected = NESTED[name]
    text = f"formula g(x: field) -> (r: field) {{ r = x + 1 }}\n{HEAD}{{ {body} }}"
    before = sys.getrecursionlimit()
    assert load_program(write("f.uc", text)).run({"x": 3, "y": 5}).outputs == {"r": expected}
    assert sys.getrecursionlimit() == before


def test_too_much_nesting_in_all_names_the_place(write):
    """Each formula and the chain of calls are within the limits, but not their product."""
    text = "formula g0(x: field) -> (r: field) { r = x }\n"
    for n in range(60):
        value = "(1 + " * 100 + f"g{n}(x)" + ")" * 100
        text += f"formula g{n + 1}(x: field) -> (r: field) {{ r = {value} }}\n"
    with pytest.raises(api.UserError, match=r"f\.uc:\d+:\d+: error: this is nested too deeply"):
        load_program(write("f.uc", text + HEAD + "{ r = g60(x) }"))


def test_post_order_follows_a_path_of_any_length():
    def successors(n):
        return [m for m in (n - 1, n - 2) if m >= 0]

    assert list(post_order(20_000, successors)) == list(range(20_001))
