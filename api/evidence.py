"""Verdicts that are kept in a build folder. Each names the image that it speaks of."""

import json
from collections.abc import Mapping
from pathlib import Path

from .replacing import replace_file

FORMAT = 1
FOLDER = "evidence"


def save_evidence(folder: Path, name: str, digest: str, record: Mapping[str, object]) -> None:
    text = json.dumps({"format": FORMAT, "image": digest, **record}, indent=2) + "\n"
    replace_file(folder / FOLDER / f"{name}.json", text.encode(), makes_folder=True)
