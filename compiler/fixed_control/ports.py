"""Matches a program's ports to what the host loads and reads for its command."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...diagnostics import Span, UserError, did_you_mean, listed
from ...isa import KEY, FixedControlTarget, Port
from ...isa.fixed_control.target import KEPT
from ..backend import Interface
from .routes import CommandRoute, Endpoint


class HostPort(NamedTuple):
    """A port of a command's program, and where the host has it."""

    end: Endpoint
    port: Port
    place: str
    """A slot's name; `KEY`, for the key register; or `KEPT`, for a value that stays in the core
    between commands, in a slot that the compiler chooses."""
    is_plain: bool
    """Whether the host has the value as a plain number, and not in Montgomery form."""
    span: Span


def host_ports(interface: Interface, target: FixedControlTarget) -> Iterator[HostPort]:
    """A program's inputs and outputs.

    Refuses a port that does not suit its command, or is missing.
    """
    name, command, span = interface.name, target.commands[interface.name], interface.span
    sides = (
        (interface.inputs, command.inputs, "input", Endpoint.input),
        (interface.outputs, command.outputs, "output", Endpoint.output),
    )
    for ports, places, side, endpoint in sides:
        for number, port in enumerate(ports):
            place = target.place_of_port(places, port.name)
            if place is None:
                hint = did_you_mean(
                    port.name, places, f"its {side}s are {listed(places) or 'none'}"
                )
                raise UserError(f"the command `{name}` has no {side} `{port.name}`", span, hint)
            _check_width(port, place, interface, target)
            is_plain = place != KEPT and port.name not in command.montgomery
            if not is_plain and place != KEPT and port.type != "field":
                hint = "only a field element can be in Montgomery form"
                raise UserError(f"`{port.name}` must be a `field`", span, hint)
            yield HostPort(endpoint(name, number), port, place, is_plain, span)
    given = {port.name for port in interface.outputs}
    for wanted, place in command.outputs.items():
        if place != KEPT and wanted not in given:
            hint = f"the host reads it from {place}"
            raise UserError(f"the program lacks the output `{wanted}` of `{name}`", span, hint)


def _check_width(port: Port, place: str, interface: Interface, target: FixedControlTarget) -> None:
    if place == KEY:
        rounds = target.key_rounds(interface.name)
        if (port.type, port.bits) != ("scalar", rounds):
            hint = f"`{interface.name}` takes {rounds} bits of the key register"
            raise UserError(f"`{port.name}` must be a scalar[{rounds}]", interface.span, hint)
    elif port.bits > target.slot_bits:
        message = f"`{port.name}` has {port.bits} bits, and a slot holds {target.slot_bits}"
        raise UserError(message, interface.span, "narrow it")


def require_key_register(route: CommandRoute, ports: Sequence[HostPort]) -> None:
    """Refuses a loop that swaps on the bits of an input which is not in the key register."""
    if route.key is None:
        return
    for host in ports:
        if host.end == Endpoint.input(route.command, route.key) and host.place != KEY:
            hint = f"the host puts it in {host.place}, and not in the key register"
            raise UserError(f"`{host.port.name}` cannot steer a loop", host.span, hint)
