"""The table of the classes that compile, assemble, simulate and analyse each kind of machine.

An engine is a kind of machine, and a part is one of the classes that serve an engine. A part is
imported only when it is asked for, so that a command does not wait for the other engines to load.
"""

from pkgutil import resolve_name
from typing import Any, Literal

from .description import Description

Part = Literal[
    "backend", "assembly", "disassembly", "core", "follower", "probe", "validator", "activity"
]
"""The roles that an engine's classes have.

- `backend` is the compiler's back end.
- `assembly` and `disassembly` turn text into an image, and back.
- `core` is the simulator that runs whole jobs.
- `follower` shows each instruction of a run to a trace, a waveform or the debugger.
- `probe` is a simulator that can be stopped and tampered with, for fault and leakage analysis.
- `validator` runs a ROM on symbolic terms, for translation validation.
- `activity` records when each unit is busy, for the profile of a run.
"""

_ENGINES: dict[str, dict[Part, str]] = {
    "sequential": {
        "backend": "compiler.sequential.backend:SequentialBackend",
        "assembly": "assembler.sequential.assembly:SequentialAssembly",
        "disassembly": "assembler.sequential.disassembly:SequentialDisassembly",
        "core": "simulator.sequential.core:SequentialCore",
        "follower": "simulator.sequential.follower:SequentialFollower",
        "probe": "simulator.sequential.probe:SequentialProbe",
        "validator": "analysis.validation.sequential.machine:SequentialMachine",
        "activity": "analysis.profiling.sequential:SequentialActivity",
    },
    "fixed_control": {
        "backend": "compiler.fixed_control.backend:FixedControlBackend",
        "assembly": "assembler.fixed_control.assembly:FixedControlAssembly",
        "disassembly": "assembler.fixed_control.disassembly:FixedControlDisassembly",
        "core": "simulator.fixed_control.core:FixedControlCore",
        "follower": "simulator.fixed_control.follower:FixedControlFollower",
        "probe": "simulator.fixed_control.probe:FixedControlProbe",
        "validator": "analysis.validation.fixed_control.machine:FixedControlMachine",
        "activity": "analysis.profiling.sequential:SequentialActivity",
    },
    "kummer": {
        "backend": "compiler.kummer.backend:KummerBackend",
        "assembly": "assembler.kummer.assembly:KummerAssembly",
        "disassembly": "assembler.kummer.disassembly:KummerDisassembly",
        "core": "simulator.kummer.core:KummerCore",
        "follower": "simulator.kummer.follower:KummerFollower",
        "probe": "simulator.kummer.probe:KummerProbe",
        "validator": "analysis.validation.kummer.machine:KummerMachine",
        "activity": "analysis.profiling.kummer:KummerActivity",
    },
    "coprocessor": {
        "backend": "compiler.picoblaze.backend:CoprocessorBackend",
        "assembly": "assembler.picoblaze.coprocessor:CoprocessorAssembly",
        "disassembly": "assembler.picoblaze.disassembly:CoprocessorDisassembly",
        "core": "simulator.picoblaze.coprocessor:CoprocessorCore",
        "follower": "simulator.picoblaze.follower:CoprocessorFollower",
        "probe": "simulator.picoblaze.coprocessor_probe:CoprocessorProbe",
        "validator": "analysis.validation.picoblaze.machine:CoprocessorMachine",
        "activity": "analysis.profiling.picoblaze:CoprocessorActivity",
    },
    "picoblaze": {
        "assembly": "assembler.picoblaze.assembly:PicoblazeAssembly",
        "disassembly": "assembler.picoblaze.disassembly:PicoblazeDisassembly",
        "core": "simulator.picoblaze.core:PicoblazeCore",
        "follower": "simulator.picoblaze.follower:PicoblazeFollower",
        "probe": "simulator.picoblaze.probe:PicoblazeProbe",
        "activity": "analysis.profiling.picoblaze:PicoblazeActivity",
    },
}


def has_part(target: Description, part: Part) -> bool:
    """Whether the target's engine has that part. For example, a bare PicoBlaze has no `backend`."""
    return part in _ENGINES[target.ENGINE]


def part_for(target: Description, part: Part) -> Any:
    """The class that is this part of the target's engine."""
    return resolve_name(f"ucurve.{_ENGINES[target.ENGINE][part]}")
