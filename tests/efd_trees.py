"""A small database of our own, and the real one if it is at hand."""

import csv
import os
from pathlib import Path

import pytest
from support import ROOT, cases

FILES = dict(cases(ROOT / "tests" / "analysis" / "efd" / "tree.cases"))
FORMULAS = [name for name in FILES if not name.endswith(("coordinates", "variables"))]
DATABASE = Path(os.environ.get("UCURVE_EFD") or ROOT.parent / "shared" / "data" / "efd")

needs_database = pytest.mark.skipif(
    not (DATABASE / "verdicts.tsv").is_file(),
    reason="needs the Explicit-Formulas Database with its verdicts.tsv, in UCURVE_EFD",
)


@pytest.fixture
def tree(write, tmp_path, monkeypatch):
    """Writes our database into the working folder, and gives a function that edits a file."""
    for name, text in FILES.items():
        write(name, text)
    monkeypatch.chdir(tmp_path)

    def edit(name, old, new):
        text = Path(name).read_text("utf-8")
        assert old in text
        write(name, text.replace(old, new, 1))
        return name

    return edit


def verdicts():
    with (DATABASE / "verdicts.tsv").open(encoding="utf-8", newline="") as file:
        return {row["path"]: row for row in csv.DictReader(file, delimiter="\t")}
