"""The folder that `rtl` writes: a core, its memories, and a test bench with jobs to check."""

import re
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from random import Random

from ..analysis.samples import ordinary_job
from ..build_folder.contents import RomContents
from ..build_folder.memory_files import memory_files
from ..build_folder.names import PATTERN, is_inside, prefix_of
from ..build_folder.transactions import CHECKSUMS, FolderUpdate, Ledger, read_whole, write_folder
from ..diagnostics import UserError, limits
from ..files import read_bytes, read_source
from ..files.outputs import digest, is_same_file
from ..hardware.design import BENCH, FILE_LIST, Design, design_of
from ..hardware.host import JOBS, Host, line, results_of
from ..isa import Image
from ..simulator import core_for

_SEED = 0x0EC
_OPEN_RUN = 5_000_000
"""The cycle limit for a sample job, if the entry's cycle count is not a known constant."""


def write_rtl(contents: RomContents, folder: Path, bus: str | None) -> list[str]:
    """Write the core, its memories and its test bench to a folder. Returns notices."""
    image, provenance = contents.image, contents.provenance
    prefix = prefix_of(provenance.name)
    notices: list[str] = []
    files = design_of(image, prefix, bus).files | memory_files(image, (), provenance.name)
    files[prefix + JOBS] = "".join(_sample_jobs(image, contents.order, notices)).encode()
    ledger = Ledger(CHECKSUMS, _read_checksums, _checksums)
    is_in_place = provenance.folder is not None and is_same_file(folder, provenance.folder)
    update = FolderUpdate(files, ledger, originals=provenance.files_read if is_in_place else ())
    return notices + write_folder(folder, lambda: update)


def verilog(image: Image, name: str | None, written_to: str | PathLike[str] | None) -> Design:
    """The Verilog core for an image: a new one, or the one in `written_to`, edited or not."""
    if written_to is None:
        return design_of(image, prefix_of(name))
    folder = Path(written_to)
    return read_whole(folder, lambda: _design_in(folder, name))


def _design_in(folder: Path, name: str | None) -> Design:
    prefix = _prefix_in(folder, prefix_of(name))
    paths = [path for pattern in ("*.v", "*.vh", "*.sv") for path in folder.rglob(pattern)]
    files = [prefix + FILE_LIST, *(path.relative_to(folder).as_posix() for path in paths)]
    return Design({file: read_bytes(folder / file, limits.DATA_BYTES) for file in files}, prefix)


def _prefix_in(folder: Path, own: str) -> str:
    """The prefix of the core to use: the build's own, or else that of the folder's only core.

    Any core for the target will do, since a core runs any build for it.
    """
    names = (path.name.removesuffix(f"_{BENCH}") for path in folder.glob(f"*_{BENCH}"))
    prefixes = ["", *(prefix_of(name) for name in names if re.match(PATTERN, name))]
    cores = [
        prefix
        for prefix in prefixes
        if (folder / (prefix + FILE_LIST)).is_file() and (folder / (prefix + BENCH)).is_file()
    ]
    if own not in cores and len(cores) != 1:
        message = f"{folder} has no core for this build: it lacks {own}{FILE_LIST} or {own}{BENCH}"
        raise UserError(message, hint="write one there with `ucurve rtl`")
    return own if own in cores else cores[0]


def _sample_jobs(image: Image, order: int, notices: list[str]) -> Iterator[str]:
    """The lines of the test bench's script: a seeded job for each entry, and its results.

    The script ends before the first job that fails in the simulator, and a notice says so.
    """
    core, host, random = core_for(image), Host(image), Random(_SEED)
    for entry in image.entries:
        inputs = ordinary_job(image, entry, order, random)
        result = core.run(entry, inputs, core.constant_cycles(entry) or _OPEN_RUN)
        if result.status == "error":
            notices.append(f"warning: the test bench leaves out `{entry.name}`: {result.error}")
            return
        yield from host.job(entry, inputs, 2 * result.cycles)
        # The bench is to expect this cycle count (C), and these values in the results (E).
        yield line("C", 0, result.cycles)
        for location in results_of(entry).values():
            if (value := core.peek(location)) is not None:
                yield from host.transfers("E", location, value)


def _checksums(digests: Mapping[str, str]) -> bytes:
    return "".join(f"{checksum}  {name}\n" for name, checksum in digests.items()).encode()


def _read_checksums(folder: Path) -> dict[str, str]:
    if not (path := folder / CHECKSUMS).is_file():
        return {}
    rows = re.findall(r"^([0-9a-f]{64}|edited)  (.+)$", read_source(path).text, re.M)
    known = {name: checksum for checksum, name in rows if is_inside(name)}
    if not known:
        return {}
    # The checksum file cannot list itself. Its digest is taken from the text that ucurve would
    # write for these rows, so that any line the user has added counts as an edit.
    return known | {CHECKSUMS: digest(_checksums(known))}
