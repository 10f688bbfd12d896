"""Removes the `random` inputs that the parameters leave unread, so that no host must draw them."""

from functools import cache

from msgspec.structs import replace

from . import tree as t
from .types import Tuple, filled


def without_unread_randomness(program: t.Routine) -> t.Routine:
    """The program with local zeros in place of its unread `random` inputs.

    The variables must stay, since the program may still pass them to formulas that ignore them.
    """
    randoms = [input for input in program.inputs if input.random]
    read = _names_read(program) if randoms else set[str]()
    unread = [input for input in randoms if input.name not in read]
    inputs = tuple(input for input in program.inputs if input not in unread)
    return replace(program, inputs=inputs, body=[*map(_zeroed, unread), *program.body])


def _zeroed(input: t.Parameter) -> t.Assign:
    span, type = input.span, input.type
    place = t.Place(span, type, t.Variable(span, type, input.name))
    return t.Assign(span, (place,), t.Constant(span, Tuple((type,)), (filled(type, lambda _: 0),)))


def _names_read(program: t.Routine) -> set[str]:
    """The variables that a program uses, other than as an argument that the callee ignores."""

    @cache
    def read_by(routine: t.Routine) -> set[str]:
        names = {output.name for output in routine.outputs}
        pending: list[object] = [routine.requires, routine.ensures, routine.accepts, routine.body]
        while pending:
            match item := pending.pop():
                case t.Variable():
                    names.add(item.name)
                case t.Call():
                    for argument, input in zip(item.arguments, item.routine.inputs, strict=True):
                        is_read = input.name in read_by(item.routine)
                        if is_read or not isinstance(argument, t.Variable):
                            pending.append(argument)
                case t.Node() if not isinstance(item, t.Routine):
                    pending += (getattr(item, name) for name in item.__struct_fields__)
                case list() | tuple():
                    pending += item
                case _:
                    pass
        return names

    return read_by(program)
