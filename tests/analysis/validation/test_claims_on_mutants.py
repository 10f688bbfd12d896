"""Single-word mutants of ROMs. No proof may pass a claim that the simulator shows to be broken."""

from random import Random

import pytest
from support import BINARY_TOY, TOY, TOY_FIELD, sampled
from ucurve import api
from ucurve.analysis.validation.footprints import Promise
from ucurve.analysis.validation.verdicts import Verdicts
from ucurve.simulator import core_for

SOURCE = """
program f(secret k: scalar[3], x: field) -> (r: field) {
    %s
    r, s = 1, x
    for bit in k {
        cswap(bit, r, s)
        r, s = r^2 + 0x5, r * s - x
        cswap(bit, r, s)
    }
    %s
}"""
EXITS = "reject if k == 0; reject if x == 0", "check x != 1; reject if x == 0x2"
MACHINES = {
    "microecc": ("dualfield", TOY, {}, EXITS),
    "coprocessor": ("picoblaze-d82", BINARY_TOY, TOY_FIELD | {"datapath.digit": 4}, EXITS),
    "kummer": ("kummer-a2-w68", "gaudry_schost", {"key.bits": 3}, ("", "")),
    "clusters": ("kummer-a4-w68", "gaudry_schost", {"key.bits": 3}, ("", "")),
}
HARMFUL_MUTANTS = 8
MAX_CYCLES = 10_000


def broken_claims(image, promise):
    """The claims that some jobs refute, or None if a job breaks the machine's rules."""
    (entry,), places, broken = image.entries, image.target.usable_slots(), set()
    runs, keys = [], set()
    for x in (0, 1, 2, 0x7B):
        core = core_for(image)
        for k in range(8):
            job = {"k": k, "x": x}
            before = {place: core.peek(place) for place in places}
            before |= {p.location: image.encoded(p, job[p.name]) for p in entry.inputs}
            result = core.run(entry, job, MAX_CYCLES)
            if result.error:
                return None
            if result.status != "rejected":
                keys.add(k)
                if result.cycles != promise.cycles:
                    broken.add("footprint")
            if any(core.peek(at) != before[at] for at in places if at not in promise.clobbers):
                broken.add("footprint")
            results = [port.location for port in entry.outputs if result.status == "ok"]
            memory = tuple(core.peek(at) or 0 for at in places if at not in results)
            runs.append((k, x, result, memory))
    memories, times = {}, {}
    for k, x, result, memory in runs:
        if memories.setdefault((x, result.status), memory) != memory:
            broken.add("wiped")
        is_compared = result.status == "rejected" and k in keys
        if is_compared and times.setdefault(x, result.cycles) != result.cycles:
            broken.add("rejection")
    return broken


def proved_claims(image, promise, claims):
    (entry,), judge = image.entries, Verdicts(image, None, MAX_CYCLES)
    checks = {
        "wiped": judge.wiped,
        "rejection": judge.rejection,
        "footprint": lambda entry: judge.footprint(entry, promise),
    }
    return {claim for claim in claims if checks[claim](entry).holds}


@pytest.mark.parametrize(
    ("name", "batch"),
    sampled([(name, 0) for name in MACHINES], [])
    + sampled([(name, n) for name in MACHINES for n in range(1, 8)], [], pytest.mark.long),
)
def test_no_broken_claim_is_proved(write, monkeypatch, brief_self_check, name, batch):
    # Without the searches for witnesses, the proofs stand alone.
    validation = "ucurve.analysis.validation"
    monkeypatch.setattr(f"{validation}.leftover_search.LeftoverSearch.finding", lambda *_: None)
    monkeypatch.setattr(f"{validation}.witnesses.RejectionSearch.pair", lambda *_: None)
    monkeypatch.setattr(f"{validation}.runs.SymbolicRun.examples", lambda *_: ())
    monkeypatch.setattr(f"{validation}.verdicts._SAMPLE_JOBS", 0)
    target, curve, overrides, exits = MACHINES[name]
    rom = api.build(
        write("f.uc", SOURCE % exits), target, curve=curve, level=1, overrides=overrides
    )
    image, random, harmful = rom._image, Random(f"{name}{batch}"), 0
    promise = Promise(rom.cycles, core_for(image).clobbered(image.entries[0]))
    everything = {"wiped", "rejection", "footprint"}
    assert broken_claims(image, promise) == set()
    assert proved_claims(image, promise, everything) == everything

    while harmful < HARMFUL_MUTANTS:
        memory = image.memories[random.choice(image.target.programs)]
        address, other = random.choices(sorted(memory.written), k=2)
        word = memory.words[address]
        flipped = word ^ 1 << random.randrange(memory.width)
        memory.words[address] = random.choice([flipped, flipped, memory.words[other]])
        if broken := broken_claims(image, promise):
            harmful += 1
            change = f"{word:#x} at {address} became {memory.words[address]:#x}"
            assert not proved_claims(image, promise, broken), change
        memory.words[address] = word
