"""Folders such as pyecsca's: no tree, a `coords` line, and the steps in an `.op3`."""

import pytest
from ucurve import api

X_DOUBLING = "A = X1+Z1;A = A^2;B = X1-Z1;B = B^2;X3 = A*B;E = A-B;t = a24*E;t = t+B;Z3 = E*t"
EDWARDS = "XX = X1^2;YY = Y1^2;E = a*XX;F = E+YY;J = F-2*Z1^2;X3 = 2*X1*Y1*J;Y3 = F*(E-YY);Z3 = F*J"
A_IS_MINUS_3 = (
    "M = 3*(X1-Z1^2)*(X1+Z1^2);S = 4*X1*Y1^2;X3 = M^2-2*S;Y3 = M*(S-X3)-8*Y1^4;Z3 = 2*Y1*Z1"
)
FILES = {
    "dbl-ours-x25519": ("source Ours\nparameter a24\nassume a24 = (a+2)/4\ncoords xz", X_DOUBLING),
    "dbl-ours-ed": ("coords projective", EDWARDS),
    "dbl-ours-v1.2": ("coords Jacobian-3", A_IS_MINUS_3),
    "dbl-unassuming": ("coords jacobian", A_IS_MINUS_3),
}


@pytest.fixture
def folder(write, tmp_path):
    for name, (head, steps) in FILES.items():
        write(f"flat/{name}", head + "\n")
        write(f"flat/{name}.op3", steps.replace(";", "\n") + "\n")
    write("flat/LICENSE", "Some text.")
    return tmp_path / "flat"


def test_each_formula_gets_one_verdict_on_its_own_shape(folder):
    found = {
        proof.file.rpartition("flat")[2][1:]: (proof.on, proof.verdict)
        for proof in api.prove(folder)
    }
    assert found == {
        "dbl-ours-x25519": ("montgomery", "proved"),
        "dbl-ours-ed": ("edwards", "proved"),
        "dbl-ours-v1.2": ("weierstrass", "proved"),
        "dbl-unassuming": ("weierstrass", "refuted"),
    }


def test_a_folder_imports_as_one_source(folder, write):
    source = write("all.uc", api.import_formula(folder))
    assert [proof.verdict for proof in api.prove(source)] == [*["proved"] * 3, "refuted"]
    assert (
        api.import_formula(folder / "dbl-ours-ed.op3").replace("\n\n", "\n") in source.read_text()
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("dbl-lost", "coords xz", "dbl-lost.op3, which is missing"),
        ("twice-ours", "coords xz\ncompute X3 = X1", "which operation"),
        ("dbl-odd", "coords jacobean\ncompute X3 = X1", "did you mean `jacobian`"),
    ],
)
def test_what_cannot_be_read_is_reported(folder, write, name, text, message):
    write(f"flat/{name}", text)
    with pytest.raises(api.UserError, match=message):
        api.import_formula(folder)
