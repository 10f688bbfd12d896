"""The examples in `--help`, and completion in a real shell."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ROOT
from ucurve import api
from ucurve.cli.commands import app

INSTALLED = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def examples_of(name):
    text = CliRunner().invoke(app, [name, "--help"]).output.replace("\\\n", "")
    return re.findall(r"^ +(?:.*\| )?ucurve (.*)", text.partition("Examples:")[2], re.M)


@pytest.mark.parametrize("name", app.commands)
def test_a_command_has_examples_that_it_can_parse(name):
    examples = examples_of(name)
    assert examples
    for example in examples:
        command, *arguments = shlex.split(re.split(r" [<>|] ", example)[0])
        assert command == name
        app.commands[name].make_context(name, arguments)
        assert all((ROOT / each).exists() for each in arguments if each.startswith("examples/"))


def test_no_summary_is_cut_short():
    # Click leaves a margin of 2 on a terminal of 80 columns, but not in its test runner.
    output = CliRunner().invoke(app, ["--help"], terminal_width=78).output
    assert "..." not in output.partition("Commands:")[2]


@pytest.mark.long
def test_the_examples_run(tmp_path, tool):
    tool("verilator")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for name in app.commands:
        for example in examples_of(name):
            line = f"ucurve {example.removesuffix(' | source')}"
            done = subprocess.run(
                line, shell=True, cwd=tmp_path, env=INSTALLED, input=b"", capture_output=True
            )
            # `compare` is there to refuse tests that no bench has run.
            assert done.returncode == {"faults": 1, "compare": 2}.get(name, 0), (line, done.stderr)


@pytest.fixture
def completed(tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    write("kept.uc", "")
    api.asm(write("a.asm", ".entry one\nEND\n.entry two\nEND\n"), "microecc16").save("rom")

    def completed(line):
        shell = {"COMP_WORDS": f"ucurve {line}", "COMP_CWORD": str(line.count(" ") + 1)}
        environment = {"_UCURVE_COMPLETE": "bash_complete", **shell}
        output = CliRunner().invoke(app, env=environment, prog_name="ucurve").output
        return output.replace("plain,", "").split()

    return completed


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("ver", ["verify"]),
        ("build --any", ["--any-curve"]),
        ("build ke", ["kept.uc"]),
        ("build hamb", ["hamburg_ladder"]),
        ("build sub/", ["file,sub/"]),
        ("build x -t microecc", ["microecc16", "microecc32"]),
        ("build x --name a/b --origin z -p q -c p2", ["p224", "p256"]),
        ("build x -O ", ["0", "1", "2", "s"]),
        ("asm a.asm -f co", ["coe"]),
        ("asm ", ["file,"]),
        ("run ", ["dir,"]),
        ("run rom --entry ", ["one", "two"]),
        ("run nowhere --entry ", []),
        ("run rom --mode s", ["split"]),
        ("leakage rom --model data-w", ["data-weight"]),
        ("list t", ["targets"]),
        ("show x25519_", ["x25519_verified"]),
        ("completion f", ["fish"]),
    ],
)
def test_completion(completed, line, expected):
    assert completed(line) == expected


def test_bash_completes_with_the_script(tool):
    script = """
        source <(ucurve completion bash)
        COMP_WORDS=(ucurve build x -t kcp) COMP_CWORD=4
        $(complete -p ucurve | grep -o '_ucurve\\w*') ucurve
        echo "${COMPREPLY[@]}"
    """
    done = subprocess.run([tool("bash"), "-c", script], env=INSTALLED, capture_output=True)
    assert done.stdout == b"kcpsm3 kcpsm6\n", done.stderr
