"""Fills the ROM templates that `asm` is given."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..assembler.picoblaze.assembly import PicoblazeAssembly
from ..assembler.picoblaze.templates import Template
from ..diagnostics import Diagnostic, UserError, read_source
from ..isa import Image


def fill_templates(
    paths: Sequence[Path], image: Image, stem: str, assembly: object, warnings: list[Diagnostic]
) -> dict[str, bytes]:
    """Each is called after the source, with the template's suffix. Adds to `warnings`."""
    if not isinstance(assembly, PicoblazeAssembly):
        hint = (
            "choose a format with -f; a coprocessor's .psm files also assemble for kcpsm3 or kcpsm6"
        )
        raise UserError("ROM templates are for a PicoBlaze alone", hint=hint)
    is_kcpsm6 = image.target.is_kcpsm6
    name = re.sub(r"\W", "_", stem if is_kcpsm6 else stem.lower(), flags=re.ASCII)
    name = name if name[:1].isalpha() else f"rom_{name}"
    if name.lower() != stem.lower():
        message = f"the ROM is called `{name}`, because HDL cannot take the source's name"
        warnings.append(Diagnostic(message, severity="warning"))
    files: dict[str, bytes] = {}
    for path in paths:
        suffix = re.sub(r"[^\w.]", "_", path.suffix.lower(), flags=re.ASCII)
        if name + suffix in files:
            raise UserError(f"two templates would be written to {name}{suffix}", hint="drop one")
        template = Template(read_source(path), image.program, is_kcpsm6)
        text = template.filled(name, assembly.time, is_coe=suffix == ".coe")
        line_end = "\r\n" if path.is_file() and b"\r" in path.read_bytes() else "\n"
        files[name + suffix] = text.replace("\n", line_end).encode(errors="surrogateescape")
        warnings += template.warnings
    return files
