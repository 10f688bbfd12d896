"""Random programs at every level against the interpreter, on more inputs than a build tries."""

from random import Random

import pytest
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


@pytest.mark.parametrize("number", range(12))
@pytest.mark.parametrize("level", sampled("012s", "1"))
def test_the_rom_agrees_with_the_interpreter(write, turn, level, number):
    """Each commit draws other programs."""
    seed = f"{turn}-{level}-{number}"
    path, random = write("main.uc", Generator(seed).program()), Random(seed)
    target, curve = random.choice(MACHINES)
    rule, levels = random.choice(BANK_RULES), random.randrange(4)
    overrides = {"data.forbidden_banks": rule, "program.return_levels": levels, **ROOMY}
    rom = api.build(path, target, curve=curve, level=level, overrides=overrides)
    program = load_program(path, curve)
    for _ in range(10):
        inputs = random_inputs(random, program)
        expected, result = program.run(inputs), rom.run(inputs)
        assert (result.status, result.outputs) == (expected.status, expected.outputs)
