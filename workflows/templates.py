"""Fills the ROM templates that `asm` is given."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..assembler.formats import keywords
from ..assembler.picoblaze.assembly import PicoblazeAssembly
from ..assembler.picoblaze.templates import Template
from ..build_folder.provenance import Templates
from ..diagnostics import Diagnostic, UserError
from ..files import read_source
from ..isa import Image

_VHDL_LIBRARIES = ("ieee", "std", "unisim", "work")


def fill_templates(
    paths: Sequence[Path], image: Image, stem: str, assembly: object, warnings: list[Diagnostic]
) -> Templates:
    """Read the templates, and give the function that fills them. Adds to `warnings`.

    Each filled file has the source's `stem` as its name, and the template's suffix and line ends.
    """
    if not isinstance(assembly, PicoblazeAssembly):
        hint = (
            "choose a format with -f; a coprocessor's .psm files also assemble for kcpsm3 or kcpsm6"
        )
        raise UserError("ROM templates are for a PicoBlaze alone", hint=hint)
    is_kcpsm6 = image.target.is_kcpsm6
    name = _legal_name(stem if is_kcpsm6 else stem.lower(), {path.suffix.lower() for path in paths})
    if name.lower() != stem.lower():
        message = f"the ROM is called `{name}`, because HDL cannot take the source's name"
        warnings.append(Diagnostic(message, severity="warning"))
    forms: dict[str, tuple[Template, str]] = {}
    for path in paths:
        suffix = re.sub(r"[^\w.]", "_", path.suffix.lower(), flags=re.ASCII)
        if suffix in forms:
            raise UserError(f"two templates would be written to {name}{suffix}", hint="drop one")
        template = Template(read_source(path), image.program, is_kcpsm6)
        is_dos_text = path.is_file() and b"\r" in path.read_bytes()
        forms[suffix] = template, "\r\n" if is_dos_text else "\n"

    def filled(prefix: str) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        for suffix, (template, line_end) in forms.items():
            text = template.filled(name, assembly.time, suffix == ".coe", prefix)
            text = text.replace("\n", line_end)
            files[prefix + name + suffix] = text.encode(errors="surrogateescape")
        return files

    # Fill them once now, so that their errors are reported before anything is saved.
    filled("")
    warnings += [warning for template, _ in forms.values() for warning in template.warnings]
    return filled


def _legal_name(stem: str, suffixes: set[str]) -> str:
    """A name that the language of each of the templates takes for an entity or a module."""
    name = re.sub(r"\W", "_", stem, flags=re.ASCII)
    if not name[:1].isalpha():
        name = f"rom_{name}"

    is_reserved = False
    if suffixes - {".v", ".sv", ".coe"}:  # VHDL takes `_` only between two letters or digits
        name = re.sub("_+", "_", name).rstrip("_")
        is_reserved = name.lower() in keywords.VHDL or name.lower() in _VHDL_LIBRARIES
    if ".v" in suffixes and name in keywords.VERILOG:
        is_reserved = True
    if ".sv" in suffixes and name in keywords.SYSTEMVERILOG:
        is_reserved = True
    return f"{name}_rom" if is_reserved else name
