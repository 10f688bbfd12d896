"""Looks for jobs after which the simulator's memory shows that a place is not wiped."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

from ...diagnostics import listed
from ...isa import Entry, Image, Location, Status
from ...simulator import core_for
from ..samples import ordinary_job
from .findings import Finding, Job
from .runs import ends_of, machine_for
from .witnesses import MOST_CYCLES, edge_values

_OTHER_SECRETS = 4
_PLACES_NAMED = 4


class Leftover(NamedTuple):
    """A place that may not be wiped when a run ends with this status, at this address."""

    place: Location
    status: Status
    address: int
    examples: Callable[[Job], list[Job]] = lambda _: []
    """Asks the solver for jobs that may show it, made from a usual one."""


class _Memory(NamedTuple):
    """What the host can read after a job, other than the results that it is meant to."""

    status: str
    contents: Mapping[Location, int | None]


class ResidueSearch:
    def __init__(self, image: Image, entry: Entry, suspected: Sequence[Leftover]) -> None:
        self._image = image
        self._entry = entry
        self._suspected = suspected
        self._has_hung = False
        self._secrets = [port.name for port in entry.inputs if port.secret]
        ports = [port.location for port in (*entry.outputs, *entry.inputs) if port.location]
        others = [*(each.place for each in suspected), *image.target.usable_slots()]
        self._places = list(dict.fromkeys([*ports, *others]))
        self._scratch = set(image.target.all_slots()) - set(image.target.usable_slots())

    def finding(self, usual: Sequence[Job]) -> Finding | None:
        """`usual` are jobs that the entry accepts. The solver is slow, so it is asked last."""
        random = Random(0)
        drawn = [ordinary_job(self._image, self._entry, 0, random) for _ in range(_OTHER_SECRETS)]
        others = [*usual[:_OTHER_SECRETS], *drawn]
        if found := self._among(list(self._with_edges([others[0], drawn[0]])), others):
            return found
        for residue in self._suspected:
            examples = residue.examples(others[0])
            if found := self._among(examples, [*others, *examples]):
                return found
        return None

    def _among(self, jobs: Sequence[Job], others: Sequence[Job]) -> Finding | None:
        """The `others` lend their secrets to the jobs, or run before them."""
        comparisons = [self._by_secret, self._by_earlier_job]
        if any(each.place in self._scratch for each in self._suspected):
            comparisons.append(self._in_scratch)
        found = (compare(job, others) for compare in comparisons for job in jobs)
        return next(filter(None, found), None)

    def name_of(self, place: Location) -> str:
        name = self._image.target.name_of(place)
        if place in self._scratch:
            return f"{name} (the ALU's scratch space)"
        ports = [p.name for p in (*self._entry.outputs, *self._entry.inputs) if p.location == place]
        return f"{name} (`{ports[0]}`)" if ports else name

    def _with_edges(self, likely: Sequence[Job]) -> Iterator[Job]:
        """Public edge values come first: they lead to rejections, where a key is easily left."""
        public, secret = list[Job](), list[Job]()
        for port in self._entry.inputs:
            jobs = [{**likely[0], port.name: value} for value in edge_values(port, self._image)]
            (secret if port.secret else public).extend(jobs)
        for items in dict.fromkeys(tuple(job.items()) for job in (*public, *likely, *secret)):
            yield dict(items)

    def _twins(self, job: Job, others: Sequence[Job]) -> Iterator[Job]:
        """The job with the secrets of each of the others."""
        for values in dict.fromkeys(tuple(o[name] for name in self._secrets) for o in others):
            twin = {**job, **dict(zip(self._secrets, values, strict=True))}
            if twin != job:
                yield twin

    def _by_secret(self, job: Job, others: Sequence[Job]) -> Finding | None:
        memory = self._memory_after([job])
        for twin in self._twins(job, others) if self._is_suspected(memory.status) else ():
            if places := _differences(memory, self._memory_after([twin])):
                return self._shown(places, memory.status, "a secret", [job, twin])
        return None

    def _by_earlier_job(self, job: Job, others: Sequence[Job]) -> Finding | None:
        memory = self._memory_after([others[0], job])
        for earlier in others[1:_OTHER_SECRETS] if self._is_suspected(memory.status) else ():
            if places := _differences(memory, self._memory_after([earlier, job])):
                jobs = [others[0] if earlier == job else earlier, job]
                return self._shown(places, memory.status, "the job before it", jobs)
        return None

    def _in_scratch(self, job: Job, others: Sequence[Job]) -> Finding | None:
        """The simulator has no scratch space, but the machine on terms notes the last product."""
        status, products = self._memory_after([job]).status, self._last_products(job)
        for twin in self._twins(job, others) if self._is_suspected(status) else ():
            memory = _Memory(self._memory_after([twin]).status, self._last_products(twin))
            if places := _differences(_Memory(status, products), memory):
                return self._shown(places, status, "a secret", [job, twin])
        return None

    def _is_suspected(self, status: str) -> bool:
        statuses = [each.status for each in self._suspected] or list(Status)
        return any(each.name.lower() == status for each in statuses)

    def _memory_after(self, jobs: Sequence[Job]) -> _Memory:
        core, status = core_for(self._image), ""
        for job in jobs:
            if self._has_hung:  # each further job might take as long
                return _Memory("error", {})
            result = core.run(self._entry, job, MOST_CYCLES)
            status, self._has_hung = result.status, result.cycles > MOST_CYCLES
        results = [self._entry.status]
        if status == "ok":
            results += [port.location for port in self._entry.outputs]
        places = [place for place in self._places if place not in results]
        return _Memory(status, {place: core.peek(place) for place in places})

    def _last_products(self, job: Job) -> dict[Location, int | None]:
        machine, products = machine_for(self._image), dict[Location, int | None]()
        for end in ends_of(machine, self._entry, job)[:1]:
            for place in sorted(self._scratch):
                if isinstance(product := end.cells.get(machine.cell_at(place)), int):
                    products[place] = product
        return products

    def _shown(
        self, places: Sequence[Location], status: str, cause: str, jobs: Sequence[Job]
    ) -> Finding:
        addresses = [each.address for each in self._suspected if each.status.name.lower() == status]
        names = listed(map(self.name_of, places), _PLACES_NAMED)
        reason = f"when the status is `{status}`, {cause} shows in {names}"
        return Finding(False, reason, addresses[0] if addresses else None, jobs)


def _differences(one: _Memory, other: _Memory) -> list[Location]:
    """The status is public, so only jobs that end alike compare. What was never written reads 0."""
    if one.status != other.status or one.status == "error":
        return []
    return [
        place
        for place, value in one.contents.items()
        if (value or 0) != (other.contents.get(place) or 0)
    ]
