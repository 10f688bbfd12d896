"""The group of all commands, in the order in which the help lists them."""

import sys
from typing import Any

from click import Context, Group, group, version_option

from .building import asm, build, disasm
from .builtin import list_builtin, show
from .completion import completion, teach_to_complete
from .conformance import compare, stimulus
from .convert import convert
from .debug import debug
from .evaluate import evaluate
from .explore import explore
from .faults import faults
from .hardware import cosim, rtl
from .importing import import_formula
from .leakage import leakage
from .lsp import lsp
from .optimise import optimise
from .options import examples
from .prove import prove
from .report import report
from .run import run
from .status import INTERRUPTED
from .verify import verify

_COMMANDS = (
    build,
    asm,
    disasm,
    evaluate,
    run,
    debug,
    report,
    explore,
    optimise,
    prove,
    import_formula,
    verify,
    faults,
    leakage,
    rtl,
    cosim,
    stimulus,
    compare,
    convert,
    list_builtin,
    show,
    completion,
    lsp,
)


class _Commands(Group):
    """A group that keeps its commands in the order given, and has its own status for Ctrl-C."""

    def list_commands(self, ctx: Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would make it status 1, which means a failed check
            print("interrupted", file=sys.stderr)
            sys.exit(INTERRUPTED)


@group(
    cls=_Commands,
    commands=list(map(teach_to_complete, _COMMANDS)),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(
        "build hamburg_ladder -t microecc16 -c p256 -o rom", "run rom k=5", "build --help"
    ),
)
@version_option(package_name="ucurve", message="ucurve %(version)s", help="Print the version.")
def app() -> None:
    """Turn elliptic-curve formulas into checked microcode for FPGA sequencers."""
