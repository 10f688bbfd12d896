"""The self-check's test of what a job leaves in data memory.

A routine that wipes must leave nothing but its results. Any routine must preserve the inputs that
it promises to. This module tests both on the simulator; `validation` has the proofs.
"""

from collections.abc import Iterator, Mapping

from ..isa import Entry, Image, KummerTarget, Location
from ..language import tree as t
from ..simulator import Core

Contents = Mapping[Location, int | None]
"""The value in each place, or None where nothing has been written."""


class Leftovers:
    """Checks what the jobs of one entry leave in the simulator's data memory.

    The simulator does not model the scratch space of a MicroECC ALU, so that goes unchecked.
    """

    def __init__(
        self, image: Image, core: Core, entry: Entry, routine: t.Routine, wipes: bool
    ) -> None:
        self._image = image
        self._core = core
        self._entry = entry
        self._inputs = {port.location: port for port in entry.inputs if port.location}
        self._outputs = {port.location for port in entry.outputs}
        self._clobbered = core.clobbered(entry)
        self._is_formula = not routine.is_program
        self._wipes = wipes

    def contents(self) -> Contents:
        """What the places that the entry loads or may overwrite hold now."""
        return {at: self._reduced(self._core.peek(at)) for at in (*self._inputs, *self._clobbered)}

    def flaws(self, before: Contents, job: Mapping[str, int], status: str) -> Iterator[str]:
        """What is wrong with the memory after a job.

        `before` is what `contents` gave before the job's inputs were loaded.
        """
        name_of = self._image.target.name_of
        after = self.contents()
        loaded = {
            at: self._reduced(self._image.encoded(port, job[port.name]))
            for at, port in self._inputs.items()
        }
        for at, port in self._inputs.items():
            if self._must_preserve(at) and after[at] not in (loaded[at], None):
                yield f"the input `{port.name}` in {name_of(at)} is not kept"
        if not self._wipes:
            return

        # A wiped place holds 0. It may also hold what it held before the job, or the value loaded
        # for an input that has a default, since such an input is no secret.
        harmless = dict(before)
        harmless.update({at: value for at, value in loaded.items() if self._has_default(at)})
        results = {self._entry.status}
        if status == "ok":
            results.update(self._outputs)
        for at, value in after.items():
            if value and at not in results and value != harmless[at]:
                yield f"{name_of(at)} is not wiped"

    def _must_preserve(self, at: Location) -> bool:
        """Whether the input in this place must survive the job.

        An input must survive if its place is not among the entry's clobbers. A formula's input must
        survive in any case, unless:
        - an output replaces it;
        - the formula wipes; or
        - it is a scalar or a bit on a Kummer machine.
        """
        port = self._inputs[at]
        is_replaced = at in self._outputs or any(p.name == port.name for p in self._entry.outputs)
        is_exempt = port.type != "field" and isinstance(self._image.target, KummerTarget)
        is_promised = self._is_formula and not (self._wipes or is_replaced or is_exempt)
        return is_promised or at not in self._clobbered

    def _has_default(self, at: Location) -> bool:
        return self._inputs[at].default is not None

    def _reduced(self, value: int | None) -> int | None:
        """The value in its canonical form: a Kummer machine's elements are only below 2p."""
        image = self._image
        if value and image.field and isinstance(image.target, KummerTarget):
            return image.field.element(value)
        return value
