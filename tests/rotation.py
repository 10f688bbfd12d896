"""What changes with the commit: the share of the slow tests that CI runs, and a seed.

All slow tests together take over an hour. So they are dealt into shares, and a commit's hash, its
turn, picks one share of each kind. The turn also seeds the random programs. `--turn` repeats a run.
"""

import subprocess
from collections import Counter

import pytest

THOROUGH_SHARES = 4
LONG_SHARES = 25


def pytest_addoption(parser):
    parser.addoption("--turn", default="", help="a commit's hash; by default the current one")
    parser.addoption("--share", action="store_true", help="run the turn's share of the slow tests")


def pytest_configure(config):
    config.option.turn = config.option.turn or current_commit(config.rootpath)


def current_commit(folder):
    if not (folder / ".git").exists():
        return "0"
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=folder, text=True).strip()


def turn_of(config):
    """The turn as a number. A hash gives the same in its short form."""
    return int(config.option.turn[:7], 16)


@pytest.fixture
def turn(request):
    return turn_of(request.config)


def pytest_report_header(config):
    turn = turn_of(config)
    lines = [f"turn: {turn:07x}"]
    if config.option.share:
        lines.append(f"thorough tests: share {turn % THOROUGH_SHARES + 1} of {THOROUGH_SHARES}")
        lines.append(f"long tests: share {turn % LONG_SHARES + 1} of {LONG_SHARES}")
    return lines


def function_of(test_id):
    return test_id.partition("[")[0]


def share_of(items, turn):
    """The slow tests that a turn runs. The long ones come first, so that no core ends up alone."""
    long = [item for item in items if item.get_closest_marker("long")]
    thorough = [item for item in items if item.get_closest_marker("thorough") and item not in long]
    # Long cases are dealt like cards, so that each share has some of every large table.
    long = [item for item in long if not item.get_closest_marker("unshared")]
    chosen = long[turn % LONG_SHARES :: LONG_SHARES]
    # Thorough tests are dealt with all their cases, since those often share a build.
    functions = list(dict.fromkeys(function_of(item.nodeid) for item in thorough))
    dealt = set(functions[turn % THOROUGH_SHARES :: THOROUGH_SHARES])
    return chosen + [item for item in thorough if function_of(item.nodeid) in dealt]


def pytest_collection_modifyitems(config, items):
    if config.option.share:
        chosen = share_of(items, turn_of(config))
        config.hook.pytest_deselected(items=list(set(items) - set(chosen)))
        items[:] = chosen


def pytest_terminal_summary(terminalreporter, config):
    if config.option.share:
        passed = terminalreporter.stats.get("passed", [])
        counts = Counter(function_of(each.nodeid) for each in passed if "long" in each.keywords)
        terminalreporter.section("long tests that passed in this share")
        for function, count in sorted(counts.items()):
            terminalreporter.line(f"{count:3} of {function}")
