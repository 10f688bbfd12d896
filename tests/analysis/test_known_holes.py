"""What the literature and the library's comments say of each program, the lab must find."""

import pytest
from specimens import faults, saved, specimen
from support import BINARY_TOY, TOY, sampled
from ucurve import api
from ucurve.analysis.faults.lab import Lab
from ucurve.api.experiments import Experiment

BOTH_FIELDS = pytest.mark.parametrize(
    "curve", sampled([TOY, BINARY_TOY], []), ids=["prime", "binary"]
)


def lines_with(kind, report):
    return {line.text for line, count in report.lines.items() if kind in count.kinds}


def campaign(folder, model, values=None, **settings):
    return faults(folder, values, models=[model], **settings).models[model]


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
        specimen("ld"), {"k": 613}, models=["key", "random"], sample=150, mode=mode
    ).models
    assert report["key"].total.kinds["silent"] >= 0.8 * report["key"].total.runs > 0
    step = next(n for line, n in report["random"].lines.items() if line.text.startswith("S = (D.X"))
    caught, missed = (step.kinds.get(kind, 0) for kind in ("detected", "silent"))
    assert caught > 5 * missed if mode in ("verify", "both") else missed > 5 * caught


@pytest.mark.thorough
def test_point_verification_misses_a_zeroed_z():
    report = campaign(specimen("ld"), "zero", {"k": 613}, sample=100, mode="verify")
    assert "Z = (U + V)^2" in lines_with("silent", report)


@pytest.mark.thorough
def test_ml_v_alone_misses_zeros_and_key_bits():
    folder = saved("x25519_verified", "dualfield", guard=0, counter=0)
    report = faults(folder, models=["zero", "random", "key"], sample=60).models
    in_formulas = {"AA = (P.X + P.Z)^2", "BB = (P.X - P.Z)^2"}
    assert lines_with("silent", report["zero"]) & in_formulas
    assert not lines_with("silent", report["random"]) & in_formulas
    assert report["key"].total.kinds == {"silent": 60}


@pytest.mark.thorough
def test_no_instruction_of_x25519_verified_has_a_silent_fault_in_its_last_run():
    """There the fewest checks are still to come."""
    folder = saved("x25519_verified", "dualfield", level="2")
    lab = Lab(Experiment(api.load(folder)._contents).subject)
    lab._others = []  # safe errors are not the point here
    stage, visits = lab.reference.stages[0], {}
    probe = lab._probe
    probe.restore(stage.start)
    addresses = dict(probe.step()[:2] for _ in iter(lambda: probe.has_ended, True))
    for position in lab.positions(["zero", "random", "key"]):
        visits.setdefault((position.model, addresses[position.cycle]), []).append(position)
    trials = [lab.trial(found[-1]) for found in visits.values()]
    assert len(trials) > api.load(folder).words
    assert not [trial for trial in trials if trial.outcome == "silent" or trial.broken_rule]


@pytest.mark.long
@pytest.mark.parametrize("model", ["flip", "zero", "random", "key"])
def test_no_position_of_x25519_verified_has_a_silent_fault(model):
    report = campaign(saved("x25519_verified", "dualfield", level="2"), model, jobs=None)
    assert report.total.runs == report.positions > 500
    assert not lines_with("silent", report) | lines_with("undefined", report)
