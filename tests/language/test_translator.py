"""The translation to Python against the interpreter, which defines the language."""

from random import Random

import pytest
from random_programs import Generator, random_inputs
from support import BINARY_TOY, TOY, sampled
from ucurve.analysis.contracts import ContractTest
from ucurve.diagnostics import UserError
from ucurve.language import load_program
from ucurve.language.translator import Translator


def assert_agree(program, jobs):
    field = program.curve.field
    translator = Translator(field)
    for inputs in jobs:
        assert translator.run(program.routine, inputs, field.size) == program.run(inputs)


@pytest.mark.parametrize("seed", sampled(range(120), slice(0, 30)))
def test_random_programs(write, seed):
    curve, random = [TOY, BINARY_TOY, "p256"][seed % 3], Random(seed)
    program = load_program(write("f.uc", Generator(f"translator {seed}").program()), curve)
    assert_agree(program, [random_inputs(random, program) for _ in range(10)])


@pytest.mark.parametrize("name", ["signed_window", "uniform_jacobian", "kummer_ladder_clustered"])
def test_library_programs(name):
    program, random = load_program(name, None if "kummer" in name else TOY), Random(0)
    jobs = ContractTest(program.routine, program.curve.geometry).jobs
    assert_agree(program, random.sample(jobs, 2 if "kummer" in name else 20))


def test_blocks_too_deep_for_python(write):
    loops = "".join(f"for i{depth} in 0..1 {{ r = r + x; " for depth in range(40))
    text = f"program f(x: field) -> (r: field) {{ r = 0; {loops}r = r^2{'}' * 40} }}"
    program = load_program(write("f.uc", text), TOY)
    assert Translator(program.curve.field).run(program.routine, {"x": 2}, 1019).outputs == {
        "r": 80**2 % 1019
    }


def test_an_endless_loop_is_stopped(write):
    text = "program f(x: field) -> (r: field) { r = x; while r == x { r = r * 1 } }"
    program = load_program(write("f.uc", text), TOY)
    with pytest.raises(UserError, match="more than the limit of 100 rounds"):
        Translator(program.curve.field, 100).run(program.routine, {"x": 2}, 1019)
