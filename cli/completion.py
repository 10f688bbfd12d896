"""Completes arguments in a shell, by the placeholders that the help shows for them."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from click import Choice, Command, Context, Parameter, argument, command, pass_context
from click.shell_completion import CompletionItem, get_completion_class

from .. import api, programs
from ..diagnostics import UserError
from ..workflows.modes import MODES
from .options import examples

_FILES = ("FILE", "PATH", "IN", "OUT")


@command(epilog=examples("completion bash > ~/.ucurve-completion.bash", "completion fish | source"))
@argument("shell", type=Choice(("bash", "zsh", "fish"), case_sensitive=False))
@pass_context
def completion(context: Context, shell: str) -> None:
    """Print the script that completes these commands in a shell.

    Save it, and `source` that file when the shell starts.
    """
    script = get_completion_class(shell)
    assert script
    print(script(context.find_root().command, {}, "ucurve", "_UCURVE_COMPLETE").source())


def teach_to_complete(command: Command) -> Command:
    """Give each of a command's parameters a completion. click completes a `Choice` itself."""
    for parameter in command.params:
        if not isinstance(parameter.type, Choice):
            parameter.shell_complete = partial(_complete, parameter)
    return command


def _complete(parameter: Parameter, ctx: Context, incomplete: str) -> list[CompletionItem]:
    placeholder = (parameter.metavar or parameter.human_readable_name).strip("[].")
    kind = placeholder.partition("[")[0]
    if kind == "DIR" or (kind in _FILES and ctx.info_name != "prove"):
        return [CompletionItem(incomplete, "dir" if kind == "DIR" else "file")]
    try:
        names = placeholder.split("|") if "|" in placeholder else _names(kind, parameter, ctx)
    except UserError:
        return []
    found = [CompletionItem(name) for name in names if name.startswith(incomplete)]
    if not found and kind in ("SOURCE", "PATH", "TARGET", "CURVE"):
        return [CompletionItem(incomplete, "file")]
    return found


def _names(kind: str, parameter: Parameter, context: Context) -> Iterable[str]:
    """The names that suit a kind of placeholder, with any suitable files of the current folder."""
    kinds: dict[str, Callable[[], Iterable[str]]] = {
        "SOURCE": lambda: [*api.available("programs"), *_here("*.uc")],
        "PATH": lambda: [*programs.library_modules(), *_here("*.uc")],
        "TARGET": lambda: [*api.available("targets"), *_here("*.toml")],
        "CURVE": lambda: [*api.available("curves"), *_here("*.uc")],
        "FORMAT": lambda: api.available("formats"),
        "MODE": lambda: MODES,
        "MODEL": lambda: _models(context.info_name),
        "ENTRY": lambda: _entries(context),
    }
    if context.info_name == "show":
        return [*api.available("targets"), *programs.library_modules(), *api.available("curves")]
    if parameter.name == "entry" and context.info_name != "eval":  # which takes no build folder
        kind = "ENTRY"
    return kinds[kind]() if kind in kinds else []


def _here(pattern: str) -> list[str]:
    return sorted(map(str, Path().glob(pattern)))


def _entries(context: Context) -> list[str]:
    from ..build_folder.loading import read_manifest

    # While an option lacks its value, click has not given the arguments their names.
    folder = context.params.get("folder") or next(iter(context.args), ".")
    manifest, _ = read_manifest(Path(folder))
    return [entry.name for entry in manifest.entries]


def _models(command: str | None) -> Iterable[str]:
    from ..analysis.faults.models import MODELS as OF_FAULTS
    from ..analysis.leakage.models import MODELS as OF_LEAKAGE

    return OF_FAULTS if command == "faults" else OF_LEAKAGE
