"""The debugger's commands."""

import signal
import sys
from cmd import Cmd
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from inspect import cleandoc

from ..analysis.debugging.debugger import Debugger, Motion
from ..analysis.debugging.stops import Watch, breakpoint_at, count_in, line_in
from ..api import JobResult
from ..diagnostics import UserError, did_you_mean, printable
from ..isa import Origin
from ..simulator import Result
from .inspecting import FORMATS, Inspector
from .job_printing import JobPrinter
from .status import FAILED, REFUSED

_SHORT = {
    "b": "break",
    "bt": "where",
    "c": "continue",
    "d": "delete",
    "exit": "quit",
    "h": "help",
    "i": "info",
    "l": "list",
    "n": "next",
    "p": "print",
    "q": "quit",
    "r": "restart",
    "s": "step",
    "si": "stepi",
}
_REPEATED = ("step", "stepi", "next", "continue")
"""The commands that an empty line repeats."""
_TOPICS = ("breakpoints", "names", "places")


class _Restart(Exception):
    """Unwinds the run in which the user has said `restart`."""


class _Quit(Exception):
    """Unwinds the run in which the user has said `quit`."""


class Prompt(Cmd):
    """Reads commands whenever the debugger pauses.

    A `do_` method is a command, and its docstring is its line in `help`. It returns True to let the
    run go on.
    """

    def __init__(self, debugger: Debugger, judge: Callable[[Result], JobResult]) -> None:
        super().__init__()
        self._is_typed = sys.stdin.isatty()
        self.prompt = "(ucurve) " if self._is_typed else ""
        self._debugger = debugger
        self._inspector = Inspector(debugger)
        self._judge = judge
        self._commands = [
            name.removeprefix("do_") for name in vars(Prompt) if name.startswith("do_")
        ]
        self._has_ended = False
        self._status = 0
        self._again = ""

    def session(self) -> int:
        """Debug until the user quits, and return the exit status.

        The status is 2 if a piped command was wrong, or else 1 if a run failed, or else 0.
        """
        with suppress(_Quit):
            while True:
                with suppress(_Restart):
                    self._run()
        return self._status

    def _run(self) -> None:
        self._has_ended = False
        with _on_ctrl_c(self._interrupt):
            result = self._debugger.run(self._pause)
        self._inspector.print_hits(self._debugger.changed_watches())
        self._has_ended = True
        if not JobPrinter().print_all([self._judge(result)], sums_up=False):
            self._status = max(self._status, FAILED)
        self._converse()

    def _interrupt(self, *_: object) -> None:
        self._debugger.is_interrupted = True

    def _pause(self, hits: list[int]) -> None:
        if self._debugger.is_interrupted:
            print("interrupted")
        self._inspector.print_hits(hits)
        self._inspector.print_position()
        with _on_ctrl_c(signal.default_int_handler):
            self._converse()

    def _converse(self) -> None:
        """Read commands until one lets the run go on. At a keyboard, Ctrl-C drops the line."""
        while True:
            try:
                return self.cmdloop()
            except KeyboardInterrupt:
                if not self._is_typed:
                    raise
                print()

    def onecmd(self, line: str) -> bool:
        """Carry out one line, and return whether the run goes on."""
        if line == "EOF":
            if self._is_typed:
                print()
            raise _Quit
        line = line.replace("\ufeff", "").partition("#")[0].strip() or self._again
        if not line:
            return False
        if not self._is_typed:
            print(f"(ucurve) {printable(line)}")
        spaced = line.replace("/", " /", 1) if line.startswith(("p/", "print/")) else line
        word, *rest = spaced.split(None, 1)
        try:
            name = self._command(word)
            self._again = line if self._is_typed and name in _REPEATED else ""
            return bool(getattr(self, f"do_{name}")("".join(rest)))
        except UserError as error:
            mistake = error.diagnostics[0]
            text = "; ".join(filter(None, (mistake.message, mistake.hint)))
            print(f"error: {printable(text)}", file=sys.stderr)
            if not self._is_typed:
                self._status = REFUSED
            return False

    def _command(self, word: str) -> str:
        """The command that a word names: in full, by its short form, or by a unique start."""
        name = _SHORT.get(word.lower(), word.lower())
        if name in self._commands:
            return name
        found = [command for command in self._commands if command.startswith(name)]
        if len(found) != 1:
            hint = did_you_mean(word, self._commands, "`help` lists them")
            raise UserError(f"there is no command `{word[:40]}`", hint=hint)
        return found[0]

    def _go(self, motion: Motion, times: str) -> bool:
        if self._has_ended:
            raise UserError("the run has ended", hint="`restart` begins it again")
        self._debugger.go(motion, count_in(times, "a count") if times else 1)
        return True

    def do_step(self, times: str) -> bool:
        """step [N]
        Run to the next source line, N times."""
        return self._go("step", times)

    def do_stepi(self, times: str) -> bool:
        """stepi [N]
        Run N instructions."""
        return self._go("stepi", times)

    def do_next(self, times: str) -> bool:
        """next [N]
        As step, but run through calls."""
        return self._go("next", times)

    def do_finish(self, rest: str) -> bool:
        """finish
        Run until this subroutine has returned."""
        position = self._debugger.position
        if not self._has_ended and position and not position.step.calls:
            hint = "an inlined formula has no call; break on the line after it"
            raise UserError(
                "no call has led here", hint=hint if self._debugger.code.is_compiled else None
            )
        return self._go("finish", rest)

    def do_continue(self, times: str) -> bool:
        """continue [N]
        Run to the N-th stop from here, or to the end."""
        return self._go("continue", times)

    def do_break(self, text: str) -> None:
        """break WHERE [hit N]
        Stop at a LABEL, FORMULA, FILE:LINE, LINE, *ADDRESS or `cycle N`; from the N-th hit on."""
        where, first_hit = _with_first_hit(text, "break 12, or break LABEL")
        stop, remark = breakpoint_at(where, self._debugger.code, self._inspector.file)
        stop.first_hit = first_hit
        text = f"breakpoint {self._debugger.add(stop)} at {stop.title}"
        print(f"{text} ({remark})" if remark else text)

    def do_watch(self, text: str) -> None:
        """watch WHAT [hit N]
        Stop when the value of a name or a place has changed."""
        what, first_hit = _with_first_hit(text, "watch NAME")
        debugger = self._debugger
        subjects = debugger.lookup.find(what, debugger.scope)
        watch = Watch(
            what, first_hit, subjects=subjects, state=lambda its: debugger.lookup.state(its)
        )
        print(f"watch {debugger.add(watch)} on {printable(what)}")

    def do_delete(self, text: str) -> None:
        """delete [N]...
        Remove these breakpoints and watches, or all."""
        stops = self._debugger.stops
        numbers = [count_in(word, "a breakpoint's number") for word in text.split()] or [*stops]
        if unknown := set(numbers) - set(stops):
            message = f"there is no breakpoint {unknown.pop()}"
            raise UserError(message, hint="`info breakpoints` lists them")
        for number in set(numbers):
            del stops[number]

    def do_print(self, text: str) -> None:
        """print[/d|/raw] WHAT...
        Show a name, a point, FORMULA.NAME or a place; in decimal, or as it is stored."""
        words = text.replace(",", " ").split()
        style = words.pop(0).lower() if text.startswith("/") else ""
        if style not in FORMATS:
            raise UserError(f"there is no format `{style[:20]}`", hint="choose from /d, /raw")
        if not words:
            raise UserError("print what?", hint="`info names` and `info places` list what there is")
        debugger = self._debugger
        for word in words:
            subjects = debugger.lookup.find(word, debugger.scope)
            self._inspector.print_values(subjects, style, is_one=bool(subjects.keys))

    def do_list(self, text: str) -> None:
        """list [FILE:LINE | LINE | FORMULA]
        Show the source around this line, or that one."""
        code, position = self._debugger.code, self._debugger.position
        origin: Origin | None = position and position.origin
        if text in code.routines:
            origin = code.routines[text].start
        elif text and not (origin := line_in(text, code, self._inspector.file)):
            hint = did_you_mean(text, code.routines, "give FILE:LINE, or LINE")
            raise UserError(f"`{text[:60]}` is not a line", hint=hint)
        self._inspector.print_source(origin)

    def do_where(self, _: str) -> None:
        """where
        Show the next instruction, and the calls that led to it."""
        if self._has_ended and not self._debugger.has_failed:
            raise UserError("the run has ended", hint="`restart` begins it again")
        self._inspector.print_position()
        self._inspector.print_calls()

    def do_info(self, topic: str) -> None:
        """info breakpoints|names|places
        List the stops, the names at hand, or every place that has a value."""
        topic = {"locals": "names", "registers": "places"}.get(topic.lower(), topic.lower())
        debugger, found = self._debugger, [each for each in _TOPICS if each.startswith(topic)]
        if len(found) != 1:
            raise UserError("info on what?", hint=f"choose from {', '.join(_TOPICS)}")
        if found == ["breakpoints"]:
            self._inspector.print_stops()
        elif found == ["names"]:
            self._inspector.print_values(debugger.lookup.in_scope(debugger.scope))
        else:
            self._inspector.print_values(debugger.lookup.in_use())

    def do_restart(self, _: str) -> None:
        """restart
        Begin the job again on a new core. Breakpoints stay, and count from 0."""
        raise _Restart

    def do_help(self, arg: str) -> None:
        """help [COMMAND]
        List the commands."""
        names = [self._command(arg)] if arg else self._commands
        for name in names:
            usage, meaning = cleandoc(getattr(self, f"do_{name}").__doc__ or "\n.").split("\n")
            print(f"{usage:<34} {meaning}")

    def do_quit(self, _: str) -> None:
        """quit
        Leave."""
        raise _Quit


def _with_first_hit(text: str, example: str) -> tuple[str, int]:
    """Split `WHERE [hit N]` into the place and N, which is 1 by default."""
    if not text:
        raise UserError("say where to stop", hint=f"as in {example}")
    words = text.split()
    if len(words) > 2 and words[-2] == "hit":
        return " ".join(words[:-2]), count_in(words[-1], "a hit's number")
    return text, 1


@contextmanager
def _on_ctrl_c(handler: Callable[..., object]) -> Iterator[None]:
    before = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
