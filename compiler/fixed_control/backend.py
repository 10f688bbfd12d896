"""Compiles the programs of a controller's commands into the words of its routines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from msgspec import structs

from ...diagnostics import Diagnostic, UserError, did_you_mean, limits, listed
from ...isa import KEY, Entry, FixedControlTarget, Port, text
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
from ..sequential.backend import Version
from ..sequential.code import constants_in
from ..sequential.machine import InstructionSet
from ..sequential.overlap.effort import Effort, effort_for
from ..sequential.overlap.moves import Moves
from .linking import Linkage
from .lowering import CommandLowering
from .ports import HostPort, host_ports, require_key_register
from .routes import CommandRoute, route_of
from .routine import RoutineDrafter
from .wrapping import Wrapped, wrapped

_LEAST_SHARE = 0.05
"""Of the scheduler's effort, even for a routine that takes next to no time."""

Constants = frozenset[tuple[Slot, int]]


class FixedControlBackend:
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
            lines += [
                "",
                *text.entry_lines(self._entry(name, ports, linkage), self._target.name_of),
            ]
        for routine in compiled.values():
            lines += ["", routine.assembly]
        times = [self._cycles_of(name, compiled) for name in commands]
        loop = self._hottest_loop(commands, compiled)
        return Compiled(
            "\n".join(lines) + "\n",
            max(times),
            warnings=self._missing(commands),
            period=loop and loop.period,
            lower_bound=loop and loop.lower_bound,
            exact_cycles=times,
            rewrites=[rewrite for each in compiled.values() for rewrite in each.rewrites],
        )

    def _linked(
        self, programs: Sequence[Program]
    ) -> tuple[dict[str, Wrapped], list[HostPort], Linkage]:
        """Each of the target's routines as an entry of its own. One that nothing calls is empty."""
        target, field, request = self._target, self._curve.field, self._request
        span = programs[0].routine.span
        lowering = CommandLowering(field, self.traits, span, target.routines)
        commands = [
            Function(p.routine.name, p.routine.span, lowering.entry(p.routine)) for p in programs
        ]
        any_width = replace(self.traits, slot_bits=limits.CONSTANT_BITS)  # `host_ports` judges that
        routes, ports = list[CommandRoute](), list[HostPort]()
        for program, command in zip(programs, commands, strict=True):
            request.observe("lower", partial(ir_text, command))
            ports += host_ports(interface_of(program.routine, field, any_width, request), target)
            routes.append(route_of(command, target, lowering.functions))
            require_key_register(routes[-1], ports)
        linkage = Linkage(routes, ports, self._free_slots(), target)
        routines = {name: Wrapped.empty(name, span, request) for name in target.routines}
        for name, function in lowering.functions.items():
            routine = wrapped(function, lowering.formulas[name], linkage, field, request)
            routines[name] = self._bounded(routine)
        return routines, ports, linkage

    def _compiled_routines(
        self,
        routines: Mapping[str, Wrapped],
        commands: Sequence[str],
        linkage: Linkage,
        stored: Mapping[Slot, int],
    ) -> dict[str, Compiled]:
        """The scheduler's effort goes where the time does."""
        target, request = self._target, self._request
        weights = {n: self._runs_of(n, commands) * len(target.addresses_of(n)) for n in routines}
        effort, compiled = (
            effort_for(request.level, request.scheduling.effort),
            dict[str, Compiled](),
        )
        for name in sorted(routines, key=target.addresses_of):
            share = max(_LEAST_SHARE, weights[name] / sum(weights.values()))
            own_effort = effort and effort.times(share)
            compiled[name] = self._routine(
                routines[name], linkage.spared_by(name), stored, own_effort
            )
        return compiled

    def _hottest_loop(
        self, commands: Sequence[str], compiled: Mapping[str, Compiled]
    ) -> Compiled | None:
        loops = [v for name in commands for v in self._target.route_of(name) if v.is_loop]
        hottest = max(
            loops, key=lambda v: v.rounds * compiled[v.routine].estimated_cycles, default=None
        )
        return hottest and compiled[hottest.routine]

    def _refuse_what_is_fixed(self, programs: Sequence[Program]) -> None:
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
        if missing := [name for name in self._target.commands if name not in names]:
            message = f"the ROM does not serve {listed(f'`{name}`' for name in missing)}"
            hint = "a host that gives such a command gets nonsense"
            return [Diagnostic(message, hint=hint, severity="warning")]
        return []

    # Slots and constants

    def _free_slots(self) -> list[Slot]:
        """What the host uses for any command is left alone by all the others."""
        target, reserved = self._target, self._request.placement.reserved
        slots = (slot for slot in target.general_slots if slot not in target.host_slots)
        return [slot for slot in slots if target.location(slot) not in reserved]

    def _machine_with(self, constants: Constants, preloads: bool = False) -> InstructionSet:
        """The core as a routine sees it, with these as its only constants."""
        target = self._target
        table = target.constants | {str(slot): value for slot, value in sorted(constants)}
        view = structs.replace(
            target, constants=table, data=structs.replace(target.data, preloaded=preloads)
        )
        view.layers.extend(target.layers)
        request = replace(self._request, target=view, placement=Placement())
        return InstructionSet(view, self._curve.field, self._curve.field_span, request)

    def _preloaded(self, routines: Mapping[str, Wrapped], linkage: Linkage) -> dict[Slot, int]:
        """The constants that data memory is to hold. All routines must agree on their slots."""
        target = self._target
        if not target.data.preloaded:
            return {}
        machine = self._machine_with(frozenset(target.host_constants.items()), True)
        values = set(machine.late_constants)
        for routine in routines.values():
            for preset in (Preset.PLAIN, Preset.FAST):
                code = self._version(routine, machine).code(Plan(preset))
                values.update(constant.value for constant in constants_in(code))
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

    def _bounded(self, routine: Wrapped) -> Wrapped:
        infer_secrecy(routine.main, routine.main.inputs)
        main = bounded(routine.main, self._curve.field, self.traits, routine.ranges)
        self._request.observe("integers", lambda: ir_text(main))
        return routine._replace(main=main)

    def _version(self, routine: Wrapped, machine: InstructionSet) -> Version:
        field, interfaces = self._curve.field, [routine.interface]
        optimiser = self._request.optimiser(field, machine.traits, interfaces, for_size=False)
        return Version(
            machine, SharedPasses(routine.main, field, machine.traits, optimiser), interfaces
        )

    def _routine(
        self, routine: Wrapped, spared: set[Slot], stored: Mapping[Slot, int], effort: Effort | None
    ) -> Compiled:
        target, name = self._target, routine.interface.name
        constants = set(target.host_constants.items()) | set(stored.items())
        if commands := target.commands_through(name):
            constants |= set.intersection(*(set(target.constants_of(c).items()) for c in commands))
        whole = self._machine_with(frozenset(constants))
        usable = set(self._free_slots()) - spared - set(target.swapped) - set(stored)
        machine = whole.confined_to(usable, routine.interface)
        for value, banks in machine.late_constants.items():
            if banks:
                remedy = f"the constant {value} in `constants` or `controller.constants`"
                raise machine.lacks("copy a value", routine.interface.span, remedy)
        drafter = RoutineDrafter(self._version(routine, machine), self._moves_of(whole), effort)
        level = "2" if self._request.level == "s" else self._request.level
        observe = self._request.observe if routine.main.body.ops else ignore
        return best_code(routine.main, level, machine.traits, drafter.draft, observe)

    # Commands

    def _runs_of(self, routine: str, commands: Sequence[str]) -> int:
        visits = (visit for command in commands for visit in self._target.route_of(command))
        return sum(visit.rounds for visit in visits if visit.routine == routine)

    def _cycles_of(self, command: str, compiled: Mapping[str, Compiled]) -> int:
        target = self._target
        cycles = target.commands[command].cycles
        for routine, rounds, _ in target.route_of(command):
            cycles += rounds * (
                target.routines[routine].cycles + round(compiled[routine].estimated_cycles)
            )
        return cycles

    def _entry(self, command: str, ports: Sequence[HostPort], linkage: Linkage) -> Entry:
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
