"""The lines of `run --trace`."""

import json
import sys
from collections.abc import Sequence

from ..analysis.debugging.code import CodeMap
from ..analysis.debugging.values import Known
from ..diagnostics import printable
from ..simulator.tracing import Executed


def print_step(code: CodeMap, step: Executed, names: Sequence[Known]) -> None:
    """Print an instruction's cycle, address and source line, and what it wrote."""
    origin = code.image.origins.get(step.address)
    wrote: list[str] = []
    for place, stored in step.writes.items():
        in_place = [known for known in names if known.place == place]
        from_this_line = [known for known in in_place if known.origin == origin]
        known = next(iter(from_this_line or in_place), None)
        name = known.key[1] if known else code.variables.get(place)
        if known and known.value != stored:
            wrote.append(f"{place} = {number(stored)} ({name} = {number(known.value)})")
        elif place != "acc" or next(iter(step.writes)) == place:
            # The accumulator is shown only if it is written first. Otherwise it would only repeat
            # the value of the instruction's destination.
            text = f"{place} = {number(stored)}"
            wrote.append(f"{text} ({name})" if name else text)
    instruction = f"{code.instruction(step.address, step.command):<{code.instruction_width}}"
    where = f"{step.cycle:>9} {code.address_text(step.address):>4}  {instruction}"
    line = f"{where}  {code.origin_text(origin):<{code.origin_width}}  {', '.join(wrote)}"
    sys.stdout.write(printable(line.rstrip()) + "\n")


def print_step_as_json(code: CodeMap, step: Executed, names: Sequence[Known]) -> None:
    origin = code.image.origins.get(step.address)
    record = {
        "cycle": step.cycle,
        "address": step.address,
        "instruction": " ".join(code.instruction(step.address, step.command).split()),
        "source": origin and str(origin),
        "writes": {place: None if v is None else hex(v) for place, v in step.writes.items()},
        "names": [
            {"name": ".".join(known.key), "place": known.place, "value": hex(known.value)}
            for known in names
        ],
    }
    sys.stdout.write(json.dumps(record) + "\n")


def number(value: int | None) -> str:
    """A value in hexadecimal, unless it has a single decimal digit."""
    if value is None:
        return "undefined"
    return str(value) if -10 < value < 10 else hex(value)
