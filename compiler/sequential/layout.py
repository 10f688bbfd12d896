"""Code layout: takes nested machine code, and gives a flat listing of words and labels.

The entries come first, then their shared exits, the bodies of loops that run by a tree of calls,
the subroutines, and the shared run of squarings. Layout also works on a sketch, which has no
allocation, so that the search can measure a plan cheaply.
"""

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
    code_length,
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
    """The listing, and the levels of the return stack that it needs.

    `run_length` is the most squarings that one call of their subroutine does.
    """
    layout = _Layout(code, machine, run_length, allocation)
    listing = thread_jumps(layout.program(), set(map(start_of, code.entries)))
    return listing, max(layout.levels(entry.body) for entry in code.entries)


def lay_out_straight(
    code: MachineCode, machine: InstructionSet, allocation: Allocation | None
) -> list[WordLine]:
    """The lines of an entry that has no branch, without its exit."""
    return _Layout(code, machine, 0, allocation).straight(code.entries[0])


def sketch_of(code: MachineCode, pressure: Pressure, machine: InstructionSet) -> MachineCode:
    """A copy of the code for estimates, as it would be after the best possible allocation.

    Coalescing has removed all the copies that it can, and the bank rule has forced none.
    """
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
    """Attaches a mark's debug names to the word before it, or else to the word after it.

    The names are dropped if the mark lies between a label or a control instruction and another
    label, since no word runs only on the mark's path.
    """
    if isinstance(previous, WordLine) and not previous.step.opcode.control:
        previous.after += tuple(named)
    elif isinstance(following, WordLine):
        following.before += tuple(named)


class _Layout:
    """Appends the lines for nodes, each with the frequency at which it runs."""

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
        """The label to which a rejection in the current routine jumps."""
        self._names = {routine: self._label(routine.name) for routine in code.subroutines}
        self._calls: defaultdict[MachineRoutine | int, float] = defaultdict(float)
        """How often each subroutine is called. An integer key n stands for the label of the
        squaring routine from which n squarings remain."""
        self._levels: dict[MachineRoutine, int] = {}
        """The levels of the return stack that each subroutine's body uses."""
        self._marks: list[tuple[Listing, int, list[RegisterNames]]] = []
        """The marks so far, each as its listing, the index of the next line, and its names. They
        are attached to words at the end, when the lines after them exist."""

    def program(self) -> Listing:
        code, machine, allocation = self._code, self._machine, self._allocation
        exits = {returns: Exits(code, returns, machine, allocation) for returns in (False, True)}
        for entry in code.entries:
            own_exits = exits[entry.interface.returns]
            self._rejected = own_exits.rejected
            self._lines.append(start_of(entry))
            self._lines += own_exits.prologue(entry)
            self._block(entry.body, 1)
            self._lines += own_exits.epilogue(entry)
        for each in exits.values():
            self._lines += each.shared()
        self._rejected = exits[False].rejected
        self._lines += self._rounds
        for routine in code.subroutines:
            self._lines.append(self._names[routine])
            self._block(routine.body, self._calls[routine])
            self._put(Control.RETURN, routine.span, self._calls[routine])
            if any(entry.has_check for entry in code.entries):
                # If a fault skips the return, the next subroutine must not run over the outputs.
                backstop = self._put(Control.RETURN, routine.span, 0)
                backstop.is_backstop = True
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
        """How many levels of the return stack the nodes use."""
        return max(map(self._levels_of, nodes), default=0)

    def _levels_of(self, node: Node) -> int:
        match node:
            case MachineCall():
                if node.routine not in self._levels:
                    self._levels[node.routine] = self.levels(node.routine.body)
                return 1 + self._levels[node.routine]
            case Loop(test=[]):  # a tree of calls takes all the levels that there are
                return max(self._machine.return_levels, 1 + self.levels(node.body))
            case Loop():
                return self.levels(node.body)
            case Branch():
                return self.levels([*node.if_set, *node.if_clear])
            case Squarings():
                return 1
            case _:
                return 0

    def _label(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def _put(
        self, control: Control, span: Span, frequency: float, target: str | None = None
    ) -> WordLine:
        """Appends a plain jump, call or return, and gives its line."""
        line = control_line(self._machine, control, span, frequency, target)
        self._lines.append(line)
        return line

    def _block(self, nodes: Sequence[Node], frequency: float) -> None:
        for node in nodes:
            self._node(node, frequency)

    def _node(self, node: Node, frequency: float) -> None:
        match node:
            case Step():
                self._lines.append(WordLine(node, frequency))
            case Copy():
                idiom = (node.idioms or self._machine.copies)[0]
                step = step_of(idiom, {"r": node.result, "x": node.source}, node.span)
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
                following = self._label("next")
                self._test(node.test, frequency, following, taken=0.5)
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
        """Appends the calls of the squaring routine that add up to a run."""
        assert self._machine.squaring
        whole, rest = divmod(run.count, self._run_length)
        entries = [self._run_length] * whole
        if rest == 1 and whole:
            # One squaring takes no more words than a call of it would.
            ends = {"r": run.result, "x": run.source}
            self._node(step_of(self._machine.squaring.idiom, ends, run.span), frequency)
        elif rest:
            entries.insert(0, rest)
        for entry in entries:
            self._calls[entry] += frequency
            self._put(Control.CALL, run.span, frequency, f"square_{entry}_times")

    def _pad(self, opcode: Opcode, span: Span, frequency: float) -> None:
        """Appends an instruction that only takes its time. A jump leads to the next word."""
        if not opcode.target:
            self._lines.append(WordLine(self._dummy(opcode, span), frequency, is_padding=True))
            return
        following = self._label("next")
        if opcode is self._machine.jumps[0].opcode and not opcode.meaning.is_conditional:
            self._put(Control.JUMP, span, frequency, following)
        else:
            dummy = self._dummy(opcode, span)
            self._lines.append(WordLine(dummy, frequency, following, is_padding=True))
        self._lines.append(following)

    def _dummy(self, opcode: Opcode, span: Span) -> Step:
        """A step that reads zeros, and writes the slot that is set aside for padding."""
        allocation, scratch = self._allocation, None
        if allocation:
            scratch = allocation.accumulator if opcode.works_in_place else allocation.scratch
        operands: list[Source | int] = []
        for operand in opcode.operands:
            if scratch and operand in opcode.results:
                operands.append(scratch)
            elif operand.role is Role.SLOT:
                operands.append(ConstantRead(0))
            else:
                operands.append(0)
        return Step(opcode, tuple(operands), span)

    def _test(
        self,
        test: Sequence[Node],
        frequency: float,
        target: str,
        taken: float,
        opcode: Opcode | None = None,
    ) -> None:
        """Appends a test whose jump goes to `target` in the share `taken` of its runs.

        If `opcode` is given, it replaces that of the jump.
        """
        self._block(test[:-1], frequency)
        jump = _jump_of(test)
        step = Step(opcode or jump.opcode, jump.operands, jump.span)
        self._lines.append(WordLine(step, frequency, target, taken))

    def _branch(self, node: Branch, frequency: float) -> None:
        """Appends a branch. If it is balanced, both arms end in a jump, so that they stay alike."""
        end, opposite = self._label("end"), _jump_of(node.test).opposite
        has_set, has_clear = code_length(node.if_set), code_length(node.if_clear)
        if not node.is_balanced and not has_set:
            self._test(node.test, frequency, end, 0.5)
            self._block(node.if_clear, frequency / 2)
        elif not node.is_balanced and not has_clear and opposite:
            self._test(node.test, frequency, end, 0.5, opposite)
            self._block(node.if_set, frequency / 2)
        else:
            if_set = self._label("set")
            self._test(node.test, frequency, if_set, 0.5)
            first = len(self._lines)
            self._block(node.if_clear, frequency / 2)
            self._put(Control.JUMP, node.span, frequency / 2, end)
            self._lines.append(if_set)
            self._block(node.if_set, frequency / 2)
            if node.is_balanced:
                self._put(Control.JUMP, node.span, frequency / 2, end)
                for line in words_of(self._lines[first:]):
                    line.is_balanced = True
        self._lines.append(end)

    def _loop(self, node: Loop, frequency: float) -> None:
        top, rounds = self._label("loop"), node.body_runs(frequency)
        self._lines.append(top)
        self._block(node.body, rounds)
        again = 1 - 1 / node.rounds
        if not _jump_of(node.test).is_inverted:
            self._test(node.test, rounds, top, again)
            return
        end = self._label("end")
        self._test(node.test, rounds, end, 1 - again)
        self._put(Control.JUMP, node.span, rounds * again, top)
        self._lines.append(end)

    def _repeat_by_calls(self, node: Loop, frequency: float) -> None:
        """Appends a loop's calls, and sets its body aside as a subroutine under a tree of calls."""
        levels = max(1, self._machine.return_levels - self.levels(node.body))
        calls, tree = call_tree(
            self._machine, node.rounds, levels, self._label("round"), node.span, frequency
        )
        self._lines += calls
        outer, self._lines = self._lines, tree
        rounds = node.body_runs(frequency)
        self._block(node.body, rounds)
        self._put(Control.RETURN, node.span, rounds)
        self._rounds += self._lines
        self._lines = outer

    def _squaring_routine(self) -> None:
        """Appends the shared run of squarings, with a label wherever a caller enters it.

        The squarings go back and forth between the two registers that `squarings.py` has chosen.
        """
        runs = [node for node, _ in self._code.weighted() if isinstance(node, Squarings)]
        if not runs:
            return
        assert runs[0].spare and self._machine.squaring
        home, away, span = runs[0].result, runs[0].spare, runs[0].span
        longest = max(key for key in self._calls if isinstance(key, int))
        frequency = 0.0
        for left in range(longest, 0, -1):
            if left in self._calls:
                self._lines.append(f"square_{left}_times")
                frequency += self._calls[left]
            # The direction alternates so that the last squaring writes `home`.
            ends = {"r": home, "x": away} if left % 2 else {"r": away, "x": home}
            self._node(step_of(self._machine.squaring.idiom, ends, span), frequency)
        self._put(Control.RETURN, span, frequency)


def _jump_of(test: Sequence[Node]) -> Jump:
    assert isinstance(test[-1], Jump)
    return test[-1]
