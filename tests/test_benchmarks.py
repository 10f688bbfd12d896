"""The figures in the README and the manual are those that the benchmarks give."""

import os
import subprocess
import sys
from importlib import import_module

import pytest
from click.testing import CliRunner
from efd_trees import DATABASE
from support import ROOT

PAGE = """\
It takes <!-- bench: a.few -->3<!-- end --> cycles, not <!-- bench: a.many -->9<!-- end -->.

<!-- bench: a.table -->
old
<!-- end -->
"""


@pytest.fixture
def harness(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    import_module("benchmarks.harness.runner")
    return import_module("benchmarks.harness")


@pytest.fixture
def bench(harness, monkeypatch, write, tmp_path):
    """Runs the command on a page and pieces of our own, and gives the page afterwards too."""

    def bench(*arguments, page=PAGE, kind="exact", **makers):
        makers = {"few": lambda: "3", "many": lambda: "9", "table": lambda: "old"} | makers
        pieces = [harness.pieces.Piece(f"a.{name}", kind, make) for name, make in makers.items()]
        path = write("page.md", page)
        monkeypatch.setattr(harness.runner, "all_pieces", lambda: pieces)
        monkeypatch.setattr(harness.runner, "all_pages", lambda: [path])
        monkeypatch.setattr(harness.runner, "options", harness.pieces.Options())
        monkeypatch.setattr(harness.runner, "ROOT", tmp_path)
        return CliRunner().invoke(harness.runner.main, arguments), path.read_text()

    return bench


def check(*names):
    command = [sys.executable, "-m", "benchmarks", "--check", *names]
    environment = os.environ | {"UCURVE_EFD": str(DATABASE)}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_markers_match_benchmarks_and_cheap_figures_are_current():
    check("synthesis.papers", "errata", "protected.papers_ladder_cycles")


@pytest.mark.thorough
def test_a_table_of_builds_is_current():
    check("engine25519.levels")


@pytest.mark.long
@pytest.mark.unshared
def test_every_exact_figure_is_current(harness):
    names = [piece.name for piece in harness.pieces.all_pieces() if piece.kind == "exact"]
    check(*(name for name in names if name != "proving.database" or DATABASE.is_dir()))


def test_only_the_chosen_regions_are_written(bench):
    done, page = bench("a.few", "a.table", few=lambda: r"\1", many=str, table=lambda: "x\ny")
    assert done.exit_code == 0
    assert page == PAGE.replace(">3<", r">\1<").replace("old", "x\ny")


@pytest.mark.parametrize(
    ("flag", "kind", "status"), [("--check", "exact", 1), ("--quick", "timed", 0)]
)
def test_checking_and_trying_write_nothing(bench, flag, kind, status):
    done, page = bench(flag, kind=kind, few=lambda: "4")
    assert (done.exit_code, page) == (status, PAGE)
    assert ("`a.few` is out of date in page.md" in done.stderr) == bool(status)


def test_a_missing_tool_keeps_the_old_figures_and_the_rest_go_on(bench, harness):
    done, page = bench(few=lambda: harness.timing.tool("no-such", install="x"), many=lambda: "8")
    assert (done.exit_code, page) == (1, PAGE.replace(">9<", ">8<"))
    assert "`a.few` keeps its old figures: `no-such` is not on the PATH" in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("a.few", "a.other", "page.md:1: no benchmark gives `a.other`"),
        ("<!-- bench: a.few -->3<!-- end -->", "3", "no page shows `a.few`"),
        ("3<!-- end -->", "3", "page.md:1: `a.few` has no <!-- end -->"),
        ("It takes ", "- ", "`a.few` begins a line of text"),
    ],
)
def test_a_wrong_marker_is_named(bench, old, new, message):
    done, page = bench(page=PAGE.replace(old, new))
    assert (done.exit_code, page) == (1, PAGE.replace(old, new))
    assert message in done.stderr


def test_an_unknown_name_is_the_users_mistake(bench):
    done, _ = bench("a.tabel")
    assert done.exit_code == 2
    assert "a.table" in done.stderr
