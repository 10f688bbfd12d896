"""Our Verilog meets the latencies that are derived for a new width."""

import re
from random import Random

import pytest
from support import sampled
from ucurve import api
from ucurve.language import load_curve

pytestmark = pytest.mark.usefixtures("brief_self_check")
LONG = pytest.mark.long
SOURCE = "program f(x: field, y: field) -> (r: field) { r = (x*y + x) * (x - y) }\n"


@pytest.mark.parametrize(
    ("target", "curve", "bits"),
    [
        pytest.param("microecc16", "p384", 384, marks=pytest.mark.thorough),
        *sampled([("microecc32", "p384", 384), ("dualfield", "p521", 576)], [], LONG),
        *sampled([("microecc16", "p256", 384), ("dualfield", "k283", 320)], [], LONG),
        pytest.param("kummer-a1-w68", "p256", 272, marks=LONG),
    ],
)
def test_a_widened_core_agrees_with_the_simulator(cosim, write, target, curve, bits):
    overrides, field, random = {"data.element_bits": bits}, load_curve(curve).field, Random(bits)
    rom = api.build(write("f.uc", SOURCE), target, curve=curve, level=1, overrides=overrides)
    pairs = [(field.size - 1, field.size - 2), (random.randrange(field.size), field.size // 3)]
    results = cosim(rom, [{"x": x, "y": y} for x, y in pairs])
    assert [result.outputs["r"] for result in results] == [
        field.multiply(field.add(field.multiply(x, y), x), field.subtract(x, y)) for x, y in pairs
    ]


@pytest.mark.parametrize(
    ("target", "widths"),
    sampled(
        [
            ("microecc16", range(224, 1025, 80)),
            ("microecc32", range(224, 1025, 96)),
            ("dualfield", range(192, 1025, 64)),
            ("kummer-a1-w34", range(204, 1021, 102)),
            ("kummer-a4-w136", range(272, 1089, 136)),
        ],
        [],
        LONG,
    ),
)
def test_no_width_is_too_fast_for_the_logic(write, tmp_path, target, widths):
    source = write("end.asm", ".curve p192\nEND\n")
    for bits in widths:
        folder = tmp_path / str(bits)
        api.asm(source, target, overrides={"data.element_bits": bits}).save_rtl(folder)
        assert re.search(rf"ELEMENT_BITS +{bits}$", (folder / "ucurve_config.vh").read_text(), re.M)
