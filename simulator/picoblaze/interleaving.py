"""The coprocessor's controllers, taking turns at one datapath."""

from ...isa import CoprocessorTarget, Entry, Image
from ...isa.picoblaze.target import CLOCKS
from ...isa.refusals import Fault
from ..fetching import Endless, still_running
from ..result import Result
from ..tracing import COMMAND, Executed, Listener
from .controller import Controller
from .datapath import CoprocessorDatapath


class Interleaving:
    """The stepwise simulator of a coprocessor. Two controllers begin in alternate cycles."""

    def __init__(self, image: Image[CoprocessorTarget]) -> None:
        programs = [image.memories[name] for name in image.target.programs]
        self.controllers = [Controller(image.target, program) for program in programs]
        self.cycle = 0
        self.stride = CLOCKS // len(programs)
        """The cycles from one instruction to the next."""
        self.idle = frozenset[int]()
        """The numbers of the controllers that have no program, or have jumped to themselves."""
        self._origins = image.origins
        self._depth = image.target.program.depth
        self._unprogrammed = frozenset(n for n, each in enumerate(programs) if not each.written)

    @property
    def address(self) -> int:
        """The running instruction's address. The second program is numbered after the first."""
        return self.address_in(self.cycle)

    def address_in(self, cycle: int) -> int:
        """The address of the controller whose turn it is in `cycle`, numbered as `address` is."""
        turn = cycle % len(self.controllers)
        return turn * self._depth + self.controllers[turn].pc % self._depth

    def failure(self, fault: Fault) -> Result:
        """The result of a job in which the running instruction has raised `fault`."""
        address = self.address
        return Result("error", {}, self.cycle, str(fault), address, self._origins.get(address))

    def run(
        self,
        datapath: CoprocessorDatapath,
        entry: Entry,
        max_cycles: int,
        listener: Listener | None = None,
    ) -> int:
        """Runs an entry, and returns its cycles.

        A run ends with the command that has `stop`, or with the first controller's return.
        """
        self.begin(datapath, entry)
        return self.finish(datapath, entry, 0, max_cycles, listener)

    def finish(
        self,
        datapath: CoprocessorDatapath,
        entry: Entry,
        cycle: int,
        max_cycles: int,
        listener: Listener | None = None,
    ) -> int:
        """Does the rest of `run`, from the instruction that begins in `cycle`."""
        cycles = range(cycle, max_cycles - 1, self.stride)
        if end := self.advance(datapath, entry, cycles, listener):
            return end
        if not datapath.stops_at or datapath.stops_at > max_cycles:
            self.cycle = max_cycles + 1
            raise still_running(max_cycles)
        return datapath.stops_at

    def begin(self, datapath: CoprocessorDatapath, entry: Entry) -> None:
        self.cycle, self.idle = 0, self._unprogrammed
        datapath.reset()
        for controller in self.controllers:
            controller.reset(entry)
        self.attach(datapath)

    def attach(self, datapath: CoprocessorDatapath) -> None:
        """Connects the controllers' ports to a datapath."""
        for controller in self.controllers:
            controller.read, controller.write = datapath.read, datapath.write
            controller.write_constant = datapath.write_constant

    def advance(
        self,
        datapath: CoprocessorDatapath,
        entry: Entry,
        cycles: range,
        listener: Listener | None = None,
    ) -> int | None:
        """Runs an instruction in each of `cycles`. Returns the run's end, if that comes first."""
        controllers, count = self.controllers, len(self.controllers)
        for cycle in cycles:
            if datapath.stops_at and datapath.stop_before(cycle):
                return datapath.stops_at
            self.cycle, controller = cycle, controllers[cycle % count]
            address = self.address if listener else 0
            controller.pc = controller.steps[controller.pc][0](cycle)
            if listener:
                listener(controller.step_event(cycle, address))
                if datapath.strobed_at == cycle + 1:
                    listener(Executed(cycle + 1, address, datapath.effect, kind=COMMAND))
            if entry.returns and controllers[0].has_returned:
                if datapath.free_at > cycle + CLOCKS:
                    raise Fault(f"it returns to the host before `{datapath.running}` is done")
                return cycle + CLOCKS
            if controller.pc < 0:  # it has jumped to itself
                controller.pc = ~controller.pc
                self.idle |= {cycle % count}
                if len(self.idle) == count and not datapath.stops_at:
                    raise Endless("the program jumps to itself, but no command has had `stop`")
        return None
