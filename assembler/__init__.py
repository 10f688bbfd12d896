"""The assemblers and disassemblers, and the memory files that FPGA tools read.

An assembler takes text, written by hand or by the compiler, and gives an `Image`. A disassembler
gives text that assembles to the same image, and a listing. Every ROM passes through here, so what
the target forbids in a word is refused here, whoever wrote it.

Read `assembly.py` first. A line goes through `parser.py` and `expansion.py` (macros and includes),
and then to `declarations.py` if it is a directive, or to its engine's folder if it is an
instruction. `picoblaze/` has Xilinx's own language, and `formats/` the memory files.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..isa import Image, Target
from ..isa.engines import part_for
from .disassembly import Disassembly

if TYPE_CHECKING:
    from ..language import Curve
    from .assembly import Assembly
    from .picoblaze.assembly import PicoblazeAssembly
    from .picoblaze.coprocessor import CoprocessorAssembly


def assembly_for(
    target: Target, curve: Curve | None = None
) -> Assembly | PicoblazeAssembly | CoprocessorAssembly:
    """A new assembler for the target's engine. It serves for one program."""
    return part_for(target, "assembly")(target, curve)


def disassembly_of(image: Image) -> Disassembly:
    return part_for(image.target, "disassembly")(image)
