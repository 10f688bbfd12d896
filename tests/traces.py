"""Follows a MicroECC ROM instruction by instruction, and perhaps disturbs it."""

from typing import NamedTuple

from ucurve.isa.sequential.instructions import Instruction
from ucurve.isa.sequential.target import slot_at
from ucurve.simulator import core_for
from ucurve.simulator.fetching import Fetcher


class Step(NamedTuple):
    address: int
    instruction: Instruction
    source: str
    """The line that it came from."""

    @property
    def opcode(self):
        return self.instruction.opcode.name


class Trace(NamedTuple):
    result: object
    steps: list[Step]
    memory: list[int]
    """Every slot afterwards. One that was never written holds 0."""


def traced(rom, inputs, faults=(), key_changes=()):
    """Traces one job on a new core.

    `faults` maps the numbers of steps to what their results become, and `key_changes` to what the
    slot of the key then holds.
    """
    image, steps = rom._image, []
    core, words, (entry,) = core_for(image), Fetcher(image), image.entries
    known = {}

    def listen(event):
        if event.address not in known:
            line = rom._contents.provenance.source_line(image.origins[event.address])
            known[event.address] = Step(event.address, words.fetch(event.address), line.strip())
        if len(steps) in faults:
            core.store(*known[event.address].instruction.written, faults[len(steps)])
        if len(steps) in key_changes:
            core.store(slot_at(entry.inputs[0].location), key_changes[len(steps)])
        steps.append(known[event.address])

    job = {port.name: inputs.get(port.name, port.default) for port in entry.inputs}
    result = core.run(entry, job, 10**7, listen)
    return Trace(result, steps, [core.held(slot) or 0 for slot in image.target.memory_slots])
