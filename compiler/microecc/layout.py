"""Lays nested code out as a list of lines, with its jumps, calls and shared subroutines."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count

from ...diagnostics import Span
from ...isa.microecc.instructions import Form, Opcode
from .call_tree import call_tree
from .code import (
    Branch,
    Call,
    Code,
    Copy,
    Entry,
    Mark,
    Named,
    Node,
    Padding,
    Reject,
    Repeat,
    Routine,
    Squarings,
    Step,
    count_of,
)
from .exits import Exits, Wiping
from .lines import Line, Listing, thread_jumps
from .machine import Machine


def lay_out(
    code: Code, machine: Machine, run_length: int, wiping: Mapping[Opcode, Wiping]
) -> tuple[Listing, int]:
    """The lines, and the return levels that they need. `run_length` is the squaring routine's."""
    layout, starts = _Layout(code, machine, run_length), set(map(start_of, code.entries))
    listing = thread_jumps(layout.program(wiping), starts)
    return listing, max(layout.levels(entry.body) for entry in code.entries)


def start_of(entry: Entry) -> str:
    """Its label, which no other can be like."""
    return f"entry {entry.name}"


def _attach(named: list[Named], previous: Line | str, following: Line | str) -> None:
    """A mark between a jump and a label has no instruction of its own way, and is lost."""
    if isinstance(previous, Line) and not previous.opcode.form.is_control:
        previous.after += tuple(named)
    elif isinstance(following, Line):
        following.before += tuple(named)


class _Layout:
    def __init__(self, code: Code, machine: Machine, run_length: int) -> None:
        self._code = code
        self._machine = machine
        self._run_length = run_length
        self._numbers = count(1)
        self._lines: Listing = []
        self._rounds: Listing = []
        """Bodies of loops that run as subroutines."""
        self._rejected = ""
        self._subroutines = code.routines[len(code.entries) :]
        self._names = {routine: self._label(routine.name) for routine in self._subroutines}
        self._calls: defaultdict[Routine | int, float] = defaultdict(float)
        """How often each routine is called; a number is an entry to the squaring routine."""
        self._levels: dict[Routine, int] = {}
        self._marks: list[tuple[Listing, int, list[Named]]] = []
        """Each with the lines that it lies in, and the index of the one that follows it."""

    def program(self, wiping: Mapping[Opcode, Wiping]) -> Listing:
        code, copies = self._code, self._machine.copies
        exits = {
            last: Exits(code, last, copies, wiping.get(last)) for last in (Opcode.END, Opcode.RET)
        }
        for entry in code.entries:
            self._rejected = exits[entry.last].rejected
            self._lines.append(start_of(entry))
            self._block(entry.body, 1)
            self._lines += exits[entry.last].end_of(entry)
        self._lines += [line for each in exits.values() for line in each.shared()]
        self._rejected = exits[Opcode.END].rejected
        self._lines += self._rounds
        for routine in self._subroutines:
            self._lines.append(self._names[routine])
            self._block(routine.body, self._calls[routine])
            self._put(Opcode.RET, routine.span, self._calls[routine])
            if any(entry.has_check for entry in code.entries):
                # If a fault skips the return, the next subroutine must not run over the outputs.
                self._lines.append(Line(Opcode.RET, routine.span, 0, is_backstop=True))
        self._squaring_routine()
        for lines, index, named in self._marks:
            _attach(named, lines[index - 1], lines[index])
        return self._lines

    def levels(self, nodes: Sequence[Node]) -> int:
        return max(map(self._levels_of, nodes), default=0)

    def _levels_of(self, node: Node) -> int:
        match node:
            case Call():
                if node.routine not in self._levels:
                    self._levels[node.routine] = self.levels(node.routine.body)
                return 1 + self._levels[node.routine]
            case Repeat(if_flag=None):
                return max(self._machine.return_levels, 1 + self.levels(node.body))
            case Repeat():
                return self.levels(node.body)
            case Branch():
                return self.levels([*node.if_set, *node.if_clear])
            case _:
                return int(isinstance(node, Squarings))

    def _label(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def _put(self, opcode: Opcode, span: Span, often: float, target: str | None = None) -> None:
        self._lines.append(Line(opcode, span, often, target=target))

    def _block(self, nodes: Sequence[Node], often: float) -> None:
        for node in nodes:
            self._node(node, often)

    def _node(self, node: Node, often: float) -> None:
        if isinstance(node, Branch | Reject) and node.test:
            self._node(node.test, often)
        match node:
            case Step() | Copy():
                self._lines.append(
                    Line(node.opcode or self._machine.copies[0], node.span, often, node)
                )
            case Mark():
                self._marks.append((self._lines, len(self._lines), node.named))
            case Padding():
                for opcode in node.opcodes:
                    following = self._label("next") if opcode.form is Form.JUMP else None
                    self._put(opcode, node.span, often, following)
                    self._lines += [following] if following else []
            case Reject():
                self._put(node.opcode, node.span, often, self._rejected)
            case Branch():
                self._branch(node, often)
            case Repeat(if_flag=None):
                self._repeat_by_calls(node, often)
            case Repeat():
                self._lines.append(top := self._label("loop"))
                self._block(node.body, often := node.body_runs(often))
                self._put(Opcode.JT if node.if_flag else Opcode.JF, node.span, often, top)
            case Call():
                self._calls[node.routine] += often
                self._put(Opcode.CALL, node.span, often, self._names[node.routine])
            case Squarings():
                whole, rest = divmod(node.count, self._run_length)
                for entry in [rest] * bool(rest) + [self._run_length] * whole:
                    self._calls[entry] += often
                    self._put(Opcode.CALL, node.span, often, f"square_{entry}_times")

    def _branch(self, node: Branch, often: float) -> None:
        end = self._label("end")
        has_set, has_clear = count_of(node.if_set), count_of(node.if_clear)
        if node.is_balanced or (has_set and has_clear):
            self._put(Opcode.JT, node.span, often, if_set := self._label("set"))
            self._block(node.if_clear, often / 2)
            self._put(Opcode.JMP, node.span, often / 2, end)
            self._lines.append(if_set)
            self._block(node.if_set, often / 2)
            if node.is_balanced:
                self._put(Opcode.JMP, node.span, often / 2, end)
        else:
            self._put(Opcode.JF if has_set else Opcode.JT, node.span, often, end)
            self._block(node.if_set if has_set else node.if_clear, often / 2)
        self._lines.append(end)

    def _repeat_by_calls(self, node: Repeat, often: float) -> None:
        words = self._machine.traits.words
        levels = max(1, self._machine.return_levels - self.levels(node.body))
        calls, tree = call_tree(node.rounds, levels, words, self._label("round"), node.span, often)
        self._lines += calls
        outer, self._lines = self._lines, tree
        self._block(node.body, often := node.body_runs(often))
        self._put(Opcode.RET, node.span, often)
        self._rounds += self._lines
        self._lines = outer

    def _squaring_routine(self) -> None:
        """One run of squarings, entered wherever the wanted number of them is left."""
        runs = [node for node, _ in self._code.weighted() if isinstance(node, Squarings)]
        if not runs:
            return
        assert runs[0].spare
        pair, span, often = (runs[0].result, runs[0].spare), runs[0].span, 0.0
        for left in range(max(key for key in self._calls if isinstance(key, int)), 0, -1):
            if left in self._calls:
                self._lines.append(f"square_{left}_times")
                often += self._calls[left]
            source = pair[left % 2]
            self._node(Step(Opcode.MUL, pair[1 - left % 2], (source, source), span), often)
        self._put(Opcode.RET, span, often)
