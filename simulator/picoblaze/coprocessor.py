"""A coprocessor, and the host that loads a job and collects its results."""

from collections.abc import Mapping
from functools import cache, cached_property, partial

from ...isa import CoprocessorTarget, Entry, Image, Location
from ...isa.picoblaze.coprocessor import DATA
from ...isa.refusals import Fault
from ..result import Result, status_name
from ..tracing import Listener
from .datapath import CoprocessorDatapath
from .interleaving import Interleaving
from .replay import Replayer
from .survey import survey


class CoprocessorCore:
    """A `Core` that steps through a traced job, and replays recorded commands for any other."""

    def __init__(self, image: Image[CoprocessorTarget]) -> None:
        self._image = image
        self.datapath = CoprocessorDatapath(image.target, image.memories[DATA])
        self.controllers = Interleaving(image)
        self._survey = cache(partial(survey, image))

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, int],
        max_cycles: int,
        listener: Listener | None = None,
    ) -> Result:
        """Runs a job. An input that is left out keeps what its register holds."""
        for port in entry.inputs:
            if port.location and port.name in inputs:
                self.datapath.registers[port.location.address] = inputs[port.name]
        try:
            if listener:
                cycles = self.controllers.run(self.datapath, entry, max_cycles, listener)
            else:
                cycles = self._replayer.run(entry, max_cycles)
            return self._collect(entry, cycles)
        except Fault as fault:
            return self.controllers.failure(fault)

    def peek(self, location: Location) -> int | None:
        return self.datapath.registers[location.address]

    def constant_cycles(self, entry: Entry) -> int | None:
        return self._survey(entry).cycles

    def certain_error(self, entry: Entry) -> Result | None:
        return self._survey(entry).error

    def clobbered(self, entry: Entry) -> list[Location]:
        return list(map(self._image.target.location, sorted(self._survey(entry).clobbered)))

    @cached_property
    def _replayer(self) -> Replayer:
        return Replayer(self._image, self.controllers, self.datapath)

    def _collect(self, entry: Entry, cycles: int) -> Result:
        """Reads the status and the outputs, as the host does after a run."""
        if entry.status:
            status = status_name(self._written_value("the status", entry.status))
            if status != "ok":
                return Result(status, {}, cycles)
        outputs = {
            port.name: self._written_value(f"the output `{port.name}`", port.location)
            for port in entry.outputs
        }
        return Result("ok", outputs, cycles)

    def _written_value(self, what: str, location: Location | None) -> int:
        assert location
        if (value := self.peek(location)) is None:
            raise Fault(f"{what} in r{location.address} was never written")
        return value
