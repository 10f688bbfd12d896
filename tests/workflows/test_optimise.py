"""`ucurve optimise`: the source that it writes, and the formulas that it must not take."""

import signal
import subprocess
import sys
from random import Random

import pytest
from support import P256, ROOT, sampled
from ucurve import api
from ucurve.analysis.contracts.scalings import free_scalings
from ucurve.language import load_curve, load_programs
from ucurve.sweeps.published import published

BENCHMARK = ROOT / "benchmarks" / "formulas"

# Montgomery's doubling, with a factor 4*1000003 that its contract does not need.
XDBL = """
formula double(P: xz) -> (R: xz) on montgomery
    ensures R == 2*P
{
    # as printed
    R.X = 4000012 * (P.X^2 - P.Z^2)^2
    R.Z = 4000012 * 4*P.X*P.Z * (P.X^2 + a*P.X*P.Z + P.Z^2)
}
"""

pytestmark = pytest.mark.usefixtures("brief_self_check")


@pytest.fixture
def optimise(write, tmp_path):
    def optimise(text, target="dualfield", effort=0.15, **options):
        output = tmp_path / "out" / "found.uc"
        result = api.optimise(write("f.uc", text), target, output, effort=effort, **options)
        result.file, result.text = output, output.read_text()
        return result

    return optimise


def run(file, routine, inputs, curve=None):
    (program,) = load_programs(file, curve, routines=[routine])
    return program.run(inputs).outputs


@pytest.mark.parametrize(
    ("source", "routine", "weights"),
    [
        (BENCHMARK / "jac_madd_2007_bl.uc", "jac_madd_2007_bl", [{0: 2, 1: 3, 2: 1}]),
        (BENCHMARK / "mont_ladder_closed.uc", "mont_ladder_closed", []),
        ("x25519", "xDBLADD", [{0: 1, 1: 1}, {2: 1, 3: 1}]),
        ("coz", "ZADDU", [{0: 2, 1: 3, 2: 2, 3: 3, 4: 1}]),
        ("hamburg_ladder", "hamburg_step", []),
        ("ld_ladder", "xDBL", [{0: 1, 1: 1}]),
        ("kummer_surface", "hadamard", []),
        ("kummer_ladder_renes", "xDBLADD", [dict.fromkeys(range(n, n + 4), 1) for n in (0, 4)]),
    ],
)
def test_the_contract_says_what_may_be_scaled(source, routine, weights):
    (program,) = load_programs(source, routines=[routine])
    assert free_scalings(program.routine, program.curve.geometry) == weights


def test_a_scale_is_dropped_and_the_result_is_a_source(optimise):
    result = optimise(f"# My notes.\n{XDBL}\n# The end.\n")
    ((name, before, after, scaled, _),) = result.changes
    assert (name, before[:2], scaled) == ("double", "9M", ["R"])
    assert int(after[0]) <= 6
    assert "# My notes." in result.text
    assert result.text.endswith("# The end.\n")
    assert "as printed" not in result.text
    assert [proof.verdict for proof in api.prove(result.file)] == ["proved"]
    ((_, written, built, found),) = result.gains
    assert found.cycles < built.cycles <= written.cycles
    assert api.build(result.file, "dualfield", routine="double").cycles == found.cycles


def test_without_a_contract_the_values_stay(optimise, tmp_path):
    result = optimise(XDBL.replace("ensures R == 2*P", ""))
    assert result.changes[0].scaled == []
    inputs = {"P.X": 12345, "P.Z": 6789}
    assert run(result.file, "double", inputs) == run(tmp_path / "f.uc", "double", inputs)


def test_requires_is_used(optimise):
    ports = "(x: field, y: field, u: field) -> (r: field)"
    result = optimise(f"formula f{ports} requires u == x*y {{ r = x*x*y + y*u + y*y*x }}")
    assert result.changes[0].after == "1M + 2A"


def test_one_family_of_solutions_is_not_taken_for_all(optimise):
    ports = "(x: field, y: field, z: field) -> (r: field)"
    result = optimise(f"formula f{ports} requires x*y == 0 {{ r = x*z + y*y*z }}")
    assert run(result.file, "f", {"x": 0, "y": 3, "z": 5}) == {"r": 45}
    assert run(result.file, "f", {"x": 3, "y": 0, "z": 5}) == {"r": 15}


@pytest.mark.thorough
def test_a_common_factor_goes_and_none_comes(optimise):
    text = XDBL.replace("4000012 *", "(P.X + 5*P.Z) *")
    result, p = optimise(text), 2**255 - 19
    assert "5" not in result.text.split("Found for")[1].split("\n", 1)[1].replace("t5", "")
    assert any(run(result.file, "double", {"P.X": p - 5, "P.Z": 1}).values())


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("ending", "scaled"),
    [("r = R.X / R.Z", ["R"]), ("r = R.X + R.Z", [])],
    ids=["indifferent", "relies on the scale"],
)
def test_a_caller_keeps_its_results(optimise, tmp_path, ending, scaled):
    caller = (
        f"program main(x: field) -> (r: field) on montgomery {{ R = double((x, 1)); {ending} }}"
    )
    result = optimise(f"{XDBL}\n{caller}\n", effort=0.75)
    assert [each for change in result.changes for each in change.scaled] == scaled
    assert any("`main`" in notice for notice in result.notices) == (not scaled)
    old, new = (api.build(file, "dualfield") for file in (tmp_path / "f.uc", result.file))
    assert new.run({"x": 77}).outputs == old.run({"x": 77}).outputs


def test_a_program_that_is_not_named_keeps_its_results_too(optimise, tmp_path):
    caller = "program main(x: field) -> (r: field) on montgomery { R = double((x, 1)); r = R.X }"
    result = optimise(f"{XDBL}\n{caller}\n", routine="double")
    old, new = (load_programs(file)[0] for file in (tmp_path / "f.uc", result.file))
    assert new.run({"x": 77}).outputs == old.run({"x": 77}).outputs
    assert any("`main`" in notice for notice in result.notices)


@pytest.mark.thorough
def test_what_is_true_of_one_curve_only_becomes_a_requirement(optimise):
    result = optimise((ROOT / "examples" / "textbook.uc").read_text(), routine="double")
    assert result.changes[0].requires == ["a == -3"]
    assert api.build(result.file, "dualfield", routine="double", curve="p224", level=1).cycles
    with pytest.raises(api.UserError, match="does not meet the contract"):
        api.build(result.file, "dualfield", routine="double", curve="secp256k1")


def test_a_parameter_is_pinned(optimise):
    ports = "(x: field, y: field) -> (r: field)"
    result = optimise(f"param c = 5\nformula f{ports} {{ r = c*x*y + x*x }}", parameters={"c": 1})
    assert run(result.file, "f", {"x": 2, "y": 3}) == {"r": 10}
    with pytest.raises(api.UserError, match="does not meet the contract"):
        api.build(result.file, "dualfield", routine="f", parameters={"c": 5})


def test_outputs_may_update_inputs(optimise, tmp_path):
    ports = "(u: field[2], t1: field) -> (u: field[2], t1: field)"
    result = optimise(
        f"formula f{ports} {{ u, t1 = [u[0]*t1 + u[1]*t1, u[0]], u[1]*u[0] + u[1]^2 }}"
    )
    assert result.changes[0].after == "2M + 1A"
    inputs = {name: Random(name).randrange(P256) for name in ("u[0]", "u[1]", "t1")}
    assert run(result.file, "f", inputs) == run(tmp_path / "f.uc", "f", inputs)


@pytest.mark.thorough
def test_a_formula_from_another_file_is_hidden(optimise, write):
    write("parts/double.uc", XDBL)
    program = (
        "program main(x: field) -> (r: field) on montgomery { R = double((x, x + 1)); r = R.x }"
    )
    result = optimise(f'use "parts/double.uc"\n{program}\n')
    assert 'use "../parts/double.uc"' in result.text
    assert "formula double" in result.text
    assert api.build(result.file, "dualfield").cycles == result.gains[0].found.cycles


def test_a_checked_formula_is_left(optimise):
    body = "R = double((x, 1)); r = R.x; check r != 5"
    result = optimise(f"{XDBL}\nprogram main(x: field) -> (r: field) on montgomery {{ {body} }}\n")
    assert (result.changes, XDBL in result.text) == ([], True)
    assert "a protection may depend" in result.notices[0]


SUMS = """
formula one(x: field, y: field, z: field) -> (r: field) { r = x*(y + z) }
formula two(x: field, y: field, z: field) -> (r: field) { r = x*y + x*z }
"""


def test_a_check_in_another_program_is_respected(optimise):
    checked = (
        "program checked(x: field) -> (r: field) { r = x; check one(x, x, 3) == two(x, x, 3) }"
    )
    assert optimise(SUMS + checked, routine="two").changes == []


def test_a_check_that_is_switched_off_cannot_be_switched_on_again(optimise):
    body = "r = two(x, y, z)\nif safe == 1 { check r == one(x, y, z) }"
    main = f"program main(x: field, y: field, z: field) -> (r: field) {{ {body} }}"
    result = optimise(f"param safe = 0{SUMS}{main}")
    assert "safe == 0" in result.changes[0].requires
    with pytest.raises(api.UserError, match="does not meet the contract of `two`"):
        load_programs(result.file, parameters={"safe": 1})


def test_a_formula_without_a_contract_keeps_its_values_off_the_curve(optimise):
    head = "formula gap(P: affine) -> (r: field) on weierstrass"
    result = optimise(f"{head} {{ r = P.x*P.x*P.x + a*P.x + b - P.y^2 }}")
    b = load_curve("p256").numbers["b"]
    assert run(result.file, "gap", {"P.X": 0, "P.Y": 0}) == {"r": b}


@pytest.mark.thorough
def test_an_output_that_the_contract_leaves_out_keeps_its_value(optimise):
    head = "program main(x: field) -> (r: field, z: field) on montgomery ensures r == (2*lift(x)).x"
    result = optimise(f"{XDBL}{head} {{ R = double((x, 1)); r = R.x; z = R.Z }}")
    assert [change.scaled for change in result.changes] in ([], [[]])
    assert any("`main` may rely on more" in notice for notice in result.notices)


def test_a_constant_of_one_binary_field_serves_no_other(optimise, write):
    head = "formula f(x: field, y: field) -> (r: field) on binary_weierstrass"
    result = optimise(f"{head} {{ r = 0x2*x*y + 0x3*x*x + 0x6*y*y }}")
    toy = write(
        "toy.uc", "curve toy on binary_weierstrass { field = GF(2^7, z^7 + z + 1); a = 1; b = 1 }"
    )
    assert any("field(0x2)^163" in claim for claim in result.changes[0].requires)
    with pytest.raises(api.UserError, match="does not meet the contract"):
        load_programs(result.file, toy, routines=["f"])


def test_a_used_formula_may_call_one_that_the_source_hides(optimise, write):
    write("other.uc", SUMS + "formula both(x: field) -> (r: field) { r = two(x, x + 1, x*x) }")
    own = "formula two(x: field) -> (r: field) { r = x }"
    main = "program main(x: field) -> (r: field) { r = both(two(x)) }"
    result = optimise(f'use "other.uc"\n{own}\n{main}\n')
    assert [change.formula for change in result.changes] == ["both"]


def test_binary_fields(optimise):
    body = "R = (P.X^4 + b*P.Z^4, (P.X*P.Z) * P.X * P.Z)"
    head = "formula double(P: xz) -> (R: xz) on binary_weierstrass ensures R == 2*P"
    result = optimise(f"{head} {{ {body} }}")
    assert result.changes
    assert [proof.verdict for proof in api.prove(result.file)] == ["proved"]


def test_an_interrupt_keeps_the_best_so_far(optimise):
    def interrupt(doing, done, best):
        if doing == "searching":
            raise KeyboardInterrupt

    result = optimise(XDBL, effort=100, progress=interrupt)
    assert "interrupted" in result.notices[0]
    assert result.gains[0].found.cycles < result.gains[0].written.cycles


def test_the_source_is_never_overwritten(write):
    source = write("f.uc", XDBL)
    for output, message in ((source, "being read"), (write("mine.uc", "# mine"), "there already")):
        with pytest.raises(api.UserError, match=message):
            api.optimise(source, "dualfield", output)
    assert source.read_text() == XDBL


@pytest.mark.thorough
def test_the_result_does_not_depend_on_the_cores(optimise):
    assert optimise(XDBL, jobs=1).text == optimise(XDBL, jobs=2).text


@pytest.mark.thorough
def test_the_command_survives_ctrl_c(write, tmp_path):
    command = ["optimise", write("f.uc", XDBL), "-t", "dualfield", "-o", "found.uc", "--effort", 50]
    with subprocess.Popen(
        [sys.executable, "-m", "ucurve.cli", *map(str, command)],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        assert process.stderr.readline().startswith("searching")
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=120)
    assert (process.returncode, "interrupted" in errors) == (0, True)
    assert "double: 9M" in output
    assert "Found for dualfield" in (tmp_path / "found.uc").read_text()


@pytest.mark.parametrize(
    ("name", "cycles"),
    sampled([("jac_madd_2007_bl", 4885), ("kummer_renes", 11359)], [], pytest.mark.long),
)
def test_scaling_pays_on_the_benchmark(tmp_path, name, cycles):
    result = api.optimise(BENCHMARK / f"{name}.uc", "microecc16", tmp_path / "found.uc")
    assert result.gains[0].found.cycles <= cycles


@pytest.mark.long
def test_the_papers_kummer_formula_beats_the_paper(tmp_path):
    target, found = "kummer-a3-w136", tmp_path / "found.uc"
    api.optimise("kummer_ladder_renes", target, found)
    rom = api.build(found, target)
    assert rom.cycles_per_iteration <= 425
    assert rom.cycles < published().machines[target].cycles[rom.curve]
    assert rom.verify().passed
