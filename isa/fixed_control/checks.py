"""Checks that a fixed controller's tables fit together, and fit its core."""

from collections.abc import Collection, Iterable

from ...diagnostics import did_you_mean, plural
from ..description import Conflict
from ..memory import KEY
from ..sequential.definitions import NAME
from ..sequential.meaning import Control
from .target import FixedControlTarget

_MOST_WORDS_RUN = 1 << 24
"""The limit on the words that one command runs."""


def check_controller(target: FixedControlTarget) -> None:
    """Raises `Conflict` at the first mistake. The core's own tables must have been checked."""
    _check_core(target)
    _check_routines(target)
    _check_commands(target)
    _check_key(target)
    _check_ending(target)
    if target.has_bundles:
        _check_bundles(target)


def _require_known(names: Iterable[str], known: Collection[str], what: str, key: str) -> None:
    for name in names:
        if name not in known:
            raise Conflict(f"there is no {what} `{name[:50]}`", did_you_mean(name, known), key)


def _check_core(target: FixedControlTarget) -> None:
    if target.alu != "ideal":
        hint = 'write family = "sequential"'
        raise Conflict("a fixed controller needs an ideal ALU", hint, "commands", "alu")
    for opcode in target.instruction_set.values():
        jumps = opcode.control in (Control.JUMP, Control.CALL) or opcode.meaning.is_conditional
        if jumps or opcode.uses_stream:
            hint = "the routes say what runs, and the ports are slots; `return()` may end a routine"
            message = f"a fixed controller leaves no room for {opcode.name}"
            raise Conflict(message, hint, f"instructions.{opcode.name}")
        if not isinstance(opcode.cycles, int):
            key = f"instructions.{opcode.name}.cycles"
            message = f"under a fixed controller, the cycles of {opcode.name} are one number"
            raise Conflict(message, None, key)
    if KEY in (*target.registers, *target.units):
        keys = f"registers.{KEY}", f"units.{KEY}"
        raise Conflict(f"the name `{KEY}` is the controller's", "choose another", *keys)


def _check_routines(target: FixedControlTarget) -> None:
    owners = dict.fromkeys(target.controller.zero_words, "controller.zero_words")
    for name, routine in target.routines.items():
        key = f"routines.{name}"
        if not NAME.fullmatch(name):
            hint = "it is also a formula's name, so use letters, digits and `_`"
            raise Conflict(f"a routine cannot be called `{name[:50]}`", hint, key)
        for first, last in routine.words:
            if not first <= last < target.program.depth:
                hint = f"write [first, last], from 0 to {target.program.depth - 1}"
                message = f"[{first}, {last}] is no stretch of the program"
                raise Conflict(message, hint, key, "program.depth")
        for address in target.addresses_of(name):
            if address in owners:
                message = f"`{key}` and `{owners[address]}` overlap at address {address}"
                raise Conflict(message, "move one of them", key, owners[address])
            owners[address] = key
        if routine.idle_words > len(target.addresses_of(name)):
            raise Conflict(f"`{name}` has fewer words than are to be idle", None, key)


def _check_commands(target: FixedControlTarget) -> None:
    if not target.commands:
        hint = 'add one, as in commands.run = { code = 1, route = ["main"] }'
        raise Conflict("the controller has no commands", hint, "commands")
    codes: dict[int, str] = {}
    for name, command in target.commands.items():
        key, route = f"commands.{name}", target.route_of(name)
        if not NAME.fullmatch(name):
            hint = "it is also a program's name, so use letters, digits and `_`"
            raise Conflict(f"a command cannot be called `{name[:50]}`", hint, key)
        if codes.setdefault(command.code, name) != name:
            message = f"`{name}` and `{codes[command.code]}` have the same code"
            raise Conflict(message, "give each its own", f"{key}.code")
        routines = [visit.routine for visit in route]
        _require_known(routines, target.routines, "routine", f"{key}.route")
        words_run = sum(visit.rounds * len(target.addresses_of(visit.routine)) for visit in route)
        if words_run > _MOST_WORDS_RUN:
            message = f"`{name}` runs more than the limit of {_MOST_WORDS_RUN:,} words"
            raise Conflict(message, "check its rounds", f"{key}.route")
        ports = {**command.inputs, **command.outputs}
        _require_known(command.montgomery, ports, "port", f"{key}.montgomery")
        for side, places in (("inputs", command.inputs), ("outputs", command.outputs)):
            fixed = [place.upper() for place in places.values() if target.slot_named(place)]
            if len(set(fixed)) < len(fixed):
                raise Conflict(f"two {side} of `{name}` share a slot", None, f"{key}.{side}")
    _ = target.host_slots  # working them out checks their names


def _check_key(target: FixedControlTarget) -> None:
    if not (key := target.key):
        return
    _require_known([key.acts_in], target.routines, "routine", "controller.key.acts_in")
    _ = target.swapped  # working out the pairs checks them
    if key.changes_early > key.acts_early:
        hint = "a round's bit cannot act sooner than the key does"
        keys = "controller.key.changes_early", "controller.key.acts_early"
        raise Conflict("`changes_early` is more than `acts_early`", hint, *keys)
    for name in target.commands:
        route = target.route_of(name)
        if any(visit.routine == key.acts_in and not visit.is_loop for visit in route):
            hint = f'write {{ repeat = "{key.acts_in}", rounds = {key.bits} }}'
            message = f"the key acts in `{key.acts_in}`, which `{name}` does not repeat"
            raise Conflict(message, hint, f"commands.{name}.route")
        rounds, has_port = target.key_rounds(name), KEY in target.commands[name].inputs.values()
        if rounds > key.bits or (has_port and not rounds):
            message = f"`{name}` takes {plural(rounds, 'bit')} of a key that has {key.bits}"
            raise Conflict(
                message, "check its rounds", f"commands.{name}.route", "controller.key.bits"
            )


def _check_ending(target: FixedControlTarget) -> None:
    ending = target.controller.ending
    fields = [*ending.cleared, *ending.unknown]
    _require_known(fields, target.word_fields, "field", "controller.ending")
    # The controller runs ahead of the core: it acts on the end of a routine up to this many cycles
    # early. So the routine must be that long, and no interlock may delay its last words.
    lead = max(ending.cycles, target.key.acts_early if target.key else 0)
    if lead and any(unit.interlocked for unit in target.units.values()):
        message = "a controller that runs ahead cannot wait for an interlock"
        raise Conflict(message, "drop `interlocked`", "units", "controller")
    for name in target.routines:
        if len(target.addresses_of(name)) < lead:
            message = (
                f"`{name}` is shorter than the {plural(lead, 'cycle')} that the controller leads"
            )
            raise Conflict(message, "give it more words", f"routines.{name}")


def _check_bundles(target: FixedControlTarget) -> None:
    rules, opcodes = target.issuing.rules, target.instruction_set
    for opcode in opcodes.values():
        if not opcode.unit or opcode.cycles:
            hint = "each starts a unit or stores a result, and a word takes `cycles.dispatch`"
            message = f"{opcode.name} cannot be part of a bundle"
            raise Conflict(message, hint, f"instructions.{opcode.name}", "bundles")
    if target.program.parity != "none":
        raise Conflict("a bundle has no parity", None, "program.parity", "bundles")
    if instructions := target.words.decode_bundle(0):
        name = instructions[0].opcode.name
        hint = "give it a control bit of its own, in `sets`"
        raise Conflict(f"the word 0 must be idle, but spells {name}", hint, f"instructions.{name}")
    _require_known(rules.late_fields, target.word_fields, "field", "bundles.late_fields")
    starts = [name for name, opcode in opcodes.items() if opcode.starts]
    _require_known(rules.stalls, starts, "start", "bundles.stalls")
    if (rules.stalls or rules.late_fields) and target.dispatch_cycles != 1:
        message = "stalls and late fields need words of one cycle"
        raise Conflict(message, "set `cycles.dispatch` to 1", "cycles.dispatch", "bundles")
    if rules.stalls and not rules.starts_on_edge:
        message = "a word that stalls would start its unit in every cycle"
        raise Conflict(message, "set `bundles.starts_on_edge`", "bundles")
