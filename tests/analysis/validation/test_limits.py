"""`verify` answers wherever it is stuck. These tests run it in its child process."""

import subprocess
import sys
from functools import partial

import psutil
import pytest
import stuck
from ucurve import api
from ucurve.diagnostics import InternalError
from ucurve.workflows.supervising import Stopped, supervised

GIGABYTE = 1 << 30
SECRET = ".curve p256\n.input k, A0, scalar[8], secret\nMOV A0, #0\nEND\n"


@pytest.mark.parametrize(
    ("work", "seconds", "reason"),
    [
        (stuck.in_one_product, 1, "the time limit of 1 s"),
        (stuck.taking_memory, None, "the memory limit of 256 MB"),
        (stuck.out_of_memory, None, "no more memory"),
        (stuck.killed, None, "ended with status 9"),
    ],
)
def test_work_is_stopped_and_its_process_ended(work, seconds, reason):
    before = psutil.Process().children()
    with pytest.raises(Stopped, match=reason):
        list(supervised(work, seconds, GIGABYTE // 4))
    assert psutil.Process().children() == before


def test_an_error_reaches_the_caller_whole():
    with pytest.raises(api.UserError, match=r"no good\n  hint: mend it"):
        list(supervised(stuck.refusing, None, GIGABYTE))


def test_a_fault_in_the_checks_is_no_verdict():
    with pytest.raises(InternalError, match="KeyError"):
        list(supervised(stuck.faulty, None, GIGABYTE))


def test_the_verdicts_before_a_limit_are_kept(write, monkeypatch):
    monkeypatch.setattr("ucurve.workflows.verifying.run_checks", partial(stuck.at_check, "wiped"))
    seen = []
    result = api.asm(write("f.asm", SECRET), "microecc16").verify(
        progress=lambda *n: seen.append(n)
    )
    assert (result.manifest, result.constant_cycles, result.wiped) == (True, True, None)
    assert "no more memory during this check" in result.verdicts[6].reason
    assert result.verdicts[1].reason.endswith("before this check") and not result.passed
    assert {done for _, done, _ in seen} == set(range(7)) and seen[-1] == ("main: wiped", 6, 8)


@pytest.mark.thorough
def test_the_command_says_why_it_is_undecided(ucurve, write, tmp_path):
    api.asm(write("f.asm", SECRET), "microecc16").save(tmp_path / "rom")
    printed = ucurve("verify", "rom", "--timeout", "0.001", status=1).stdout
    assert printed.count("the time limit of 0.001 s was reached before this check") == 8
    ucurve("verify", "rom", "--timeout", "nan", status=2)


def test_a_script_needs_no_main_guard(write, tmp_path):
    write("f.asm", SECRET)
    write("pickle.py", "raise SystemExit('the working directory is not on the path')")
    text = "from ucurve import api\nprint(api.asm('f.asm', 'microecc16').verify().wiped)"
    command = [sys.executable, write("scripts/script.py", text)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("True\n", "")
