"""The formula search in a build. Every ROM here has also passed its self-check."""

import json
import os
from pathlib import Path

import pytest
from support import ROOT, mnemonics, sampled
from ucurve import api
from ucurve.compiler.formulas.circuit import CircuitNode
from ucurve.compiler.formulas.task import Found

BENCHMARK = ROOT / "benchmarks" / "formulas"
TEXTBOOK = ROOT / "examples" / "textbook.uc"
SQUARER = ROOT / "examples" / "cores" / "squarer.toml"
PORTS = "(secret k: scalar[8], x: field, y: field, z: field) -> (r: field)"
DOUBLING = "double: 10M + 15A -> 8M + 10A"

# Cycles on microecc16: as printed, and at most.
CYCLES = {
    "jac_dbl_textbook": (4908, 3820),
    "jac_dbl_2007_bl": (4715, 3820),
    "jac_add_textbook": (7339, 6930),
    "jac_madd_2007_bl": (5263, 5047),
    "rcb_add_closed": (8967, 7354),
    "rcb_dbl_a3": (6459, 6243),
    "xz_ladder_brier_joye": (8998, 7609),
    "mont_ladder_closed": (6112, 4939),
    "kummer_renes": (14415, 12887),
    "hamburg_step": (4885, 4885),
}


@pytest.fixture
def build(write):
    def build(body, before="", ports=PORTS, target="microecc16", **options):
        source = write("f.uc", f"{before}\nprogram f{ports} {{\n{body}\n}}")
        return api.build(source, target, wipe=False, **options)

    return build


def doubling(**options):
    return api.build(TEXTBOOK, options.pop("target", "microecc16"), routine="double", **options)


def products(rom):
    return mnemonics(rom).count("MUL")


@pytest.mark.parametrize("name", sampled(CYCLES, ["jac_dbl_2007_bl"]))
def test_the_benchmark_gets_cheaper_and_is_still_verified(name):
    printed, most = CYCLES[name]
    options = {"curve": "p256", "routine": name}
    source = BENCHMARK / f"{name}.uc"
    assert api.build(source, "microecc16", keep_formulas=True, **options).cycles == printed
    rom = api.build(source, "microecc16", **options)
    assert rom.cycles <= most
    assert rom.verify().equivalent


@pytest.mark.long
def test_no_formula_of_the_database_gets_dearer(tmp_path):
    if not os.path.isdir(folder := os.environ.get("UCURVE_EFD", "")):
        pytest.skip("UCURVE_EFD does not name a copy of the Explicit-Formulas Database")
    files = sorted(Path(folder).glob("g1p/data/shortw/xz/*/*"))
    assert files
    for file in files:
        (source := tmp_path / "f.uc").write_text(text := api.import_formula(file))
        options = {"routine": text.split("--routine ")[1].split()[0], "curve": "p256"}
        rom = api.build(source, "microecc16", **options)
        assert rom.cycles <= api.build(source, "microecc16", keep_formulas=True, **options).cycles
        assert rom.verify().equivalent


@pytest.mark.parametrize("level", "01")
def test_the_lower_levels_do_not_search(level):
    assert doubling(level=level).rewrites == []


@pytest.mark.thorough
def test_for_size_words_count():
    small = doubling(level="s")
    assert small.words < doubling(level="s", keep_formulas=True).words
    assert small.words <= doubling().words


def test_a_squarer_is_counted_apart():
    (rewrite,) = doubling(target=SQUARER).rewrites
    assert rewrite.startswith("double: 4M + 6S + 15A -> 3M + 5S")  # a product became a square


@pytest.mark.parametrize("target", sampled(["dualfield", "picoblaze-d1"], ["picoblaze-d1"]))
def test_binary_fields_gain_too(write, target):
    body = "r = x*y + x*z + y^2*z + z^3"
    source = write("f.uc", f"formula f(x: field, y: field, z: field) -> (r: field) {{ {body} }}")
    rom = api.build(source, target, curve="b163", routine="f")
    assert rom.rewrites[0].endswith(("2M + 2A", "3M + 2A", "2M + 3A", "1S + 2A"))
    assert rom.verify().equivalent


def test_a_formula_that_does_not_fit_is_not_taken(write):
    """Karatsuba's trick keeps two more values alive."""
    ports = "(a: field, b: field, c: field, d: field) -> (r: field)"
    source = write("f.uc", f"formula f{ports} {{ r = ((a*d + b*c) * (a*c)) * (b*d) }}")
    cycles = []
    for slots in (6, 7, 12):
        options = {"routine": "f", "overrides": {"data.slots": slots}}
        try:
            written = api.build(source, SQUARER, keep_formulas=True, **options)
        except api.UserError:
            continue
        cycles.append(api.build(source, SQUARER, **options).cycles)
        assert cycles[-1] <= written.cycles
    assert cycles[-1] < written.cycles
    assert cycles == sorted(cycles, reverse=True)


def test_constants_leave_a_loop(build):
    rom = build("r = x\nfor i in 0..9 { r = r * y * z + r * y }")
    assert rom.rewrites == ["f: 2M + 1A -> 1M"]
    assert rom.verify().equivalent


def test_a_factor_passes_through_a_swap(build):
    body = "u, v = x * 1000003, y * 1000003\ncswap(k[0], u, v)\nr = (u*z + v) * 777777"
    rom = build(body)
    assert rom.rewrites == ["f: 4M + 1A -> 2M + 1A"]
    assert rom.verify().equivalent


# Protections


SUM = "x*y + x*z + x*x"


def test_an_ordered_block_stays(build):
    assert products(build(f"r = {SUM}")) == 1
    assert products(build(f"ordered {{ r = {SUM} }}")) == 3


@pytest.mark.parametrize(
    "guard", ["check r == again", "reject if r != again", "reject if r - again != 0"]
)
def test_both_sides_of_a_comparison_stay(build, guard):
    rom = build(f"r = {SUM}\nagain = x * (y + z + x)\n{guard}")
    assert (products(rom), rom.rewrites) == (4, [])


@pytest.mark.parametrize(
    ("guard", "stays"),
    [("check r != 0", True), ("ordered { reject if r == 0 }", True), ("reject if r == 0", False)],
)
def test_a_check_protects_the_loop_before_it(build, guard, stays):
    rom = build(f"for i in 0..100 {{ x = {SUM} }}\nr = x\n{guard}")
    assert (rom.rewrites == []) == stays


@pytest.mark.parametrize("mask", ["random m", "secret m", "m"])
def test_a_mask_is_not_cancelled(build, mask):
    ports = f"(secret x: field, y: field, {mask}: field) -> (r: field)"
    assert products(build("r = (x + m)*y - m*y", ports=ports)) == 2


@pytest.mark.parametrize("mask", ["random m", "secret m"])
def test_a_mask_stays_although_another_output_needs_it(build, mask):
    ports = f"(secret x: field, y: field, {mask}: field) -> (r: field, s: field)"
    assert build("r = (x + m)*y - m*y\ns = m*m", ports=ports).rewrites == []


def test_uniform_arms_stay_uniform(build):
    assert build(f"if k[0] {{ r = {SUM} }} else {{ r = x*y + z*z + y*y }}").rewrites == []
    assert build(f"r = x\nif k[0] {{ r = {SUM} }}").rewrites != []


@pytest.mark.thorough
@pytest.mark.usefixtures("brief_self_check")
@pytest.mark.parametrize("name", ["x25519_verified", "uniform_jacobian", "uniform_projective"])
def test_the_verified_programs_are_not_rewritten(name):
    assert api.build(name, "dualfield", level="s").rewrites == []


# Trust and memory


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("UCURVE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_wrong_result_of_the_search_is_not_used(build, cache, monkeypatch):
    def careless(task):
        inputs = task.circuit.nodes[: task.circuit.inputs]
        wrong = task.circuit._replace(
            nodes=(*inputs, CircuitNode("mul", 0, 1)), outputs=(len(inputs),)
        )
        return [Found(wrong, (), 0)]

    monkeypatch.setattr("ucurve.workflows.building.formula_cache.search", careless)
    assert build(f"r = {SUM}").assembly == build(f"r = {SUM}", keep_formulas=True).assembly


def test_a_rebuild_does_not_search(build, cache, monkeypatch):
    first = build(f"r = {SUM}")
    monkeypatch.setattr("ucurve.workflows.building.formula_cache.search", None)
    assert build(f"r = {SUM}").assembly == first.assembly


@pytest.mark.parametrize("content", [b"", b"[[[", b"\xff\xfe", b'{"a": 1}'])
def test_a_damaged_cache_changes_nothing(build, cache, content):
    first = build(f"r = {SUM}")
    (file,) = cache.rglob("*.json")
    file.write_bytes(content)
    assert build(f"r = {SUM}").assembly == first.assembly


def test_an_edited_cache_gives_no_wrong_rom(build, cache):
    build(f"r = {SUM}")
    (file,) = cache.rglob("*.json")
    file.write_text(file.read_text().replace('"add"', '"sub"'))
    assert build(f"r = {SUM}").run({"k": 0, "x": 2, "y": 3, "z": 5}).outputs == {"r": 20}


def test_a_cache_that_cannot_be_written_is_done_without(build, cache):
    cache.write_text("a file in the folder's place")
    assert products(build(f"r = {SUM}")) == 1


# What the user sees


def test_all_outputs_say_what_was_found(ucurve, tmp_path):
    command = "build", TEXTBOOK, "-t", "microecc16", "--routine", "double", "-o", "rom"
    lines = ucurve(*command, "--dump", "formulas").stdout.splitlines()
    assert (lines[0], lines[-1]) == (f"# {DOUBLING}", DOUBLING)
    assert (tmp_path / "rom/program.lst").read_text().startswith(f"; {DOUBLING} (sources/textbook")
    assert json.loads((tmp_path / "rom/manifest.json").read_text())["rewrites"][0]["after"]
    assert api.load(tmp_path / "rom").rewrites == [DOUBLING]
    assert "10M + 15A -> 8M + 10A" in api.report(tmp_path / "rom").read_text()
