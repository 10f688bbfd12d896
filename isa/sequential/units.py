"""Joins each start of a functional unit to its store, which gives the compiler whole operations.

Instruction selection and allocation then see a core that does one thing at a time. Only the
scheduler takes the operations apart again, to overlap them.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from .expressions import are_alike, substituted, variable
from .instructions import Opcode
from .meaning import Meaning

if TYPE_CHECKING:
    from .target import SequentialTarget

_RESULT = "(result)"


def whole_operations(target: SequentialTarget) -> dict[str, Opcode]:
    """An operation has the name of its start, or of the first of several that do the same."""
    opcodes = target.instruction_set.values()
    operations: dict[str, Opcode] = {}
    for opcode in opcodes:
        if not opcode.unit:
            operations[opcode.name] = opcode
        elif opcode.starts:
            store = next(each for each in opcodes if each.stores == opcode.starts)
            whole = _joined(opcode, store, target)
            twin = next((each for each in operations.values() if _do_alike(each, whole)), None)
            if twin:
                whole = replace(twin, pairs=twin.pairs + whole.pairs)
            operations[whole.name] = whole
    return operations


def _joined(start: Opcode, store: Opcode, target: SequentialTarget) -> Opcode:
    def stored(meaning: Meaning) -> Meaning:
        results = {
            _RESULT if name == start.starts else name: value
            for name, value in meaning.results.items()
        }
        return Meaning(results)

    assert isinstance(store.cycles, int)
    until_store = max(target.units[start.starts].latency, target.cycles_alone(start))
    operands = store.operands[0]._replace(name=_RESULT), *start.operands
    meanings = stored(start.meaning), stored(start.exact)
    pairs = ((start, store),)
    return Opcode(start.name, operands, *meanings, until_store + store.cycles, 0, pairs=pairs)


def _do_alike(one: Opcode, other: Opcode) -> bool:
    """Whether two operations give the same for the same operands, whatever their fields."""
    if not one.pairs or one.meaning.results.keys() != other.meaning.results.keys():
        return False
    if [each[1:] for each in one.operands] != [each[1:] for each in other.operands]:
        return False
    parts = {part.detail: part for part in one.meaning.parts}
    renaming = {
        theirs.name: parts.get(own.name, variable(own.name, 0))
        for own, theirs in zip(one.operands, other.operands, strict=True)
    }
    own = [*one.meaning.results.values(), *one.exact.results.values()]
    theirs = [*other.meaning.results.values(), *other.exact.results.values()]
    return all(map(are_alike, own, substituted(theirs, renaming)))
