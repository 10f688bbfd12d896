from pathlib import Path

import pytest
from support import cases
from ucurve.diagnostics import UserError
from ucurve.isa import builtin_target, builtin_targets, load_target
from ucurve.isa.layers import leaves

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", builtin_targets())
def test_every_built_in_value_is_published_or_assumed(name):
    target = load_target(name)
    table = target.table()
    for label in ("format", "name", "family", "description", "published", "assumed"):
        del table[label]
    values = {key for key, value in leaves(table) if value is not None}
    assert values == target.published.keys() | target.assumed.keys()
    assert not target.published.keys() & target.assumed.keys()


def test_a_changed_value_no_longer_claims_a_source():
    target = load_target("microecc16", {"cycles.add": "40"})
    assert target.cycles["add"] == 40
    assert "cycles.add" not in target.published
    assert "cycles.mul.p256" in target.published


@pytest.mark.parametrize("name", builtin_targets())
def test_a_copy_of_a_built_in_target_loads_alike(write, name):
    text = builtin_target(name).text.replace("\n", "\r\n")
    assert load_target(write(f"{name}.toml", text.encode("utf-16"))) == load_target(name)


def test_a_file_extends_its_neighbour(write):
    write("cores/base.toml", 'extends = "dualfield"\nprogram.return_levels = 5')
    target = load_target(write("cores/top.toml", 'extends = "base.toml"\nopcodes.add = 15'))
    assert (target.name, target.program.return_levels, target.opcodes["ADD"]) == ("top", 5, 15)


def test_faulty_targets_are_refused(golden, write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    report = []
    for name, text in cases(HERE / "errors.cases"):
        write("core.toml", text)
        with pytest.raises(UserError) as caught:
            load_target("core.toml", dict(option.split("=") for option in name.split(" -p ")[1:]))
        report.append(f"=== {name}\n{caught.value}\n")
    golden(HERE / "errors.expected", "".join(report))
