"""Writes and reads the memory files of FPGA tools, and writes the headers and drivers for hosts.

A writer takes a memory or an image, and gives the file piece by piece. A reader takes a file as
people and tools really write it, and refuses one that is cut short or ambiguous, since a wrong
guess would be a wrong ROM.

Start with the table `FORMATS` here, which names each format's code; that is imported only when it
is used. For the readers, go on to `reading.py` and `contents.py`.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from itertools import islice
from typing import Any, Literal, NamedTuple

from ...diagnostics import UserError, did_you_mean, limits, listed, parse_integer
from ...isa import Image, Memory

Values = tuple[str, ...] | type[int] | type[str]
"""What an option takes: one of some words, a number, or an identifier."""

_DEPTH = {"depth": int}
_BYTES = {**_DEPTH, "order": ("little", "big")}
_COE = {**_DEPTH, "radix": ("16", "10", "2")}
_IHEX = {**_BYTES, "base": int}
_UPDATEMEM = {**_IHEX, "addresses": ("word", "byte"), "nibbles": ("plain", "swapped")}
_PREFIX = {"prefix": str}
_MODULE = {**_DEPTH, **_PREFIX, "kind": ("rom", "ram")}
_PRIMITIVES = "ramb16", "ramb16bwer", "ramb18e1", "ramb36e1", "ramb18e2", "ramb36e2"
_XILINX = {**_MODULE, "primitive": _PRIMITIVES, "parity": ("top", "ninth")}
_ECP5 = {**_MODULE, "tool": ("yosys", "diamond")}
_BATCH = 256
_IDENTIFIER = re.compile(r"[a-z](_?[a-z0-9]){0,31}")


class Format(NamedTuple):
    """A file format, with any options that the user has chosen for it."""

    name: str
    suffix: str
    description: str
    writer: str
    """The writer, as `module.function`.

    It yields lines of ASCII, or bytes. If `holds` is "build", it returns whole files by name.
    """
    reader: str | None = None
    """The reader, as `module.function`. It fills a `FileContents`."""
    options: Mapping[str, Values] = _DEPTH
    holds: Literal["words", "module", "image", "build"] = "words"
    """What the writer takes.

    - "words": one memory.
    - "module": one memory, as an `HdlModule`.
    - "image": the whole image, with its entries and ports.
    - "build": the image, and further facts that only a build folder has.
    """
    line_end: str = "\n"
    only_width: int | None = None
    """The width of a word, if the format is for one width alone."""
    chosen: Mapping[str, Any] = {}
    """The options that the user gave."""

    def with_default_prefix(self, prefix: str | None) -> "Format":
        """The format with that prefix, if it takes one and the user has given none."""
        if prefix is None or "prefix" not in self.options:
            return self
        return self._replace(chosen={"prefix": prefix, **self.chosen})

    def of_memory(self, name: str, memory: Memory, is_ram: bool = False) -> Iterator[bytes]:
        """The file for one memory, piece by piece. `name` and `is_ram` matter only to HDL."""
        options = dict(self.chosen)
        memory = _deepened(memory, options.pop("depth", len(memory.words)))
        if self.holds == "words":
            return self._written(memory, options)
        from .modules import HdlModule

        if "kind" not in self.options:
            is_ram = False
        elif "kind" in options:
            is_ram = options.pop("kind") == "ram"
        return self._written(HdlModule.of(memory, options.pop("prefix", ""), name, is_ram), options)

    def of_image(self, image: Image) -> Iterator[bytes]:
        return self._written(image, self.chosen)

    def _written(self, subject: object, options: Mapping[str, Any]) -> Iterator[bytes]:
        pieces = imported(self.writer)(subject, **options)
        while batch := list(islice(pieces, _BATCH)):
            if isinstance(batch[0], bytes):
                yield b"".join(batch)
            else:
                yield self.line_end.join([*batch, ""]).encode("ascii")


# fmt: off
FORMATS = {kind.name: kind for kind in (
    Format("memh", ".mem", "Verilog $readmemh; always written",
           "readmem.write_hex", "readmem.read_hex"),
    Format("memb", ".memb", "Verilog $readmemb",
           "readmem.write_binary", "readmem.read_binary"),
    Format("coe", ".coe", "Xilinx coefficient file",
           "coe.write", "coe.read", _COE),
    Format("xilinx-mem", ".xilinx.mem", "for Xilinx's updatemem and data2mem",
           "updatemem.write", "updatemem.read", _UPDATEMEM),
    Format("mif", ".mif", "Intel memory initialisation file",
           "mif.write", "mif.read"),
    Format("quartus-hex", ".quartus.hex", "Intel HEX whose addresses count words",
           "intel_hex.write_words", "intel_hex.read_words"),
    Format("ihex", ".ihx", "Intel HEX whose addresses count bytes",
           "intel_hex.write_bytes", "intel_hex.read_bytes", _IHEX),
    Format("lattice-mem", ".lattice.mem", "Lattice Diamond memory file",
           "headed.write_lattice", "headed.read_lattice"),
    Format("libero-mem", ".libero.mem", "Microchip Libero binary memory file",
           "readmem.write_binary", "readmem.read_libero"),
    Format("gowin-mi", ".mi", "Gowin memory initialisation file",
           "headed.write_gowin", "headed.read_gowin"),
    Format("logisim", ".logisim.hex", "a memory image for Logisim and Digital",
           "logisim.write", "logisim.read"),
    Format("bin", ".bin", "raw bytes",
           "raw.write", "raw.read", _BYTES),
    Format("kcpsm-hex", ".kcpsm.hex", "the .hex of Xilinx's PicoBlaze assemblers",
           "readmem.write_hex", "readmem.read_hex", line_end="\r\n", only_width=18),
    Format("kcpsm-mem", ".kcpsm.mem", "the .mem of KCPSM3.EXE",
           "updatemem.write", "readmem.read_hex", line_end="\r\n", only_width=18),
    Format("verilog", ".v", "Verilog with the contents inline",
           "modules.write_verilog", None, _MODULE, "module"),
    Format("vhdl", ".vhd", "VHDL with the contents inline",
           "modules.write_vhdl", None, _MODULE, "module"),
    Format("logic-rom", ".logic.v", "a Verilog ROM of logic, where RAM cannot be preloaded",
           "modules.write_logic", None, _DEPTH | _PREFIX, "module"),
    Format("sv-case", ".sv", "a SystemVerilog case, with the module's interface from the target",
           "case_module.write", None, {}, "build"),
    Format("xilinx-bram", ".xilinx.v", "Xilinx RAMB16, RAMB18 or RAMB36 primitives",
           "xilinx_blocks.write", None, _XILINX, "module"),
    Format("ice40-bram", ".ice40.v", "iCE40 SB_RAM40_4K primitives",
           "lattice_blocks.write_ice40", None, _MODULE, "module"),
    Format("ecp5-bram", ".ecp5.v", "ECP5 DP16KD primitives",
           "lattice_blocks.write_ecp5", None, _ECP5, "module"),
    Format("c-header", ".h", "the addresses and the image, for C",
           "addresses.write_c", None, _PREFIX, "image"),
    Format("c-driver", ".c", "a function for each entry, for the core of `rtl --bus`",
           "driver.write", None, _PREFIX, "build"),
    Format("rust", ".rs", "the addresses and the image, for Rust",
           "addresses.write_rust", None, _PREFIX, "image"),
    Format("verilog-include", ".vh", "the addresses, for Verilog",
           "addresses.write_verilog", None, _PREFIX, "image"),
    Format("vhdl-package", ".pkg.vhd", "the addresses, for VHDL",
           "addresses.write_vhdl", None, _PREFIX, "image"),
)}
# fmt: on


def format_named(text: str) -> Format:
    """The format for a name, which options may follow, as in `ihex:order=big,base=0x100`."""
    name, _, settings = (part.strip() for part in text.lower().partition(":"))
    if name not in FORMATS:
        raise UserError(f"unknown format `{name[:80]}`", hint=did_you_mean(name, FORMATS))
    kind = FORMATS[name]
    chosen: dict[str, Any] = {}
    for setting in filter(str.strip, settings.split(",")):
        key, _, value = (part.strip() for part in setting.partition("="))
        if key not in kind.options:
            hint = did_you_mean(key, kind.options)
            raise UserError(f"format {name} has no option `{key[:80]}`", hint=hint)
        if key in chosen:
            raise UserError(f"`{key}` is given twice", hint="keep one of the values")
        chosen[key] = _option(key, value, kind.options[key])
    return kind._replace(chosen=chosen)


def imported(path: str) -> Callable[..., Any]:
    """The writer or the reader that the table names as `module.function`."""
    module, name = path.split(".")
    return getattr(import_module(f".{module}", __name__), name)


def _option(key: str, value: str, values: Values) -> int | str:
    if values is int and value:
        return parse_integer(value)
    if isinstance(values, tuple):
        is_valid, hint = value in values, f"choose from {listed(values)}"
    elif values is str:
        is_valid, hint = _IDENTIFIER.fullmatch(value), "use a letter, then letters, digits and `_`"
    else:
        is_valid, hint = False, f"write it like {key}=1024"
    if not is_valid:
        raise UserError(f"`{key}` cannot be `{value[:80]}`", hint=hint)
    return value


def _deepened(memory: Memory, depth: int) -> Memory:
    """The memory, extended to that depth with its filler."""
    missing = depth - len(memory.words)
    if not missing:
        return memory
    limits.require_memory(depth, memory.width)
    if missing < 0:
        message = f"a depth of {depth:,} is less than the memory's {len(memory.words):,} words"
        raise UserError(message, hint="`depth` only adds words")
    return Memory(memory.width, memory.words + [memory.filler] * missing)
