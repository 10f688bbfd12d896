"""Runs the assembled words against the interpreter of the source, on one data memory."""

from collections.abc import Iterator
from itertools import cycle, islice
from random import Random

from ..compiler import Compiled
from ..diagnostics import Diagnostic, InternalError, UserError, limits
from ..isa import Image, Port
from ..language import Curve, Program
from ..simulator import Core, Result, constant_cycles

_SEED = 0x0EC
_USUAL_JOBS = 9
_MOST_JOBS = 90
_SMALL_PROGRAM_CYCLES = 20_000
"""A program this short gets all the jobs; a longer one only until both outcomes were seen."""
_OPEN_LOOP_CYCLES = 2_000_000
_SPARE_ITERATIONS = 1_000_000


def check_against_source(
    image: Image, program: Program, compiled: Compiled, max_cycles: int
) -> list[Diagnostic]:
    """Raises `InternalError` at the first difference, and warns of what it could not reach."""
    entry, span, estimate = image.entries[0], program.routine.span, compiled.estimated_cycles
    too_long = UserError(
        f"the self-check cannot finish a job within the limit of {max_cycles:,} cycles",
        span,
        "check the loops' bounds, or raise the limit with --max-cycles",
    )
    if compiled.is_balanced and estimate > 2 * max_cycles:
        raise too_long
    limit = min(max_cycles, max(_OPEN_LOOP_CYCLES, round(4 * estimate)))
    core, seen, durations, unfinished = Core(image), set[str](), set[int](), 0
    wanted = {"ok", "rejected"} if program.routine.rejects else {"ok"}
    for number, inputs in enumerate(islice(_jobs(entry.inputs, program.curve, image), _MOST_JOBS)):
        is_extra = number >= _USUAL_JOBS and estimate > _SMALL_PROGRAM_CYCLES
        if (is_extra and wanted <= seen) or unfinished >= _USUAL_JOBS:
            break
        result = core.run(entry, inputs, limit)
        if result.cycles > limit and not _ends_soon(program, inputs, int(limit // (2 * estimate))):
            unfinished += 1
        elif not is_extra or result.status not in seen:
            _compare(program, inputs, result)
            seen.add(result.status)
            durations |= {result.cycles} if result.status != "rejected" else set()
    if not seen:
        raise too_long
    claimed = constant_cycles(image, entry)
    durations |= {claimed} if claimed else set()
    if len(durations) > 1 and (compiled.is_balanced or claimed):
        raise InternalError(f"the ROM's time is not constant: it takes {sorted(durations)} cycles")
    hint = "run the ROM on inputs of your own, with their expected outputs"
    return [
        Diagnostic(
            f"none of the self-check's inputs gave `{status}`", span, hint, severity="warning"
        )
        for status in sorted(wanted - seen)
    ]


def _ends_soon(program: Program, inputs: dict[str, int], rounds: int) -> bool:
    """Whether the source ends in so few rounds that the ROM has no excuse to be still running."""
    try:
        program.run(inputs, rounds - 1)
    except UserError:
        return False
    return rounds > 0


def _compare(program: Program, inputs: dict[str, int], result: Result) -> None:
    expected = program.run(inputs, _SPARE_ITERATIONS + result.cycles)
    if (result.status, result.outputs) != (expected.status, expected.outputs):
        raise InternalError(
            f"the self-check failed on {_shown(inputs)}\n"
            f"  the source gives {expected.status} {_shown(expected.outputs)}\n"
            f"  the ROM gives {result.status} {result.error or _shown(result.outputs)}"
        )


def _shown(values: dict[str, int]) -> str:
    return " ".join(f"{name}={value:#x}" for name, value in values.items())


def _jobs(ports: tuple[Port, ...], curve: Curve, image: Image) -> Iterator[dict[str, int]]:
    """Likely and unlikely inputs by turns, so that good jobs follow rejected ones."""
    inputs = _Inputs(ports, curve, 1 << image.target.data.element_bits)
    kinds = (inputs.likely, inputs.edges, inputs.anything, inputs.likely, inputs.zeros)
    for make in cycle((*kinds, inputs.small, inputs.odd_scalars, inputs.oversized, inputs.likely)):
        yield make()


class _Inputs:
    def __init__(self, ports: tuple[Port, ...], curve: Curve, slot_values: int) -> None:
        self._random = Random(_SEED)
        self._ports = ports
        self._curve = curve
        self._slot_values = slot_values
        self._counts = {port.name: port.value_count(curve.field) for port in ports}

    def anything(self) -> dict[str, int]:
        return {name: self._random.randrange(count) for name, count in self._counts.items()}

    def zeros(self) -> dict[str, int]:
        return dict.fromkeys(self._counts, 0)

    def edges(self) -> dict[str, int]:
        return {name: self._edge(count) for name, count in self._counts.items()}

    def likely(self) -> dict[str, int]:
        """Scalars below the group's order, and field elements that make up points of the curve."""
        job, coordinates = self.anything(), list[int]()
        for port in self._ports:
            if port.type == "scalar" and (order := self._curve.order):
                job[port.name] %= order
            elif port.type == "field" and not port.random:
                coordinates = coordinates or self._point()
                job[port.name] = coordinates.pop(0)
            if port.default is not None and port.default not in (self._curve.generator or ()):
                job[port.name] = port.default
        return job

    def odd_scalars(self) -> dict[str, int]:
        scalars = (port.name for port in self._ports if port.type != "field")
        return self.likely() | {name: self._edge(self._counts[name]) for name in scalars}

    def small(self) -> dict[str, int]:
        """Defaults where there are any. This also ends loops whose length is an input."""
        return {
            port.name: self._random.randrange(1, 6) % self._counts[port.name]
            if port.default is None
            else port.default
            for port in self._ports
        }

    def oversized(self) -> dict[str, int]:
        """One input beyond its type, if the ROM is meant to notice."""
        job = self.likely()
        room = [
            p.name for p in self._ports if p.checked and self._counts[p.name] < self._slot_values
        ]
        if room:
            name = self._random.choice(room)
            job[name] = min(job[name] + self._counts[name], self._slot_values - 1)
        return job

    def _edge(self, count: int) -> int:
        order = self._curve.order or count
        return self._random.choice((1, 2, count - 1, order - 1, order - 2, order // 2)) % count

    def _point(self) -> list[int]:
        generator, group = self._curve.generator, self._curve.group
        if generator is None:
            return [self._random.randrange(self._curve.field.size)]
        with limits.deep_recursion():
            multiple = group and group.multiply(self._random.randrange(1, 1 << 10), generator)
        return list(multiple or generator)
