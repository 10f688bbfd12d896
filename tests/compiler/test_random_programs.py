"""Random programs at every level against the interpreter, on more inputs than a build tries."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_programs import Generator, random_inputs
from support import TOY, sampled
from ucurve import api
from ucurve.language import load_program

MACHINES = [
    ("microecc16", "p256"),
    ("microecc32", "p192"),
    ("dualfield", "k163"),
    ("dualfield", TOY),
]
BANK_RULES = [
    ["AAA", "BBB"],
    [],
    ["AAA", "ABB", "BAA", "BBB"],
    ["AAA", "ABB", "BAA", "BBB", "ABA", "BBA"],
]
ROOMY = {"program.depth": 4096, "fields.target": "11:0"}


@pytest.mark.parametrize("level", sampled("012s", "1"))
@settings(max_examples=12)
@given(
    st.integers(0, 2**32), st.sampled_from(MACHINES), st.sampled_from(BANK_RULES), st.integers(0, 3)
)
def test_the_rom_agrees_with_the_interpreter(tmp_path_factory, level, seed, machine, rule, levels):
    path = tmp_path_factory.mktemp("random") / "main.uc"
    path.write_text(Generator(f"{level}{seed}").program())
    target, curve = machine
    overrides = {"data.forbidden_banks": rule, "program.return_levels": levels, **ROOMY}
    rom = api.build(path, target, curve=curve, level=level, overrides=overrides)
    program, random = load_program(path, curve), Random(seed)
    for _ in range(10):
        inputs = random_inputs(random, program)
        expected, result = program.run(inputs), rom.run(inputs)
        assert (result.status, result.outputs) == (expected.status, expected.outputs)
