"""Verdicts that are kept in a build folder. Each names the build that it speaks of."""

import json
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

import msgspec

from ..isa import Image
from .provenance import Provenance
from .replacing import replace_file

FORMAT = 1
FOLDER = "evidence"


def evidence_file(folder: Path, name: str) -> Path:
    return folder / FOLDER / f"{name}.json"


def subject_of(image: Image, made: Provenance) -> dict[str, str]:
    """The digests of the words, and of all else that a verdict may rest on."""
    sources = {name: source.text for name, source in made.sources.items()}
    field = image.field and image.field.modulus
    facts = msgspec.to_builtins([image.target, field, image.entries, made.recipe.source]), sources
    context = sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
    return {"image": image.digest, "context": context}


def save_evidence(image: Image, made: Provenance, name: str, record: Mapping[str, object]) -> None:
    assert made.folder
    text = json.dumps({"format": FORMAT, **subject_of(image, made), **record}, indent=2) + "\n"
    replace_file(evidence_file(made.folder, name), text.encode(), makes_folder=True)
