"""Targets whose width changes, and the hints that lead to them."""

import re
import tomllib

import pytest
from support import ROOT, openssl_multiple, sampled
from ucurve import api
from ucurve.fields import PrimeField
from ucurve.isa import load_target
from ucurve.isa.sequential.setup import setup_data
from ucurve.language import load_curve

LONG = pytest.mark.long
WIDE = {"data.element_bits": 384}
SQUARER = ROOT / "examples/cores/squarer.toml"
CUBE = "program cube(x: field) -> (r: field) { r = x^3 + x }\n"


def test_a_pass_grows_with_the_words_and_a_product_with_their_square():
    assert load_target("ecc256", {"data.element_bits": 512}).cycles == {
        "dispatch": 8,
        "add": {"prime": 24, "binary": 12},
        "mul": {"prime": 324, "binary": 164},
        **dict.fromkeys(("integer", "test", "io", "select"), 12),
        "second_add": 24,
        "second_mul": 324,
    }


def test_a_description_is_widened_by_what_its_instructions_do():
    instructions = load_target(SQUARER, WIDE).instructions
    cycles = [instructions[name].cycles for name in ("ADD", "CGT", "SQR", "MAC", "JT", "END")]
    assert cycles == [15, 9, 113, 185, 2, 1]


def test_a_kummer_product_takes_more_turns():
    cycles = load_target("kummer-a1-w68", {"data.element_bits": 272}).cycles
    assert (cycles.addsub, cycles.mult, cycles.mult_passes) == (24, 148, 8)
    assert (cycles.mult_slot, cycles.jump) == (5, 3)


@pytest.mark.parametrize("change", [{"data.element_bits": 192}, {"data.word_bits": 32}])
def test_nothing_is_assumed_to_get_faster(change):
    target = load_target("microecc16", change)
    assert target.cycles == load_target("microecc16").cycles
    assert "cycles.add" in target.assumed.keys() - target.published.keys()


def test_narrower_words_take_longer():
    assert load_target("dualfield", {"data.word_bits": 32}).cycles["mul"]["prime"] == 4 * 81


def test_what_is_stated_wins(write):
    text = 'extends = "microecc16"\ndata.element_bits = 384\ncycles.add = 60\n'
    file = write("wide.toml", text + 'area = { size = 9, unit = "LUTs", device = "mine" }')
    target = load_target(file)
    assert (target.cycles["add"], target.cycles["io"], target.area.size) == (60, 69, 9)
    target = load_target(file, {"cycles.mul": 700})
    assert target.cycles["mul"] == 700 and not any("mul" in key for key in target.assumed)
    assert load_target(file, {"data.element_bits": 768, "cycles.IO": 5}).cycles == {
        "dispatch": 8,
        "add": 120,
        "test": 138,
        "io": 5,
        "mul": {"p224": 3240, "p256": 3612, "base": 3000},
    }


def test_the_upper_bit_leaves_the_commands_of_smaller_primes_alone():
    def commands(target):
        data = setup_data(load_curve("p256").field, target)
        slots = enumerate(target.areas["commands"])
        return sum(data[slot] << index * target.slot_bits for index, slot in slots)

    assert commands(load_target("microecc16", WIDE)) == commands(load_target("microecc16"))


def test_every_record_says_what_is_assumed(write, tmp_path):
    source, folder = write("cube.uc", CUBE), tmp_path / "rom"
    rom = api.build(source, "microecc16", curve="p384", level=1, overrides=WIDE)
    [notice] = rom.warnings
    assert "cycles.add=69" in notice and "reduction.fields.upper=15" in notice
    rom.save(folder)
    shown = tomllib.loads(api.show(folder))
    rule = shown["assumed"]["cycles.add"]
    assert "46 times 3/2" in rule and "cycles.add" not in shown["published"]
    assert rule in api.show("microecc16", overrides=WIDE)
    assert rule in (folder / "manifest.json").read_text()
    assert rule in api.report(folder, {"x": 2}).read_text("utf-8")
    assert load_target(write("copy.toml", api.show(folder))).cycles == shown["cycles"]


@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize(
    "target",
    [
        *sampled(["microecc16"], []),
        *sampled(["microecc32", "dualfield", SQUARER], [], LONG),
    ],
)
def test_p384_takes_one_override(target):
    rom = api.build("hamburg_ladder", target, curve="p384", level=1, overrides=WIDE)
    assert rom.run({"k": 3**240}).outputs == openssl_multiple("p384", 3**240)


@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize(
    ("target", "curve", "remedies"),
    sampled(
        [
            ("microecc16", "p384", ["-p data.element_bits=384", "-t ecc384"]),
            ("dualfield", "p521", ["-p data.element_bits=576", "-t ecc576"]),
            ("microecc32", "p521", ["-t ecc576"]),
            ("microecc32", "curve448", ["-p data.element_bits=448", "-t ecc576"]),
            ("microecc16", "brainpoolP256r1", ["-t ecc256"]),
            ("ecc256", "k283", ["-p data.element_bits=320", "-t ecc384"]),
            ("kummer-a1-w68", "p256", ["-p data.element_bits=272", "-t ecc256"]),
            ("picoblaze-d82", "b233", ['-p "datapath.polynomial=[233,74,0]"', "-t ecc256"]),
            ("picoblaze-d82", "b283", ["-t ecc384"]),
            ("engine25519", "p384", ["-t ecc384"]),
            (SQUARER, "p521", ["-p data.element_bits=528", "-t ecc576"]),
        ],
        slice(1),
        LONG,
    ),
)
def test_following_a_hint_succeeds(write, target, curve, remedies):
    source, field = write("cube.uc", CUBE), load_curve(curve).field
    with pytest.raises(api.UserError) as caught:
        api.build(source, target, curve=curve, level=1)
    assert re.findall(r"-[pt] \S+(?=, or)", caught.value.diagnostics[0].hint) == remedies
    x = field.size - 5
    cube = (x**3 + x) % field.size if isinstance(field, PrimeField) else field.power(x, 3) ^ x
    for option, value in map(str.split, remedies):
        if option == "-t":
            rom = api.build(source, value, curve=curve, level=1)
        else:
            overrides = dict([value.strip('"').split("=")])
            rom = api.build(source, target, curve=curve, level=1, overrides=overrides)
        assert rom.run({"x": x}).outputs == {"r": cube}


def test_a_units_latency_grows_like_its_instructions():
    target = load_target(ROOT / "examples/cores/two_multipliers.toml", {"data.element_bits": 512})
    assert target.units["m0"].latency == 4 * 24 and "units.m0.latency" in target.assumed
