"""Image to assembly text, and to a listing."""

from collections.abc import Callable, Iterator

from ...diagnostics import printable
from ...isa import Image, Origin
from ...isa.microecc.alu import Alu, setup_data
from ...isa.microecc.faults import Fault
from ...isa.microecc.instructions import Form, Instruction
from ...isa.microecc.memory import initial_slots
from ...isa.microecc.text import (
    data_line,
    entry_lines,
    header_lines,
    instruction_line,
    origin_line,
)


def disassemble(image: Image) -> str:
    """Assembly that gives the same image again."""
    lines = [*header_lines(image.target, image.field), *_data(image)]
    labels, origin, following = _labels(image), None, 0
    entries = sorted(image.entries, key=lambda entry: entry.address)
    for address in sorted(image.program.written):
        if address != following:
            lines += ["", f".org {address}"]
        following = address + 1
        for entry in entries:
            lines += ["", *entry_lines(entry)] if entry.address == address else []
        lines += [f"{name}:" for name in labels.get(address, ())]
        if image.origins.get(address, origin) != origin:
            origin = image.origins[address]
            lines.append(origin_line(origin))
        lines.append(instruction_line(_text(image, address, labels)))
    return "\n".join(lines) + "\n"


def listing(image: Image, source_line: Callable[[Origin], str]) -> str:
    alu, labels = Alu(image.target, initial_slots(image).get), _labels(image)
    digits, origin = max(4, -(-image.program.width // 4)), None
    lines = [f"address  {'word':<{digits}}  cycles  {'instruction':<24}  source"]
    for address in sorted(image.program.written):
        lines += [f"{'':>{digits + 17}}{name}:" for name in labels.get(address, ())]
        previous, origin = origin, image.origins.get(address)
        source = ""
        if origin and origin != previous:
            source = printable(f"{origin}  {source_line(origin).strip()[:100]}")
        word, text = image.program.words[address], _text(image, address, labels)
        cycles = _cycles(alu, _legal(image, address))
        lines.append(f"{address:>7}  {word:0{digits}X}  {cycles:>6}  {text:<24}  {source}".rstrip())
    return "\n".join(lines) + "\n"


def _data(image: Image) -> Iterator[str]:
    """Every initial value but those that the field's directive brings back."""
    setup = setup_data(image.field, image.target) if image.field else {}
    for slot, value in initial_slots(image).items():
        if setup.get(slot.number) != value:
            yield data_line(slot, value)


def _legal(image: Image, address: int) -> Instruction | None:
    instruction = image.target.decode(image.program.words[address])
    return instruction if instruction and not image.target.objection(instruction) else None


def _labels(image: Image) -> dict[int, list[str]]:
    written, labels = image.program.written, dict[int, list[str]]()
    for name, address in image.labels.items():
        if address in written:
            labels.setdefault(address, []).append(name)
    for address in sorted(written):
        jump = _legal(image, address)
        lands = jump and jump.opcode.form is Form.JUMP and jump.target in written
        if jump and lands and (name := f"at_{jump.target}") not in image.labels:
            labels.setdefault(jump.target, [name])
    return labels


def _text(image: Image, address: int, labels: dict[int, list[str]]) -> str:
    instruction = _legal(image, address)
    if instruction is None:
        return f".word {image.program.words[address]:#x}"
    if instruction.opcode.form is Form.JUMP and instruction.target in labels:
        return f"{instruction.opcode.name:<4} {labels[instruction.target][0]}"
    return str(instruction)


def _cycles(alu: Alu, instruction: Instruction | None) -> str:
    try:
        return str(alu.cycles(instruction)) if instruction else "?"
    except Fault:
        return "?"
