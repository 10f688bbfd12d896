"""The C driver: a function for each entry, which runs it through a bus wrapper."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

import networkx

from ...diagnostics import plural
from ...fields import BinaryField
from ...isa import Entry, Image, Port
from ...isa.bus import loading_order, place_shape, require_places, signature
from .rendering import identifier, numbered, quoted, rendered

STEM = "driver"
Points = Mapping[str, Sequence[Collection[str]]]
"""For each entry, its points: sets of inputs that take their defaults together or not at all.

Such inputs are typically the coordinates of one curve point.
"""


class _Argument(NamedTuple):
    """A port as an argument of a C function."""

    name: str
    byte_count: int
    remark: str
    """The comment on the argument in the header."""
    members: dict[str, object]
    """The members of the argument's `struct port`."""


class _Function(NamedTuple):
    """The C function for one entry."""

    name: str
    entry: str
    inputs: list[_Argument]
    outputs: list[_Argument]
    loaded: list[_Argument]
    """The inputs again, in the order in which the bus wrapper takes them."""


def write(
    image: Image, points: Points, file_prefix: str, prefix: str = "ucurve"
) -> dict[str, bytes]:
    """The header and the source, by their names without `file_prefix`."""
    require_places(image, "the C driver")
    driver = _Driver(image, points)
    stems = numbered([identifier(entry.name) or "unnamed" for entry in image.entries])
    functions = [
        driver.function(f"{prefix}_run_{stem}", entry)
        for stem, entry in zip(stems, image.entries, strict=True)
    ]
    ports = [port for entry in image.entries for port in (*entry.inputs, *entry.outputs)]
    is_converted = any(map(driver.is_converted, ports))
    modulus = driver.constant(image.field.modulus) if image.field and is_converted else None
    widest = max([image.target.slot_bits, *(max(port.bits, driver.room(port)) for port in ports)])
    size = widest // 8 + 1  # a spare bit takes the carry of a sum, or a polynomial's top term
    values = {
        "prefix": prefix,
        "PREFIX": prefix.upper(),
        "header": f"{file_prefix}{STEM}.h",
        "target": quoted(image.target.name),
        "signature": signature(image),
        "functions": functions,
        "size": size,
        "constants": [value.to_bytes(size, "little") for value in driver.constants],
        "wirings": list(driver.wirings),
        "modulus": modulus,
        "degree": image.field.bits if isinstance(image.field, BinaryField) else None,
    }
    return {name: b"".join(rendered(name, **values)) for name in (f"{STEM}.h", f"{STEM}.c")}


class _Driver:
    """Describes the arguments, and gathers the tables that they refer to."""

    def __init__(self, image: Image, points: Points) -> None:
        self._image = image
        self._points = points
        self.constants: dict[int, str] = {}
        self.wirings: dict[tuple[int, ...], str] = {}

    def constant(self, value: int) -> str:
        """The C expression for a number, which is added to the table of constants if it is new."""
        return self.constants.setdefault(value, f"constants[{len(self.constants)}]")

    def is_converted(self, port: Port) -> bool:
        """Whether the driver takes the port's value to or from Montgomery form."""
        return port.encoding == "montgomery" and self._image.field is not None

    def room(self, port: Port) -> int:
        """The bits of a port's place in the core."""
        words, word_bits = place_shape(self._image, port)
        return words * word_bits

    def function(self, name: str, entry: Entry) -> _Function:
        names = _argument_names("in", entry.inputs)
        points = _disjoint(self._points.get(entry.name, ()), names)
        inputs = {port: self._input(port, names, points) for port in entry.inputs}
        output_names = _argument_names("out", entry.outputs)
        outputs = [self._output(port, output_names[port.name]) for port in entry.outputs]
        loaded = [inputs[port] for port in loading_order(entry)]
        return _Function(name, quoted(entry.name), list(inputs.values()), outputs, loaded)

    def _input(self, port: Port, names: Mapping[str, str], points: list[list[str]]) -> _Argument:
        argument = self._argument(port, names[port.name], direction=1)
        members, remark = argument.members, argument.remark
        members["highest"] = self.constant(self._highest(port))
        if port.wiring:
            wiring = tuple(-1 if bit is None else bit for bit in port.wiring)
            members["wiring"] = self.wirings.setdefault(wiring, f"wiring{len(self.wirings)}")
        point = next((each for each in points if port.name in each), [])
        if point:
            members["point"] = points.index(point) + 1
        if port.random:
            remark += "; drawn afresh at random for each call"
            if port.type == "field":
                remark += ", and not 0"
        elif port.default is not None:
            members["preset"] = self.constant(port.default)
            remark += "; NULL for its default"
            if others := [names[name] for name in point if name != port.name]:
                remark += f", together with {', '.join(others)}"
        return argument._replace(remark=remark)

    def _output(self, port: Port, name: str) -> _Argument:
        argument = self._argument(port, name, direction=-1)
        argument.members["highest"] = self.constant((1 << 8 * argument.byte_count) - 1)
        return argument

    def _argument(self, port: Port, name: str, direction: Literal[1, -1]) -> _Argument:
        """The argument for a port. `direction` is 1 for an input, and -1 for an output."""
        words, word_bits = place_shape(self._image, port)
        members: dict[str, object] = {
            "bytes": port.byte_count,
            "big_endian": int(port.known_byte_order == "big"),
            "words": words,
            "bits": word_bits,
        }
        if self.is_converted(port):
            members["factor"] = self.constant(self._image.encoded(port, 1, direction))
        kind = {"field": "field element", "scalar": f"{port.bits}-bit scalar", "bit": "bit"}
        what = ("secret " if port.secret else "") + kind[port.type]
        size = plural(port.byte_count, "byte")
        remark = f"{quoted(port.name)}, {what}, {size}, {port.known_byte_order}-endian"
        return _Argument(name, port.byte_count, remark, members)

    def _highest(self, port: Port) -> int:
        """The greatest value that the driver lets through to an input.

        If the ROM checks the input's range itself, anything that fits its place may pass. That does
        not hold if wiring could drop some bits, or if conversion to Montgomery form would reduce
        the value before the ROM sees it.
        """
        if port.checked and not port.wiring and not self.is_converted(port):
            return (1 << self.room(port)) - 1
        return port.value_count(self._image.field) - 1


def _argument_names(direction: str, ports: Sequence[Port]) -> dict[str, str]:
    """The C argument's name for each port.

    The prefix `in_` or `out_` keeps it apart from keywords and from the driver's own names.
    """
    stems = numbered([identifier(port.name) or "unnamed" for port in ports])
    return {port.name: f"{direction}_{stem}" for port, stem in zip(ports, stems, strict=True)}


def _disjoint(points: Sequence[Collection[str]], inputs: Collection[str]) -> list[list[str]]:
    """Merges the points that share an input, since those are given or left out together."""
    graph = networkx.Graph()
    for point in points:
        networkx.add_path(graph, [name for name in inputs if name in point])
    groups = networkx.connected_components(graph)
    return [[name for name in inputs if name in group] for group in groups if len(group) > 1]
