"""What the literature and the library's comments say of each program, the lab must find."""

from contextlib import suppress
from itertools import product

import pytest
from binary_curves import ORDERS
from specimens import faults, saved
from support import BINARY_TOY, TOY, TOY_FIELD, nist_key_pairs, sampled
from ucurve import api
from ucurve.analysis.faults.lab import Lab
from ucurve.analysis.faults.models import MODELS
from ucurve.isa.refusals import Fault
from ucurve.workflows.experiments import Experiment, ExperimentOptions

THOROUGH, LONG = pytest.mark.thorough, pytest.mark.long
BOTH_FIELDS = pytest.mark.parametrize(
    "curve", sampled([TOY, BINARY_TOY], []), ids=["prime", "binary"]
)

pytestmark = pytest.mark.usefixtures("brief_self_check")


def lines_with(kind, report):
    return {line.text for line, count in report.lines.items() if kind in count.kinds}


def campaign(folder, model, values=None, **settings):
    return faults(folder, values, models=[model], **settings).models[model]


def bare_ladder():
    field = tuple((key, str(value)) for key, value in TOY_FIELD.items())
    return saved("ld_ladder", "picoblaze-d82", BINARY_TOY, overrides=field, bare=1)


def formulas(report):
    return {line: n for line, n in report.lines.items() if line.file.endswith("dual_field.uc")}


def test_each_dummy_addition_of_double_add_always_is_a_safe_error():
    k = 700
    zeros = f"{(k - 1024) % 971:010b}".count("0")
    report = campaign(saved("double_add_always", "dualfield", TOY), "random", {"k": k})
    kinds = {line.text: count.kinds for line, count in formulas(report).items()}
    assert (
        kinds["H = P.X - Q.X"]["harmless"] == zeros and kinds["H = P.X - Q.X"]["safe"] >= zeros - 1
    )
    assert kinds["XX = P.X^2"] == {"silent": 10}


@BOTH_FIELDS
def test_only_the_sum_of_a_dummy_zadd_is_a_safe_error(curve):
    report = campaign(saved("coz_protected_naf", "dualfield", curve), "random", {"k": 0b101100100})
    safe = {line.text.split(" =")[0] for line, n in formulas(report).items() if "safe" in n.kinds}
    assert {"S.X", "S.Y"} <= safe and not safe & {"U", "C"}


@BOTH_FIELDS
def test_a_ladder_has_safe_errors_in_one_step_alone(curve):
    """One of the last step's two results is not used."""
    report = campaign(saved("montgomery_ladder", "dualfield", curve), "random", {"k": 300})
    count = next(n for line, n in formulas(report).items() if line.text == "XX = P.X^2")
    assert count.kinds == {"silent": 9, "harmless": 1, "safe": 1}


@pytest.mark.parametrize("mode", sampled(["normal", "split", "verify", "both"], []))
def test_point_verification_catches_wrong_arithmetic_but_no_flipped_key_bit(mode):
    report = faults(
        bare_ladder(), {"k": 613}, models=["key", "random"], sample=150, mode=mode
    ).models
    assert report["key"].total.kinds["silent"] >= 0.8 * report["key"].total.runs > 0
    step = next(n for line, n in report["random"].lines.items() if line.text.startswith("S = (D.X"))
    caught, missed = (step.kinds.get(kind, 0) for kind in ("detected", "silent"))
    assert caught > 5 * missed if mode in ("verify", "both") else missed > 5 * caught


@pytest.mark.thorough
def test_point_verification_misses_a_zeroed_z():
    report = campaign(bare_ladder(), "zero", {"k": 613}, sample=100, mode="verify")
    assert "Z = (U + V)^2" in lines_with("silent", report)


@pytest.mark.thorough
def test_ml_v_alone_misses_zeros_and_key_bits():
    folder = saved("x25519_verified", "dualfield", bare=1, counter=0)
    report = faults(folder, models=["zero", "random", "key"], sample=60).models
    in_formulas = {"AA = (P.X + P.Z)^2", "BB = (P.X - P.Z)^2"}
    assert lines_with("silent", report["zero"]) & in_formulas
    assert not lines_with("silent", report["random"]) & in_formulas
    assert report["key"].total.kinds == {"silent": 60}


def silent_faults(folder, models, values=None, bit=None, only=None, **settings):
    """Each in words. `only` chooses among the positions."""
    experiment = Experiment(api.load(folder)._contents, ExperimentOptions(values or {}, **settings))
    lab = Lab(experiment.subject, bit)
    lab._others = []  # safe errors are not the point here
    positions = list(lab.positions(models))
    if only:
        positions = only(lab, positions)
    trials = [lab.trial(position) for position in positions]
    assert len(trials) > 50
    return [
        f"{trial.position}, {experiment.line(trial.address)}: {trial.strike.description}"
        for trial in trials
        if trial.outcome == "silent"
    ]


def last_visits(lab, positions):
    """The last run of each instruction, where the fewest checks are still to come."""
    probe, addresses = lab._probe, {}
    probe.restore(lab.reference.stages[0].start)
    while not probe.has_ended:
        step = probe.step()
        addresses[step.cycle] = step.address
    return {(p.model, addresses[p.cycle], p.variant): p for p in positions}.values()


def ending(lab, positions):
    """What follows the inversion on the coprocessor."""
    return [p for p in positions if p.cycle > lab.reference.cycles - 130]


def ld_ladder(target):
    return saved("ld_ladder", target, "k163")


def two_points():
    (_, px, py), (_, qx, qy) = nist_key_pairs("K-163")[:2]
    return {"P.X": px, "P.Y": py, "Q.X": qx, "Q.Y": qy}


@pytest.mark.parametrize(
    ("name", "target", "settings"),
    [
        pytest.param("x25519_verified", "dualfield", {}, marks=THOROUGH),
        pytest.param("uniform_jacobian", "dualfield", {}, marks=THOROUGH),
        pytest.param("uniform_projective", "dualfield", {}, marks=LONG),
        pytest.param("uniform_jacobian", "microecc16", {}, marks=LONG),
        pytest.param("ld_ladder", "picoblaze-d82", {"mode": "verify"}, marks=LONG),
        pytest.param("ld_ladder", "dualfield", {"entry": "ld_ladder_verified"}, marks=LONG),
    ],
)
def test_no_instruction_has_a_silent_fault_in_its_last_run(name, target, settings):
    models = ["zero", "flip", "skip", "key", "swap", "constant"]
    assert not silent_faults(saved(name, target), models, only=last_visits, **settings)


@pytest.mark.parametrize("top_bits", sampled(range(4), []))
@pytest.mark.parametrize("target", ["dualfield", "microecc16"])
def test_a_round_too_many_is_caught_whatever_bit_it_reads(target, top_bits):
    folder, key = saved("uniform_jacobian", target), {"k": top_bits << 254 | 3**150}
    assert not silent_faults(folder, ["swap"], key, only=lambda _, positions: positions[-60:])


@pytest.mark.parametrize("level", sampled(["1", "2", "s"], []))
def test_a_constant_that_converts_the_input_wrongly_is_caught(level):
    """Another bank may hold a sound copy of the constant, so a round trip shows nothing."""

    def first(_, positions):
        return positions[:60]

    folder = saved("x25519_verified", "dualfield", level=level)
    assert not silent_faults(folder, ["constant"], only=first)


@pytest.mark.parametrize("k", sampled([1, 3**100, ORDERS["k163"] - 1], [3**100]))
def test_the_verified_ladder_catches_wrong_keys_and_zeros(k):
    def some(lab, positions):
        return [*positions[:: len(positions) // 60], *ending(lab, positions)]

    folder = ld_ladder("picoblaze-d82")
    assert not silent_faults(folder, ["key", "swap", "zero"], {"k": k}, only=some, mode="verify")


@pytest.mark.parametrize("k", sampled([2, ORDERS["k163"] - 1], []))
def test_one_wrong_byte_cannot_spoil_both_a_result_and_its_test(k):
    """A controller sends the same byte with several commands."""
    folder, models = ld_ladder("picoblaze-d82"), ["flip", "skip"]
    assert not silent_faults(folder, models, {"k": k}, only=ending, mode="verify")


@pytest.mark.parametrize("bit", sampled(range(8), [3, 6]))
def test_no_wrong_byte_after_a_check_gives_a_wrong_output(bit):
    """Bit 6 of a command's byte stops the run, and bits 0 to 4 send its result elsewhere."""
    folder, settings = ld_ladder("picoblaze-d82"), {"entry": "ld_ladder_join_verified"}
    assert not silent_faults(folder, ["flip", "constant"], two_points(), bit, ending, **settings)


@pytest.mark.parametrize("target", sampled(["picoblaze-d82", "dualfield"], ["picoblaze-d82"]))
def test_the_verified_join_has_no_silent_fault(target):
    models, settings = ["zero", "skip", "swap", "constant"], {"entry": "ld_ladder_join_verified"}
    assert not silent_faults(ld_ladder(target), models, two_points(), **settings)


@pytest.mark.long
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("name", "target", "mode"),
    [
        ("x25519_verified", "dualfield", None),
        ("uniform_jacobian", "dualfield", None),
        ("uniform_projective", "dualfield", None),
        ("ld_ladder", "picoblaze-d82", "verify"),
    ],
)
def test_no_position_has_a_silent_fault(name, target, mode, model):
    assert not silent_faults(saved(name, target, level="2"), [model], mode=mode)


def test_a_rejection_is_not_ok_when_a_controller_s_zero_has_become_1():
    def first(_, positions):
        return positions[:60]

    folder = ld_ladder("picoblaze-d82")
    assert not silent_faults(folder, ["flip"], {"k": 3**100}, 0, first, mode="verify")


def test_no_first_byte_stops_the_join_with_the_status_of_the_part_before_it():
    rom = api.load(ld_ladder("picoblaze-d82"))
    lab = Lab(Experiment(rom._contents, ExperimentOptions(mode="both")).subject)
    reference, probe, statuses = lab.reference, lab._probe, set()
    for cycle, byte in product(range(4), range(0x40, 0x60)):
        [(register, _)] = reference.stages[2].seek(cycle).writes
        probe.step()
        probe.alter(register, byte)
        with suppress(Fault):
            statuses.add(reference.finish(2).status)
    assert "ok" not in statuses and reference.result.status == "ok"


def test_no_single_fault_gets_a_key_past_its_range_check():
    folder = saved("uniform_jacobian", "dualfield", TOY)
    assert not silent_faults(folder, ["skip", "swap", "zero"], {"k": 975}, max_cycles=10**5)
