import subprocess

import pytest
from ucurve import api


@pytest.fixture
def run(tool, tmp_path):
    """What an outside program prints, run in the scratch folder."""

    def run(name, *arguments):
        command = [tool(name), *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout + done.stderr

    return run


@pytest.fixture
def written(write, tmp_path):
    """The path of a file that holds these words in a format."""

    def written(words, width, kind, name="out"):
        source = write("words.txt", "".join(f"{word:x}\n" for word in words))
        api.convert(source, tmp_path / name, from_format="memh", to_format=kind, width=width)
        return tmp_path / name

    return written


@pytest.fixture
def read(tmp_path):
    """The words that `convert` finds in a file, and its report."""

    def read(path, kind=None, width=None):
        done = api.convert(path, tmp_path / "read.mem", from_format=kind, width=width)
        return [int(line, 16) for line in (tmp_path / "read.mem").read_text().split()], done

    return read
