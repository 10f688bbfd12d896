"""The cycle counts that the project promises, as shares of the MicroECC paper's."""

import pytest
from support import built, openssl_multiple, sampled
from ucurve.sweeps.published import published


@pytest.mark.parametrize(
    ("curve", "target", "ratio"),
    sampled(
        [
            ("p256", "microecc16", 0.665),
            ("p224", "microecc16", 0.66),
            ("p224", "microecc32", 0.63),
            ("p256", "microecc32", 0.65),
        ],
        slice(1),
    ),
)
def test_hamburg_ladder_against_the_paper(curve, target, ratio):
    machine = published().machines[target]
    paper = machine.cycles[curve]
    fast, small = (built("hamburg_ladder", target, curve, level) for level in "2s")
    assert fast.words <= 256
    assert fast.cycles <= ratio * paper
    assert small.words < 128  # as the paper's program
    assert small.cycles <= 0.76 * paper
    for rom in (fast, small):
        result = rom.run({"k": 3**100})
        assert (result.outputs, result.cycles) == (openssl_multiple(curve, 3**100), rom.cycles)
