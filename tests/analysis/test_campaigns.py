import json
import operator
import os
import shutil
import socket
import subprocess
import sys
from contextlib import nullcontext

import numpy
import pytest
from specimens import Numbers, faults, specimen
from ucurve import api
from ucurve.analysis.campaigns import Journal, Workers, run_campaign
from ucurve.analysis.campaigns.workers import Pool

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
    """Of a campaign that was interrupted after three chunks of eight."""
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


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(api.UserError, match=r"ucurve\[cluster\]"):
        run_campaign(Numbers(1), [], operator.add, Workers(scheduler=""))


@pytest.mark.thorough
def test_an_address_without_a_scheduler(monkeypatch):
    monkeypatch.setattr("ucurve.analysis.campaigns.workers._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        workers = Workers(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(api.UserError, match="cannot reach a scheduler"):
            run_campaign(Numbers(1), [], operator.add, workers)


def local_cluster(folder):
    from distributed import LocalCluster

    return LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=2,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=folder,
    )


@pytest.mark.thorough
def test_a_cluster_that_loses_workers_gives_the_same_results(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ucurve.analysis.leakage.plot", None)  # which is slow

    with local_cluster(tmp_path) as cluster:
        address, rom = cluster.scheduler_address, specimen("hamburg")
        work = Numbers(60, 30, tmp_path / "grave")
        total = run_campaign(work, [], operator.add, Workers(scheduler=address))
        assert numbers(total) == list(range(60)) and work.grave.exists()
        cluster.wait_for_workers(2, timeout=60)

        def lose_a_worker(done, chunks):
            if done == chunks // 3:
                cluster.sync(cluster.workers[0].close)

        report = faults(rom, sample=100, scheduler=address, progress=lose_a_worker)
        assert len(cluster.scheduler.workers) == 1
        assert report == faults(rom, sample=100)

        api.load(rom).leakage(tmp_path / "there", traces=40, scheduler=address)
    api.load(rom).leakage(tmp_path / "here", traces=40)
    here, there = (numpy.load(tmp_path / name / "traces.npy") for name in ("here", "there"))
    assert numpy.array_equal(here, there)


@pytest.mark.long
def test_a_lost_scheduler_is_an_error_without_a_traceback(tmp_path):
    with local_cluster(tmp_path) as cluster:
        rom = shutil.copytree(specimen("hamburg"), tmp_path / "rom")
        command = ["faults", rom, "--scheduler", cluster.scheduler_address]
        child = subprocess.Popen(
            [sys.executable, "-m", "ucurve.cli", *command], stderr=subprocess.PIPE, text=True
        )
        assert "% done" in child.stderr.readline()
    complaint = child.communicate(timeout=120)[1]
    assert child.returncode == 2 and "run it again to resume" in complaint
    assert "Traceback" not in complaint
