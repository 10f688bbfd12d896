"""Dask clusters, all of them on the loopback address."""

import operator
import os
import shutil
import socket
import subprocess
import sys
import tomllib
from contextlib import ExitStack, contextmanager
from unittest.mock import Mock

import numpy
import pytest
from specimens import Numbers, faults, specimen
from support import ROOT, TOY
from ucurve import api
from ucurve.analysis.campaigns import Workers, run_campaign
from ucurve.analysis.campaigns.cluster import is_private
from ucurve.analysis.campaigns.installation import code_digest, this_installation


def numbers(parts):
    return [number for number, _ in parts]


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(api.UserError, match=r"ucurve\[cluster\]"):
        run_campaign(Numbers(1), [], operator.add, Workers(scheduler=""))


@pytest.mark.thorough
def test_an_address_without_a_scheduler(monkeypatch):
    monkeypatch.setattr("ucurve.analysis.campaigns.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        workers = Workers(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(api.UserError, match="cannot reach a scheduler"):
            run_campaign(Numbers(1), [], operator.add, workers)


def local_cluster(folder, n_workers=2, **options):
    from distributed import LocalCluster

    return LocalCluster(
        host="127.0.0.1",
        n_workers=n_workers,
        threads_per_worker=2,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=folder,
        **options,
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


def copy_of_ucurve(folder):
    ignored = shutil.ignore_patterns(".*", "tests", "docs", "build", "examples", "benchmarks")
    return shutil.copytree(ROOT, folder / "ucurve", ignore=ignored)


def test_the_digest_sees_code_and_library_but_not_line_ends(write, tmp_path):
    digests = []
    for name, text in [
        ("api/a.py", "x = 1\n"),
        ("api/a.py", "x = 1\r\n"),
        ("api/__pycache__/a.pyc", "other"),
        ("api/a.py", "x = 2\n"),
        ("programs/prelude/b.uc", ""),
    ]:
        write(name, text)
        digests.append(code_digest(tmp_path))
    assert digests[0] == digests[1] == digests[2] and len(set(digests)) == 3


def test_the_digest_sees_every_package_that_a_worker_may_run(write, tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    packages = {name.split(".")[1] for name in project["tool"]["setuptools"]["packages"]}
    for package in sorted(packages - {"cli", "lsp"}):
        before = code_digest(tmp_path)
        write(f"{package}/a.py", "x = 1\n")
        assert code_digest(tmp_path) != before, package


@contextmanager
def other_worker(address, folder, difference):
    """A worker process that imports a ucurve or an OR-Tools of its own from `folder`."""
    if difference == "code":
        with (copy_of_ucurve(folder) / "analysis/leakage/models.py").open("a") as file:
            file.write("MODELS.clear()\n")
    elif difference == "age":
        (copy_of_ucurve(folder) / "analysis/campaigns/cluster.py").unlink()
        (folder / "ucurve/analysis/campaigns/installation.py").unlink()
    else:
        (folder / "ortools-1.0.dist-info").mkdir()
        (folder / "ortools-1.0.dist-info/METADATA").write_text("Name: ortools\nVersion: 1.0\n")
    command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
    command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    paths = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {"PYTHONPATH": paths}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as child:
        try:
            yield
        finally:
            child.kill()


@pytest.mark.parametrize(
    ("difference", "message"),
    [
        pytest.param("code", "another ucurve: its code is", marks=pytest.mark.thorough),
        pytest.param("age", "another ucurve, or none", marks=pytest.mark.long),
        pytest.param("solver", "another OR-Tools: 1.0", marks=pytest.mark.long),
    ],
)
def test_another_installation_is_refused_early_or_late(tmp_path, difference, message):
    with local_cluster(tmp_path, n_workers=0) as cluster, ExitStack() as started:
        workers = Workers(scheduler=cluster.scheduler_address)

        def join_late(*_):
            started.enter_context(other_worker(cluster.scheduler_address, tmp_path, difference))

        with pytest.raises(api.UserError, match=f"worker .*has {message}"):
            run_campaign(Numbers(4), [], operator.add, workers, progress=join_late)
        with pytest.raises(api.UserError, match=f"the worker at .* has {message}"):
            run_campaign(Numbers(4), [], operator.add, workers, progress=pytest.fail)


@pytest.fixture
def client(monkeypatch):
    """Stands for a cluster, so that no address is ever contacted."""
    client = Mock()
    client.run.return_value = {}
    monkeypatch.setitem(sys.modules, "distributed", Mock(Client=client, KilledWorker=OSError))
    client.return_value = client
    return client


def test_a_scheduler_with_another_ucurve_is_refused(client):
    client.run_on_scheduler.return_value = this_installation()._replace(code="0" * 64)
    with pytest.raises(api.UserError, match="the scheduler has another ucurve"):
        run_campaign(Numbers(1), [], operator.add, Workers(scheduler="tcp://127.0.0.1:1"))
    client.submit.assert_not_called()


def test_a_secret_is_not_sent_in_the_clear(client, tmp_path):
    rom, address = api.load(specimen("hamburg")), "tcp://cluster.invalid:8786"
    for start in (
        lambda: rom.faults({"k": 5}, models="key", scheduler=address),
        lambda: rom.leakage(tmp_path, {"k": 5}, traces=8, scheduler=address),
        lambda: api.explore(TOY, "dualfield", values={"k": 5}, scheduler=address),
    ):
        with pytest.raises(api.UserError, match="`k` could cross the network in the clear"):
            start()
    client.assert_not_called()


def test_a_scheduler_that_also_listens_to_the_network_gets_no_secret(client):
    client.run_on_scheduler.side_effect = [this_installation(), ["tcp://0.0.0.0:1"]]
    with pytest.raises(api.UserError, match=r"in the clear: the cluster uses tcp://0\.0\.0\.0"):
        faults(specimen("hamburg"), {"k": 5}, ["key"], scheduler="tcp://127.0.0.1:1")
    client.submit.assert_not_called()


def test_drawn_secrets_may_go_anywhere(client):
    client.side_effect = OSError("no route")
    with pytest.raises(api.UserError, match="cannot reach"):
        faults(specimen("hamburg"), models=["key"], scheduler="tcp://cluster.invalid:8786")


def test_which_addresses_are_private():
    private = "tls://a.invalid:1", "tcp://127.0.0.1:1", "localhost:1", "tcp://[::1]:1", "127.0.0.2"
    public = "tcp://0.0.0.0:1", "a.invalid:1", "ws://127.0.0.1.invalid:1", "tcp://:1", "tcp://[:1"
    assert all(map(is_private, private)) and not any(map(is_private, public))


@pytest.mark.parametrize(
    "protocol",
    [pytest.param("tcp", marks=pytest.mark.thorough), pytest.param("tls", marks=pytest.mark.long)],
)
def test_a_secret_goes_by_loopback_or_tls(tmp_path, protocol, write):
    import dask.config
    from distributed import Security

    options, settings = {"protocol": protocol, "processes": False}, {}
    if protocol == "tls":
        options["security"] = security = Security.temporary()
        certificate = str(write("cert.pem", security.tls_client_cert))
        client = {"cert": certificate, "key": str(write("key.pem", security.tls_client_key))}
        settings = {
            "distributed.comm.tls.ca-file": certificate,
            "distributed.comm.tls.client": client,
        }
    rom = specimen("hamburg")
    with local_cluster(tmp_path, 1, **options) as cluster, dask.config.set(settings):
        there = faults(rom, {"k": 5}, ["key"], scheduler=cluster.scheduler_address)
    assert there == faults(rom, {"k": 5}, ["key"])
