import pytest
from ucurve import api

MASKED = """
param masked = 0
formula mask(x: field, z: field) -> (r: field) {
    r = x
    if masked { r = x * z }
}
program f(x: field, random z: field) -> (r: field) { r = mask(x, z) }
"""


def test_a_random_input_is_a_port_only_if_it_is_read(write):
    source = write("f.uc", MASKED)
    masked = api.build(source, "dualfield", level=1, parameters={"masked": 1})
    assert masked.run({"x": 2, "z": 3}).outputs == {"r": 6}
    plain = api.build(source, "dualfield", level=0)
    assert plain.run({"x": 2}).outputs == {"r": 2}
    with pytest.raises(api.UserError, match="`z`"):
        plain.run({"x": 2, "z": 3})


def test_a_random_input_that_only_decides_a_rejection_is_read(write):
    text = "formula nonzero(z: field) -> (r: field) { reject if z == 0; r = z }\n"
    text += MASKED.replace("mask(x, z)", "mask(x, nonzero(z))")
    rom = api.build(write("f.uc", text), "dualfield", level=1)
    assert [rom.run({"x": 2, "z": z}).status for z in (0, 1)] == ["rejected", "ok"]


def test_a_contract_names_the_parameter_that_breaks_it():
    with pytest.raises(
        api.UserError, match="`w = 1` does not meet the contract of `signed_window`"
    ):
        api.build("signed_window", "dualfield", parameters={"w": 1})


def test_a_misspelt_value_of_a_parameter():
    with pytest.raises(api.UserError, match=r"(?s)`policy` cannot be `erace`.*mean `erase`"):
        api.build("uniform_jacobian", "dualfield", parameters={"policy": "erace"})


TABLE = """
param size = 200 else 150 else 8
formula table() -> (T: field[size]) { for i in 0..size { T[i] = field(3^100 + i) } }
program f(x: field) -> (r: field) {
    const T = table()
    r = x
    for i in 0..size { r = r*r + T[i] }
}"""


def test_a_parameter_takes_its_first_value_that_fits(write, tmp_path):
    source = write("f.uc", TABLE)
    rom = api.build(source, "microecc16", level=1)
    assert "this has -D size=8" in rom.warnings[0]
    rom.save(tmp_path / "rom")
    assert api.load(tmp_path / "rom").verify().passed
    with pytest.raises(api.UserError, match="does not fit"):
        api.build(source, "microecc16", level=1, parameters={"size": 150})
