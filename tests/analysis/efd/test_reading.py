"""The database's syntax, its layout, and what is said of bad files."""

import codecs
from pathlib import Path

import pytest
from efd_trees import FILES, FORMULAS, tree  # noqa: F401
from ucurve import api
from ucurve.analysis.efd import formula_files
from ucurve.analysis.efd.expressions import evaluate, solved
from ucurve.analysis.efd.parsing import equation
from ucurve.analysis.efd.writing import Printer
from ucurve.diagnostics import Source
from ucurve.fields import PrimeField
from ucurve.language.parser import parse_expression

pytestmark = pytest.mark.usefixtures("tree")

FIELD = PrimeField(2**61 - 1)
VALUES = {"a": 12, "b": 3, "c": 2, "2a": 100, "lambda": 7}
SHAPE = "g1p/data/weier/coordinates"
SYSTEM = "g1p/data/weier/weighted-3/variables"
HALVED = "g1p/data/weier/weighted-3/doubling/halved"
OP3 = "g1p/auto-code/weier/weighted-3/doubling/halved.op3"


def parsed(text):
    return equation(Source("line", text).whole())


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2 a b", 72),
        ("2a b", 300),
        ("lambda(b+c)(a)", 420),
        ("a/b c", 8),
        ("a/(b c) c^ 2", 8),
        ("a/b/c", 2),
        ("b^2(a+c)", 126),
        ("-b^2+a", 3),
        ("a -b", 9),
        ("a-(b-c)", 11),
        ("a*-b--c", -34),
        ("(-b)^2", 9),
        ("(c^2)^3", 64),
    ],
)
def test_expressions_mean_the_same_in_both_syntaxes(text, value):
    node = parsed(f"r = {text}").right
    assert evaluate(node, VALUES, FIELD) == value % FIELD.size
    names = {name: name.replace("2a", "twice") for name in VALUES}
    again = parse_expression(Source("printed", Printer(names, False).value(node)))
    assert evaluate(again, VALUES | {"twice": 100}, FIELD) == value % FIELD.size


@pytest.mark.parametrize(
    "text",
    [
        "4 k = a+2",
        "k 2=1",
        "3 k b = 1",
        "a-k = b",
        "k-a = b",
        "a/k = b",
        "k/a = b",
        "b = -k",
        "c^2 = k^2",
        "b^2+k^2 = 25",
        "k^4 = c^8",
        "a = (1+k)^1",
    ],
)
def test_a_solution_meets_its_equation(text):
    line = parsed(text)
    value = evaluate(solved(line, "k"), VALUES, FIELD)
    assert evaluate(line, VALUES | {"k": value}, FIELD) == 0


@pytest.mark.parametrize("text", ["k^3 = a", "k^2+k = a", "k^0 = a", "a = b"])
def test_other_equations_are_left_unsolved(text):
    assert solved(parsed(text), "k") is None


def test_a_folder_gives_its_formulas_and_nothing_else(write):
    for name in (".DS_Store", "halved~", "halved.uc", "halved.bak", "README", "../notes"):
        write(Path(HALVED).parent / name, "")
    assert formula_files(Path()) == sorted(map(Path, FORMULAS))
    assert formula_files(Path(HALVED).parent) == [Path(HALVED)]


@pytest.mark.parametrize("name", [HALVED, OP3, "g12o/data/weier/slope/doubling/dbl"])
def test_a_file_is_found_from_within_its_own_folder(name, monkeypatch):
    text = api.import_formula(name)
    monkeypatch.chdir(Path(name).parent)
    assert api.import_formula(Path(name).name) == text


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(" ", " \t").replace("\n", " \n\n  ").rstrip().encode(),
        lambda text: text.replace("compute", "Compute").replace("assume", "ASSUME").encode(),
    ],
)
def test_files_read_the_same_however_they_were_saved(save, write):
    clean = [api.import_formula(name) for name in (HALVED, OP3)]
    for name in (SHAPE, SYSTEM, HALVED, OP3):
        write(name, save(FILES[name]))
    assert [api.import_formula(name) for name in (HALVED, OP3)] == clean


MISTAKES = [
    (HALVED, "assume", "asume"),
    (HALVED, "parameter half", "parameter half, third"),
    (HALVED, "parameter half\n", ""),
    (HALVED, "X1 Y1^2", "X1Y1^2"),
    (HALVED, "X1 Y1^2", "X2 Y1^2"),
    (HALVED, "X1 Y1^2", "X1 Y3^2"),
    (HALVED, "Y1^2", "Y1^half"),
    (HALVED, "Y1^2", "Y1**2"),
    (HALVED, "Y1^2", "Y1^2 # a square"),
    (HALVED, "Y1^2", "__import__('os')"),
    (HALVED, "M(S-X3)", "M(S-X3"),
    (HALVED, "M(S-X3)", "M S-X3)"),
    (HALVED, "compute S =", "compute 2 S ="),
    (HALVED, "compute S = X1 Y1^2", "compute"),
    (HALVED, "compute Z3 = Y1 Z1\n", ""),
    (HALVED, FILES[HALVED], ""),
    (HALVED, "X1 Y1^2", "(" * 201 + "X1" + ")" * 201),
    (OP3, "t8 = -t7", "error: not sure how to handle -t7"),
    (SYSTEM, "variable Y", "variable X"),
    (SYSTEM, "Y/Z^3", "Y/ZZZ"),
    (SYSTEM, "satisfying y = Y/Z^3", "parameter r\nsatisfying y = r Y/Z^3"),
    (SYSTEM, "satisfying y =", "satisfying Y_ ="),
    (SHAPE, "negation y = -y1\n", ""),
    (SHAPE, "negation y = -y1", "negation y = -y2"),
    (SHAPE, "satisfying x^3 + a4 x + a6 = y^2\n", ""),
]


def message(file):
    with pytest.raises(api.UserError) as caught:
        api.import_formula(file)
    return str(caught.value).replace("\\", "/") + "\n\n"


def test_mistakes_are_shown_in_the_file_that_has_them(tree, write, golden):  # noqa: F811
    messages = []
    for name, old, new in MISTAKES:
        tree(name, old, new)
        messages.append(message(OP3 if name == OP3 else HALVED))
        write(name, FILES[name])
    write("loose", FILES[HALVED])
    write("lost/weighted/doubling/halved", FILES[HALVED])
    write(OP3.replace("halved", "orphan"), FILES[OP3])
    for name in ("loose", "lost/weighted/doubling/halved", OP3.replace("halved", "orphan"), "g1p"):
        messages.append(message(name))
    golden(Path(__file__).with_name("errors.expected"), "".join(messages))
