"""Turns the transfers of a whole run into one Python function, in which a loop stays a loop.

Each element of data memory is a local variable, and the arithmetic is on GMP's integers. The
function reports no errors. If it meets one, it gives up before it has stored anything, and
`core.py` then carries out the transfers one by one to find the cause.
"""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from gmpy2 import mpz  # pyright: ignore[reportAttributeAccessIssue]

from ...isa import Image
from ...isa.kummer.arithmetic import arithmetic, operation_name, swapped
from ...isa.kummer.instructions import UnitKind, UnitMode
from ...isa.kummer.target import KummerTarget
from .controller import KEY_PADDING, RunSection, RunTiming, Transfer, key_shift
from .memory import ElementMemory, Value

_MOST_TRANSFERS = 20_000
"""The longest run that is compiled. Python needs too much time and memory for a longer one."""


class CompiledRun(NamedTuple):
    """A whole run as a function, and the addresses in data memory that it uses."""

    function: Callable[..., Sequence[Value] | None]
    """Takes the padded key and the elements at `places`, and gives those at `written`."""
    places: list[int]
    written: list[int]

    def run(self, memories: Sequence[ElementMemory], key: int) -> bool:
        """Runs a job. Returns False, with nothing changed, if it reads an unwritten element."""
        elements = [memory.load(place) for memory in memories for place in self.places]
        numbers = [None if element is None else mpz(element) for element in elements]
        results = self.function(key << KEY_PADDING, *numbers)
        if results is None:
            return False
        cells = [(memory, place) for memory in memories for place in self.written]
        for (memory, place), result in zip(cells, results, strict=True):
            memory.store(place, None if result is None else int(result))
        return True


def compile_run(image: Image[KummerTarget], timing: RunTiming) -> CompiledRun | None:
    """Compiles a run. Returns None if it fails, is too long, or has elements that overlap."""
    target = image.target
    transfers = [transfer for section in timing.sections for transfer in section.transfers]
    if timing.fault or not image.field or len(transfers) > _MOST_TRANSFERS:
        return None
    places = sorted({place for transfer in transfers for place in transfer.places})
    if any(high - low < target.words_per_slot for low, high in pairwise(places)):
        return None

    writer = _Writer(target)
    for section in timing.sections:
        writer.add(section)
    written = timing.written_places
    scope: dict[str, Any] = arithmetic(image.field.modulus, target.slot_bits, mpz)._asdict()
    exec(writer.source(places, written), scope)  # it holds nothing of the user's but numbers
    return CompiledRun(scope["run"], places, written)


class _Writer:
    """Writes the function, by running the transfers on names of Python variables for values."""

    def __init__(self, target: KummerTarget) -> None:
        self._target = target
        self._clusters = range(target.clusters)
        self._lines: list[str] = []
        self._indent = ""
        self._pipelines = {unit: deque[list[str]]() for unit in target.all_units}
        """For each unit, the operations in flight, each as its result variables in all clusters."""

    def source(self, places: list[int], written: list[int]) -> str:
        head = f"def run(key, {_listed(self._elements(places))}):"
        lines = [head, *self._lines, f"return [{_listed(self._elements(written))}]"]
        return "\n    ".join(lines)

    def add(self, section: RunSection) -> None:
        # `used_bits` counts the bits of the key that the section's earlier rounds have used.
        if section.rounds == 1:
            self._emit("used_bits = 0")
            self._add_transfers(section.transfers)
            return
        before = {unit: deque(pipeline) for unit, pipeline in self._pipelines.items()}
        names_before = self._in_flight()
        all_bits = section.rounds * section.bits
        self._emit(f"for used_bits in range(0, {all_bits}, {section.bits}):")
        self._indent = "    "
        self._add_transfers(section.transfers)
        # A round ends with as many results in flight as it began with, and hands them to the next.
        self._emit(f"({_listed(names_before)}) = ({_listed(self._in_flight())})")
        self._indent, self._pipelines = "", before

    def _add_transfers(self, transfers: list[Transfer]) -> None:
        for transfer in transfers:
            if transfer.modes is None:
                results = self._pipelines[transfer.unit].popleft()
                for element, result in zip(self._elements(transfer.places), results, strict=True):
                    self._emit(f"{element} = {result}")
            else:
                self._read(transfer, transfer.modes)

    def _read(self, transfer: Transfer, modes: tuple[UnitMode, ...]) -> None:
        kind = transfer.unit.kind
        pairs = [[_element(n, place) for place in transfer.places] for n in self._clusters]
        unwritten_tests = [f"({a} is None or {b} is None)" for a, b in pairs]
        self._emit(f"if {' and '.join(unwritten_tests)}: return None")
        count = kind.results * len(pairs)
        results = [f"result_{transfer.cycle}_{number}" for number in range(count)]
        self._pipelines[transfer.unit].append(results)
        if kind is UnitKind.CSWAP:
            self._emit(f"{_listed(results)} = {self._swap(transfer, UnitMode.CS1 in modes, pairs)}")
            return
        for result, (a, b), is_unwritten in zip(results, pairs, unwritten_tests, strict=True):
            value = f"{operation_name(kind, modes)}({a}, {b})"
            if len(pairs) > 1:  # one cluster may be idle
                value = f"None if {is_unwritten} else {value}"
            self._emit(f"{result} = {value}")

    def _swap(self, transfer: Transfer, is_cs1: bool, pairs: list[list[str]]) -> str:
        """A swap as a look-up in a table of outcomes, by the key's previous and current bit."""
        outcomes: list[str] = []
        for previous_bit, bit in ((0, 0), (0, 1), (1, 0), (1, 1)):
            results = swapped(self._target.units.cswap, is_cs1, bit, previous_bit, pairs)
            outcomes.append(f"({_listed([name for pair in results for name in pair])})")
        shift = key_shift(self._target, transfer.advances)
        return f"({_listed(outcomes)})[key >> ({shift} - used_bits) & 3]"

    def _elements(self, places: Sequence[int]) -> list[str]:
        return [_element(cluster, place) for cluster in self._clusters for place in places]

    def _in_flight(self) -> list[str]:
        """The variables of all results that no WRITE has taken yet."""
        return [name for queue in self._pipelines.values() for names in queue for name in names]

    def _emit(self, line: str) -> None:
        self._lines.append(self._indent + line)


def _element(cluster: int, place: int) -> str:
    return f"element_{cluster}_{place}"


def _listed(names: Sequence[str]) -> str:
    """The names, each with a comma after it, so that a single name makes a tuple too."""
    return " ".join(f"{name}," for name in names)
