"""Taint analysis of a Kummer machine's data memory, word by word.

The terms of `machine.py` give an element only modulo p. But a secret can show in whether a place
holds 0 or p, and also in what an idle cluster computes. So wiping is judged by taint instead. No
jump depends on data, so each entry is straight-line code.
"""

from collections import deque
from collections.abc import Sequence
from enum import IntEnum

from ....isa import Entry, Image, Location
from ....isa.kummer.arithmetic import swapped
from ....isa.kummer.instructions import UnitKind, UnitMode
from ....isa.kummer.target import KummerTarget
from ....isa.memory import KEY
from ....simulator.kummer.controller import Transfer, timing_of


class Taint(IntEnum):
    """What a word may depend on, from the most harmless up."""

    ZERO = 0
    CONSTANT = 1
    PUBLIC = 2
    """The word depends on this job's public inputs."""
    SECRET = 3
    """The word depends on a secret, or on the inputs of an earlier job."""


Memories = dict[str, list[Taint]]
Pairs = Sequence[Sequence[Taint]]
"""The operands, or the results, of each cluster."""


def tainted_places(image: Image[KummerTarget], entry: Entry) -> list[Location]:
    """The places that the entry loads or writes and may leave a secret in, but for its outputs."""
    job = _Job(image, entry, _between_jobs(image))
    for port in entry.outputs:
        assert port.location
        job.store(port.location, Taint.ZERO)
    return [place for place in sorted(job.written) if job.load(place) is Taint.SECRET]


def _between_jobs(image: Image[KummerTarget]) -> Memories:
    """The worst that any sequence of jobs leaves in each word."""
    memories: Memories = {}
    for name in image.target.data_memories:
        memory = image.memories[name]
        memories[name] = [
            Taint.ZERO if word == 0 and address in memory.written else Taint.CONSTANT
            for address, word in enumerate(memory.words)
        ]
    while True:
        before = {name: list(words) for name, words in memories.items()}
        for entry in image.entries:
            for name, words in _Job(image, entry, memories).memories.items():
                # One job's public inputs count as secrets for the next job.
                aged = [Taint.SECRET if word is Taint.PUBLIC else word for word in words]
                memories[name] = list(map(max, memories[name], aged))
        if memories == before:
            return memories


class _Job:
    """One run of an entry, on a copy of the memories."""

    def __init__(self, image: Image[KummerTarget], entry: Entry, memories: Memories) -> None:
        self.memories = {name: list(words) for name, words in memories.items()}
        self.written: set[Location] = set()
        self._target = image.target
        self._key = Taint.CONSTANT
        for port in entry.inputs:
            assert port.location
            taint = Taint.SECRET if port.secret else Taint.PUBLIC
            if port.location.memory == KEY:
                self._key = max(self._key, taint)
            else:
                self.store(port.location, taint)
        self._run(timing_of(image, entry.address).transfers)

    def load(self, place: Location) -> Taint:
        return max(self.memories[place.memory][place.address : place.address + place.words])

    def store(self, place: Location, taint: Taint) -> None:
        self.written.add(place)
        end = place.address + place.words
        self.memories[place.memory][place.address : end] = [taint] * place.words

    def _run(self, transfers: Sequence[Transfer]) -> None:
        target = self._target
        pipelines = {unit: deque[Pairs]() for unit in target.all_units}
        for transfer in transfers:
            places = [
                [target.location(address, cluster) for address in transfer.places]
                for cluster in range(target.clusters)
            ]
            if transfer.modes is None:  # a WRITE
                for own, results in zip(places, pipelines[transfer.unit].popleft(), strict=True):
                    for place, result in zip(own, results, strict=True):
                        self.store(place, result)
            else:
                pairs = [[self.load(place) for place in own] for own in places]
                pipelines[transfer.unit].append(self._results(transfer, pairs))

    def _results(self, transfer: Transfer, pairs: Pairs) -> Pairs:
        if transfer.unit.kind is UnitKind.MULT:  # Montgomery's product by 0 is 0, and never p
            return [[Taint.ZERO if Taint.ZERO in pair else max(pair)] for pair in pairs]
        if transfer.unit.kind is not UnitKind.CSWAP:
            return [[max(pair)] for pair in pairs]

        def chosen(one: Taint, other: Taint) -> Taint:
            return Taint.ZERO if one is other is Taint.ZERO else max(one, other, self._key)

        version, is_cs1 = self._target.units.cswap, UnitMode.CS1 in (transfer.modes or ())
        if_set, if_clear = (swapped(version, is_cs1, bit, 0, pairs) for bit in (1, 0))
        return [list(map(chosen, *pair)) for pair in zip(if_set, if_clear, strict=True)]
