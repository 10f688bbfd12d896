"""Searches for jobs after which the simulator's memory shows that a place is not wiped.

It takes the places that `wiping.py` could not prove wiped. A witness is two runs with the same
public inputs and the same status that leave different contents: either their secrets differ, or the
jobs before them do.
"""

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
"""How many usual jobs, and how many random ones, supply other secrets to compare with."""
_PLACES_NAMED = 4


class Leftover(NamedTuple):
    """A place that may not be wiped when a run ends with this status, at this address."""

    place: Location
    status: Status
    address: int
    examples: Callable[[Job], list[Job]] = lambda _: []
    """A function from a usual job to the solver's jobs that may show the leftover."""


class _Memory(NamedTuple):
    """What the host can read after a job, other than the results that it is meant to."""

    status: str
    contents: Mapping[Location, int | None]


class LeftoverSearch:
    """Looks for a witness that an entry does not wipe, in the `suspected` places or others."""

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
        """The slots that a program cannot use, where the ALU keeps intermediate results."""

    def finding(self, usual: Sequence[Job]) -> Finding | None:
        """A refutation, if one is found. `usual` are accepted jobs. The slow solver comes last."""
        random = Random(0)
        drawn = [ordinary_job(self._image, self._entry, 0, random) for _ in range(_OTHER_SECRETS)]
        others = [*usual[:_OTHER_SECRETS], *drawn]
        if found := self._among(list(self._with_edges([others[0], drawn[0]])), others):
            return found
        for leftover in self._suspected:
            examples = leftover.examples(others[0])
            if found := self._among(examples, [*others, *examples]):
                return found
        return None

    def _among(self, jobs: Sequence[Job], others: Sequence[Job]) -> Finding | None:
        """The first refutation that one of the jobs gives, if any.

        Each job is run again with the secrets of the `others`, and after the `others` as earlier
        jobs.
        """
        comparisons = [self._by_secret, self._by_earlier_job]
        if any(each.place in self._scratch for each in self._suspected):
            comparisons.append(self._in_scratch)
        for compare in comparisons:
            for job in jobs:
                if found := compare(job, others):
                    return found
        return None

    def name_of(self, place: Location) -> str:
        name = self._image.target.name_of(place)
        if place in self._scratch:
            return f"{name} (the ALU's scratch space)"
        ports = [p.name for p in (*self._entry.outputs, *self._entry.inputs) if p.location == place]
        return f"{name} (`{ports[0]}`)" if ports else name

    def _with_edges(self, likely: Sequence[Job]) -> Iterator[Job]:
        """The likely jobs, and the first of them with an edge value in each input in turn.

        Public edge values come first: they lead to rejections, where a key is easily left.
        """
        public, secret = list[Job](), list[Job]()
        for port in self._entry.inputs:
            jobs = [{**likely[0], port.name: value} for value in edge_values(port, self._image)]
            if port.secret:
                secret += jobs
            else:
                public += jobs
        for items in dict.fromkeys(tuple(job.items()) for job in (*public, *likely, *secret)):
            yield dict(items)

    def _with_other_secrets(self, job: Job, others: Sequence[Job]) -> Iterator[Job]:
        """The job with the secrets of each of the others."""
        for values in dict.fromkeys(tuple(o[name] for name in self._secrets) for o in others):
            variant = {**job, **dict(zip(self._secrets, values, strict=True))}
            if variant != job:
                yield variant

    def _by_secret(self, job: Job, others: Sequence[Job]) -> Finding | None:
        """A refutation if other secrets change what the job leaves."""
        memory = self._memory_after([job])
        if not self._is_suspected(memory.status):
            return None
        for variant in self._with_other_secrets(job, others):
            if places := _differences(memory, self._memory_after([variant])):
                return self._refutation(places, memory.status, "a secret", [job, variant])
        return None

    def _by_earlier_job(self, job: Job, others: Sequence[Job]) -> Finding | None:
        """A refutation if the job before it changes what the job leaves."""
        memory = self._memory_after([others[0], job])
        if not self._is_suspected(memory.status):
            return None
        for earlier in others[1:_OTHER_SECRETS]:
            if places := _differences(memory, self._memory_after([earlier, job])):
                jobs = [others[0] if earlier == job else earlier, job]
                return self._refutation(places, memory.status, "the job before it", jobs)
        return None

    def _in_scratch(self, job: Job, others: Sequence[Job]) -> Finding | None:
        """A refutation if other secrets change what the job leaves in the ALU's scratch space.

        The simulator has no scratch space, but the symbolic machine notes the last product.
        """
        status, products = self._memory_after([job]).status, self._last_products(job)
        if not self._is_suspected(status):
            return None
        for variant in self._with_other_secrets(job, others):
            memory = _Memory(self._memory_after([variant]).status, self._last_products(variant))
            if places := _differences(_Memory(status, products), memory):
                return self._refutation(places, status, "a secret", [job, variant])
        return None

    def _is_suspected(self, status: str) -> bool:
        statuses = [each.status for each in self._suspected] or list(Status)
        return any(each.name.lower() == status for each in statuses)

    def _memory_after(self, jobs: Sequence[Job]) -> _Memory:
        """The memory of a fresh core after these jobs, one after the other."""
        core, status = core_for(self._image), ""
        for job in jobs:
            if self._has_hung:  # each further job might take as long
                return _Memory("error", {})
            result = core.run(self._entry, job, MOST_CYCLES)
            status = result.status
            self._has_hung = result.cycles > MOST_CYCLES
        results = [self._entry.status]
        if status == "ok":
            results += [port.location for port in self._entry.outputs]
        places = [place for place in self._places if place not in results]
        return _Memory(status, {place: core.peek(place) for place in places})

    def _last_products(self, job: Job) -> dict[Location, int | None]:
        machine = machine_for(self._image)
        products: dict[Location, int | None] = {}
        for end in ends_of(machine, self._entry, job)[:1]:
            for place in sorted(self._scratch):
                if isinstance(product := end.cells.get(machine.cell_at(place)), int):
                    products[place] = product
        return products

    def _refutation(
        self, places: Sequence[Location], status: str, cause: str, jobs: Sequence[Job]
    ) -> Finding:
        addresses = [each.address for each in self._suspected if each.status.name.lower() == status]
        names = listed(map(self.name_of, places), _PLACES_NAMED)
        reason = f"when the status is `{status}`, {cause} shows in {names}"
        return Finding(False, reason, addresses[0] if addresses else None, jobs)


def _differences(one: _Memory, other: _Memory) -> list[Location]:
    """The places whose contents differ. What was never written counts as 0.

    The status is public, so only jobs that end with the same one are compared.
    """
    if one.status != other.status or one.status == "error":
        return []
    return [
        place
        for place, value in one.contents.items()
        if (value or 0) != (other.contents.get(place) or 0)
    ]
