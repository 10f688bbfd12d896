"""The files of a core: its family's Verilog, and the macros that fit it to a target."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..isa import CoprocessorTarget, Image, KummerTarget, PicoblazeTarget
from .host import JOBS
from .kummer.settings import settings as kummer_settings
from .macros import Macros
from .microecc.settings import settings as microecc_settings
from .picoblaze.bare.settings import settings as bare_settings
from .picoblaze.coprocessor.settings import settings as coprocessor_settings

CONFIG, FILE_LIST, BENCH = "ucurve_config.vh", "files.f", "ucurve_bench.v"
_HERE = Path(__file__).parent
_EVERY_CORE = f"verilog/{BENCH}", "verilog/ucurve_host.v"
_MEMORY = "verilog/ucurve_memory.v"
_CONTROLLER = _MEMORY, "picoblaze/*.v"


class _Family(NamedTuple):
    settings: Callable[[Image], Macros]
    files: tuple[str, ...]
    """Patterns."""


class Design(NamedTuple):
    files: dict[str, bytes]
    """By name. The memory files are not among them."""
    prefix: str
    """Of every file, module and macro; it may be empty."""


def design_of(image: Image, prefix: str) -> Design:
    family = _family(image)
    paths = [path for files in (*_EVERY_CORE, *family.files) for path in sorted(_HERE.glob(files))]
    files = {path.name: path.read_text("ascii") for path in paths}
    core = [name for name in files if name.endswith(".v") and name != BENCH]
    files |= {CONFIG: _config(image, family), FILE_LIST: "".join(f"{n}\n" for n in core)}
    return Design(
        {prefix + n: _prefixed(text, prefix).encode() for n, text in files.items()}, prefix
    )


def _prefixed(text: str, prefix: str) -> str:
    """All that is global in a core is `ucurve_...`, `UCURVE_...`, a memory file or the jobs."""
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


def _config(image: Image, family: _Family) -> str:
    files = {f"{name.upper()}_FILE": f'"{name}.mem"' for name in image.memories}
    lines = [
        f"// For target {re.sub(r'[^A-Za-z0-9.-]', '_', image.target.name)}",
        "`ifndef UCURVE_CONFIG",
        "`define UCURVE_CONFIG",
        "",
        '// What each memory holds at first. With "", the host must load it.',
        *(f"`define UCURVE_{name} {value}" for name, value in files.items()),
        "",
        *(f"`define UCURVE_{name} {value}" for name, value in family.settings(image).items()),
        "",
        "`endif",
    ]
    return "\n".join(lines) + "\n"
