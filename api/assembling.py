"""The `asm` and `disasm` workflows."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..assembler import assembly_for, disassembly_of
from ..diagnostics import Diagnostic, UserError, files_read, noting_reads, read_source
from ..isa import PROGRAM, Image, Origin, PicoblazeTarget
from .contents import Contents
from .converting import read_instructions
from .folder import curve_built_for, files_written, recipe_of
from .loading import sources_in
from .manifest import Recipe, curve_record
from .names import StrPath
from .provenance import Provenance
from .rom import Rom, load
from .sources import folder_names
from .targets import find_target


@noting_reads()
def asm(
    file: StrPath,
    target: StrPath,
    *,
    curve: StrPath | None = None,
    overrides: Mapping[str, object] | None = None,
    templates: Sequence[StrPath] = (),
) -> Rom:
    """Assemble a file. `curve` does what `.curve` does, and `overrides` what `-p` does.

    `templates` are PicoBlaze ROM_form files, which `save` writes filled in.
    """
    path, named = Path(file), None
    if path.suffix.lower() == ".uc":
        raise UserError(f"{path} is not assembly", hint="use `ucurve build`")
    if curve is not None:
        from ..language import load_curve

        named = load_curve(os.fspath(curve))
    machine = find_target(target, overrides)
    if path.suffix.lower() == ".psm" and not isinstance(machine, PicoblazeTarget):
        raise UserError(f"{path} is for a PicoBlaze", hint="use -t kcpsm3 or -t kcpsm6")
    assembly = assembly_for(machine, named)
    image = assembly.assemble(read_source(path))
    names = folder_names(assembly.sources)
    renamed = {source.name: name for source, name in names.items()}
    image.origins = {
        a: Origin(renamed.get(o.file, o.file), o.line) for a, o in image.origins.items()
    }
    sources = {name: source for source, name in names.items()}
    recipe = Recipe(assembly.curve and curve_record(assembly.curve))
    filled, warnings = None, [*machine.notices(), *assembly.warnings]
    is_built = path.name == machine.ASSEMBLY and path.name in files_written(path.parent)
    if is_built or any(origin.file not in sources for origin in image.origins.values()):
        # It belongs to the build folder that it lies in, as its `.loc` lines do.
        sources = sources_in(path.parent, files_written(path.parent)) | sources
        earlier = recipe_of(path.parent)
        built_for = curve_built_for(path.parent, image.field)
        now = recipe.curve
        if built_for and now and (now.name, now.constants) != (built_for.name, built_for.constants):
            message = (
                f"{path} was built for `{built_for.name}`, and still has that curve's constants"
            )
            warnings.append(Diagnostic(message, severity="warning"))
        recipe.curve = recipe.curve or built_for
        recipe.source, recipe.parameters = earlier.source, earlier.parameters
        recipe.wiping = earlier.wiping  # so that `verify` notices an edit that undoes it
    read_from = [source.path for source in assembly.sources if source.path]
    if forms := [Path(t) for t in ([templates] if isinstance(templates, str) else templates)]:
        from .templates import fill_templates

        filled = fill_templates(forms, image, path.stem, assembly, warnings)
    made = Provenance(recipe, sources, files_read(), [*read_from, *forms], templates=filled)
    made.settle_byte_orders(image)
    contents = Contents(image, made, list(map(str, warnings)))
    for result in filter(None, map(contents.core.certain_error, image.entries)):
        contents.warnings.append(
            f"warning: every run will fail at {contents.located(result).error}"
        )
    return Rom(contents)


def disasm(
    path: StrPath, target: StrPath | None = None, *, overrides: Mapping[str, object] | None = None
) -> str:
    """Assembly for a build folder, or for a memory file of instructions for `target`."""
    if os.path.isdir(path):
        if target is not None or overrides:
            raise UserError("a build folder knows its own target", hint="leave out -t and -p")
        return load(path).assembly
    if target is None:
        raise UserError("a memory file does not say what it is for", hint="name the target with -t")
    machine = find_target(target, overrides)
    memories = machine.blank_memories()
    program = memories[PROGRAM]
    words, remarks = read_instructions(Path(path), program)
    # The zeros that fill the memory are not code, but for the first, which may well be an END.
    end = max((address + 1 for address, word in words.items() if word), default=min(words))
    disassembly = disassembly_of(Image(machine, None, memories, [], {}, {}))
    is_end = (first_zero := disassembly.read(0, 0)) is not None and first_zero.stops
    for address, word in words.items():
        if address < end + is_end or address == min(words):
            program.write(address, 1, word)
    return remarks + disassembly.assembly()
