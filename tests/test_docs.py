"""The manual's commands and examples run, and its tables come from the targets."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, sampled
from ucurve.isa import load_target
from ucurve.isa.kummer import instructions as kummer
from ucurve.isa.picoblaze import commands

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def pages_with(text, slow=()):
    found = [page for page in PAGES if text in page.read_text("utf-8")]
    pages = sampled(found, [page for page in found if page.stem not in slow])
    return pytest.mark.parametrize("page", pages, ids=[page.name for page in found])


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pages_with(
    "```console",
    slow=(
        *("README", "tutorial", "coprocessor", "scheduling", "routines", "formulas", "engine25519"),
        *("debugging", "verifying", "faults", "leakage", "guide", "exploring", "caliptra"),
    ),
)
def test_commands_print_what_the_page_shows(page, clone, golden, tool):
    """A block that begins with a file's name in a comment is that file from then on."""
    if "$ ucurve cosim" in page.read_text("utf-8"):
        tool("iverilog")

    def replay(match):
        if match["file"]:
            Path(match["file"]).write_text(match["content"], "utf-8")
            return match[0]
        command = [sys.executable, "-m", "ucurve.cli", *shlex.split(match["arguments"])]
        typed = "".join(re.findall(r"^\(ucurve\) (.*\n)", match["output"], re.M))
        done = subprocess.run(command, input=typed, capture_output=True, text=True, check=False)
        assert "internal error" not in done.stderr, done.stderr
        shown = "...\n" if match["output"].startswith("...") else done.stdout.replace("\\", "/")
        progress = r"^(.*, \d+% done|searching, .*|checking, .*)\n"  # the first on a slow computer
        remarks = re.sub(progress, "", done.stderr, flags=re.M)
        return f"$ ucurve {match['arguments']}\n{shown}{remarks}"

    transcript = r"\$ ucurve (?P<arguments>.*)\n(?P<output>(?:[^$`\n].*\n)*)"
    named_block = r"(?<=\n)(?P<content>(?:#|;|//) (?P<file>[\w-]+\.\w+)\n(?s:.*?))```"
    golden(page, re.sub(f"{transcript}|{named_block}", replay, page.read_text("utf-8")))


@pytest.mark.long
def test_the_tutorial_ends_in_a_bitstream(clone, golden, tool):
    page = ROOT / "docs" / "tutorial.md"
    for name in ("yosys", "nextpnr-ice40", "icebram"):
        tool(name)
    test_commands_print_what_the_page_shows(page, clone, golden, tool)
    (arguments,) = re.findall(r"^python (.*)", page.read_text("utf-8"), re.M)
    subprocess.run([sys.executable, *shlex.split(arguments)], check=True)
    assert Path("build/bitstream/dbl.bin").stat().st_size > 100_000


@pages_with("```python")
def test_python_examples_run(page, clone):
    for example in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S):
        assert subprocess.run([sys.executable, "-c", example], check=False).returncode == 0


def sequential_rows(target, known=()):
    """The table of a sequential core's instructions, without those that are `known` already."""
    classes = ["class"] if target.classes else []
    yield "| " + " | ".join(["instruction", *classes, "opcode", "cycles", "does"]) + " |"
    yield "|---" * (4 + len(classes)) + "|"
    for name, opcode in target.instruction_set.items():
        if name in known:
            continue
        definition, written = target.instructions[name], f"{name} {opcode.usage}".strip()
        cycles = definition.cycles
        cycles = f"`{cycles}`" if isinstance(cycles, str) else cycles or ""
        kind = [target.classes[definition.class_]] if classes else []
        cells = [f"`{written}`", *kind, target.number_of(name), cycles, f"`{definition.does}`"]
        yield "| " + " | ".join(map(str, cells)) + " |"


def kummer_rows(target):
    yield from ["| instruction | opcode | does |", "|---|---|---|"]
    for opcode in kummer.KummerOpcode:
        spellings = []
        for unit in target.units_of(opcode):
            form = kummer.KummerForm(opcode, unit)
            modes = "".join(f" [, {mode}]" for mode in target.mode_choices(opcode, unit))
            spellings.append(f"`{' '.join(form.formatted(*form.roles).split())}{modes}`")
        number = getattr(target.opcodes, opcode.name)
        yield f"| {'<br>'.join(spellings)} | {number} | {opcode.value} |"


def coprocessor_rows(target):
    yield from ["| command | opcode | cycles | does |", "|---|---|---|---|"]
    for opcode in commands.CommandOpcode:
        cycles = "⌈m / digit⌉" if opcode is commands.CommandOpcode.MUL else target.latency(opcode)
        number = getattr(target.opcodes, opcode.name)
        yield f"| {opcode.name} | {number} | {cycles} | {opcode.value} |"


@pages_with("<!-- instructions")
def test_instruction_tables(page, golden):
    makers = {"sequential": sequential_rows, "kummer": kummer_rows, "coprocessor": coprocessor_rows}

    def table(match):
        target = load_target(match["target"])
        if match["base"]:
            rows = sequential_rows(target, load_target(match["base"]).instruction_set)
        else:
            rows = makers[target.ENGINE](target)
        return "\n".join([match["marker"], *rows, "<!-- end -->"])

    marker = r"(?P<marker><!-- instructions: (?P<target>\S+)(?: beyond (?P<base>\S+))? -->)"
    golden(page, re.sub(f"{marker}.*?<!-- end -->", table, page.read_text("utf-8"), flags=re.S))


def anchors(page):
    """The names that GitHub gives a page's headings."""
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages_with("](")
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        destination = page.parent / path if path else page
        assert destination.exists(), path
        if anchor:
            assert anchor in anchors(destination), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    for page in (ROOT / "docs").rglob("*.md"):
        assert f"({page.relative_to(ROOT).as_posix()})" in readme
