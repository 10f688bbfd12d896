"""The file that `--vcd` names, for `run` and `cosim`."""

from collections.abc import Sequence
from pathlib import Path

from ..build_folder.contents import RomContents
from ..files.outputs import OutputFile, OutputKind, require_outside
from ..isa import Entry

_WAVES = OutputKind("waveform", rb"\$scope\s+module\s+\w*ucurve_bench\s", "give --vcd another name")


def waveform_file(
    contents: RomContents, entry: Entry, path: Path, files_read: Sequence[Path]
) -> OutputFile:
    """The output for an entry's waves. Waves that show secrets stay out of the build folder."""
    secrets = [port.name for port in entry.inputs if port.secret or port.random]
    require_outside(contents.provenance.folder, path, secrets, "give --vcd a file outside it")
    return OutputFile(path, _WAVES, [*contents.provenance.files_read, *files_read])
