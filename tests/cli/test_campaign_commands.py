import json
import shlex
import shutil
import signal
import subprocess
import sys

import numpy
import pytest
from click.testing import CliRunner
from specimens import STREAMS, faults, specimen
from ucurve import api
from ucurve.cli.commands import app


@pytest.fixture
def rom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ignored = shutil.ignore_patterns("evidence")
    return shutil.copytree(specimen("hamburg"), tmp_path / "my rom", ignore=ignored)


def command(*arguments):
    """Runs the command in this process, which is quicker."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.mark.parametrize(
    ("name", "value", "kinds"),
    [
        ("hamburg", "k=300", ["detected", "harmless", "silent", "safe"]),
        ("hello", "in_02=1 2", ["hung", "undefined"]),
    ],
)
def test_the_printed_command_replays_each_kind_of_finding(name, value, kinds):
    done = command(
        "faults", specimen(name), value, "--model", "skip", "--seed", 3, "-j", 1, "--json"
    )
    (record,) = records(done)
    assert done.exit_code == 1
    assert record["runs"] == sum(record[k] for k in ("detected", "harmless", "silent", "hung"))
    for kind in kinds:
        line = next(line for line in record["lines"] if line[kind])
        replayed = command(*shlex.split(record["replay"])[1:], line["first"][kind], "--json")
        (fault,) = records(replayed)
        assert (fault["file"], fault["line"]) == (line["file"], line["line"])
        assert {"safe": fault["safe"], "undefined": fault["error"]}.get(
            kind, fault["outcome"] == kind
        )


@pytest.mark.thorough
def test_a_position_in_a_split_job_names_its_stage():
    arguments = "faults", specimen("ld"), "--mode", "split", "--model", "key", "--sample", 1
    *_, last = command(*arguments, "--seed", 2).stdout.splitlines()
    replayed = command(*shlex.split(last.partition(": ucurve ")[2]))
    assert ":" in last.split("@")[1] and "silent: the status is ok" in replayed.stdout


def test_what_is_saved_names_the_image_and_no_secret(rom):
    command("faults", rom, "k=0x2b5", "--model", "key")
    text = (rom / "evidence" / "faults.json").read_text()
    record = json.loads(text)
    assert (record["format"], record["image"]) == (1, api.load(rom)._image.digest)
    assert record["models"] == [] and record["given_secrets"] == ["k"]
    assert not any(word in text for word in ("0x2b5", "693", "@", str(rom)))
    command("faults", rom, "--model", "key")
    api.load(rom).save(rom)
    (saved,) = (rom / "evidence").glob("faults*")
    assert json.loads(saved.read_text())["models"][0]["silent"] == 10


def test_python_gives_what_the_commands_print_and_needs_no_folder(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "ucurve.analysis.leakage.plot", None)  # which is slow
    unsaved = api.asm(write("streams.asm", STREAMS), "microecc16")
    found = unsaved.faults({"x": 12}, models="skip")
    traced = unsaved.leakage("here", {"x": 12}, traces=20)
    unsaved.save("saved")
    (printed,) = records(command("faults", "saved", "x=12", "--model", "skip", "--json"))
    assert found == {"skip": {key: printed[key] for key in printed.keys() - {"replay"}}}
    arguments = "leakage", "saved", "x=12", "--traces", 20, "-j", 1, "--json"
    assert [traced] == records(command(*arguments))


@pytest.mark.thorough
def test_a_journal_serves_only_the_same_words_job_and_settings(rom):
    def start(values=None, **settings):
        def progress(done, _):
            heard.append(done)
            if len(heard) == 2:
                raise KeyboardInterrupt

        heard = []
        with pytest.raises(KeyboardInterrupt):
            faults(rom, values, **{"models": ["zero"]} | settings, progress=progress)
        return heard[0]

    assert [start(), start(), start({"k": 5}), start(seed=1), start(models=["flip"])] == [
        0,
        1,
        0,
        0,
        0,
    ]
    with (rom / "program.mem").open("a") as file:
        file.write("@1ff 1\n")
    assert start() == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("faults --model flop", "did you mean `flip`"),
        ("faults --bit 256", "there is no bit 256"),
        ("faults qx=1", "`qx` is not an input"),
        ("faults kk=1", "has no input or output `kk`"),
        ("faults --mode split", "has no bus"),
        ("faults --max-cycles 100", "the job fails as it is"),
        ("faults --replay 12", "is not MODEL@CYCLE"),
        ("faults --replay key@1", "the nearest is in cycle"),
        ("faults --replay key@1 --sample 3", "names its own model"),
        ("faults k=0 --model key", "no instruction picks a bit out of a secret"),
        ("leakage --model weight", "unknown leakage model"),
        ("leakage --traces 3", "no t-test on 3 traces"),
        ("leakage --traces 1000000000000000", "has no room"),
        ("leakage --noise nan", "the noise cannot be nan"),
        ("leakage --vary qx", "`qx` is not an input of the job"),
    ],
)
def test_wrong_arguments(arguments, message, rom):
    name, *rest = arguments.split()
    with pytest.raises(api.UserError, match=message):
        command(name, rom, *rest)


@pytest.mark.thorough
def test_leakage_writes_traces_and_a_plot(rom, ucurve, tmp_path):
    (record,) = ucurve("leakage", rom, "--traces", 40, "-j", 2, "-o", "out", "--json").records
    t, halves = (numpy.load(tmp_path / "out" / name) for name in ("t.npy", "t_halves.npy"))
    leaking = (halves > 4.5).all(axis=0) | (halves < -4.5).all(axis=0)
    assert record["max_t"] == round(abs(t).max(), 2)
    assert numpy.load(tmp_path / "out" / "traces.npy").shape == (40, record["samples"])
    assert record["leaking"] == leaking.sum() == sum(n["leaking"] for n in record["lines"])
    assert (tmp_path / "out" / "t.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.thorough
@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_ctrl_c_and_a_pool_of_processes_change_nothing(rom, ucurve):
    arguments = "faults", str(rom), "--json"
    with subprocess.Popen(
        [sys.executable, "-m", "ucurve.cli", *arguments, "-j", "2"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as child:
        assert "% done" in child.stderr.readline()
        child.send_signal(signal.SIGINT)
        assert child.stderr.read() == "interrupted\n"
    assert child.returncode == 130
    resumed = ucurve(*arguments, "-j", 2, status=1)
    assert "resuming" in resumed.stderr and resumed.records == records(command(*arguments, "-j", 1))
