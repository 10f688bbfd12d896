"""The commands that test a description against the real core."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from click import argument, command, option

from .. import api
from ..diagnostics import plural, printable
from . import options
from .options import examples
from .status import exit_with_verdict

_MOST_SHOWN = 10


@command(
    epilog=examples("stimulus -t engine25519 -o tests", "stimulus -t microecc16 -c p256 -o tests")
)
@options.target
@options.curve
@option("-o", "--output", type=Path, required=True, metavar="DIR", help="Where to.")
@option(
    "--count", default=20, show_default=True, metavar="N", help="Random cases for each instruction."
)
@option("--seed", default=0, show_default=True, metavar="N", help="Of the random cases.")
@options.overrides
def stimulus(target: str, output: Path, **as_in_api: Any) -> None:
    """Write test programs for the core that you have described."""
    tests = api.stimulus(target, output, **as_in_api)
    print(printable(f"{plural(len(tests), 'test')} -> {output}"))


@command(epilog=examples("compare tests", "compare tests/test_007 -t examples/cores/squarer.toml"))
@argument("folder", type=Path, metavar="DIR")
@options.optional_target
@options.overrides
@options.as_json
def compare(folder: Path, target: str | None, overrides: dict[str, str], as_json: bool) -> None:
    """Compare your core's traces of them with the simulator.

    It names the first instruction that differs in each test.
    """
    results = api.compare(folder, target, overrides=overrides)
    different = [result for result in results if result.difference]
    if as_json:
        for result in results:
            print(json.dumps(asdict(result)))
    else:
        for each in different[:_MOST_SHOWN]:
            place = f"{each.test}, address {each.address}, {each.instruction}"
            print(printable(f"{place}: {each.difference}"))
        tests, values = plural(len(results), "test"), sum(result.values for result in results)
        if different:
            print(f"the core differs from its description in {len(different):,} of {tests}")
        else:
            print(f"the core agrees with its description on {plural(values, 'value')} in {tests}")
    exit_with_verdict(not different)
