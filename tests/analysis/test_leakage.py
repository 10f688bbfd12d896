import csv
import json
import sys
from functools import partial

import numpy
import pytest
from specimens import INPUTS, assembled, saved, specimen
from support import TOY, sampled
from ucurve import api
from ucurve.analysis.campaigns import Workers
from ucurve.analysis.leakage.welch import THRESHOLD, assess
from ucurve.workflows.experiments import Experiment, ExperimentOptions
from ucurve.workflows.leaking import LeakageOptions, trace_leakage

TWO_SUMS = """
.curve p256
.input k, A3, secret
.output r, A6
        ADD  B5, A3, A3
        ADD  A6, B5, A3
        END
"""


@pytest.fixture
def leakage(tmp_path, monkeypatch):
    """Runs `leakage` without the slow plot, and adds the traces to its report."""
    monkeypatch.setitem(sys.modules, "ucurve.analysis.leakage.plot", None)

    def leakage(
        folder, values=None, model="data-weight", traces=200, noise=1, vary=(), progress=None, **job
    ):
        rom = api.load(folder)
        experiment = Experiment(rom._contents, ExperimentOptions(values or {}, **job))
        options = LeakageOptions(tmp_path, model, traces, noise, vary)
        report = trace_leakage(experiment, options, Workers(1), progress)
        assert "ucurve[plot]" in rom.warnings[-1] and not (tmp_path / "t.png").exists()
        return report, numpy.load(tmp_path / "traces.npy")

    return leakage


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("data-weight", [3 + 3 + 3, 3 + 3 + 3, 0]),  # 7 + 7 = 14, and 14 + 7 = 21
        ("data-distance", [3 + 3 + 3, 2 + 0 + 4, 0]),
        ("address-weight", [0 + 2 + 2 + 2, 1 + 2 + 2 + 2, 1]),
        ("address-distance", [0 + 2 + 2 + 2, 1 + 2 + 0 + 2, 2]),
    ],
)
def test_the_models_by_hand(model, expected, leakage):
    _, traces = leakage(assembled(TWO_SUMS, "microecc16"), {"k": 7}, model=model, noise=0, traces=4)
    assert traces.dtype == numpy.float32 and traces[::2].tolist() == [expected] * 2


def test_the_rows_belong_to_the_saved_inputs(leakage, tmp_path):
    _, traces = leakage(assembled(TWO_SUMS, "microecc16"), noise=0, traces=40)
    with (tmp_path / "inputs.csv").open(newline="") as file:
        keys = [int(row["k"], 16) for row in csv.DictReader(file)]
    p = 2**256 - 2**224 + 2**192 + 2**96 - 1
    assert traces[:, 0].tolist() == [2 * k.bit_count() + (2 * k % p).bit_count() for k in keys]
    assert len(set(keys[::2])) == 1 and len(set(keys[1::2])) == 20


def test_the_noise_is_seeded_and_has_its_size(leakage):
    run = partial(leakage, specimen("power"), {"k": 5, "x": 3}, traces=8)
    noisy = run(noise=3)[1]
    noise = noisy - run(noise=0)[1]
    assert abs(noise.std() - 3) < 0.3 and abs(noise.mean()) < 0.4
    assert abs(numpy.corrcoef(noise[0], noise[2])[0, 1]) < 0.3
    assert numpy.array_equal(noisy, run(noise=3)[1]) and (noisy != run(noise=3, seed=1)[1]).all()


def test_welch_s_t_against_its_definition():
    traces = numpy.random.default_rng(1).normal(1e4, [1, 2, 5], (101, 3)).astype("f4")
    traces[1::2] += [0, 1, -20]
    fixed, random = traces[::2].astype(float), traces[1::2].astype(float)
    spread = numpy.sqrt(fixed.var(0, ddof=1) / 51 + random.var(0, ddof=1) / 50)
    assert numpy.allclose(
        assess(traces, 101, 3).t, (fixed.mean(0) - random.mean(0)) / spread, rtol=1e-8
    )
    assert assess(numpy.array([[1, 1], [1, 2]] * 2), 4, 2).t.tolist() == [0, -numpy.inf]
    halves = assess(traces[:50], 50, 3).t, assess(traces[50:], 51, 3).t
    assert numpy.allclose(assess(traces, 101, 3).halves, halves)


def test_a_leak_is_in_both_halves_with_one_sign():
    traces = numpy.random.default_rng(2).normal(0, 1, (200, 5))
    traces[0:100:2] += [3, -3, 3, 3, 0]
    traces[100::2] += [3, -3, 0, -3, 3]
    leaks = assess(traces, 200, 5).confirmed > THRESHOLD
    assert leaks.tolist() == [True, True, False, False, False]


def test_noise_alone_passes_one_test_but_not_two():
    tests = assess(numpy.random.default_rng(3).normal(0, 1, (60, 100_000)), 60, 100_000)
    assert abs(tests.t).max() > THRESHOLD > tests.confirmed.max()


@pytest.mark.parametrize("k", sampled([0b1011001110, 0b110001, 0b1000000001], slice(1)))
def test_one_trace_of_double_add_spells_the_key(k, leakage):
    """The attacker learns the loop's shapes from keys of their own: 2 doubles, 3 adds too."""

    def trace(key, noise):
        folder = saved("double_add", "dualfield", TOY)
        return leakage(folder, {"k": key}, model="address-weight", noise=noise, traces=4)[1][0]

    def starts(shape, samples):
        windows = numpy.lib.stride_tricks.sliding_window_view(samples, len(shape))
        return numpy.flatnonzero(((windows - shape) ** 2).mean(1) < 0.6)

    two, three, victim = trace(2, 0), trace(3, 0), trace(k, 0.4)
    fork = numpy.flatnonzero(two[: len(three)] != three[: len(two)])[0]
    doublings, additions = starts(two[fork - 16 : fork], victim), starts(three[fork:][:16], victim)
    assert int("1" + "".join(str(int(at + 16 in additions)) for at in doublings), 2) == k


def test_traces_of_unequal_length_are_padded_or_cut(leakage, monkeypatch):
    run = partial(leakage, saved("double_add", "dualfield", TOY), {"k": 2}, "address-weight", 4, 0)
    report, padded = run()
    shortest = report.census.shortest
    assert shortest < padded.shape[1] == report.census.longest and not report.census.cut
    assert padded[0, shortest - 1] and not padded[0, shortest:].any()
    monkeypatch.setattr("ucurve.analysis.leakage.campaign._PILOT_ROWS", 1)
    report, cut = run()
    assert report.census.cut == 2 and numpy.array_equal(cut, padded[:, :shortest])


@pytest.mark.thorough
def test_a_random_z_hides_the_data_of_the_ladder(leakage):
    def leaking_share(random_z):
        folder = saved("montgomery_ladder", "dualfield", TOY, random_z=random_z)
        lines = leakage(folder, traces=100)[0].lines
        leaks = [leak for line, leak in lines.items() if line.file.endswith("dual_field.uc")]
        return sum(leak.leaking for leak in leaks) / sum(leak.samples for leak in leaks)

    assert leaking_share(0) > 0.2 and leaking_share(1) < 0.02


@pytest.mark.long
def test_splitting_the_scalar_hides_it(leakage):
    plain, split = (
        leakage(specimen("ld"), traces=120, mode=m)[0].total for m in ("normal", "split")
    )
    assert split.samples > plain.samples and plain.leaking > 40 > 5 * split.leaking


@pytest.mark.parametrize("name", sampled(["power", "ld"], slice(1)))
def test_these_machines_leak_through_data_and_not_through_addresses(name, leakage):
    run = partial(leakage, specimen(name), INPUTS.get(name), noise=0, traces=20)
    assert run(model="address-distance")[0].total.max_t == 0
    assert run(model="data-distance")[0].total.max_t > 4.5


def test_a_controller_alone_needs_a_port_to_vary(leakage):
    with pytest.raises(api.UserError, match="no secret input to vary"):
        leakage(specimen("hello"), INPUTS["hello"])
    report, _ = leakage(specimen("hello"), {"in_02": 255}, vary=["IN_02"], traces=80)
    leaking = {line.text for line, leak in report.lines.items() if leak.leaking}
    assert "number:     INPUT s4, switches" in leaking and "COMPARE byte, NUL" not in leaking


@pytest.mark.parametrize("loses_the_traces", [False, True])
def test_an_interrupted_campaign_gives_the_same_traces(loses_the_traces, leakage, tmp_path):
    run, heard = partial(leakage, specimen("streams"), INPUTS["streams"], traces=70), []

    def interrupt(done, _):
        if done == 2:
            raise KeyboardInterrupt

    whole, other = run()[1], run(seed=1)[1]
    with pytest.raises(KeyboardInterrupt):
        run(progress=interrupt)
    assert numpy.array_equal(numpy.load(tmp_path / "traces.npy"), other)
    if loses_the_traces:
        (tmp_path / "traces.part").write_bytes(b"")
    assert numpy.array_equal(run(progress=lambda done, _: heard.append(done))[1], whole)
    assert heard[0] == (0 if loses_the_traces else 2)
    files = {"traces.npy", "t.npy", "t_halves.npy", "inputs.csv", ".ucurve-outputs"}
    assert {path.name for path in tmp_path.iterdir()} == files


def test_a_given_secret_stays_out_of_the_build_folder(leakage, tmp_path):
    folder, k = assembled(TWO_SUMS, "microecc16"), 0x1234567890ABCDEF
    with pytest.raises(api.UserError, match="is in the build folder"):
        api.load(folder).leakage(folder / "traces", {"k": k})
    leakage(folder, {"k": k}, traces=4)
    record = json.loads(text := (folder / "evidence" / "leakage.json").read_text())
    assert record["given_secrets"] == ["k"] and not {"outline", "max_t", "lines"} & record.keys()
    assert f"{k:x}" not in text + (tmp_path / "inputs.csv").read_text() and str(k) not in text
