"""Lays nested code out as a list of lines, with its jumps, calls and shared subroutines."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

from ...diagnostics import Span
from ...isa.sequential.instructions import Opcode, Role
from ...isa.sequential.meaning import Control
from ..machine.code import (
    Branch,
    Loop,
    MachineCall,
    MachineCode,
    MachineEntry,
    MachineRoutine,
    Mark,
    Node,
    RegisterNames,
)
from .call_tree import call_tree
from .code import (
    ConstantRead,
    Copy,
    Delay,
    Jump,
    Padding,
    RejectBranch,
    Source,
    Squarings,
    Step,
    count_of,
    step_of,
)
from .exits import Exits
from .lines import Listing, WordLine, control_line, thread_jumps, words_of
from .machine import InstructionSet
from .pressure import Pressure
from .slots import Allocation
from .squarings import use_squaring_routine


def lay_out(
    code: MachineCode, machine: InstructionSet, run_length: int, allocation: Allocation | None
) -> tuple[Listing, int]:
    """The lines, and the return levels that they need. `run_length` is the squaring routine's."""
    layout = _Layout(code, machine, run_length, allocation)
    listing = thread_jumps(layout.program(), set(map(start_of, code.entries)))
    return listing, max(layout.levels(entry.body) for entry in code.entries)


def lay_out_straight(
    code: MachineCode, machine: InstructionSet, allocation: Allocation | None
) -> list[WordLine]:
    """The lines of an entry that has no branch, without its exit."""
    return _Layout(code, machine, 0, allocation).straight(code.entries[0])


def sketch_of(code: MachineCode, pressure: Pressure, machine: InstructionSet) -> MachineCode:
    """The code as it would be if the bank rule forced no copy."""
    sketch = code.clone()
    use_squaring_routine(sketch, {}, machine)
    unavoidable = {copy for copy in pressure.copies if not pressure.removes(copy)}
    sketch.remove(lambda node: isinstance(node, Copy) and node not in unavoidable)
    return sketch


def start_of(entry: MachineEntry) -> str:
    """The entry's label, which no other label can equal."""
    return f"entry {entry.name}"


def _attach(
    named: list[RegisterNames], previous: WordLine | str, following: WordLine | str
) -> None:
    """A mark between a jump and a label has no instruction of its own way, and is lost."""
    if isinstance(previous, WordLine) and not previous.step.opcode.control:
        previous.after += tuple(named)
    elif isinstance(following, WordLine):
        following.before += tuple(named)


class _Layout:
    def __init__(
        self,
        code: MachineCode,
        machine: InstructionSet,
        run_length: int,
        allocation: Allocation | None,
    ) -> None:
        self._code = code
        self._machine = machine
        self._run_length = run_length
        self._allocation = allocation
        self._numbers = count(1)
        self._lines: Listing = []
        self._rounds: Listing = []
        """Bodies of loops that run as subroutines."""
        self._rejected = ""
        self._names = {routine: self._label(routine.name) for routine in code.subroutines}
        self._calls: defaultdict[MachineRoutine | int, float] = defaultdict(float)
        """How often each routine is called; a number is an entry to the squaring routine."""
        self._levels: dict[MachineRoutine, int] = {}
        self._marks: list[tuple[Listing, int, list[RegisterNames]]] = []
        """Each with the lines that it lies in, and the index of the one that follows it."""

    def program(self) -> Listing:
        code, machine, allocation = self._code, self._machine, self._allocation
        exits = {returns: Exits(code, returns, machine, allocation) for returns in (False, True)}
        for entry in code.entries:
            self._rejected = exits[entry.interface.returns].rejected
            self._lines.append(start_of(entry))
            self._lines += exits[entry.interface.returns].start_of(entry)
            self._block(entry.body, 1)
            self._lines += exits[entry.interface.returns].end_of(entry)
        self._lines += [line for each in exits.values() for line in each.shared()]
        self._rejected = exits[False].rejected
        self._lines += self._rounds
        for routine in code.subroutines:
            self._lines.append(self._names[routine])
            self._block(routine.body, self._calls[routine])
            self._put(Control.RETURN, routine.span, self._calls[routine])
            if any(entry.has_check for entry in code.entries):
                # If a fault skips the return, the next subroutine must not run over the outputs.
                self._put(Control.RETURN, routine.span, 0).is_backstop = True
        self._squaring_routine()
        self._attach_marks()
        return self._lines

    def straight(self, entry: MachineEntry) -> list[WordLine]:
        self._lines.append(start_of(entry))
        self._block(entry.body, 1)
        self._lines.append("end")
        self._attach_marks()
        return words_of(self._lines)

    def _attach_marks(self) -> None:
        for lines, index, named in self._marks:
            _attach(named, lines[index - 1], lines[index])

    def levels(self, nodes: Sequence[Node]) -> int:
        return max(map(self._levels_of, nodes), default=0)

    def _levels_of(self, node: Node) -> int:
        match node:
            case MachineCall():
                if node.routine not in self._levels:
                    self._levels[node.routine] = self.levels(node.routine.body)
                return 1 + self._levels[node.routine]
            case Loop(test=[]):
                return max(self._machine.return_levels, 1 + self.levels(node.body))
            case Loop():
                return self.levels(node.body)
            case Branch():
                return self.levels([*node.if_set, *node.if_clear])
            case _:
                return int(isinstance(node, Squarings))

    def _label(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def _put(
        self, control: Control, span: Span, frequency: float, target: str | None = None
    ) -> WordLine:
        self._lines.append(line := control_line(self._machine, control, span, frequency, target))
        return line

    def _block(self, nodes: Sequence[Node], frequency: float) -> None:
        for node in nodes:
            self._node(node, frequency)

    def _node(self, node: Node, frequency: float) -> None:
        match node:
            case Step():
                self._lines.append(WordLine(node, frequency))
            case Copy():
                way = (node.ways or self._machine.copies)[0]
                step = step_of(way, {"r": node.result, "x": node.source}, node.span)
                self._lines.append(WordLine(step, frequency, copy=node))
            case Mark():
                self._marks.append((self._lines, len(self._lines), node.named))
            case Padding():
                for opcode in node.opcodes:
                    self._pad(opcode, node.span, frequency)
            case RejectBranch(test=[]):
                self._put(Control.JUMP, node.span, frequency, self._rejected)
            case RejectBranch():
                self._test(node.test, frequency, self._rejected, taken=0)
            case Delay():
                self._test(node.test, frequency, following := self._label("next"), taken=0.5)
                self._lines.append(following)
            case Branch():
                self._branch(node, frequency)
            case Loop(test=[]):
                self._repeat_by_calls(node, frequency)
            case Loop():
                self._loop(node, frequency)
            case MachineCall():
                self._calls[node.routine] += frequency
                self._put(Control.CALL, node.span, frequency, self._names[node.routine])
            case Squarings():
                self._squarings(node, frequency)

    def _squarings(self, run: Squarings, frequency: float) -> None:
        assert self._machine.squaring
        whole, rest = divmod(run.count, self._run_length)
        entries = [self._run_length] * whole
        if rest == 1 and whole:  # no longer than its call
            ends = {"r": run.result, "x": run.source}
            self._node(step_of(self._machine.squaring[0], ends, run.span), frequency)
        elif rest:
            entries.insert(0, rest)
        for entry in entries:
            self._calls[entry] += frequency
            self._put(Control.CALL, run.span, frequency, f"square_{entry}_times")

    def _pad(self, opcode: Opcode, span: Span, frequency: float) -> None:
        following = self._label("next") if opcode.target else None
        if (
            following
            and opcode is self._machine.jumps[0].opcode
            and not opcode.meaning.is_conditional
        ):
            self._put(Control.JUMP, span, frequency, following)
        else:
            allocation, operands = self._allocation, list[Source | int]()
            scratch = allocation and (
                allocation.accumulator if opcode.works_in_place else allocation.scratch
            )
            for operand in opcode.operands:
                zero = ConstantRead(0) if operand.role is Role.SLOT else 0
                operands.append(scratch if scratch and operand in opcode.results else zero)
            self._lines.append(
                WordLine(Step(opcode, tuple(operands), span), frequency, following, is_padding=True)
            )
        self._lines += [following] if following else []

    def _test(
        self,
        test: Sequence[Node],
        frequency: float,
        target: str,
        taken: float,
        opcode: Opcode | None = None,
    ) -> None:
        """`opcode` replaces that of its jump."""
        self._block(test[:-1], frequency)
        jump = _jump_of(test)
        self._lines.append(
            WordLine(
                Step(opcode or jump.opcode, jump.operands, jump.span), frequency, target, taken
            )
        )

    def _branch(self, node: Branch, frequency: float) -> None:
        end, opposite = self._label("end"), _jump_of(node.test).opposite
        has_set, has_clear = count_of(node.if_set), count_of(node.if_clear)
        if not node.is_balanced and not has_set:
            self._test(node.test, frequency, end, 0.5)
            self._block(node.if_clear, frequency / 2)
        elif not node.is_balanced and not has_clear and opposite:
            self._test(node.test, frequency, end, 0.5, opposite)
            self._block(node.if_set, frequency / 2)
        else:
            self._test(node.test, frequency, if_set := self._label("set"), 0.5)
            first = len(self._lines)
            self._block(node.if_clear, frequency / 2)
            self._put(Control.JUMP, node.span, frequency / 2, end)
            self._lines.append(if_set)
            self._block(node.if_set, frequency / 2)
            if node.is_balanced:
                self._put(Control.JUMP, node.span, frequency / 2, end)
                for line in self._lines[first:]:
                    if isinstance(line, WordLine):
                        line.is_balanced = True
        self._lines.append(end)

    def _loop(self, node: Loop, frequency: float) -> None:
        self._lines.append(top := self._label("loop"))
        self._block(node.body, rounds := node.body_runs(frequency))
        again = 1 - 1 / node.rounds
        if not _jump_of(node.test).is_inverted:
            self._test(node.test, rounds, top, again)
            return
        self._test(node.test, rounds, end := self._label("end"), 1 - again)
        self._put(Control.JUMP, node.span, rounds * again, top)
        self._lines.append(end)

    def _repeat_by_calls(self, node: Loop, frequency: float) -> None:
        levels = max(1, self._machine.return_levels - self.levels(node.body))
        calls, tree = call_tree(
            self._machine, node.rounds, levels, self._label("round"), node.span, frequency
        )
        self._lines += calls
        outer, self._lines = self._lines, tree
        self._block(node.body, frequency := node.body_runs(frequency))
        self._put(Control.RETURN, node.span, frequency)
        self._rounds += self._lines
        self._lines = outer

    def _squaring_routine(self) -> None:
        """One run of squarings, entered wherever the wanted number of them is left."""
        runs = [node for node, _ in self._code.weighted() if isinstance(node, Squarings)]
        if not runs:
            return
        assert runs[0].spare and self._machine.squaring
        pair, span, frequency = (runs[0].result, runs[0].spare), runs[0].span, 0.0
        for left in range(max(key for key in self._calls if isinstance(key, int)), 0, -1):
            if left in self._calls:
                self._lines.append(f"square_{left}_times")
                frequency += self._calls[left]
            ends = {"r": pair[1 - left % 2], "x": pair[left % 2]}
            self._node(step_of(self._machine.squaring[0], ends, span), frequency)
        self._put(Control.RETURN, span, frequency)


def _jump_of(test: Sequence[Node]) -> Jump:
    assert isinstance(test[-1], Jump)
    return test[-1]
