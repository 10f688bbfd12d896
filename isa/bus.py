"""What a core's bus wrapper and the host's driver must agree on: the ports, and their order."""

from hashlib import sha256

from ..diagnostics import UserError, printable
from .fixed_control.target import FixedControlTarget
from .image import Entry, Image, Port
from .memory import KEY
from .picoblaze.target import PicoblazeTarget


def require_places(image: Image, what: str) -> None:
    """Refuses a build unless all its ports lie in memory, where a bus can reach them.

    `what` names the file or feature that needs such ports, for the error's message.
    """
    if type(image.target) is PicoblazeTarget:
        message = f"{what} needs entries with ports, and {image.target.name} has none"
        raise UserError(message, hint="a controller alone talks through its own INPUT and OUTPUT")
    if isinstance(image.target, FixedControlTarget):
        message = f"{what} cannot drive {image.target.name}, whose host is in its RTL"
        raise UserError(message, hint="-f sv-case writes the ROM's module")
    for entry in image.entries:
        for port in (*entry.inputs, *entry.outputs):
            if port.location is None:
                name = printable(f"`{port.name}` of `{entry.name}`")
                message = f"{what} cannot reach {name}, which is a stream"
                raise UserError(message, hint="give it a slot")


def loading_order(entry: Entry) -> list[Port]:
    """The inputs in the order in which the host loads them.

    Secret and random inputs go last, so that all public inputs are written before a key is in the
    core.
    """
    return sorted(entry.inputs, key=lambda port: port.secret or port.random)


def place_shape(image: Image, port: Port) -> tuple[int, int]:
    """The number of words in a port's place, and the bits of each word."""
    assert port.location
    memory, _, words = port.location
    word_bits = 1 if memory == KEY else image.memories[memory].width
    return words, word_bits


def signature(image: Image) -> int:
    """A 32-bit hash of what a driver knows of a build: its field and ports, but not its code."""

    def described(port: Port) -> object:
        checks = port.type, port.bits, port.checked, port.default
        return port.name, checks, port.encoding, tuple(port.wiring), place_shape(image, port)

    entries: list[object] = []
    for entry in image.entries:
        inputs = [described(port) for port in loading_order(entry)]
        outputs = [described(port) for port in entry.outputs]
        entries.append((entry.name, inputs, outputs))
    field = (image.field.modulus, image.target.radix(image.field)) if image.field else None
    return int.from_bytes(sha256(ascii((field, entries)).encode()).digest()[:4])
