"""Keeps the code lenses of one open file, and has a child process compute the missing ones.

A code lens is the line that an editor shows above a routine. Lenses are stored by *key*, a digest
of all that the lens depends on, so that a lens survives edits elsewhere in the file.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial

from ..diagnostics import Diagnostic, InternalError, UserError, limits
from ..language import syntax as s
from ..workflows.supervising import Stopped, supervised
from .lenses import Lens, keys_of, lenses_of, settings_text
from .source_document import SourceDocument

_QUIET_SECONDS = 0.4
"""How long the text must have stayed the same before a process is started for it."""
_MOST_MEMORY = 4_000 * limits.MEGABYTE


class Background:
    """The code lenses of one open file.

    Every method but `_watch` runs on the event loop. `on_news` is called when a lens has changed.
    """

    def __init__(self, on_news: Callable[[], object]) -> None:
        self._on_news = on_news
        self._keys: dict[s.Routine, str] = {}
        self._lenses: dict[str, Lens] = {}
        self._is_outdated = threading.Event()
        """Set to stop the current child process and ignore its results. Each child gets a new one.
        """

    @property
    def titles(self) -> dict[s.Routine, str]:
        return {routine: self._lens(key).title for routine, key in self._keys.items()}

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [each for lens in self._lenses.values() for each in lens.diagnostics]

    def follow(self, document: SourceDocument) -> None:
        """Takes a new version of the file: drops the outdated lenses, and starts on the missing."""
        self.stop()
        self._keys = _keys_in(document)
        # A lens with a diagnostic is computed again, since an edit may have moved its span.
        self._lenses = {
            key: lens
            for key, lens in self._lenses.items()
            if lens.is_finished and not lens.diagnostics
        }
        wanted = set(self._keys.values())
        # Lenses whose keys are gone are kept while the file has errors, since mending the text may
        # bring those keys back.
        if document.checked.module and not document.checked.errors:
            self._lenses = {key: lens for key, lens in self._lenses.items() if key in wanted}
        if wanted <= self._lenses.keys():
            return
        self._is_outdated = threading.Event()
        work = partial(lenses_of, document.path, document.project, set(self._lenses))
        arguments = work, asyncio.get_running_loop(), self._is_outdated
        threading.Thread(target=self._watch, args=arguments, daemon=True).start()

    def stop(self) -> None:
        self._is_outdated.set()

    def _lens(self, key: str) -> Lens:
        return self._lenses.get(key, Lens(key))

    def _watch(
        self,
        work: Callable[[], Iterator[Lens]],
        loop: asyncio.AbstractEventLoop,
        is_outdated: threading.Event,
    ) -> None:
        """Runs in a thread, and hands the child's results to the event loop."""
        if is_outdated.wait(_QUIET_SECONDS):
            return
        try:
            with closing(supervised(work, None, _MOST_MEMORY)) as lenses:
                for lens in lenses:
                    if is_outdated.is_set():
                        return
                    if lens:
                        loop.call_soon_threadsafe(self._take, lens, is_outdated)
        except (Stopped, UserError, InternalError) as error:
            logging.getLogger(__name__).warning("the lenses were not finished: %s", error)
            loop.call_soon_threadsafe(self._give_up, is_outdated)

    def _take(self, lens: Lens, is_outdated: threading.Event) -> None:
        if not is_outdated.is_set():
            self._lenses[lens.key] = lens
            self._on_news()

    def _give_up(self, is_outdated: threading.Event) -> None:
        """Marks the unfinished lenses as failed, after the child process has stopped."""
        for key in self._keys.values():
            lens = self._lens(key)
            if not lens.is_finished:
                ended = replace(lens, cycles="not built", verdict=lens.verdict or "not proved")
                self._take(ended, is_outdated)


def _keys_in(document: SourceDocument) -> dict[s.Routine, str]:
    """The lens key of each routine that has no errors."""
    module, project = document.checked.module, document.project
    if not module or not document.checked.routines:
        return {}
    keys = keys_of(module, settings_text(project.settings_for(document.path), project))
    declarations = (each.subject.declaration for each in document.checked.routines)
    return {declaration: keys[declaration] for declaration in declarations}
