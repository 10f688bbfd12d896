"""Schedule files: the library's, and the one that a user commits.

The search for a Kummer schedule is long, so a build takes a stored schedule where one fits its
operations and its machine. The compiler checks a stored schedule before it is used.

A `ScheduleKey` identifies a schedule by digests: of the machine's timing, of the dataflow graph of
the operations, and of the source. A stored schedule for the same machine matches by its graph. In
the user's file it may also match by its source alone, when this compiler derives another graph from
that source.
"""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..compiler import Schedule, ScheduleKey, Wanted
from ..diagnostics import Diagnostic, Source, Span, UserError
from ..files import read_source
from ..files.documents import DocumentKind, decoded
from ..files.outputs import update_file
from ..programs import schedule_files

FORMAT = 2

_DOCUMENT = DocumentKind(
    FORMAT,
    "schedule file",
    "the schedule file",
    "check that --schedule names the right file; a file that is missing is made again",
)


class _File(Struct, forbid_unknown_fields=True):
    format: int
    schedules: list[Schedule]


class ScheduleStore:
    """Finds the stored schedules of one build, and saves new ones in the user's file.

    `settings` are the options that follow a program's name in that file, to tell its builds apart.
    `path`, `locked` and `afresh` are `--schedule`, `--locked` and `--reschedule`.
    """

    def __init__(self, settings: str, path: Path | None, locked: bool, afresh: bool) -> None:
        if locked and afresh:
            raise UserError(
                "--locked forbids the search that --reschedule asks for", hint="drop one"
            )
        self.notices: list[Diagnostic] = []
        self.was_recalled = False
        self._settings = settings
        self._path = path
        self._locked = locked
        self._afresh = afresh
        self._source: Source | None = None
        self._own: list[Schedule] = []

    def recall(self, wanted: Wanted) -> Schedule | None:
        """A schedule from the user's file, or else from the library. None asks for a search."""
        self._read_own()
        if self._afresh:
            return None
        found = self._from_own_file(wanted) or self._from_library(wanted)
        if found:
            self.was_recalled = True
        return found

    def _from_own_file(self, wanted: Wanted) -> Schedule | None:
        """The user's schedule for the same operations, or failing that for the same source."""
        label, keys = wanted.program + self._settings, wanted.keys
        fitting = [schedule for key in keys for schedule in self._own if schedule.has_graph(key)]
        fitting.sort(key=lambda schedule: schedule.program != label)  # this program's come first
        fitting += [schedule for schedule in self._own if schedule.has_source(keys[0])]
        if not fitting:
            if self._path:
                self._report_missing(self._path, label, keys[0])
            return None
        schedule = fitting[0]
        if reason := wanted.violation(schedule):
            hint = "restore the file, or search again with --reschedule"
            raise UserError(f"this schedule cannot be used: {reason}", self._place(schedule), hint)
        if not any(map(schedule.has_graph, keys)):
            self._notice(
                f"`{label}` is built from the operations in {self._path}, since this compiler "
                "derives others from the source; --reschedule takes the new ones, and gives "
                "the debugger its names"
            )
        return schedule

    def _from_library(self, wanted: Wanted) -> Schedule | None:
        """The library's schedule, if it has one. A locked build is refused if it has none.

        An unlocked build passes over a schedule that is slower than its own quick one.
        """
        found = _shipped_schedule(wanted)
        if self._locked and not found:
            hint = (
                "save one with --schedule FILE, and build with that file and --locked from then on"
            )
            raise UserError("the build is --locked, but no schedule is stored for it", hint=hint)
        if found and not self._locked and wanted.is_outdone(found):
            return None
        return found

    def remember(self, schedule: Schedule) -> None:
        """Save a schedule in the user's file, replacing any for the same program and machine."""
        schedule.program += self._settings
        same = [old for old in self._own if old.has_graph(schedule.key)]
        if not self._path or self._locked or any(_covers(old, schedule) for old in same):
            return
        for old in same:
            if old.loop.length < schedule.loop.length:
                message = f"{self._path} had a faster schedule, of {old.loop.length} cycles"
                self._notice(f"{message} an iteration; it is replaced")

        def merged() -> bytes:
            self._read_own()  # another build may have added to it during the search
            slot = schedule.program, schedule.machine
            others = [old for old in self._own if (old.program, old.machine) != slot]
            return text_of([*others, schedule]).encode()

        update_file(self._path, merged)

    def _read_own(self) -> None:
        """Read the user's file, and refuse before the search if it could not be written after."""
        if self._path and os.path.lexists(self._path):
            self._source = read_source(self._path)
            self._own = _parse(self._source) if self._source.text.strip() else []
        will_write = not self._locked and (self._afresh or not self._own)
        if self._path and will_write and not _may_write_in(self._path.parent):
            raise UserError(
                f"cannot write {self._path}: its folder is not writable",
                hint="choose another place for it",
            )

    def _report_missing(self, path: Path, label: str, key: ScheduleKey) -> None:
        """Say why the user's file has no schedule for the build: an error if that is locked."""
        alike = [schedule for schedule in self._own if schedule.machine == key.machine]
        if any(schedule.program == label for schedule in alike):
            problem = f"{path} is stale: the program's operations have changed"
        elif alike:
            problem = f"{path} is stale: it has no schedule for `{label}`"
        elif self._own:
            problem = f"{path} is stale: it has no schedule for a machine with this timing"
        else:
            problem = f"there is no schedule in {path}"
        if self._locked:
            hint = "build once without --locked, and commit the file"
            raise UserError(f"{problem}, and the build is --locked", hint=hint)
        if self._own:
            self._notice(f"{problem}; it is ignored, and brought up to date")

    def _notice(self, message: str) -> None:
        self.notices.append(Diagnostic(message, severity="notice"))

    def _place(self, schedule: Schedule) -> Span:
        assert self._source
        start = self._source.text.find(schedule.graph)
        return Span(self._source, max(start, 0), start + len(schedule.graph))


def _shipped_schedule(wanted: Wanted) -> Schedule | None:
    """The first of the library's schedules that is valid for the wanted operations."""
    library = [schedule for path in schedule_files() for schedule in _parse(read_source(path))]
    for key in wanted.keys:
        for stored in library:
            if stored.has_graph(key):
                schedule = replace(stored, standard_places=True)
                if not wanted.violation(schedule):
                    return schedule
    return None


def _covers(old: Schedule, new: Schedule) -> bool:
    """Whether the stored `old` is the same schedule as `new`, so that the file can stay as it is.

    `old` must also be for the same source, unless it is in format 1, which stores no operations.
    """
    is_current = old.operations is None or old.has_source(new.key)
    is_same = (old.timetables, old.standard_places) == (new.timetables, new.standard_places)
    return is_current and is_same


def text_of(schedules: Iterable[Schedule]) -> str:
    """The text of a schedule file, with each list of numbers on one line."""
    ordered = sorted(
        schedules, key=lambda schedule: (schedule.program, schedule.target, schedule.key)
    )
    text = json.dumps(msgspec.to_builtins(_File(FORMAT, ordered)), indent=2)
    return re.sub(r"\[\n[\d\s,]*\]", lambda match: str(json.loads(match[0])), text) + "\n"


def is_faster(path: Path, than: Source) -> bool:
    """Whether the file at `path` has a faster schedule than `than` for the same build."""
    try:
        fresh, stored = _parse(than), _parse(read_source(path))
    except UserError:
        return False
    return any(
        (old.loop.length, old.before.length) < (new.loop.length, new.before.length)
        for old in stored
        for new in fresh
        if old.has_graph(new.key) or old.has_source(new.key)
    )


def _parse(source: Source) -> list[Schedule]:
    return decoded(source, _File, _DOCUMENT).schedules


def _may_write_in(folder: Path) -> bool:
    nearest = next((place for place in (folder, *folder.parents) if place.exists()), folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK)
