"""What a job must leave in data memory: nothing if it wipes, and else the inputs that it keeps."""

from collections.abc import Iterator, Mapping

from ..isa import Entry, Image, KummerTarget, Location
from ..language import tree as t
from ..simulator import Core

Contents = Mapping[Location, int | None]


class Leftovers:
    """Looks at a simulator's memory, which lacks the scratch space of a MicroECC ALU."""

    def __init__(
        self, image: Image, core: Core, entry: Entry, routine: t.Routine, wipes: bool
    ) -> None:
        self._image, self._core, self._entry = image, core, entry
        self._inputs = {port.location: port for port in entry.inputs if port.location}
        self._outputs = {port.location for port in entry.outputs}
        self._clobbered = core.clobbered(entry)
        self._is_formula = not routine.is_program
        self._wipes = wipes

    def contents(self) -> Contents:
        return {at: self._reduced(self._core.peek(at)) for at in (*self._inputs, *self._clobbered)}

    def flaws(self, before: Contents, job: Mapping[str, int], status: str) -> Iterator[str]:
        """After a job. `before` are the `contents` of before its inputs were loaded."""
        name_of, after = self._image.target.name_of, self.contents()
        loaded = {
            at: self._reduced(self._image.encoded(port, job[port.name]))
            for at, port in self._inputs.items()
        }
        for at, port in self._inputs.items():
            if self._keeps(at) and after[at] not in (loaded[at], None):
                yield f"the input `{port.name}` in {name_of(at)} is not kept"
        harmless = {**before, **{at: v for at, v in loaded.items() if self._has_default(at)}}
        results = {self._entry.status, *(self._outputs if status == "ok" else ())}
        for at, value in after.items() if self._wipes else ():
            if value and at not in results and value != harmless[at]:
                yield f"{name_of(at)} is not wiped"

    def _keeps(self, at: Location) -> bool:
        """Whether the manifest says so, or it is a formula's input that no output replaces."""
        port = self._inputs[at]
        is_replaced = at in self._outputs or any(p.name == port.name for p in self._entry.outputs)
        is_exempt = port.type != "field" and isinstance(self._image.target, KummerTarget)
        is_promised = self._is_formula and not (self._wipes or is_replaced or is_exempt)
        return is_promised or at not in self._clobbered

    def _has_default(self, at: Location) -> bool:
        return self._inputs[at].default is not None

    def _reduced(self, value: int | None) -> int | None:
        """A Kummer machine's elements lie below 2p."""
        image = self._image
        is_redundant = isinstance(image.target, KummerTarget)
        return image.field.element(value) if value and image.field and is_redundant else value
