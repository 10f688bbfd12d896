"""The files of a core: its family's Verilog, and the macros that fit it to a target."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import UserError, did_you_mean, printable
from ..isa import CoprocessorTarget, Image, KummerTarget, PicoblazeTarget
from ..isa.bus import require_places
from .bus.script import SCRIPT, script_of
from .bus.script import settings as guard_settings
from .host import JOBS
from .kummer.settings import settings as kummer_settings
from .macros import Macros
from .microecc.settings import settings as microecc_settings
from .picoblaze.bare.settings import settings as bare_settings
from .picoblaze.coprocessor.settings import settings as coprocessor_settings

CONFIG, FILE_LIST, BENCH = "ucurve_config.vh", "files.f", "ucurve_bench.v"
BUSES = {"axi4-lite": "bus/ucurve_axi4_lite.v", "wishbone": "bus/ucurve_wishbone.v"}
_HERE = Path(__file__).parent
_EVERY_CORE = f"verilog/{BENCH}", "verilog/ucurve_host.v"
_MEMORY = "verilog/ucurve_memory.v"
_GUARD = "bus/ucurve_guard.v"
_CONTROLLER = _MEMORY, "picoblaze/*.v"


class _Family(NamedTuple):
    """A family of cores: the function that makes its macros, and its Verilog."""

    settings: Callable[[Image], Macros]
    files: tuple[str, ...]
    """Glob patterns, relative to this folder."""


class Design(NamedTuple):
    """The Verilog of one core with its test bench, ready to be written to a folder."""

    files: dict[str, bytes]
    """The content of each file, by name. The core's memory files are not among them."""
    prefix: str
    """The prefix of every file, module and macro. It may be empty."""


def design_of(image: Image, prefix: str, bus: str | None = None) -> Design:
    """The design that runs an image. With `bus`, the core has that bus wrapper around it."""
    family = _family(image)
    files = _read(*_EVERY_CORE, *family.files)
    macros = family.settings(image)
    if bus is not None:
        files |= _read(_MEMORY, _GUARD, _wrapper(bus))
        require_places(image, "a bus wrapper")
        script = script_of(image)
        files[SCRIPT] = "".join(f"{row}\n" for row in script)
        macros |= guard_settings(image, script)
    core = [name for name in files if name.endswith(".v") and name != BENCH]
    files |= {CONFIG: _config(image, macros), FILE_LIST: "".join(f"{n}\n" for n in core)}
    prefixed = {prefix + name: _prefixed(text, prefix).encode() for name, text in files.items()}
    return Design(prefixed, prefix)


def _read(*patterns: str) -> dict[str, str]:
    paths = (path for pattern in patterns for path in sorted(_HERE.glob(pattern)))
    return {path.name: path.read_text("ascii") for path in paths}


def _wrapper(bus: str) -> str:
    if bus.lower() not in BUSES:
        raise UserError(f"unknown bus `{printable(bus[:80])}`", hint=did_you_mean(bus, BUSES))
    return BUSES[bus.lower()]


def _prefixed(text: str, prefix: str) -> str:
    """Puts the prefix before each global name, so that several cores fit into one project.

    Those names are `ucurve_...`, `UCURVE_...`, the memory files and the file of jobs.
    """
    start = rf"\b(?=ucurve_|\w+\.mem\b|{re.escape(JOBS)}|(UCURVE_))"
    return re.sub(start, lambda match: prefix.upper() if match[1] else prefix, text)


def _family(image: Image) -> _Family:
    match image.target:
        case CoprocessorTarget():
            return _Family(coprocessor_settings, (*_CONTROLLER, "picoblaze/coprocessor/*.v*"))
        case PicoblazeTarget():
            return _Family(bare_settings, (*_CONTROLLER, "picoblaze/bare/*.v*"))
        case KummerTarget():
            return _Family(kummer_settings, ("kummer/*.v*",))
        case _:
            return _Family(microecc_settings, (_MEMORY, "microecc/*.v*"))


def _config(image: Image, macros: Macros) -> str:
    """The text of `ucurve_config.vh`."""
    files = {f"{name.upper()}_FILE": f'"{name}.mem"' for name in image.memories}
    lines = [
        f"// For target {re.sub(r'[^A-Za-z0-9.-]', '_', image.target.name)}",
        "`ifndef UCURVE_CONFIG",
        "`define UCURVE_CONFIG",
        "",
        '// What each memory holds at first. With "", the host must load it.',
        *(f"`define UCURVE_{name} {value}" for name, value in files.items()),
        "",
        *(f"`define UCURVE_{name} {value}" for name, value in macros.items()),
        "",
        "`endif",
    ]
    return "\n".join(lines) + "\n"
