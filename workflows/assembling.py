"""The `asm` and `disasm` workflows."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..assembler import assembly_for, disassembly_of
from ..build_folder import manifest
from ..build_folder.contents import RomContents
from ..build_folder.earlier_build import curve_built_for, files_written, recipe_of
from ..build_folder.loading import load_contents, sources_in
from ..build_folder.manifest import Recipe, curve_record
from ..build_folder.provenance import Provenance
from ..build_folder.sources import folder_names
from ..diagnostics import Diagnostic, Source, UserError
from ..files import StrPath, read_source
from ..isa import PROGRAM, Image, Origin, PicoblazeTarget, Target
from .converting import read_instructions
from .targets import find_target

if TYPE_CHECKING:
    from ..language import Curve


def assemble_contents(
    path: Path, machine: Target, curve: "Curve | None", templates: Sequence[Path]
) -> RomContents:
    """Assemble a file, and fill in the PicoBlaze `templates` with its words."""
    if path.suffix.lower() == ".psm" and not isinstance(machine, PicoblazeTarget):
        raise UserError(f"{path} is for a PicoBlaze", hint="use -t kcpsm3 or -t kcpsm6")
    assembly = assembly_for(machine, curve)
    image = assembly.assemble(read_source(path))
    sources = _named_as_in_folder(assembly.sources, image)
    recipe = Recipe(curve_record(assembly.curve) if assembly.curve else None)
    warnings = [*machine.notices(), *assembly.warnings]
    originals = [source.path for source in assembly.sources if source.path] + [*templates]
    read = [*machine.files, *originals]
    for each in (curve, assembly.curve):
        if each:
            read += each.files

    if _belongs_to_build(path, image, sources):
        folder = path.parent
        copies = sources_in(folder, files_written(folder))
        sources = copies | sources
        read += [folder / name for name in (manifest.NAME, *copies) if (folder / name).is_file()]
        warnings += _inherit_recipe(recipe, path, image)

    filled = None
    if templates:
        from .templates import fill_templates

        filled = fill_templates(templates, image, path.stem, assembly, warnings)
    provenance = Provenance(recipe, sources, read, originals, templates=filled)
    provenance.settle_byte_orders(image)
    contents = RomContents(image, provenance, list(map(str, warnings)))
    _warn_of_certain_errors(contents)
    return contents


def _belongs_to_build(path: Path, image: Image, sources: Mapping[str, Source]) -> bool:
    """Whether the assembly came from a build, so that its folder may have the ROM's sources.

    It did if a build wrote the file, or if its `.loc` lines name files that were not assembled.
    """
    if path.name == image.target.ASSEMBLY and path.name in files_written(path.parent):
        return True
    return any(origin.file not in sources for origin in image.origins.values())


def _warn_of_certain_errors(contents: RomContents) -> None:
    for entry in contents.image.entries:
        if failure := contents.core.certain_error(entry):
            place = contents.located(failure).error
            contents.warnings.append(f"warning: every run will fail at {place}")


def _named_as_in_folder(sources: Iterable[Source], image: Image) -> dict[str, Source]:
    """The sources by their names in a build folder. The image's origins take those names too."""
    names = folder_names(list(sources))
    renamed = {source.name: name for source, name in names.items()}
    image.origins = {
        address: Origin(renamed.get(origin.file, origin.file), origin.line)
        for address, origin in image.origins.items()
    }
    return {name: source for source, name in names.items()}


def _inherit_recipe(recipe: Recipe, path: Path, image: Image) -> list[Diagnostic]:
    """Copy into `recipe` how the folder of an edited `program.asm` was built. Returns warnings."""
    earlier = recipe_of(path.parent)
    built_for, now = curve_built_for(path.parent, image.field), recipe.curve
    recipe.curve = now or built_for
    recipe.source, recipe.parameters = earlier.source, earlier.parameters
    recipe.wiping = earlier.wiping  # so that `verify` notices an edit that undoes the wiping
    if built_for and now and (now.name, now.constants) != (built_for.name, built_for.constants):
        message = f"{path} was built for `{built_for.name}`, and still has that curve's constants"
        return [Diagnostic(message, severity="warning")]
    return []


def disasm(
    path: StrPath, target: StrPath | None = None, *, overrides: Mapping[str, object] | None = None
) -> str:
    """Assembly for a build folder, or for a memory file of instructions for `target`."""
    if os.path.isdir(path):
        if target is not None or overrides:
            raise UserError("a build folder knows its own target", hint="leave out -t and -p")
        return load_contents(Path(path)).assembly
    if target is None:
        raise UserError("a memory file does not say what it is for", hint="name the target with -t")
    machine = find_target(target, overrides)
    memories = machine.blank_memories()
    program = memories[PROGRAM]
    words, remarks = read_instructions(Path(path), program)
    # Trailing zeros only fill the memory, and are dropped. The first of them is kept if the word 0
    # is an instruction that stops.
    end = max((address + 1 for address, word in words.items() if word), default=min(words))
    disassembly = disassembly_of(Image(machine, None, memories, [], {}, {}))
    first_zero = disassembly.read(0, 0)
    if first_zero is not None and first_zero.stops:
        end += 1
    for address, word in words.items():
        if address < end or address == min(words):
            program.write(address, 1, word)
    return remarks + disassembly.assembly()
