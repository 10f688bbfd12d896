"""Writes the addresses of the entries, ports and status, as C, Rust, Verilog or VHDL."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from ...isa import Entry, Image, Location, Memory, Port, Status
from .rendering import identifier, numbered, quoted, rendered

_C_LINE = 96


class _Group(NamedTuple):
    """Constants whose names begin with one `stem`, such as `MAIN_IN_K`.

    `values` has each constant by the last word of its name, such as `ADDRESS`. A value that is a
    string names a memory.
    """

    stem: str
    comment: str
    values: dict[str, int | str]


class _Section(NamedTuple):
    """A group of constants, as a template writes it."""

    comment: str
    constants: dict[str, int | str]
    """The constants by their full names. A value is a number, or an earlier constant's name."""


class _Array(NamedTuple):
    """The contents of one memory, as an array of `bits`-bit elements."""

    name: str
    bits: int
    words: int
    parts: int
    """The number of elements that hold one word."""
    rows: list[str]


def write_c(image: Image, prefix: str = "ucurve") -> Iterator[bytes]:
    return _rendered("addresses.h", image, prefix, arrays=_arrays(image, prefix, "{}"))


def write_rust(image: Image, prefix: str = "ucurve") -> Iterator[bytes]:
    return _rendered("addresses.rs", image, prefix, arrays=_arrays(image, prefix, "[]"))


def write_verilog(image: Image, prefix: str = "ucurve") -> Iterator[bytes]:
    return _rendered("addresses.vh", image, prefix)


def write_vhdl(image: Image, prefix: str = "ucurve") -> Iterator[bytes]:
    return _rendered("addresses.vhd", image, prefix)


def _rendered(template: str, image: Image, prefix: str, **more: object) -> Iterator[bytes]:
    sections, target = _sections(image, prefix.upper()), quoted(image.target.name)
    return rendered(template, prefix=prefix, target=target, sections=sections, **more)


def _sections(image: Image, prefix: str) -> list[_Section]:
    """All the constants of an image, named PREFIX_STEM_WORD.

    The last word, such as `ADDRESS`, never comes from the user. So no name is a keyword, and
    different stems give different names.
    """
    memories = _memories(image)
    codes: dict[str, int | str] = {status.name: status.value for status in Status}
    groups = [*memories.values(), _Group("STATUS", "What a status may be", codes)]
    names = [entry.name for entry in image.entries]
    for entry, stem in zip(image.entries, _distinct(names), strict=True):
        groups += _entry_groups(image, entry, stem)
    stems = [f"{prefix}_{stem}" for stem in numbered([group.stem for group in groups])]
    # The groups of the memories come first, so the first stems are theirs.
    numbers = {name: f"{stem}_NUMBER" for name, stem in zip(memories, stems, strict=False)}
    sections: list[_Section] = []
    for group, stem in zip(groups, stems, strict=True):
        constants: dict[str, int | str] = {
            f"{stem}_{word}": numbers[value] if isinstance(value, str) else value
            for word, value in group.values.items()
        }
        sections.append(_Section(group.comment, constants))
    return sections


def _memories(image: Image) -> dict[str, _Group]:
    """A group for each memory, and then for each register that only ports name, such as a key."""
    ports = [port for entry in image.entries for port in (*entry.inputs, *entry.outputs)]
    names = [*image.memories, *(port.location.memory for port in ports if port.location)]
    groups: dict[str, _Group] = {}
    for number, name in enumerate(dict.fromkeys(names)):
        values: dict[str, int | str] = {"NUMBER": number}
        if memory := image.memories.get(name):
            values |= {"WIDTH": memory.width, "DEPTH": len(memory.words)}
        groups[name] = _Group(f"MEMORY_{_stem(name)}", f"Memory {quoted(name)}", values)
    return groups


def _entry_groups(image: Image, entry: Entry, stem: str) -> Iterator[_Group]:
    start: dict[str, int | str] = {"ENTRY": entry.address}
    if image.target.host_gives_length:
        start["LENGTH"] = max(image.program.written) + 1 - entry.address
    yield _Group(stem, f"Entry {quoted(entry.name)}", start)
    for role, mark, ports in (("Input", "IN", entry.inputs), ("Output", "OUT", entry.outputs)):
        for port, name in zip(ports, _distinct([port.name for port in ports]), strict=True):
            values = _place(port.location) | {"BITS": port.bits}
            yield _Group(f"{stem}_{mark}_{name}", f"{role} {_described(port)}", values)
    if entry.status:
        yield _Group(f"{stem}_STATUS", "Its status", _place(entry.status))


def _place(location: Location | None) -> dict[str, int | str]:
    if location is None:
        return {}
    return {"MEMORY": location.memory, "ADDRESS": location.address, "WORDS": location.words}


def _described(port: Port) -> str:
    remarks = {
        "secret": port.secret,
        "random": port.random,
        "in Montgomery form": port.encoding == "montgomery",
        "through the core's own I/O": port.location is None,
        "wired as manifest.json says": bool(port.wiring),
    }
    true_remarks = [remark for remark, is_true in remarks.items() if is_true]
    return f"{quoted(port.name)}: {', '.join([port.type, *true_remarks])}"


def _stem(name: str) -> str:
    return identifier(name).upper() or "UNNAMED"


def _distinct(names: Sequence[str]) -> list[str]:
    return numbered([_stem(name) for name in names])


def _arrays(image: Image, prefix: str, brackets: str) -> list[_Array]:
    """An array for each memory that a host must load."""
    target, names = image.target, _distinct(list(image.memories))
    return [
        _array(f"{prefix}_{stem.lower()}_image", memory, brackets)
        for stem, (name, memory) in zip(names, image.memories.items(), strict=True)
        if target.preloads_data or name in target.programs
    ]


def _array(name: str, memory: Memory, brackets: str) -> _Array:
    """The array for a memory. A word of more than 32 bits is an inner array, low bits first."""
    bits = next((bits for bits in (8, 16) if memory.width <= bits), 32)
    parts = ceil(memory.width / bits)

    def formatted(word: int) -> str:
        values = ((word >> (part * bits)) % (1 << bits) for part in range(parts))
        text = ", ".join(f"0x{value:0{bits // 4}X}" for value in values)
        return f"{brackets[0]}{text}{brackets[1]}," if parts > 1 else f"{text},"

    words = list(map(formatted, memory.words))
    fitting = max(1, _C_LINE // (len(words[0]) + 1))
    step = 1 << (fitting.bit_length() - 1)  # a power of two, so that rows begin at round addresses
    rows = [" ".join(words[at : at + step]) for at in range(0, len(words), step)]
    return _Array(name, bits, len(words), parts, rows)
