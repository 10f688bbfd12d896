"""Verdicts that are kept in a build folder. Each names the build that it speaks of."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import msgspec

from ..diagnostics import UserError
from ..files.outputs import OutputFile, OutputKind
from .contents import RomContents

FORMAT = 1
FOLDER = "evidence"
_VERDICT = OutputKind("verdict", rb'\A\{\s*"format": \d+,\s*"image": ', "do without a saved one")


def evidence_file(folder: Path, name: str) -> Path:
    return folder / FOLDER / f"{name}.json"


def subject_of(contents: RomContents) -> dict[str, str]:
    """The digests of the words, and of all else that a verdict may rest on."""
    image, made = contents.image, contents.made
    sources = {name: source.text for name, source in made.sources.items()}
    field = image.field and image.field.modulus
    entries = msgspec.to_builtins(image.entries)
    for port in (port for entry in entries for port in (*entry["inputs"], *entry["outputs"])):
        del port["byte_order"]  # no verdict rests on it
    facts = msgspec.to_builtins([image.target.table(), field, entries, made.recipe.source]), sources
    context = sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
    return {"image": image.digest, "context": context}


def save_evidence(contents: RomContents, name: str, record: Mapping[str, object]) -> str | None:
    """Gives a notice, or the reason if it cannot be saved, which should not withhold a result."""
    if not (folder := contents.made.folder):
        return None
    text = json.dumps({"format": FORMAT, **subject_of(contents), **record}, indent=2) + "\n"
    notices: list[str] = []
    try:
        output = OutputFile(evidence_file(folder, name), _VERDICT, notify=notices.append)
        output.write(text.encode(), makes_folder=True)
    except UserError as error:
        return error.diagnostics[0].message
    return notices[0] if notices else None
