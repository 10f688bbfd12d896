"""The `stimulus` and `compare` workflows, which test a description against the real core."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..analysis.conformance.stimulus import programs_for
from ..analysis.conformance.traces import ExpectedTrace, read_trace
from ..assembler import disassembly_of
from ..assembler.sequential.assembly import SequentialAssembly
from ..build_folder.contents import RomContents
from ..build_folder.loading import load_contents
from ..build_folder.manifest import Recipe
from ..build_folder.provenance import Provenance
from ..build_folder.saving import save_build
from ..diagnostics import Source, UserError, limits
from ..fields import Field, PrimeField
from ..files import StrPath, read_source
from ..files.outputs import OutputFile, OutputKind
from ..isa import FixedControlTarget, Image, SequentialTarget
from .targets import find_target

EXPECTED, TRACE, STREAM = "expected.trace", "core.trace", "stream.mem"
_MOST_CASES = 10_000
_HINT = "choose another folder with -o"
_EXPECTED = OutputKind("a trace", rb"^pc=", _HINT)
_STREAM = OutputKind("a stream", rb"^[0-9a-f]+\n", _HINT)


@dataclass(frozen=True)
class Comparison:
    """The outcome of one test. Without a `difference`, the core did what its description says."""

    test: str
    values: int
    """How many of the core's results its trace shows."""
    difference: str | None = None
    address: int | None = None
    instruction: str | None = None


def stimulus(
    target: StrPath,
    folder: StrPath,
    *,
    curve: StrPath | None = None,
    count: int = 20,
    seed: int = 0,
    overrides: Mapping[str, object] | None = None,
) -> list[Path]:
    """Write test programs, each as a build folder within `folder`, and give their paths.

    Every instruction meets every edge value in each operand, and `count` more random cases.
    """
    if not 1 <= count <= _MOST_CASES:
        raise UserError(f"the count cannot be {count}", hint=f"give 1 to {_MOST_CASES:,}")
    machine = _target_under_test(target, overrides)
    folders: list[Path] = []
    for number, text in enumerate(programs_for(machine, _field(machine, curve), count, seed)):
        test = Path(folder) / f"test_{number:03}"
        _write_test(test, machine, text)
        folders.append(test)
    return folders


def _write_test(folder: Path, machine: SequentialTarget, assembly: str) -> None:
    """Write one test as a build folder, with its expected trace and its input stream."""
    image = SequentialAssembly(machine, None).assemble(Source(machine.ASSEMBLY, assembly))
    image.origins = {}
    for slot in machine.fixed_values.keys() & machine.memory_slots:
        # The hardware supplies this slot's constant. The RAM word at its address gets a wrong
        # value, to expose a core that reads the RAM instead.
        name, address, words = machine.location(slot)
        image.memories[name].write(address, words, machine.fixed_values[slot] ^ 1)
    save_build(RomContents(image, Provenance(Recipe(), {}, (), assembly=assembly)), folder)
    trace = "".join(f"{line}\n" for line in ExpectedTrace.of(image).lines())
    OutputFile(folder / EXPECTED, _EXPECTED).write(trace.encode())
    if inputs := image.entries[0].inputs:
        stream = "".join(f"{port.default:x}\n" for port in inputs)
        OutputFile(folder / STREAM, _STREAM).write(stream.encode())


def compare(
    folder: StrPath, target: StrPath | None = None, *, overrides: Mapping[str, object] | None = None
) -> list[Comparison]:
    """Compare the `core.trace` of each test in `folder`, or of that one test, with the simulator.

    `target` replaces the description that the tests were made for, such as with a corrected one.
    """
    tests = sorted(path.parent for path in Path(folder).glob(f"*/{EXPECTED}"))
    if (Path(folder) / EXPECTED).is_file():
        tests = [Path(folder)]
    if not tests:
        raise UserError(f"{folder} holds no tests", hint="write them with `ucurve stimulus`")
    machine = _target_under_test(target or tests[0], overrides)
    return [_compared(test, machine) for test in tests]


def _compared(test: Path, machine: SequentialTarget) -> Comparison:
    if not (test / TRACE).is_file():
        hint = (
            f"run every test on the core, and save what the bench prints as {TRACE} in its folder"
        )
        raise UserError(f"{test} has no {TRACE}", hint=hint)
    image = load_contents(test).image
    if _sizes(image) != _sizes(replace(image, memories=machine.blank_memories())):
        hint = "write new tests with `ucurve stimulus`"
        raise UserError(f"the memories of {machine.name} are not those of {test}", hint=hint)
    image = replace(image, target=machine)
    reference = ExpectedTrace.of(image)
    trace = read_trace(read_source(test / TRACE, limits.DATA_BYTES), reference.widths)
    difference = reference.difference(trace)
    if difference is None:
        return Comparison(test.name, trace.size)
    word = image.program.words[difference.address]
    reading = disassembly_of(image).read(word, difference.address)
    instruction = " ".join(reading.text.split()) if reading else f".word {word:#x}"
    return Comparison(test.name, trace.size, difference.what, difference.address, instruction)


def _sizes(image: Image) -> dict[str, tuple[int, int]]:
    return {name: (memory.width, len(memory.words)) for name, memory in image.memories.items()}


def _target_under_test(target: StrPath, overrides: Mapping[str, object] | None) -> SequentialTarget:
    """The sequential core to test, with its data memory preloaded.

    The test bench loads a test's data, whether or not the core's own host could.
    """
    machine = find_target(target, overrides)
    if not isinstance(machine, SequentialTarget):
        hint = "its instructions are fixed; `ucurve cosim --rtl` compares it with Verilog"
        raise UserError(f"{machine.name} is no sequential core", hint=hint)
    if isinstance(machine, FixedControlTarget):
        hint = "write a command's words in assembly, and compare `ucurve run` with your bench"
        raise UserError(
            f"{machine.name} has a fixed controller, which runs no test of ours", hint=hint
        )
    loadable = find_target(machine, {"data.preloaded": True})
    assert isinstance(loadable, SequentialTarget)
    return loadable


def _field(machine: SequentialTarget, curve: StrPath | None) -> Field:
    if curve is not None:
        from ..language import load_curve

        return load_curve(os.fspath(curve)).field
    if machine.modulus is None:
        raise UserError(f"{machine.name} works in many fields", hint="choose one with -c")
    return PrimeField(machine.modulus)
