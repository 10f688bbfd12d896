"""The commands that show what is built in."""

from click import argument, command, option

from .. import api
from . import options
from .options import examples
from .printing import print_list

_LISTS = ("targets", "programs", "curves", "formats")


@command("list", epilog=examples("list", "list targets --json"))
@argument("kind", required=False, metavar=f"[{'|'.join(_LISTS)}]")
@options.as_json
def list_builtin(kind: str | None, as_json: bool) -> None:
    """List what is built in: one kind, or all four."""
    kinds = [kind] if kind else _LISTS
    for each in kinds:
        print_list(each, api.available(each), as_json)


@command(epilog=examples("show microecc16 > mine.toml", "show x25519", "show jacobian"))
@argument("name")
@option("--whole", is_flag=True, help="Print a built-in target with all that it inherits.")
@options.overrides
def show(name: str, whole: bool, overrides: dict[str, str]) -> None:
    """Print the source of something built in, to copy and edit.

    NAME is a target, program, curve, shape or formula. A target file is printed with all that it
    inherits.
    """
    print(api.show(name, whole=whole, overrides=overrides), end="")
