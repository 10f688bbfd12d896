"""Verdicts on database files, in the database's own terms."""

from pathlib import Path

import pytest
from efd_trees import DATABASE, FORMULAS, needs_database, tree, verdicts  # noqa: F401
from support import sampled
from ucurve import api

pytestmark = pytest.mark.usefixtures("tree")

HALVED = "g1p/data/weier/weighted-3/doubling/halved"
OP3 = "g1p/auto-code/weier/weighted-3/doubling/halved.op3"
JACOBI = "g1p/data/jintersect/extended/doubling/dbl"
STEP = "g1p/data/weier/xonly/ladder/step"
SLOW = [name for name in FORMULAS if "g12o/data/edwards/w" in name and "doubling" not in name]


def proof_of(file):
    [proof] = api.prove(file)
    return proof


@pytest.mark.parametrize("file", sampled(FORMULAS, [f for f in FORMULAS if f not in SLOW][::5]))
def test_our_formulas_are_proved(file):
    proof = proof_of(file)
    assert (proof.verdict, proof.reason, proof.formula) == ("proved", None, file)


@pytest.mark.parametrize("file", sampled(FORMULAS, slice(None, None, 12)))
def test_what_is_imported_proves_too(file, write):
    proofs = api.prove(write("imported.uc", api.import_formula(file)))
    assert {proof.verdict for proof in proofs} == {"proved"}


@pytest.mark.parametrize(
    ("file", "old", "new", "wrong", "line"),
    [
        (HALVED, "-Y1^4", "+Y1^4", "P3", 6),
        (HALVED, "half 2=1", "half 3=1", "P3", 6),
        (OP3, "t8 = -t7", "t8 = t7", "P3", 16),
        (JACOBI, "-l2+l1", "-(l2+l1)", "P3", 4),
        (JACOBI, "DZ3 = D3 Z3", "DZ3 = D3", "P3", 8),
        (STEP, "X4 = (X2^2-", "X4 = (X2^2+", "P4", 4),
        (STEP, "assume Z1 = 1\n", "", "P5", 5),
        ("g1p/data/weier/weighted/addition/coz", "assume Z1 = Z2\n", "", "P3", 4),
        ("g1p/data/weier/jacobian/doubling/dbl", "T3 = T1 Y1^4", "T3 = T1", "P3", 6),
        ("g1p/data/jquartic/2xxyzzr/doubling/dbl", "cc = c c", "cc = c", "P3", 8),
        ("g1p/data/edwards/inverted/doubling/dbl", "i^2 = -1", "i^2 = 2", "P3", 7),
        ("g12o/data/weier/slope/doubling/dbl", "+2 Z1", "+5 Z1", "P3", 2),
        ("g12o/data/edwards/w/diffadd/dadd", "+w1", "+w2", "P5", 4),
        ("mirror/montgomery/xz/negation/neg", "X1\ncompute Z3 = Z1", "0\ncompute Z3 = 0", "P3", 1),
    ],
)
def test_a_wrong_formula_is_refuted_in_its_own_file(tree, file, old, new, wrong, line):  # noqa: F811
    proof = proof_of(tree(file, old, new))
    breach = proof.counterexample
    assert proof.verdict == "refuted"
    assert (breach.wrong, breach.span.source.path, breach.span.line) == ([wrong], Path(file), line)


def test_a_counterexample_has_the_databases_names(tree):  # noqa: F811
    breach = proof_of(tree(HALVED, "-Y1^4", "+Y1^4")).counterexample
    assert breach.problem == "`P3 == 2*P1` is false, so `P3` is wrong"
    assert set(breach.inputs) == {"a4", "a6", "X1", "Y1", "Z1"}
    assert (list(breach.outputs), list(breach.differences)) == (["X3", "Y3", "Z3"], ["y3"])


def test_a_root_is_named_where_a_formula_degenerates():
    assert "sqrt(d) - 1" in proof_of("g1p/data/edwards/squared/doubling/dbl").degenerate


def test_a_scaling_must_scale(write):
    copy = "compute X3 = X1\ncompute Y3 = Y1\ncompute Z3 = Z1"
    assert "`Z3 == 1` is false" in proof_of(write("g1p/data/weier/weighted/scaling/z", copy)).reason


def test_the_systems_assumptions_count(tree):  # noqa: F811
    tree("g1p/data/weier/weighted-3/variables", "assume a4 = -3\n", "")
    assert proof_of(HALVED).verdict == "refuted"


def test_only_the_path_gives_the_characteristic():
    Path("g12o/data/hessian").rename("hessian")
    assert proof_of("hessian/standard/addition/add").verdict == "refuted"


@pytest.mark.parametrize(
    ("file", "doubles"),
    [
        ("g1p/data/jintersect/extended/addition/smadd", True),
        ("g12o/data/edwards/xyz/addition/add", True),
        ("g1p/data/hessian/extended/addition/add", False),
        ("g1p/data/weier/weighted/addition/coz", False),
        (HALVED, None),
    ],
)
def test_doubling_is_decided_whatever_the_file_claims(file, doubles, write):
    write(file, "unified\n" + Path(file).read_text("utf-8"))
    assert proof_of(file).doubles is doubles


def test_the_cost_is_that_of_the_lines():
    cost = proof_of("g1p/data/weier/weighted-0/doubling/mdbl").cost
    assert cost == {"M": 3, "S": 3, "A": 3, "I": 1, "C": 2, "P": 1}


def test_an_error_of_the_checker_names_the_databases_line(tree):  # noqa: F811
    tree(HALVED, "Y1 Z1", "Y1 Z1/(2-2)")
    [*_, proof] = api.prove(Path(HALVED).parent)
    assert proof.verdict == "unreadable"
    assert proof.reason.startswith(f"{Path(HALVED)}:7:9: error: division by a constant zero")


def test_a_file_outside_its_tree_is_told_so(write):
    assert "leave it in its tree" in proof_of(write("loose", Path(HALVED).read_bytes())).reason


@pytest.mark.thorough
def test_a_bad_file_does_not_stop_the_rest(tree, ucurve):  # noqa: F811
    tree(OP3, "t8 = -t7", "error: not sure how to handle -t7")
    tree(STEP, "Z5 = X1", "Z5 = X2")
    done = ucurve("prove", "g1p/auto-code", "g1p/data/weier", "--json", status=2)
    found = {Path(record["file"]).as_posix(): record["verdict"] for record in done.records}
    rest = {name: "proved" for name in FORMULAS if name.startswith("g1p/data/weier")}
    assert found == rest | {OP3: "unreadable", STEP: "refuted"}
    assert "halved.op3:11:1: error" in done.stderr


@needs_database
@pytest.mark.parametrize("folder", sampled(["g1p/data/montgom", "."], ["g1p/data/montgom"]))
def test_the_database_has_its_verdicts_and_costs(folder):
    def row(proof):
        cost = {kind: str(count) for kind, count in (proof.cost or {}).items()}
        doubles = {True: "yes", False: "no", None: "-"}[proof.doubles]
        return dict.fromkeys("MSAICP", "-") | cost | {"verdict": proof.verdict, "doubles": doubles}

    found = {Path(p.file).relative_to(DATABASE): row(p) for p in api.prove(DATABASE / folder)}
    assert found == {
        Path(path): {column: wanted[column] for column in (*"MSAICP", "verdict", "doubles")}
        for path, wanted in verdicts().items()
        if Path(path).is_relative_to(folder)
    }
