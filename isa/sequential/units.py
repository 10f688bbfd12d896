"""Joins each start of a functional unit to its store, which gives the compiler whole operations.

Instruction selection and allocation then see a core that does one thing at a time. Only the
scheduler takes the operations apart again, to overlap them.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from .expressions import are_alike, substituted, variable
from .instructions import Opcode, Operand
from .meaning import Meaning

_RESULT = "(result)"
"""The name of a joined operation's result. The brackets keep it apart from the user's names."""


def whole_operations(
    instruction_set: Mapping[str, Opcode], cycles_until_store: Callable[[Opcode], int]
) -> dict[str, Opcode]:
    """The instruction set, with each start joined to its store.

    An operation has the name of its start. Starts that compute the same on several units become one
    operation, with the name of the first.
    """
    opcodes = instruction_set.values()
    operations: dict[str, Opcode] = {}
    for opcode in opcodes:
        if not opcode.unit:
            operations[opcode.name] = opcode
        elif opcode.starts:
            store = next(each for each in opcodes if each.stores == opcode.starts)
            whole = _joined(opcode, store, cycles_until_store(opcode))
            twin = next((each for each in operations.values() if _do_alike(each, whole)), None)
            if twin:
                whole = replace(twin, pairs=twin.pairs + whole.pairs)
            operations[whole.name] = whole
    return operations


def _joined(start: Opcode, store: Opcode, until_store: int) -> Opcode:
    """The operation that does a start and, `until_store` cycles later, its store."""

    def stored(meaning: Meaning) -> Meaning:
        results = {
            _RESULT if name == start.starts else name: value
            for name, value in meaning.results.items()
        }
        return Meaning(results)

    assert isinstance(store.cycles, int)
    return Opcode(
        start.name,
        operands=(store.operands[0]._replace(name=_RESULT), *start.operands),
        meaning=stored(start.meaning),
        exact=stored(start.exact),
        cycles=until_store + store.cycles,
        taken_cycles=0,
        pairs=((start, store),),
    )


def _do_alike(one: Opcode, other: Opcode) -> bool:
    """Whether `one` is a joined operation that equals `other`, but for its operands' names."""
    if not one.pairs or one.meaning.results.keys() != other.meaning.results.keys():
        return False
    if _unnamed_operands(one) != _unnamed_operands(other):
        return False
    parts = {part.detail: part for part in one.meaning.parts}
    renaming = {
        theirs.name: parts.get(own.name, variable(own.name, 0))
        for own, theirs in zip(one.operands, other.operands, strict=True)
    }
    own = [*one.meaning.results.values(), *one.exact.results.values()]
    theirs = [*other.meaning.results.values(), *other.exact.results.values()]
    return all(map(are_alike, own, substituted(theirs, renaming)))


def _unnamed_operands(opcode: Opcode) -> list[Operand]:
    return [operand._replace(name="") for operand in opcode.operands]
