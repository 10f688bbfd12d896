"""Imported formulas read well, fit in with the library, and compile."""

import re
from pathlib import Path

import pytest
from efd_trees import DATABASE, FORMULAS, needs_database, tree, verdicts  # noqa: F401
from support import P256, openssl_multiple, sampled
from ucurve import api

pytestmark = pytest.mark.usefixtures("tree")

PLAIN = "g1p/data/weier/weighted/doubling/dbl+plain"
COZ = "g1p/data/weier/weighted/addition/coz"
SHOWN = [
    PLAIN,
    "g1p/data/weier/weighted-0/doubling/mdbl",
    "g1p/data/edwards/squared/doubling/dbl",
    "g1p/data/jintersect/extended/addition/smadd",
    "g12o/data/weier/slope/doubling/dbl",
    "g12o/data/edwards/wz-1/diffadd/mdadd",
    "mirror/montgomery/xz/doubling/dbl",
]


def imported(file, name="imported.uc"):
    text = api.import_formula(file)
    Path(name).write_text(text, "utf-8")
    return re.search(r"--routine (\w+)", text)[1]


def compiled(file, target="dualfield"):
    rom = api.build("imported.uc", target, routine=imported(file), level=1)
    assert not rom.warnings
    return rom


def test_the_text(golden):
    text = "".join(f"=== {name}\n{api.import_formula(name)}" for name in SHOWN)
    golden(Path(__file__).with_name("imported.expected"), text)


def test_imported_formulas_work_together_on_p256(write):
    double, add = imported(PLAIN, "double.uc"), imported(COZ, "add.uc")
    program = f"""use "double.uc"; use "add.uc"
    program triple(x: field, y: field) -> (qx: field, qy: field) on weierstrass {{
        D = {double}((x, y, 1))
        T = {add}(D, (x * D.Z^2, y * D.Z^3, D.Z))
        qx, qy = T.x, T.y
    }}"""
    point = openssl_multiple("p256", 1234567)
    rom = api.build(write("triple.uc", program), "microecc16", level=1)
    result = rom.run({"x": point["qx"], "y": point["qy"]})
    assert result.outputs == openssl_multiple("p256", 3 * 1234567)


def test_an_op3_takes_its_parameters_from_its_formula():
    rom = compiled("g1p/auto-code/weier/weighted-3/doubling/halved.op3", "microecc16")
    x, y = openssl_multiple("p256", 5).values()
    got = rom.run({"P.X": 4 * x % P256, "P.Y": 8 * y % P256, "P.Z": 2}).outputs
    doubled = {"qx": got["R.X"] * pow(got["R.Z"], -2, P256) % P256}
    doubled["qy"] = got["R.Y"] * pow(got["R.Z"], -3, P256) % P256
    assert doubled == openssl_multiple("p256", 10)


@pytest.mark.parametrize(
    ("file", "old", "new", "declared"),
    [
        ("coordinates", "name Weierstrass", "name Other", set()),
        ("coordinates", "a4 x + a6", "a4 x - a6", {"shape", "coordinates", "curve"}),
        ("coordinates", "negation y = -y1", "negation y = y1", {"shape", "coordinates", "curve"}),
        ("coordinates", "^2-x1-x2", "^2-x1+x2", {"shape", "coordinates", "curve"}),
        ("weighted/variables", "y = Y/Z^3", "y = Y/Z^2", {"coordinates"}),
        ("weighted/variables", "y = Y/Z^3", "y = Y/Z^3\nsatisfying Z = 1", {"coordinates"}),
        ("weighted/variables", "variable X", "assume a4 = 0\nvariable X", set()),
        ("weighted/variables", "variable X", "assume a4 = 5\nvariable X", {"curve"}),
    ],
)
def test_only_what_differs_from_the_built_in_is_declared(tree, file, old, new, declared):  # noqa: F811
    tree(f"g1p/data/weier/{file}", old, new)
    text = api.import_formula(PLAIN)
    assert set(re.findall(r"^(shape|coordinates|curve) ", text, re.M)) == declared


def test_a_source_line_stays_a_comment(tree):  # noqa: F811
    hostile = "\x0c}\u2028const a = 1\x85;\x1b[2J" + "x" * 300 + " use library.coz"
    before = api.import_formula(PLAIN)
    after = api.import_formula(tree(PLAIN, "the tangent", hostile))

    def code(text):
        return [line for line in text.splitlines() if not line.startswith("#")]

    assert "const a = 1" in after
    assert code(after) == code(before)
    assert after.replace("\n", "").isprintable()


@pytest.mark.thorough
def test_the_command_and_a_plain_build_lead_to_a_rom(ucurve, write):
    write("dbl.uc", ucurve("import", "g1p/data/hessian/standard/tripling/tpl").stdout)
    with pytest.raises(api.UserError, match="--routine tpl"):
        api.build("dbl.uc", "dualfield")
    assert "import them separately" in ucurve("import", "g1p", status=2).stderr


@pytest.mark.parametrize("file", sampled(FORMULAS, [SHOWN[2], SHOWN[5]]))
def test_our_formulas_compile_to_what_they_say(file):
    assert compiled(file).verify().equivalent


@needs_database
@pytest.mark.parametrize(
    "share",
    [pytest.param(n, marks=pytest.mark.long if n else pytest.mark.thorough) for n in range(60)],
)
def test_the_databases_formulas_import_compile_and_prove(share):
    files = [path for path, row in verdicts().items() if row["verdict"] == "proved"]
    for file in files[share::60]:
        assert compiled(DATABASE / file).words
        assert {proof.verdict for proof in api.prove("imported.uc")} == {"proved"}
