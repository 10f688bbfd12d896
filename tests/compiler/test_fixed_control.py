"""Compiling for cores under a fixed controller."""

from pathlib import Path
from random import Random

import pytest
from support import ROOT, TOY, cases, sampled
from ucurve import api
from ucurve.language import load_program

HERE = Path(__file__).parent
CORE = ROOT / "examples" / "cores" / "fixed_controller.toml"
SOURCE = ROOT / "examples" / "controlled.uc"
pytestmark = pytest.mark.usefixtures("brief_self_check")


@pytest.mark.parametrize("level", "012s")
def test_the_example(level):
    rom = api.build(SOURCE, CORE, curve=TOY, level=level)
    for k in (0, 1, 2**63, 0xDEADBEEF12345678):
        assert rom.run({"k": k, "x": 5}).outputs == {"y": (pow(5, k, 1019) + 7) % 1019}
    # The command, two copies, the rounds and a sum. Each routine ends with its DONE.
    step = 20 + 20 + (3 if level == "0" else 0)
    assert rom.cycles == 5 + (3 + 3 + 1) + 64 * (2 + step + 1) + (3 + 1)


def test_verify_proves_the_example_and_sees_the_key_on_the_address_lines():
    verdict = api.build(SOURCE, CORE, curve="p256").verify()
    assert (verdict.equivalent, verdict.constant_cycles, verdict.manifest) == (True, True, True)
    assert (verdict.constant_opcodes, verdict.constant_addresses) == (True, False)


def test_a_key_that_is_taken_from_its_bottom_and_routines_that_are_padded(write):
    source = write("main.uc", SOURCE.read_text().replace("in k {", "in reverse(k) {"))
    overrides = {"controller.key.first": "bottom", "instructions.DONE.does": ""}
    rom = api.build(source, CORE, curve=TOY, overrides=overrides)
    assert rom.run({"k": 6 << 60, "x": 5}).outputs == {"y": (5**6 + 7) % 1019}
    assert rom.cycles == 5 + (6 + 14) + 64 * (2 + 40 + 30) + (3 + 15)
    assert rom.verify().equivalent


def test_a_routine_that_no_program_calls_stays_idle(write):
    route = ["start", "spare", {"repeat": "step", "rounds": 64}, "finish"]
    overrides = {
        "routines.start.words": [[0, 7]],
        "routines.spare": {"words": [[8, 15]]},
        "commands.power.route": route,
    }
    rom = api.build(SOURCE, CORE, curve=TOY, overrides=overrides)
    assert rom.run({"k": 3, "x": 2}).outputs == {"y": 15}


def test_programs_that_do_not_suit_the_controller_are_refused(write, golden):
    """Each case replaces one text of the example by another, after a line `->`."""
    report = []
    for name, change in cases(HERE / "controlled.cases"):
        old, new = (part.strip("\n") for part in change.split("->\n"))
        assert old in SOURCE.read_text()
        path = write("main.uc", SOURCE.read_text().replace(old, new, 1))
        with pytest.raises(api.UserError) as caught:
            api.build(path, CORE, curve="p256")
        report.append(f"=== {name}\n{caught.value}\n".replace(f"{path.parent}/", ""))
    golden(HERE / "controlled.expected", "".join(report))


def test_faulty_controllers_are_refused(write, golden):
    report = []
    for name, text in cases(HERE / "controllers.cases"):
        path = write("core.toml", f'extends = "caliptra"\n{text}')
        with pytest.raises(api.UserError) as caught:
            api.asm(write("idle.asm", ".org 2\nNOP"), path).save(path.parent / "rom", ["sv-case"])
        report.append(f"=== {name}\n{caught.value}\n".replace(f"{path.parent}/", ""))
    golden(HERE / "controllers.expected", "".join(report))


@pytest.mark.parametrize(
    "options", [{"origin": 4}, {"pins": {"x": "R5"}}, {"wipe": True}, {"routine": "step"}]
)
def test_options_that_the_controller_rules_out(options):
    with pytest.raises(api.UserError, match="fixed_controller"):
        api.build(SOURCE, CORE, curve=TOY, **options)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"y", R1', '"y", R9', "the host has `y` in R1"),
        ("MUL  R2, R2, R2", "MUL  R2, R3, R3", "in the source"),
    ],
)
def test_verify_refutes_an_edit(tmp_path, old, new, reason):
    api.build(SOURCE, CORE, curve="p256").save(tmp_path)
    text = (assembly := tmp_path / "program.asm").read_text()
    assert old in text
    assembly.write_text(
        text.replace(old, new).replace("ADD  R1,", f"ADD  R{9 if 'R9' in new else 1},")
    )
    verdicts = api.asm(assembly, CORE).verify().verdicts
    (verdict,) = [each for each in verdicts if each.check == "equivalent"]
    assert verdict.holds is False and reason in verdict.reason


BUNDLE_RULES = {
    "as built": {},
    "products close together": {"units.multiplier.spacing": 27},
    "no mixed words": {"bundles.mixed_repeats_next": False},
    "no late field": {"bundles.late_fields": []},
    "a product that is held": {"units.multiplier.result": "held"},
    "a slow adder": {"units.adder.latency": 5, "units.adder.result": "exact"},
}


def random_routine(random):
    """Sums and products in the field and modulo n, in any order."""
    elements, residues, lines = ["x", "y"], ["mod(x, n)", "mod(y, n)"], []
    for number in range(random.randint(5, 30)):
        pool = random.choice([elements, elements, residues])
        a, b = random.choice(pool[-6:]), random.choice(pool)
        lines.append(f"t{number} = {a} {random.choice('++-*')} {b}")
        pool.append(f"t{number}")
    total = " + ".join([*elements[-3:], *(f"field({each})" for each in residues[-2:])])
    return f"""
        program check_key(x: field, y: field) -> (excess: field) on p384 {{
            excess = curve_equation(x, y)
        }}
        formula curve_equation(x: field, y: field) -> (excess: field) {{
            {"; ".join(lines)}
            excess = {total}
        }}"""


@pytest.mark.parametrize("seed", sampled(range(24), [0, 1]))
def test_random_routines_in_bundles(write, seed):
    random, rules = Random(seed), list(BUNDLE_RULES.values())[seed % len(BUNDLE_RULES)]
    path = write("main.uc", random_routine(random))
    room = {"routines.curve_equation.words": [[2500, 2550], [2560, 2600 + 100 * (seed % 4) + 80]]}
    rom = api.build(path, "caliptra", level=1, overrides=rules | room)
    program = load_program(path, None)
    job = {name: random.randrange(program.curve.field.size) for name in "xy"}
    assert rom.run(job).outputs == program.run(job).outputs
    assert rom.verify().equivalent
