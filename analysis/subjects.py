"""What a campaign experiments on: an entry of an image, and seeded jobs for it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from random import Random
from typing import Any

from ..diagnostics import UserError
from ..isa import Entry, Image, Port
from ..simulator import Result, core_for
from ..simulator.picoblaze.system import Splitting

Job = Mapping[str, Any]

_MOST_DRAWS = 32


@dataclass(frozen=True)
class CampaignSubject:
    """An entry with the inputs that the user gave, and a seed from which the rest are drawn."""

    image: Image
    entry: Entry
    """The entry to run. With `splitting`, each of two datapaths runs it."""
    ports: tuple[Port, ...]
    """The inputs of a job."""
    given: Job
    """The values of the inputs. Secret and random inputs may be missing, and are then drawn."""
    order: int
    """The order of the group, or 0 if it is unknown."""
    splitting: Splitting | None
    """How a coprocessor shares the job between two datapaths, or None if one core runs it.

    Each datapath gets a part of the scalar. A further entry, the *join*, adds their results.
    """
    seed: int
    max_cycles: int

    @property
    def keys(self) -> list[str]:
        """The inputs that an attacker is after."""
        return [port.name for port in self.ports if port.secret and not port.random]

    @property
    def given_secrets(self) -> list[str]:
        """The names of the secret and random inputs whose values the user gave."""
        return [p.name for p in self.ports if (p.secret or p.random) and p.name in self.given]

    def fingerprint(self, *settings: object) -> str:
        """A digest of the subject and a campaign's settings, which identifies that campaign."""
        image, given = self.image, sorted(self.given.items())
        machine = image.digest, image.target, image.field, self.entry, self.splitting
        facts = machine, given, self.order, self.seed, self.max_cycles, settings
        return sha256(repr(facts).encode()).hexdigest()

    def random(self, *purpose: object) -> Random:
        """A generator that depends only on the seed and the purpose."""
        return Random(" ".join(map(str, (self.seed, *purpose))))

    def job(self) -> Job:
        """The given inputs, with random values for the others.

        The values are drawn again, a limited number of times, until the program accepts them.
        """
        random = self.random("job")
        missing = [port.name for port in self.ports if port.name not in self.given]
        job = self.redrawn(self.given, missing, random)
        result = self.plain_result(job)
        for _ in range(_MOST_DRAWS):
            if not missing or result.status in ("ok", "error"):
                break
            job = self.redrawn(self.given, missing, random)
            result = self.plain_result(job)
        if result.error:
            place = f"address {result.address}"
            if result.origin:
                place += f", {result.origin}"
            hint = "`ucurve run` must get to its end first"
            raise UserError(f"the job fails as it is, at {place}: {result.error}", hint=hint)
        return job

    def redrawn(self, job: Job, names: Iterable[str], random: Random) -> Job:
        """The job with fresh random values for the named inputs."""
        return {**job, **{name: self._draw(name, job, random) for name in names}}

    def parts(self, job: Job) -> list[Job]:
        """The inputs of each datapath."""
        if not (how := self.splitting):
            return [job]
        return [{**job, how.scalar: k} for k in how.parts(job, self.random("split").randrange)]

    def joining(self, results: list[Result]) -> Job | Result:
        """What follows the datapaths' results: the inputs for the join, or the job's final result.

        The result is final if a datapath did not end with `ok`, or if only one datapath ran.
        """
        for result in results:
            if result.status != "ok":
                return result
        if len(results) == 1:
            return results[0]
        assert self.splitting
        values = [value for result in results for value in result.outputs.values()]
        return {port.name: v for port, v in zip(self.splitting.join.inputs, values, strict=True)}

    def plain_result(self, job: Job) -> Result:
        """The job's result as `ucurve run` gives it: a read of unwritten memory is an error."""
        cores = [(core_for(self.image), part) for part in self.parts(job)]
        sequel = self.joining([core.run(self.entry, part, self.max_cycles) for core, part in cores])
        if isinstance(sequel, Result):
            return sequel
        assert self.splitting
        return cores[0][0].run(self.splitting.join, sequel, self.max_cycles)

    def _draw(self, name: str, job: Job, random: Random) -> int | list[int]:
        port = next((port for port in self.ports if port.name == name), None)
        if port is None:  # the bytes for a controller's port
            return list(random.randbytes(len(job[name])))
        count = port.value_count(self.image.field)
        if port.type == "scalar" and self.order > 1 and port.bits == self.order.bit_length():
            return random.randrange(1, self.order)
        if port.type == "field" and port.random:
            return random.randrange(1, count)
        return random.randrange(count)
