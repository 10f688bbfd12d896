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
from ..build_folder.transactions import CHECKSUMS, Delivery, Ledger, read_whole, write_folder
from ..diagnostics import UserError, limits
from ..files import read_bytes, read_source
from ..files.outputs import digest, is_same_file
from ..hardware.design import BENCH, FILE_LIST, Design, design_of
from ..hardware.host import JOBS, Host, line, results_of
from ..isa import Image
from ..simulator import core_for

_SEED = 0x0EC
_OPEN_RUN = 5_000_000
"""The limit for a sample job whose cycles are not known."""


def write_rtl(contents: RomContents, folder: Path, bus: str | None) -> list[str]:
    """Returns notices."""
    image, name, notices = contents.image, contents.made.name, list[str]()
    files = design_of(image, prefix_of(name), bus).files | memory_files(image, (), name)
    files[prefix_of(name) + JOBS] = "".join(_sample_jobs(image, contents.order, notices)).encode()
    ledger = Ledger(CHECKSUMS, _read_checksums, _checksums)
    is_in_place = contents.made.folder is not None and is_same_file(folder, contents.made.folder)
    delivery = Delivery(files, ledger, originals=contents.made.read if is_in_place else ())
    return notices + write_folder(folder, lambda: delivery)


def verilog(image: Image, name: str | None, written_to: str | PathLike[str] | None) -> Design:
    """The core for an image; or what is in a folder that it was written to, edited or not."""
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
    """The build's own core, or else the only one: a core runs any build for its target."""
    names = (path.name.removesuffix(f"_{BENCH}") for path in folder.glob(f"*_{BENCH}"))
    prefixes = ["", *(prefix_of(name) for name in names if re.match(PATTERN, name))]
    cores = [p for p in prefixes if all((folder / (p + f)).is_file() for f in (FILE_LIST, BENCH))]
    if own not in cores and len(cores) != 1:
        message = f"{folder} has no core for this build: it lacks {own}{FILE_LIST} or {own}{BENCH}"
        raise UserError(message, hint="write one there with `ucurve rtl`")
    return own if own in cores else cores[0]


def _sample_jobs(image: Image, order: int, notices: list[str]) -> Iterator[str]:
    """A seeded job for each entry, and what the simulator makes of it."""
    core, host, random = core_for(image), Host(image), Random(_SEED)
    for entry in image.entries:
        inputs = ordinary_job(image, entry, order, random)
        result = core.run(entry, inputs, core.constant_cycles(entry) or _OPEN_RUN)
        if result.status == "error":
            notices.append(f"warning: the test bench leaves out `{entry.name}`: {result.error}")
            return
        yield from host.job(entry, inputs, 2 * result.cycles)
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
    # The list as ucurve would spell it, so that a remark in it counts as an edit.
    return known | {CHECKSUMS: digest(_checksums(known))}
