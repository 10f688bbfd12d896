"""A core on the bench does what the plain one does."""

from random import Random

import pytest
from specimens import subject
from support import sampled
from ucurve.simulator import core_for, probe_for
from ucurve.simulator.tracing import STEP

QUICK = ["hamburg", "streams", "power", "hello", "controlled"]
every_family = pytest.mark.parametrize(
    "name", sampled([*QUICK, "ld", "ld_alone", "clusters"], QUICK)
)


def loaded(name):
    case = subject(name)
    probe, job, events = probe_for(case.image), case.job(), []
    probe.load_job(case.entry, job)
    return probe, core_for(case.image).run(case.entry, job, 10**7, events.append), events


def agrees(probe, plain):
    result = probe.result()
    is_same = plain.outputs.items() <= result.outputs.items()
    return probe.has_ended and is_same and (result.status, result.cycles) == ("ok", plain.cycles)


@every_family
def test_single_steps(name):
    probe, plain, events = loaded(name)
    steps = []
    while not probe.has_ended:
        steps.append(probe.step()[:2])
    assert steps == [(event.cycle, event.address) for event in events if event.kind == STEP]
    assert agrees(probe, plain)


@every_family
def test_a_checkpoint_undoes_any_damage(name):
    probe, plain, events = loaded(name)
    starts = [event.cycle for event in events if event.kind == STEP]
    for index in sorted(Random(1).sample(range(1, len(starts) - 1), 6)):
        probe.run_until(starts[index - 1] + 1)
        assert probe.cycle == starts[index]
        checkpoint = probe.checkpoint()
        for place in [*probe.step().written, *probe.settings]:
            probe.alter(place, probe.inspect(place) ^ 1)
        probe.restore(checkpoint)
    probe.run_until(10**7)
    assert agrees(probe, plain)


@pytest.mark.parametrize("name", sampled([*QUICK, "ld"], QUICK))
def test_a_step_reads_nothing_but_what_it_says(name):
    probe, _, _ = loaded(name)
    start, places = probe.checkpoint(), set()
    while not probe.has_ended:
        places.update(probe.step().written)
    probe.restore(start)
    while not probe.has_ended:
        before, step = probe.checkpoint(), probe.step()
        after, point = probe.checkpoint(), probe.point
        probe.restore(before)
        for place in places - dict(step.reads).keys():
            probe.alter(place, probe.inspect(place) ^ 1)
        assert (probe.step(), probe.point) == (step, point)
        probe.restore(after)
