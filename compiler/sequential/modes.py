"""Removes the instructions that switch to the modulus which the core is working in already.

On some cores a mode register chooses the modulus, such as p or n. Every rule for modular arithmetic
then begins with a switch, which is an instruction that sets that register. This pass follows the
mode forwards through the selected code, drops the redundant switches, and hoists the switch out of
a loop that needs only one mode.
"""

from collections.abc import Hashable, Set

from ..machine.code import Branch, Loop, MachineCall, MachineCode, Node, reached
from .code import ConstantRead, Step


def drop_needless_switches(code: MachineCode, mode_registers: Set[str]) -> None:
    """Changes `code` in place. A routine knows nothing of its caller's mode."""
    if mode_registers:
        for routine in code.routines:
            _Modes(mode_registers).follow(routine.body, None)


class _Modes:
    """Follows the mode through a routine.

    A mode is represented by the opcode and the constant operands of the switch that set it. None
    means that the mode is unknown.
    """

    def __init__(self, registers: Set[str]) -> None:
        self._registers = registers

    def follow(self, nodes: list[Node], mode: Hashable) -> Hashable:
        """Removes the needless switches from nodes that begin in `mode`.

        Gives the mode after them.
        """
        remaining: list[Node] = []
        for node in nodes:
            if self._switches(node):
                if mode is not None and self._mode_of(node) == mode:
                    continue
                mode = self._mode_of(node)
            elif isinstance(node, Loop):
                mode = self._loop(node, mode, remaining)
            elif isinstance(node, Branch) and not node.is_balanced:
                mode = self.follow(node.test, mode)
                ends = {self.follow(arm, mode) for arm in (node.if_set, node.if_clear)}
                mode = ends.pop() if len(ends) == 1 else None
            elif any(self._mode_of(each) != mode for each in self._switches_in(node)):
                mode = None
            remaining.append(node)
        nodes[:] = remaining
        return mode

    def _loop(self, loop: Loop, mode: Hashable, before: list[Node]) -> Hashable:
        """Follows a loop. If it needs just one mode, the switch is appended to `before`."""
        switches = self._switches_in(loop)
        modes = set(map(self._mode_of, switches))
        if len(modes) == 1 and modes.isdisjoint([None, mode]):
            before.append(_duplicate(switches[0]))
            (mode,) = modes
        mode = self.follow(loop.body, mode if modes <= {mode} else None)
        return self.follow(loop.test, mode)

    def _switches_in(self, node: Node) -> list[Step]:
        """The switches that a node may run, also in the subroutines that it calls."""
        inside = reached(node.routine.body if isinstance(node, MachineCall) else [node])
        return [each for each in inside if isinstance(each, Step) and self._switches(each)]

    def _switches(self, node: Node) -> bool:
        return isinstance(node, Step) and not self._registers.isdisjoint(node.opcode.meaning.writes)

    def _mode_of(self, switch: Node) -> Hashable:
        """The mode that a switch sets; None if that is no constant, or if the switch does more."""
        assert isinstance(switch, Step)
        meaning = switch.opcode.meaning
        if not self._registers >= set(meaning.results) or switch.opcode.registers_read:
            return None
        if not all(isinstance(each, ConstantRead | int) for each in switch.operands):
            return None
        numbers = tuple(x.value if isinstance(x, ConstantRead) else x for x in switch.operands)
        return switch.opcode, numbers


def _duplicate(step: Step) -> Step:
    """A copy of a step, with reads of its own, since each read of a constant gets its own bank."""
    operands = (ConstantRead(x.value) if isinstance(x, ConstantRead) else x for x in step.operands)
    return Step(step.opcode, tuple(operands), step.span)
