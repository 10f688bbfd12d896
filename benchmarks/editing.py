"""How soon the language server shows the errors of a changed text."""

import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from .harness import ROOT, table, timed
from .harness.timing import duration, rounds


@timed
def errors() -> str:
    sys.path.insert(0, str(ROOT / "tests"))
    from editor import Editor  # the tests' client, which speaks the real protocol

    library = sorted((ROOT / "programs").glob("*.uc"), key=lambda path: path.stat().st_size)
    seconds: dict[Path, float] = {}
    with TemporaryDirectory() as folder:
        editor = Editor(Path(folder))
        for path in library[-rounds(len(library)) :]:
            editor.close_all()
            editor.type(path, text := path.read_text("utf-8"))
            times: list[float] = []
            for count in range(rounds(5)):
                start = time.perf_counter()
                editor.type(path, f"{text}# {count}\n")
                times.append(time.perf_counter() - start)
            seconds[path] = median(times)
        editor.leave()
    files = {"the largest": library[-1], "the slowest": max(seconds, key=seconds.__getitem__)}
    rows = [[f"{kind}, `{path.name}`", duration(seconds[path])] for kind, path in files.items()]
    return table(["file of the library", "from a keystroke to its errors"], rows)
