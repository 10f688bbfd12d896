"""Range analysis must never leave out a value that a run can have."""

from itertools import product
from random import Random

import pytest
from support import sampled
from ucurve.compiler.inspection import inspect
from ucurve.compiler.pipeline import traits_for
from ucurve.isa import load_target
from ucurve.language import load_program
from ucurve.language.explaining import explained_run

NAMES = "uvwx"


def term(random, depth=2):
    if depth == 0 or random.random() < 0.3:
        return random.choice([*NAMES, *NAMES, f"scalar({random.randrange(6)})"])
    a, b = term(random, depth - 1), term(random, depth - 1)
    forms = [f"({a} + {b})", f"({a} - {b})", f"({a} - {b})", f"2 * {a}", f"({a} % 3)", f"{a} * {b}"]
    return random.choice([*forms, f"select({condition(random, 0)}, {a}, {b})"])


def condition(random, depth=1):
    test = f"{term(random, depth)} {random.choice(['<', '<=', '>', '==', '!='])} {term(random, 0)}"
    if depth and random.random() < 0.3:
        return f"({test} {random.choice(['and', 'or'])} {condition(random, 0)})"
    return test


def statement(random, depth=2):
    a, b = random.sample(NAMES, 2)
    plain = [f"{a} = {term(random)}"] * 3 + [f"cswap({condition(random)}, {a}, {b})"]
    if depth == 0 or random.random() < 0.5:
        return random.choice([*plain, f"reject if {condition(random)}"])
    first, second = (block(random, depth - 1, 2) for _ in range(2))
    others = "; ".join(f"{n} = {n} + 1" for n in NAMES if n not in (a, b) and random.random() < 0.5)
    return random.choice(
        [
            f"if {condition(random)} {{\n{first}\n}} else {{\n{second}\n}}",
            f"if {condition(random)} {{\n{first}\n}}",
            f"while {a} > {b} and {a} < {b} + 9 {{\n{a} = {a} - 2\n{others}\n}}",
            f"for i{depth} in 0..2 {{\n{a} = {term(random, 1)} - i{depth}\n}}",
        ]
    )


def block(random, depth, count):
    return "\n".join(statement(random, depth) for _ in range(count))


@pytest.mark.parametrize("batch", sampled(range(8), slice(1)))
def test_every_assigned_value_lies_within_its_bounds(write, batch):
    narrowed = 0
    for seed in range(15 * batch, 15 * batch + 15):
        body = block(Random(seed), 2, 5)
        start = "u: scalar = i; v: scalar = j; w: scalar = k; x: scalar = 3"
        head = "program f(i: scalar[2], j: scalar[2], k: scalar[2])"
        program = load_program(write("f.uc", f"{head} {{\n{start}\n{body}\n}}"))
        traits = traits_for(load_target("dualfield"), program.curve)
        known, seen = inspect([program.routine], program.curve.field, traits), []
        for inputs in product(range(4), repeat=3):
            explained_run(program, dict(zip("ijk", inputs, strict=True)), seen.append)
        for step in seen:
            if step.name in NAMES and (bounds := known[step.span].bounds):
                assert bounds.low <= step.value <= bounds.high, (seed, step.span.line, body)
                if step.value in bounds:
                    narrowed += 1
    assert narrowed > 100
