"""Compiles the programs of a controller's commands into the words of its routines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from msgspec import structs

from ...diagnostics import Diagnostic, UserError, did_you_mean, limits, listed
from ...isa import KEY, Entry, FixedControlTarget, Port, text
from ...isa.fixed_control.target import Visit
from ...isa.sequential.instructions import Slot
from ...language import Curve, Program
from ..backend import Compiled, ignore
from ..entries import bounded, interface_of
from ..ir import Function
from ..passes import PASSES, SharedPasses
from ..placement import Placement
from ..plan import Plan, Preset
from ..printing import ir_text
from ..request import Request
from ..search import best_code
from ..secrecy import infer_secrecy
from ..sequential.any_curve import value_on
from ..sequential.backend import Version
from ..sequential.code import constants_in
from ..sequential.machine import InstructionSet
from ..sequential.overlap.effort import Effort, effort_for
from ..sequential.overlap.moves import Moves
from .linking import Linkage
from .lowering import CommandLowering
from .ports import HostPort, host_ports, require_key_register
from .routes import CommandRoute, route_of
from .routine import RoutineCompiler
from .wrapping import RoutineEntry, as_entry

_LEAST_SHARE = 0.05
"""The least share of the scheduler's effort, even for a routine that takes next to no time."""

Constants = frozenset[tuple[Slot, int]]
"""Slots that hold constants, each with its value."""


class FixedControlBackend:
    """Compiles all commands together, since they share the routines."""

    PASSES = (*PASSES, "schedule", "rename", "emit")

    def __init__(self, target: FixedControlTarget, curve: Curve, request: Request) -> None:
        self._target = target
        self._curve = curve
        self._request = request
        self._machine_with = cache(self._machine_with)
        self._moves_of = cache(Moves)
        self.traits = self._machine_with(frozenset(target.host_constants.items())).traits

    def compile(self, programs: Sequence[Program]) -> Compiled:
        self._refuse_what_is_fixed(programs)
        commands = [program.routine.name for program in programs]
        routines, ports, linkage = self._linked(programs)
        stored = self._preloaded(routines, linkage)
        compiled = self._compiled_routines(routines, commands, linkage, stored)

        lines = [*text.header_lines(self._target, self._curve.field), ""]
        lines += [text.data_line(slot, value) for slot, value in stored.items()]
        for name in commands:
            entry = self._entry(name, ports, linkage)
            lines += ["", *text.entry_lines(entry, self._target.name_of)]
        for routine in compiled.values():
            lines += ["", routine.assembly]
        times = [self._cycles_of(name, compiled) for name in commands]
        loop = self._hottest_loop(commands, compiled)
        return Compiled(
            "\n".join(lines) + "\n",
            max(times),
            warnings=self._missing(commands),
            period=loop.period if loop else None,
            lower_bound=loop.lower_bound if loop else None,
            exact_cycles=times,
            rewrites=[rewrite for each in compiled.values() for rewrite in each.rewrites],
        )

    def _linked(
        self, programs: Sequence[Program]
    ) -> tuple[dict[str, RoutineEntry], list[HostPort], Linkage]:
        """Lowers and links the programs.

        Gives each of the target's routines as an entry of its own, the host's ports, and the slots
        of all that passes between them. A routine that nothing calls is empty.
        """
        target, field, request = self._target, self._curve.field, self._request
        span = programs[0].routine.span
        lowering = CommandLowering(field, self.traits, span, target.routines)
        commands = [
            Function(p.routine.name, p.routine.span, lowering.entry(p.routine)) for p in programs
        ]
        # The key may be wider than a slot, so the ports' widths are left to `host_ports` to check.
        any_width = replace(self.traits, slot_bits=limits.CONSTANT_BITS)
        routes: list[CommandRoute] = []
        ports: list[HostPort] = []
        for program, command in zip(programs, commands, strict=True):
            request.observe("lower", partial(ir_text, command))
            ports += host_ports(interface_of(program.routine, field, any_width, request), target)
            routes.append(route_of(command, target, lowering.functions))
            require_key_register(routes[-1], ports)
        linkage = Linkage(routes, ports, self._free_slots(), target)
        routines = {name: RoutineEntry.empty(name, span, request) for name in target.routines}
        for name, function in lowering.functions.items():
            routine = as_entry(function, lowering.formulas[name], linkage, field, request)
            routines[name] = self._bounded(routine)
        return routines, ports, linkage

    def _compiled_routines(
        self,
        routines: Mapping[str, RoutineEntry],
        commands: Sequence[str],
        linkage: Linkage,
        stored: Mapping[Slot, int],
    ) -> dict[str, Compiled]:
        """Compiles the routines in the order of their addresses.

        Each gets a share of the scheduler's effort that follows its share of the time.
        """
        target, request = self._target, self._request
        weights = {n: self._runs_of(n, commands) * len(target.addresses_of(n)) for n in routines}
        effort = effort_for(request.level, request.scheduling.effort)
        compiled: dict[str, Compiled] = {}
        for name in sorted(routines, key=target.addresses_of):
            share = max(_LEAST_SHARE, weights[name] / sum(weights.values()))
            own_effort = effort.times(share) if effort else None
            compiled[name] = self._routine(
                routines[name], linkage.preserved_by(name), stored, own_effort
            )
        return compiled

    def _hottest_loop(
        self, commands: Sequence[str], compiled: Mapping[str, Compiled]
    ) -> Compiled | None:
        """The routine of the loop that takes most cycles, if any route has a loop."""
        loops = [visit for visit in self._visits(commands) if visit.is_loop]
        if not loops:
            return None
        hottest = max(loops, key=lambda loop: loop.rounds * compiled[loop.routine].estimated_cycles)
        return compiled[hottest.routine]

    def _refuse_what_is_fixed(self, programs: Sequence[Program]) -> None:
        """Refuses options and programs that would change what the controller fixes."""
        target, placement = self._target, self._request.placement
        if placement.origin or placement.pins:
            message = f"the controller of {target.name} fixes the addresses and the ports' places"
            raise UserError(message, hint="leave out --origin and --pin")
        for routine in (program.routine for program in programs):
            if not routine.is_program:
                hint = "give a formula the name of a routine, and call it from a command's program"
                raise UserError(
                    f"{target.name} cannot run a formula on its own", routine.span, hint
                )
            if routine.name not in target.commands:
                commands = f"a program has a command's name: {listed(target.commands)}"
                hint = did_you_mean(routine.name, target.commands, commands)
                raise UserError(
                    f"{target.name} has no command `{routine.name}`", routine.span, hint
                )

    def _missing(self, names: Sequence[str]) -> list[Diagnostic]:
        """A warning about the target's commands that have no program, if there are any."""
        if missing := [name for name in self._target.commands if name not in names]:
            message = f"the ROM does not serve {listed(f'`{name}`' for name in missing)}"
            hint = "a host that gives such a command gets nonsense"
            return [Diagnostic(message, hint=hint, severity="warning")]
        return []

    # Slots and constants

    def _free_slots(self) -> list[Slot]:
        """The slots that are not reserved, and that the host uses for no command."""
        target, reserved = self._target, self._request.placement.reserved
        slots = (slot for slot in target.general_slots if slot not in target.host_slots)
        return [slot for slot in slots if target.location(slot) not in reserved]

    def _machine_with(self, constants: Constants, preloads: bool = False) -> InstructionSet:
        """The core as a routine sees it, with these constants beside the target's own.

        With `preloads`, any other constant counts as readable from preloaded memory, which lets
        `_preloaded` find the constants that the code wants. Otherwise the code must compute them.
        """
        target = self._target
        table = target.constants | {str(slot): value for slot, value in sorted(constants)}
        view = structs.replace(
            target, constants=table, data=structs.replace(target.data, preloaded=preloads)
        )
        view.layers.extend(target.layers)
        request = replace(self._request, target=view, placement=Placement())
        return InstructionSet(view, self._curve.field, self._curve.field_span, request)

    def _preloaded(self, routines: Mapping[str, RoutineEntry], linkage: Linkage) -> dict[Slot, int]:
        """The constants that data memory is to hold, each in every bank.

        All routines must agree on their slots, so the constants are collected first, by selecting
        each routine's code under two plans.
        """
        target = self._target
        if not target.data.preloaded:
            return {}
        machine = self._machine_with(frozenset(target.host_constants.items()), preloads=True)
        constants = set(machine.late_constants)
        for routine in routines.values():
            for preset in (Preset.PLAIN, Preset.FAST):
                code = self._version(routine, machine).code(Plan(preset))
                constants.update(read.value for read in constants_in(code))
        values = {value_on(0, constant) for constant in constants}  # there is only one curve
        taken = {*linkage.slots, *target.swapped}
        free = [slot for slot in self._free_slots() if slot not in taken]
        stored: dict[Slot, int] = {}
        for value in sorted(values - set(machine.target.fixed_values.values())):
            for bank in target.data.banks:
                slot = next((s for s in reversed(free) if s.bank == bank and s not in stored), None)
                if slot is None:
                    message = f"the constants do not fit the free slots of {target.name}"
                    raise UserError(message, hint="raise `data.slots`")
                stored[slot] = value
        return stored

    # Routines

    def _bounded(self, routine: RoutineEntry) -> RoutineEntry:
        """The routine after the `integers` pass."""
        infer_secrecy(routine.main, routine.main.inputs)
        main = bounded(routine.main, self._curve.field, self.traits, routine.ranges)
        self._request.observe("integers", lambda: ir_text(main))
        return routine._replace(main=main)

    def _version(self, routine: RoutineEntry, machine: InstructionSet) -> Version:
        field, interfaces = self._curve.field, [routine.interface]
        optimiser = self._request.optimiser(field, machine.traits, interfaces, for_size=False)
        return Version(
            machine, SharedPasses(routine.main, field, machine.traits, optimiser), interfaces
        )

    def _routine(
        self,
        routine: RoutineEntry,
        preserved: set[Slot],
        stored: Mapping[Slot, int],
        effort: Effort | None,
    ) -> Compiled:
        """Compiles one routine, which must leave the `preserved` slots as they are.

        `stored` has the constants that are preloaded into data memory, by slot.
        """
        target, name = self._target, routine.interface.name
        constants = set(target.host_constants.items()) | set(stored.items())
        if commands := target.commands_through(name):
            # A routine can count only on the constants that all of its commands provide.
            constants |= set.intersection(*(set(target.constants_of(c).items()) for c in commands))
        whole = self._machine_with(frozenset(constants))
        usable = set(self._free_slots()) - preserved - set(target.swapped) - set(stored)
        machine = whole.confined_to(usable, routine.interface)
        # A routine cannot set slots aside for the constants that copies read, so those must be in
        # memory already.
        for value, banks in machine.late_constants.items():
            if banks:
                remedy = f"the constant {value} in `constants` or `controller.constants`"
                raise machine.lacks("copy a value", routine.interface.span, remedy)
        compiler = RoutineCompiler(self._version(routine, machine), self._moves_of(whole), effort)
        # A routine's addresses are fixed, so making it smaller than its room gains nothing.
        level = "2" if self._request.level == "s" else self._request.level
        observe = self._request.observe if routine.main.body.ops else ignore
        return best_code(routine.main, level, machine.traits, compiler.candidate, observe)

    # Commands

    def _visits(self, commands: Sequence[str]) -> list[Visit]:
        return [visit for command in commands for visit in self._target.route_of(command)]

    def _runs_of(self, routine: str, commands: Sequence[str]) -> int:
        """How many times a routine runs, if each command is given once."""
        return sum(visit.rounds for visit in self._visits(commands) if visit.routine == routine)

    def _cycles_of(self, command: str, compiled: Mapping[str, Compiled]) -> int:
        """The exact cycles of a command: its routines', and the controller's own."""
        target = self._target
        cycles = target.commands[command].cycles
        for routine, rounds, _ in target.route_of(command):
            cycles += rounds * (
                target.routines[routine].cycles + round(compiled[routine].estimated_cycles)
            )
        return cycles

    def _entry(self, command: str, ports: Sequence[HostPort], linkage: Linkage) -> Entry:
        """The declaration of a command, with the places of its ports."""
        target = self._target

        def placed(host: HostPort) -> Port:
            if host.place == KEY:
                return replace(host.port, location=target.key_place(host.port.bits))
            is_scaled = target.is_montgomery and host.port.type == "field" and not host.is_plain
            location = target.location(linkage.slot_of(host.end))
            return replace(
                host.port, location=location, encoding="montgomery" if is_scaled else "plain"
            )

        own = [port for port in ports if port.end.owner == command]
        inputs = tuple(placed(port) for port in own if not port.end.is_output)
        outputs = tuple(placed(port) for port in own if port.end.is_output)
        return Entry(command, target.start_of(command), inputs, outputs)
