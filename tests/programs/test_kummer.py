"""The Kummer ladders against the qDSA reference code, with the schedules that the library ships."""

import csv
from pathlib import Path
from random import Random

import pytest
from support import sampled
from ucurve import api
from ucurve.language import load_program
from ucurve.programs import schedule_files
from ucurve.sweeps.published import published

P = 2**127 - 1
WIDTHS = (34, 68, 136)
LINES = (Path(__file__).parent / "kummer_vectors.csv").read_text().splitlines()[2:]
VECTORS = [{name: int(text, 16) for name, text in row.items()} for row in csv.DictReader(LINES)]

# Cycles per iteration on A1 to A4.
FASTEST = [(690, 580, 570), (625, 560, 550), (585, 435, 420), (475, 430, 420)]
PAPERS_FORMULA = [(815, 740, 735), (745, 720, 715), (660, 490, 450), (555, 520, 505)]
FOUND_FROM_IT = [(745, 645, 630), (680, 620, 610), (620, 465, 445), (520, 465, 450)]

pytestmark = pytest.mark.usefixtures("brief_self_check")


def machines(figures):
    return [
        (f"kummer-a{number}-w{width}", k)
        for number, row in enumerate(figures, 1)
        for width, k in zip(WIDTHS, row, strict=True)
    ]


def check_known_answers(rom, vectors):
    for vector in vectors:
        inputs = {name: vector[name] for name in "kyzt"} | {"x": 1}
        result = rom.run(inputs | {f"w{name}": pow(vector[name], -1, P) for name in "yzt"})
        assert result.cycles == rom.cycles
        scale = pow(result.outputs["qx"], -1, P)
        assert all(result.outputs[name] * scale % P == vector[name] for name in ("qy", "qz", "qt"))


def built_within(k, name, target, outside=250, **options):
    """The ROM, whose iteration takes at most k cycles, and its other work at most `outside`."""
    rom = api.build(name, target, locked=True, **options)
    bare = api.build(name, target, locked=True, wipe=False, **options)
    assert rom.lower_bound <= rom.cycles_per_iteration <= k
    assert bare.cycles <= 256 * rom.cycles_per_iteration + outside
    assert bare.cycles < rom.cycles <= 1.003 * bare.cycles
    assert rom.words <= 512
    return rom


@pytest.mark.parametrize(("target", "k"), sampled(machines(FASTEST), slice(1, None, 10)))
def test_the_fastest_ladder(target, k):
    name = "kummer_ladder_clustered" if "a4" in target else "kummer_ladder"
    # The stored schedule is taken either way; two machines show that without keeping the formulas.
    rom = built_within(k, name, target, keep_formulas=k not in (580, 475))
    check_known_answers(rom, VECTORS)
    assert rom.cycles < published().machines[target].cycles[rom.curve]


def papers_ladder(k, target, **options):
    """The ROM, and the products in its loop."""
    if "a4" in target:
        rom = built_within(k, "kummer_ladder_clustered", target, parameters={"renes": 1}, **options)
    else:
        rom = built_within(k, "kummer_ladder_renes", target, **options)
    check_known_answers(rom, VECTORS[-1:])
    return rom, rom.assembly.split("loop:")[1].split("JUMP")[0].count("READ  mult")


@pytest.mark.parametrize(("target", "k"), sampled(machines(PAPERS_FORMULA), slice(8, 10)))
def test_the_papers_formula(target, k):
    _, products = papers_ladder(k, target, keep_formulas=True)
    assert products in (31, 16)


@pytest.mark.parametrize(
    ("target", "k"), sampled(machines(FOUND_FROM_IT), slice(11, 12), pytest.mark.long)
)
def test_what_the_search_makes_of_the_papers_formula(target, k):
    """If this fails after a change to the search, `make schedules` mends it."""
    # The search moves products out of the loop, into the prologue.
    rom, products = papers_ladder(k, target, outside=300)
    assert products in (14, 26, 27)
    assert rom.cycles < published().machines[target].cycles[rom.curve]


@pytest.mark.parametrize(("target", "bound"), [("kummer-a3-w34", 540), ("kummer-a4-w34", 475)])
def test_solvers_tighten_the_bound_where_the_bus_is_full(target, bound):
    name = "kummer_ladder_clustered" if "a4" in target else "kummer_ladder"
    assert api.build(name, target, locked=True, keep_formulas=True).lower_bound == bound


@pytest.mark.parametrize("width", sampled(WIDTHS, [136]))
@pytest.mark.parametrize("name", ["kummer_ladder", "kummer_ladder_renes"])
def test_a_ladder_without_lanes_runs_on_one_cluster(name, width):
    rom = api.build(name, f"kummer-a4-w{width}", locked=True, keep_formulas=True)
    check_known_answers(rom, VECTORS[-1:])


def test_the_library_ships_no_other_schedule():
    assert len(schedule_files()) == 15 + 2 * 15


@pytest.mark.parametrize("name", ["kummer_ladder", "kummer_ladder_clustered"])
def test_the_ladders_build_for_dualfield(name):
    check_known_answers(api.build(name, "dualfield", level=1), VECTORS)


def test_the_ladders_agree_on_another_surface(write):
    """Their steps are proportional as polynomials, so any point will do."""
    constants = "a = 20; b = 1; c = 27; d = 41; G = (20, 1, 27, 41)"
    curve = write("other.uc", f"curve other on kummer {{ field = GF(2^127 - 1); {constants} }}")
    random = Random(1)
    inputs = {name: random.randrange(1, P) for name in "kxyzt"}
    inputs |= {f"w{name}": inputs["x"] * pow(inputs[name], -1, P) % P for name in "yzt"}
    points = set()
    for name in ("kummer_ladder", "kummer_ladder_renes", "kummer_ladder_clustered"):
        outputs = load_program(name, curve).run(inputs).outputs
        points.add(tuple(value * pow(outputs["qx"], -1, P) % P for value in outputs.values()))
    assert len(points) == 1
