"""Synthesises a core for a Lattice ECP5 with Yosys, and counts its cells."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from ..diagnostics import UserError, printable
from ..isa import Image
from .design import CONFIG, FILE_LIST, design_of

DEVICE = "ECP5"

_TOP = "ucurve_core"
_SCRIPT = f"synth_ecp5 -abc9 -top {_TOP}"
_STATISTICS = "cells.json"
_CELLS = {
    "LUTs": {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},  # the LUTs that each cell uses
    "flip-flops": {"TRELLIS_FF": 1},
    "DSPs": {"MULT18X18D": 1},
    "BRAMs": {"DP16KD": 1, "PDPW16KD": 1},
}


@dataclass(frozen=True)
class SynthesisInput:
    """Everything that Yosys is given. None of it comes from the words of a program."""

    files: Mapping[str, bytes]
    memories: Mapping[str, tuple[int, int]]
    """The width and the depth of each memory."""

    @staticmethod
    def of(image: Image) -> "SynthesisInput":
        files = design_of(image, "").files
        needed = [FILE_LIST, CONFIG, *files[FILE_LIST].decode().split()]
        shapes = {name: (each.width, len(each.words)) for name, each in image.memories.items()}
        return SynthesisInput({name: files[name] for name in needed}, shapes)

    @property
    def digest(self) -> str:
        """A digest of the Verilog, its macros, the memories' sizes and the script."""
        code = {name: _tokens(text) for name, text in self.files.items()}
        return sha256(repr((_SCRIPT, code, dict(self.memories))).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        """Writes the files.

        The memories get random words, so that no figure depends on one program.
        """
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        random = Random(1)
        for name, (width, depth) in self.memories.items():
            words = "".join(f"{random.getrandbits(width):x}\n" for _ in range(depth))
            (folder / f"{name}.mem").write_text(words)


@dataclass(frozen=True)
class Synthesis:
    """The area of a core."""

    tool: str
    """The name and the version of the synthesiser."""
    counts: dict[str, int]
    """The numbers of LUTs, flip-flops, DSPs and BRAMs.

    Placing adds a few LUTs, to enter carry chains.
    """


def find_yosys() -> str:
    if path := shutil.which("yosys"):
        return path
    hint = "on Debian: `apt install yosys`"
    raise UserError("synthesis needs `yosys`, which is not on the PATH", hint=hint)


def synthesise(circuit: SynthesisInput) -> Synthesis:
    """Runs Yosys, which takes minutes, and counts the cells."""
    with TemporaryDirectory(prefix="ucurve-") as folder:
        # The last steps only name and check the cells, and are slow.
        run_yosys(circuit, Path(folder), f"-run :check; tee -q -o {_STATISTICS} stat -json")
        report = json.loads(Path(folder, _STATISTICS).read_text("utf-8"))
    found = report["modules"][f"\\{_TOP}"]["num_cells_by_type"]
    counts = {
        unit: sum(size * found.get(cell, 0) for cell, size in cells.items())
        for unit, cells in _CELLS.items()
    }
    return Synthesis(" ".join(report["creator"].split()[:2]), counts)


def run_yosys(circuit: SynthesisInput, folder: Path, ending: str) -> None:
    """Synthesises in `folder`, where the sources and the log stay. `ending` extends the script."""
    circuit.write(folder)
    sources = " ".join(circuit.files[FILE_LIST].decode().split())
    script = f"read_verilog -defer {sources}; {_SCRIPT} {ending}"
    command = [find_yosys(), "-l", "yosys.log", "-p", script]
    # Yosys also logs into a pipe, so that it ends when this process does.
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=False)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2] or f"status {done.returncode}"
        raise UserError(f"Yosys failed: {printable(reason)}", hint="Yosys 0.23 is known to work")


def _tokens(verilog: bytes) -> list[bytes]:
    """The words of Verilog without comments, layout or the radix of numbers.

    None of those changes a circuit, so none should change its digest.
    """

    def in_decimal(number: re.Match[bytes]) -> bytes:
        return b"'d%d" % int(number[2], {b"b": 2, b"d": 10, b"h": 16}[number[1]])

    code = re.sub(rb"//.*", b"", verilog)
    return re.sub(rb"'([bdh])([0-9a-fA-F]+)(?![\w?])", in_decimal, code).split()
