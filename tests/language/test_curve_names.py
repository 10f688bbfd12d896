import re
import subprocess

import pytest
from ucurve import api
from ucurve.language import load_curve, load_program
from ucurve.programs.curve_names import STANDARD_NAMES, prelude_name

OWN = "curve {} on weierstrass {{ field = GF(1019); a = -3; b = 40 }}\n"
CUBE = "program cube(x: field) -> (r: field) { r = x^3 + b }\n"


def test_every_curve_has_names_of_its_own():
    assert list(STANDARD_NAMES) == list(api.available("curves"))
    for curve, others in STANDARD_NAMES.items():
        assert {prelude_name(name) for name in (curve, *others)} == {curve}


@pytest.mark.parametrize(
    ("curve", "spellings"),
    [
        ("p256", ["secp256r1", "PRIME256V1", "P-256", "P_256", "nistp256", "NIST P-256"]),
        ("k233", ["sect233k1", "K-233", "nistk233"]),
        ("brainpoolP256r1", ["brainpoolp256r1", "brainpool-P256r1"]),
        ("ed25519", ["Ed25519", "edwards25519"]),
        ("curve448", ["X448", "Curve448"]),
    ],
)
def test_spellings(curve, spellings):
    assert {load_curve(name).name for name in spellings} == {curve}
    assert {api.show(name) for name in spellings} == {api.show(curve)}


def test_openssl_means_the_same_curves(tool):
    def ecparam(*arguments):
        command = [tool("openssl"), "ecparam", *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    shared = list(filter(prelude_name, re.findall(r"^  (\w+) *:", ecparam("-list_curves"), re.M)))
    assert {"prime256v1", "secp384r1", "sect163r2", "sect283k1"} <= set(shared)
    for name in shared:
        text = ecparam("-name", name, "-param_enc", "explicit", "-text", "-noout")
        digits = text.partition("Order:")[2].partition("Cofactor")[0]
        assert load_curve(name).order == int(re.sub(r"[:\s]", "", digits), 16)


def test_another_name_gives_the_same_folder(write, tmp_path):
    source = write("cube.uc", CUBE)
    for name in ("p224", "NIST P-224"):
        api.build(source, "microecc16", curve=name, level=1).save(tmp_path / name)
    for file in ("manifest.json", "program.mem", "data_a.mem"):
        one, other = tmp_path.glob(f"*/{file}")
        assert one.read_text() == other.read_text()


@pytest.mark.parametrize("operand", ["secp224r1", "P-224", '"NIST P-224"'])
def test_in_assembly(write, operand):
    assert api.asm(write("t.asm", f".curve {operand}\nEND\n"), "microecc16").curve == "p224"


def test_in_a_sweep(write):
    targets = ["microecc16@secp224r1", "microecc32"]
    points = api.explore(write("cube.uc", CUBE), targets, curve="P-192", level=1, jobs=1)
    assert [point.curve for point in points] == ["p224", "p192"]


def test_a_users_curve_wins(write):
    source = write("cube.uc", OWN.format("secp256r1") + CUBE)
    assert load_program(source, "secp256r1").curve.field.size == 1019
    assert load_program(source, "prime256v1").curve.name == "p256"


@pytest.mark.parametrize("name", ["secp256r1", "p256"])
def test_a_users_file_wins_unless_no_curve_is_named(write, monkeypatch, tmp_path, name):
    monkeypatch.chdir(tmp_path)
    write(name, OWN.format("mine"))
    assert load_curve(name).name == "mine"
    assert api.asm(write("t.asm", f'.curve "{name}"\nEND\n'), "dualfield").curve == "mine"
    assert load_program(write("cube.uc", CUBE)).curve.name == "p256"
