"""File tests of single passes: IR in, IR out.

`NAME.ir` has the cases of the pass NAME. A case is a title, the IR that goes in, an arrow, and the
IR that must come out. A title may name a target in brackets; the default is `dualfield`. Both sides
are evaluated too, so `UCURVE_UPDATE=1` cannot record a wrong result.
"""

import re
from functools import cache
from pathlib import Path
from random import Random

import pytest
from ir_text import evaluate, read_ir
from support import cases
from ucurve.compiler import traits_for
from ucurve.compiler.deadcode import remove_dead_code
from ucurve.compiler.differences import share_bit_differences
from ucurve.compiler.flags import lower_bits
from ucurve.compiler.hoist import hoist_invariants
from ucurve.compiler.indexing import share_bit_index
from ucurve.compiler.inline import inline
from ucurve.compiler.integers import legalise_integers
from ucurve.compiler.ir import Type
from ucurve.compiler.legalise import legalise_tests
from ucurve.compiler.plan import Plan, Preset
from ucurve.compiler.printing import ir_text
from ucurve.compiler.ranges import Interval
from ucurve.compiler.residues.serial import expand_residues
from ucurve.compiler.retiming import retime_swaps
from ucurve.compiler.simplify import simplify
from ucurve.compiler.sinking import sink_selections
from ucurve.compiler.speculate import speculate
from ucurve.compiler.strength import reduce_strength
from ucurve.compiler.unroll import unroll
from ucurve.compiler.verifier import verify
from ucurve.isa import load_target
from ucurve.language import load_curve

ARROW = "--->\n"
INTEGER_INPUTS = Interval(0, 250)
FIELD = load_curve("curve25519").field


class LastOption(Plan):
    """Takes the last option of every question, as a search might."""

    def choose(self, question, options, **defaults):
        return options[-1]


def tidied(main):
    return remove_dead_code(simplify(main, FIELD))


def fast():
    return Plan(Preset.FAST)


PASSES = {
    "deadcode": lambda main, traits: remove_dead_code(main),
    "differences": lambda main, traits: tidied(share_bit_differences(main, FIELD, False)),
    "flags": lambda main, traits: lower_bits(main, FIELD, traits, fast()),
    "flatten": lambda main, traits: speculate(main, FIELD, traits),
    "hoist": lambda main, traits: hoist_invariants(main, fast()),
    "index": lambda main, traits: share_bit_index(main, FIELD, traits, LastOption(Preset.FAST)),
    "inline": lambda main, traits: inline(main, FIELD, fast(), traits),
    "integers": lambda main, traits: legalise_integers(
        main, FIELD, traits, [INTEGER_INPUTS] * len(main.inputs)
    ),
    "legalise": lambda main, traits: legalise_tests(main, FIELD, traits),
    "residues": lambda main, traits: expand_residues(main, FIELD, traits, fast()),
    "retime": lambda main, traits: tidied(retime_swaps(main, FIELD, merges=True)),
    "simplify": lambda main, traits: tidied(main),
    "sink": lambda main, traits: remove_dead_code(sink_selections(main, FIELD)),
    "strength": lambda main, traits: reduce_strength(main, FIELD, traits, fast()),
    "unroll": lambda main, traits: unroll(main, FIELD, fast(), traits),
}


@cache
def traits_of(target):
    return traits_for(load_target(target), load_curve("curve25519"))


def results(main, traits):
    """What a function gives for seeded inputs. Small ones make comparisons go both ways."""
    random, found = Random(0), []
    limits = {Type.FIELD: FIELD.size, Type.INTEGER: INTEGER_INPUTS.high + 1, Type.BIT: 2}
    for most in [3] * 20 + [FIELD.size] * 20:
        inputs = [random.randrange(min(most, limits[each.type])) for each in main.inputs]
        found.append(evaluate(main, inputs, FIELD.size, traits.integer_modulus))
    return found


@pytest.mark.parametrize("name", PASSES)
def test_a_pass(name, golden):
    path, text = Path(__file__).with_name(f"{name}.ir"), ""
    for title, case in cases(path):
        given = case.partition(ARROW)[0]
        target = re.search(r"\[(\S+)\]", title)
        traits, main = traits_of(target[1] if target else "dualfield"), read_ir(given)
        verify(main, "reading")
        expected = results(main, traits)

        main = PASSES[name](main, traits)

        verify(main, name)
        assert results(main, traits) == expected, title
        printed = re.sub(r" +# line \d+", "", ir_text(main))
        text += f"=== {title}\n{given}{ARROW}{printed}\n"
    golden(path, text.removesuffix("\n"))
