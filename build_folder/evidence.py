"""Verdicts that are saved in a build folder. Each has the digests of the build it is about."""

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
    """The two digests that tie a verdict to its build.

    `image` covers the words. `context` covers all else that a verdict depends on: the target, the
    field, the entries and the sources.
    """
    image, provenance = contents.image, contents.provenance
    sources = {name: source.text for name, source in provenance.sources.items()}
    modulus = image.field.modulus if image.field else None
    entries = msgspec.to_builtins(image.entries)
    for entry in entries:
        for port in (*entry["inputs"], *entry["outputs"]):
            del port["byte_order"]  # no verdict rests on it
    facts = msgspec.to_builtins([image.target.table(), modulus, entries, provenance.recipe.source])
    context = sha256(json.dumps([facts, sources], sort_keys=True).encode()).hexdigest()
    return {"image": image.digest, "context": context}


def save_evidence(contents: RomContents, name: str, record: Mapping[str, object]) -> str | None:
    """Save a verdict in the ROM's build folder, if it has one.

    Returns a notice for the user, if there is any: of a backup, or of why nothing could be saved.
    That failure is no error, because it should not withhold the result.
    """
    if not (folder := contents.provenance.folder):
        return None
    text = json.dumps({"format": FORMAT, **subject_of(contents), **record}, indent=2) + "\n"
    notices: list[str] = []
    try:
        output = OutputFile(evidence_file(folder, name), _VERDICT, notify=notices.append)
        output.write(text.encode(), makes_folder=True)
    except UserError as error:
        return error.diagnostics[0].message
    return notices[0] if notices else None
