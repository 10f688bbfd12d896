"""Lowers programs so that each of the target's routines stays a call, and all else is inlined."""

from collections.abc import Collection, Sequence

from ...diagnostics import Span, UserError
from ...fields import Field
from ...language import tree as t
from ...language.types import BIT, INTEGER, leaves
from ..backend import Traits
from ..ir import Function, Kind, Operand
from ..lowering.ports import EntryLowering
from ..lowering.survey import TreeSurvey
from ..lowering.variables import fresh


class CommandLowering(EntryLowering):
    """Lowers the programs of all commands, and collects the routines that they call."""

    def __init__(self, field: Field, traits: Traits, span: Span, routines: Collection[str]) -> None:
        super().__init__(field, traits, span, TreeSurvey(()))
        self.formulas: dict[str, t.Routine] = {}
        """The source of each routine that is called, by its name."""
        self.functions: dict[str, Function] = {}
        """The IR of each routine that is called, by its name."""
        self._routine_names = routines
        self._is_in_routine = False

    def _call(self, routine: t.Routine, arguments: Sequence[Operand]) -> Sequence[Operand]:
        name = routine.name
        if self._is_in_routine or name not in self._routine_names:
            return self._body(routine, arguments)
        if name not in self.formulas:
            self.formulas[name], self.functions[name] = routine, self._function(routine)
        elif self.formulas[name] is not routine:
            hint = f"the other is at {self.formulas[name].span}; rename one of them"
            raise UserError(
                f"two formulas have the name of the routine `{name}`", routine.span, hint
            )
        function = self.functions[name]
        return self.append(Kind.CALL, arguments, [r.type for r in function.body.results], function)

    def _function(self, routine: t.Routine) -> Function:
        for port in (*routine.inputs, *routine.outputs):
            if any(type in (BIT, INTEGER) for _, type in leaves(port.type)):
                hint = "routines pass field elements, residues, and scalars of a given width"
                raise UserError(f"`{port.name}` cannot pass between routines", port.span, hint)
        params = fresh(routine.inputs)

        def fill() -> list[Operand]:
            self._note_arguments(routine, params, None)
            return self._body(routine, params)

        # All calls share one body, so an `ordered` block around this call must not affect it.
        was_ordered = self.in_ordered_block
        self._is_in_routine, self.in_ordered_block = True, False
        body = self.region(params, fill)
        self._is_in_routine, self.in_ordered_block = False, was_ordered
        return Function(routine.name, routine.span, body)
