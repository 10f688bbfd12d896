"""The lab's verdicts, against plain full runs and against what a fault must do."""

import re
import shutil
from collections import Counter
from functools import partial, reduce
from itertools import product

import pytest
from specimens import INPUTS, assembled, faults, saved, specimen, subject
from support import multiples, sampled
from ucurve import api
from ucurve.analysis.faults.campaign import FaultCampaign, merged
from ucurve.analysis.faults.lab import Lab
from ucurve.analysis.faults.models import MODELS
from ucurve.analysis.faults.reference import Stage
from ucurve.isa.sequential.instructions import Slot
from ucurve.simulator import core_for, probe_for
from ucurve.simulator.picoblaze.system import CoprocessorSystem
from ucurve.simulator.tracing import COMMAND
from ucurve.workflows.experiments import Experiment, ExperimentOptions
from ucurve.workflows.faulting import replay_fault

KUMMER_PRIME = 2**127 - 1

pytestmark = pytest.mark.usefixtures("brief_self_check")


def trials(lab, *models, every=1):
    return [lab.trial(position) for position in list(lab.positions(models))[::every]]


def ending(result):
    return result and (result.status, result.outputs)


@pytest.mark.thorough
def test_against_plain_runs_of_microecc():
    lab, compared = Lab(case := subject("hamburg")), 0
    for trial in trials(lab, "zero"):
        core = core_for(case.image)

        def zero(event, core=core, cycle=trial.position.cycle):
            if event.cycle != cycle:
                return
            for name in event.writes:
                if name == "flag":
                    core.store("flag", 0)
                else:
                    core.store(Slot(name[0], int(name[1:])), 0)

        plain = core.run(case.entry, lab.reference.job, 4 * lab.reference.cycles, zero)
        if plain.status == "error":
            assert trial.outcome == "hung" if "still running" in plain.error else trial.result
        else:
            assert ending(trial.result) == ending(plain)
            compared += 1
    assert compared > 200


class Zeroing:
    """A coprocessor that loses the result of one command. `runs` counts the system's stages."""

    def __init__(self, image, position, runs):
        self.core, self.position, self.runs = core_for(image), position, runs

    def clobbered(self, entry):
        return self.core._image.target.usable_slots()

    def run(self, entry, inputs, max_cycles):
        datapath, is_hit = self.core.datapath, len(self.runs) == self.position.stage
        self.runs.append(entry)

        def zero(event):
            if is_hit and (event.kind, event.cycle) == (COMMAND, self.position.cycle + 1):
                datapath.registers[0] = datapath.registers[datapath.running.destination] = 0

        return self.core.run(entry, inputs, max_cycles, zero)


@pytest.mark.thorough
@pytest.mark.parametrize("mode", ["verify", "both"])
def test_against_plain_runs_of_the_host_and_its_coprocessors(mode):
    case, stages = subject("ld", mode, k=613, **{"k1": 77} if mode == "both" else {}), set()
    lab = Lab(case)
    for trial in trials(lab, "zero", every=37):
        if trial.strike.description.startswith(("acc", "r[")):
            system = CoprocessorSystem(
                case.image, partial(Zeroing, case.image, trial.position, []), 10_000
            )
            how = [case.splitting] if case.splitting else []
            (plain,) = (system.run_split if how else system.run)(case.entry, *how, [case.given])
            if plain.error and "none of OK, REJECTED and ALARM" in plain.error:
                # The status carries a checksum of the outputs. The lab's host accepts only OK.
                assert ending(trial.result) == ("alarm", {})
            else:
                assert ending(trial.result) == ending(plain)
            stages.add(trial.position.stage)
    assert len(stages) == len(lab.reference.stages)


CASES = [("streams", None, 1), ("power", None, 7), ("hello", None, 7), ("controlled", None, 97)]


@pytest.mark.parametrize(
    ("name", "mode", "every"),
    [
        *sampled([*CASES, ("hamburg", None, 3), ("ld", "both", 61)], CASES),
        *sampled([("ld", "split", 5), ("ld_alone", None, 23)], [], pytest.mark.long),
    ],
)
def test_checkpoints_and_early_stops_change_nothing(name, mode, every, monkeypatch):
    def verdicts():
        found = trials(Lab(subject(name, mode)), *MODELS, every=every)
        return [(t.strike, t.outcome, ending(t.result), t.broken_rule, t.witness) for t in found]

    stops, rejoins = [], Stage.rejoins
    monkeypatch.setattr(Stage, "rejoins", lambda self: stops.append(rejoins(self)) or stops[-1])
    monkeypatch.setattr("ucurve.analysis.faults.reference._FEWEST_STEPS", 2)
    quick = verdicts()
    assert any(stops)
    monkeypatch.setattr("ucurve.analysis.faults.reference._FEWEST_STEPS", 10**9)
    stops.clear()
    assert verdicts() == quick and not any(stops)


def test_the_result_is_the_same_however_it_is_split():
    def tally(chunk, order):
        campaign = FaultCampaign(subject("power"), list(MODELS), sample=20, chunk=chunk)
        assert campaign.runs == sum(min(20, count) for count in campaign.positions.values())
        return reduce(merged, map(campaign.run, order(range(campaign.chunks))), {})

    whole = tally(1000, iter)
    assert tally(7, reversed) == whole
    assert sum(count.runs for count in whole["skip"].values()) == 20


def test_a_misread_bit_of_the_key_register_gives_another_power():
    found = trials(Lab(subject("power", k=0xB5)), "key")
    expected = [pow(3, 0xB5 ^ 1 << bit, KUMMER_PRIME) for bit in reversed(range(8))]
    assert [trial.result.outputs["r"] for trial in found] == expected


def test_a_misread_bit_of_a_fixed_controller_s_key_gives_another_power():
    found = trials(Lab(subject("controlled", k=0xB5)), "key")
    expected = [(pow(5, 0xB5 ^ 1 << bit, 1019) + 7) % 1019 for bit in reversed(range(64))]
    assert [trial.result.outputs["y"] for trial in found] == expected


def test_a_wrong_swap_exchanges_the_ladder_s_registers():
    def power(wrong):
        low, high, last = 1, 3, 0
        for round_, bit in enumerate([1, 0, 1, 1, 0, 1, 0, 1, 0]):
            low, high = (high, low) if bit ^ last ^ (round_ == wrong) else (low, high)
            result, low, high, last = low, low * low, low * high, bit
        return result % KUMMER_PRIME

    found = trials(Lab(subject("power", k=0xB5)), "swap")
    assert [trial.result.outputs["r"] for trial in found] == list(map(power, range(9)))


def test_a_skipped_jump_ends_the_kummer_loop():
    found = trials(Lab(subject("power", k=0xB5)), "skip")
    jumps = [trial for trial in found if trial.address == 15]
    expected = [pow(3, 0xB5 >> left, KUMMER_PRIME) for left in reversed(range(8))]
    # The swap after the loop takes the key's next bit, and if that is set, gives the next power.
    for trial, power, left in zip(jumps, expected, reversed(range(8)), strict=True):
        following = 0xB5 << 1 >> left & 1
        assert trial.result.outputs["r"] == power * 3**following % KUMMER_PRIME


def test_a_misread_key_bit_gives_another_multiple_of_the_point():
    points = list(multiples((2, 737), -3, 1019))
    found = trials(Lab(subject("hamburg", k=300)), "key")
    scalars = [points.index(tuple(trial.result.outputs.values())) + 1 for trial in found]
    for k, bit in zip(scalars, reversed(range(10)), strict=True):
        assert (k - 300) % 971 in (2**bit, 971 - 2**bit)


def test_hand_written_code_has_key_reads_and_swaps_only_where_the_secret_goes():
    lab = Lab(subject("streams", k=8))
    found = [(t.position.model, t.address, t.result.outputs) for t in trials(lab, "key", "swap")]
    assert found == [("key", 2, {"r": 72}), ("swap", 3, {"r": 72})]
    assert lab.reference.result.outputs == {"r": 156}


def test_a_secret_is_followed_through_jumps_but_not_into_the_counter():
    folder = assembled(
        """
        .curve p256
        .input k, A1, scalar[4], secret
        .output r, A2
                MOV  A3, #3
        again:  CGT  A1, #7
                JT   large
                MOV  B1, #0
                SUB  A3, A3, #1
                JMP  both
        large:  SUB  A3, A3, #1
                MOV  B1, #1
                JMP  both
        both:   BIT  B1, #0         ; made of constants, and secret all the same
                BIT  A3, #0
                CGT  A3, #0
                JT   again
                MOV  A2, B1
                END
        """,
        "microecc16",
    )
    models = faults(folder, models=["key", "swap"]).models
    assert [line.text[:16] for line in models["key"].lines] == ["both:   BIT  B1,"]
    assert [line.text for line in models["swap"].lines] == ["JT   large"]


def test_each_model_does_what_its_name_says():
    folder = assembled(
        ".curve p256\n.input x, A1\n.output r, A2\nADD A2, A1, #6\nEND\n", "microecc16"
    )

    def results(model, bit=None, seed=0):
        experiment = Experiment(api.load(folder)._contents, ExperimentOptions({"x": 16}, seed=seed))
        replays = replay_fault(experiment, f"{model}@0", bit)
        return [each.trial.result and each.trial.result.outputs["r"] for each in replays]

    assert results("flip", bit=0) == [23] and results("stuck", bit=1) == [20, 22]
    assert results("zero") == results("skip") == [0]
    assert results("random") == results("random") != results("random", seed=1)
    assert results("random")[0].bit_length() > 200
    assert results("constant", bit=3)[0] == 30


def test_a_corrupted_modulus_counts_as_a_constant():
    folder = assembled(
        ".prime 1019\n.input x, A1\n.output r, B1\nADD B1, A1, A1\nEND\n",
        "dualfield",
    )
    experiment = Experiment(api.load(folder)._contents, ExperimentOptions({"x": 600}))
    replays = replay_fault(experiment, "constant@0", bit=2)
    wrong = [each.trial.result.outputs["r"] for each in replays if each.trial.outcome == "silent"]
    assert wrong == [1200 - (1019 ^ 4), 600 ^ 600]  # a degree of 4 makes the field binary


def test_a_broken_rule_is_neither_detected_nor_a_plain_hang():
    report = faults(specimen("hello"), INPUTS["hello"], models=["skip"]).models["skip"]
    kinds = {line.text.split()[-1]: count.kinds for line, count in report.lines.items()}
    assert report.total.kinds["hung"] > report.total.kinds["undefined"] > 0
    assert "detected" not in report.total.kinds
    assert kinds["done"] == {"hung": 1, "undefined": 1}  # it falls into a subroutine, and returns


def test_a_fault_can_get_a_bad_point_accepted():
    report = faults(specimen("hamburg"), {"k": 5, "x": 2, "y": 1}, models=["skip"])
    silent = [line.text for line, n in report.models["skip"].lines.items() if "silent" in n.kinds]
    assert report.status == "rejected" and any("reject if" in text for text in silent)


@pytest.mark.parametrize("target", ["microecc16", "dualfield"])
@pytest.mark.parametrize("refusal", ["reject if x == y", "check x != y"])
def test_no_corrupted_constant_turns_a_refusal_into_ok(target, refusal, write):
    source = f"program p(x: scalar[8], y: scalar[8]) -> (r: scalar[8]) {{\n{refusal}\nr = x\n}}"
    folder = saved(write("refusing.uc", source), target, "p256")
    for bit in (0, 1):
        report = faults(folder, {"x": 3, "y": 3}, models=["constant"], bit=bit)
        assert report.status != "ok" and report.passed


def stuck_bit(trial):
    """The memory, the number, the bit and the level that a permanent fault names."""
    found = re.match(
        r"bit (\d+) of (\w+'?)(?:\[(\d+)\])? is stuck at (\d)", trial.strike.description
    )
    return found[2], found[3] and int(found[3]), int(found[1]), int(found[4])


def forced(value, bit, level):
    return value & ~(1 << bit) | level << bit


def test_a_permanent_fault_hits_the_input_and_every_later_write():
    folder = assembled(
        """
        .curve p256
        .input x, A1
        .output r, A1
        ADD B1, A1, A1
        ADD A1, B1, A1
        ADD B1, A1, A1
        ADD A1, B1, B1
        END
        """,
        "microecc16",
    )

    def expected(cell, bit, level):
        def stored(name, value):
            return forced(value, bit, level) if name == cell else value

        a = stored(("A", 1), 0b1011)
        a = stored(("A", 1), stored(("B", 1), 2 * a) + a)
        return stored(("A", 1), 2 * stored(("B", 1), 2 * a))

    for bit in range(4):
        lab = Lab(
            Experiment(api.load(folder)._contents, ExperimentOptions({"x": 0b1011})).subject, bit
        )
        found = {stuck_bit(trial): trial for trial in trials(lab, "permanent")}
        for bank, level in product("AB", (0, 1)):
            assert found[bank, 1, bit, level].result.outputs == {
                "r": expected((bank, 1), bit, level)
            }
        assert ("A", 46, bit, 0) in found  # the modulus


@pytest.mark.parametrize(("name", "memory"), [("power", "data"), ("hello", "s0")])
def test_every_family_has_permanent_and_double_faults(name, memory):
    lab = Lab(subject(name))
    permanent = trials(lab, "permanent")
    cells = Counter(stuck_bit(trial)[:2] for trial in permanent)
    assert set(cells.values()) == {2} and memory in {cell[0] for cell in cells}
    assert "silent" in {trial.outcome for trial in permanent}
    assert len(list(lab.positions(["double"]))) == len(list(lab.positions(list(MODELS))))
    doubles = [trial for trial in trials(lab, "double", every=23) if trial.second]
    assert all(trial.position.cycle < trial.second.position.cycle for trial in doubles)
    assert len({trial.second.position.model for trial in doubles}) > 2


def test_a_kummer_core_remembers_an_earlier_skip():
    """Each swap that fails to advance the key adds a round."""
    case = subject("power")
    probe, job = probe_for(case.image), Lab(case).reference.job

    def cycles_after(skips):
        probe.load_job(case.entry, job)
        for cycle in skips:
            probe.run_until(cycle)
            probe.skip()
        probe.run_until(10**6)
        return probe.cycle

    plain, period = cycles_after([]), 95
    probe.load_job(case.entry, job)
    advance = next(step.cycle for step in iter(probe.step, None) if step.bit_of)
    assert cycles_after([advance]) == plain + period
    assert cycles_after([advance, advance + period]) == plain + 2 * period


class StuckRegisters(list):
    """A register file with a stuck bit."""

    def __init__(self, values, number, bit, level):
        super().__init__(values)
        self.fault = number, bit, level

    def __getitem__(self, index):
        number, bit, level = self.fault
        value = super().__getitem__(index)
        return forced(value or 0, bit, level) if index == number else value


@pytest.mark.thorough
def test_permanent_faults_against_a_host_with_one_broken_coprocessor():
    case, stages = subject("ld", "split", k=613, k1=77), set()
    lab = Lab(case)
    lab._others = []  # safe errors are not the point here
    for trial in trials(lab, "permanent", every=3):
        memory, number, bit, level = stuck_bit(trial)
        if memory != "r" or not trial.result:
            continue
        cores = [core_for(case.image), core_for(case.image)]
        datapath = cores[trial.position.stage % 2].datapath
        datapath.registers = StuckRegisters(datapath.registers, number, bit, level)
        for core in cores:
            core.run = partial(core.run, listener=lambda event: None)  # command by command
        system = CoprocessorSystem(case.image, iter(cores).__next__, 10_000)
        (plain,) = system.run_split(case.entry, case.splitting, [case.given])
        if plain.status != "error":  # which it is if the status is no code
            assert ending(trial.result) == ending(plain)
            stages.add(trial.position.stage)
    assert {0, 1} <= stages


def test_double_faults_against_plain_runs_of_microecc():
    lab, compared = Lab(case := subject("hamburg")), 0
    lab._others = []
    for trial in trials(lab, "double", every=19):
        if not trial.second or not trial.result:
            continue
        changes = {
            hit.position.cycle: re.search(r"([AB])\[(\d+)\] gets (\w+)", hit.strike.description)
            for hit in (trial, trial.second)
        }
        if not all(changes.values()):
            continue
        core = core_for(case.image)

        def change(event, core=core, changes=changes):
            if found := changes.get(event.cycle):
                core.store(Slot(found[1], int(found[2])), int(found[3], 16))

        plain = core.run(case.entry, lab.reference.job, 4 * lab.reference.cycles, change)
        if plain.status != "error":
            assert ending(trial.result) == ending(plain)
            compared += 1
    assert compared > 30


def test_two_faults_get_past_a_comparison_that_no_single_one_does():
    folder = assembled(
        """
        .curve p256
        .input x, A1
        .output r, B1
        .status A3
                MOV  A3, #0
                MUL  B1, A1, A1
                MUL  B2, A1, A1
                CEQ  B1, B2
                JF   stop
                MOV  A3, #1
        stop:   END
        """,
        "microecc16",
    )
    singles = faults(folder, {"x": 12}).models
    assert list(singles) == list(MODELS)
    assert [name for name in singles if "silent" in singles[name].total.kinds] == ["constant"]
    jobs = (ExperimentOptions({"x": 12}, seed=seed) for seed in range(8))
    experiments = (Experiment(api.load(folder)._contents, job) for job in jobs)
    replays = [each for experiment in experiments for each in replay_fault(experiment, "double@54")]
    silent = [each for each in replays if each.trial.outcome == "silent"]
    assert {each.second_line.text.split()[0] for each in silent} & {"CEQ", "JF"}


def test_nothing_in_the_build_folder_depends_on_a_given_secret(tmp_path):
    def files(folder):
        return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    def history(name, values):
        """The folder as it is at each step of the campaign, and after it."""
        folder, seen = tmp_path / name, []
        shutil.copytree(specimen("hamburg"), folder, ignore=shutil.ignore_patterns("evidence"))

        def interrupt(done, _):
            if done:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            faults(folder, values, models=["zero"], sample=70, progress=interrupt)
        seen.append(files(folder))
        faults(folder, values, models=["zero"], sample=70)
        return [*seen, files(folder)]

    assert history("one", {"k": 5}) == history("other", {"k": 700})
    assert any(name.endswith(".journal") for name in history("drawn", {})[0])
