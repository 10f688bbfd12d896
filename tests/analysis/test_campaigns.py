import json
import operator
import os
from contextlib import nullcontext

import pytest
from specimens import Numbers
from ucurve import api
from ucurve.analysis.campaigns import Journal, Workers, run_campaign
from ucurve.analysis.campaigns.work import Pool

PARTS = list[tuple[int, int]]
HERE = Workers(1)


def numbers(parts):
    return [number for number, _ in parts]


def stop_after(chunks):
    def progress(done, _):
        if done == chunks:
            raise KeyboardInterrupt

    return progress


@pytest.fixture
def journal(tmp_path):
    """The journal of a campaign that was interrupted after three chunks of eight."""
    notes = []
    journal = Journal(tmp_path / "journal", "one", PARTS, notes.append)
    with pytest.raises(KeyboardInterrupt):
        run_campaign(Numbers(8), [], operator.add, HERE, journal, stop_after(3))
    journal.notes = notes
    return journal


def resumed(journal):
    heard = []
    total = run_campaign(Numbers(8), [], operator.add, HERE, journal, lambda *n: heard.append(n))
    assert numbers(total) == list(range(8))
    assert heard == [(done, 8) for done in range(heard[0][0], 9)]
    return heard[0][0]


def test_an_interrupted_campaign_resumes(journal):
    assert resumed(journal) == 3
    assert not journal.notes and not journal.path.exists()


@pytest.mark.parametrize(
    ("damage", "note"),
    [
        (lambda text: text.replace('"one"', '"two"'), "another campaign"),
        (lambda text: json.dumps(json.loads(text) | {"format": 2}), "another campaign"),
        (lambda text: json.dumps(json.loads(text) | {"total": "x"}), "cannot be read"),
        (lambda text: text[:-9], "cannot be read"),
    ],
)
def test_a_journal_that_does_not_fit_is_not_used(journal, damage, note):
    journal.path.write_text(damage(journal.path.read_text()))
    assert resumed(journal) == 0
    assert len(journal.notes) == 1 and note in journal.notes[0]


def test_a_campaign_goes_on_without_its_journal(write, monkeypatch):
    monkeypatch.setattr("ucurve.analysis.campaigns.runner._SAVE_SECONDS", -1)
    notes = []
    assert resumed(Journal(write("file", "") / "journal", "one", PARTS, notes.append)) == 0
    assert len(notes) == 1 and "cannot be resumed" in notes[0]


def test_few_chunks_are_in_flight():
    in_flight, most = set(), []

    class Counting:
        def pool(self, work, chunks):
            return nullcontext(Pool(self.submit, lambda: 5))

        def submit(self, number):
            in_flight.add(number)
            most.append(len(in_flight))
            return lambda: in_flight.remove(number) or [number]

    assert run_campaign(Numbers(100), [], operator.add, Counting()) == list(range(100))
    assert max(most) == 5


@pytest.mark.thorough
def test_a_lost_process_is_reported_and_loses_nothing(tmp_path):
    work = Numbers(60, 40, tmp_path / "grave")
    journal = Journal(tmp_path / "journal", "one", PARTS, pytest.fail)
    with pytest.raises(api.UserError, match="a worker process was lost"):
        run_campaign(work, [], operator.add, Workers(2), journal)
    assert 30 < journal.read()[0] <= 40
    total = run_campaign(work, [], operator.add, Workers(2), journal)
    assert numbers(total) == list(range(60))
    assert os.getpid() not in dict(total).values()


def test_a_file_of_the_users_is_no_journal(write, monkeypatch):
    monkeypatch.setattr("ucurve.analysis.campaigns.runner._SAVE_SECONDS", -1)
    path, notes = write("journal", "Dear diary"), []
    assert resumed(Journal(path, "one", PARTS, notes.append)) == 0
    assert path.read_text() == "Dear diary" and "cannot be resumed" in notes[0]
